#include "types/entry_batch.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "support/error.h"
#include "types/entry_builder.h"
#include "types/environment.h"

namespace ksc::types {
namespace {

using Kind = Type::Kind;
using Depths = std::span<const int>;
using Writer = EntryBuilder::Writer;

bool has_parts(Type type) { return type.is(Kind::kTuple) && !type.parts().empty(); }

std::size_t leaf_count(Type type) {
  if (type.is(Kind::kTensor) || type.is(Kind::kOpaque)) return leaf_count(type.element());
  if (!has_parts(type)) return 1;
  std::size_t count = 0;
  for (const Type part : type.parts()) count += leaf_count(part);
  return count;
}

// Those of a value of this type, from the front.
Depths take(Depths& depths, Type type) {
  const std::size_t count = leaf_count(type);
  expect(count <= depths.size(), "a batch has too few axes");
  return std::exchange(depths, depths.subspan(count)).first(count);
}

bool is_shared(Depths depths) { return std::ranges::max(depths) == EntryBatch::kShared; }

// `axes` counts those of the tensors around the type.
bool is_batch_inside(Type type, Depths depths, int axes) {
  return has_parts(type) || type.is(Kind::kOpaque) || (type.is(Kind::kTensor) && std::ranges::max(depths) > axes);
}

Type batched(Type type, Depths depths, int axes) {
  if (is_shared(depths)) return type;
  if (!is_batch_inside(type, depths, axes)) return Type::tensor(1, type);
  if (type.is(Kind::kOpaque)) return batched(type.element(), depths, axes);
  if (type.is(Kind::kTensor)) return Type::tensor(type.rank(), batched(type.element(), depths, axes + type.rank()));
  std::vector<Type> parts;
  for (const Type part : type.parts()) parts.push_back(batched(part, take(depths, part), axes));
  return Type::tuple(std::move(parts));
}

std::vector<Parameter> batched(std::vector<Parameter> parameters, Depths depths) {
  for (Parameter& parameter : parameters) parameter.type = batched(parameter.type, take(depths, parameter.type), 0);
  parameters.push_back({"batch_size", Type::integer()});
  return parameters;
}

class Batcher {
 public:
  Batcher(Program& program, const Entry& entry, const EntryBatch& batch)
      : callee_(entry.function),
        function_(program[entry.function]),
        batch_(batch),
        body_(program, entry, batched(function_.parameters, batch.parameters)) {}

  Entry finish() {
    count_ = body_.bind(count());
    const Local results = body_.bind(body_.build(body_.use(count_), [&](Local sample) { return call(sample); }));
    return body_.finish_entry(spread(results, batch_.results));
  }

 private:
  // An argument's own size needs no check of the index.
  ExprId count() {
    Depths depths = batch_.parameters;
    for (std::size_t k = 0; k < function_.parameters.size(); ++k) {
      const Type type = function_.parameters[k].type;
      if (take(depths, type).front() == 0 && !has_parts(type) && !type.is(Kind::kOpaque))
        return body_.size(body_.use(body_.parameter(k)));
    }
    return body_.use(body_.parameter(function_.parameters.size()));
  }

  ExprId call(Local sample) {
    Depths depths = batch_.parameters;
    std::vector<ExprId> operands;
    for (const Parameter& parameter : function_.parameters) {
      const Writer all = [&] { return body_.use(body_.parameter(operands.size())); };
      const ExprId operand = pick(sample, all, parameter.type, take(depths, parameter.type), 0);
      operands.push_back(operand);
    }
    return body_.call(callee_, body_.argument_of(std::move(operands)));
  }

  // One sample's value, of that type.
  ExprId pick(Local sample, const Writer& all, Type type, Depths depths, int axes) {
    if (is_shared(depths)) return all();
    if (!is_batch_inside(type, depths, axes)) return body_.index(body_.use(sample), all());
    if (type.is(Kind::kOpaque)) return body_.retype(pick(sample, all, type.element(), depths, axes), type);
    if (type.is(Kind::kTensor)) {
      return body_.map(
          all, [&](const Writer& row) { return pick(sample, row, type.element(), depths, axes + type.rank()); });
    }
    std::vector<ExprId> parts;
    for (const Type part : type.parts()) {
      const Writer column = [&] { return body_.part(all(), parts.size()); };
      const ExprId picked = pick(sample, column, part, take(depths, part), axes);
      parts.push_back(picked);
    }
    return body_.retype(body_.tuple(std::move(parts)), type);
  }

  // Moves the batch's axis, which is the first, into the tuples and on to its depth.
  ExprId spread(Local samples, Depths depths) {
    const Type type = samples.type.element();
    if (type.is(Kind::kOpaque))
      return spread(body_.bind(body_.retype(body_.use(samples), Type::tensor(1, type.element()))), depths);
    if (!is_batch_inside(type, depths, 0)) return body_.use(samples);
    if (!has_parts(type)) return sink([&](ExprId k) { return body_.index(k, body_.use(samples)); }, type, depths, 0);
    std::vector<Type> types;
    for (const Type part : type.parts()) types.push_back(Type::tensor(1, part));
    const Local columns = body_.bind(body_.primitive(Primitive::kUnzip, body_.use(samples), Type::tuple(types)));
    std::vector<ExprId> parts;
    for (const Type part : type.parts())
      parts.push_back(spread(body_.bind(body_.part(body_.use(columns), parts.size())), take(depths, part)));
    return body_.tuple(std::move(parts));
  }

  // The same by copying. `of` gives the value of the sample at a position.
  ExprId sink(const std::function<ExprId(ExprId)>& of, Type type, Depths depths, int axes) {
    if (!is_batch_inside(type, depths, axes))
      return body_.build(body_.use(count_), [&](Local sample) { return of(body_.use(sample)); });
    if (type.is(Kind::kOpaque))
      return sink([&](ExprId k) { return body_.retype(of(k), type.element()); }, type.element(), depths, axes);
    if (type.is(Kind::kTensor)) {
      return body_.build(body_.size(of(body_.zero())), [&](Local i) {
        const auto row = [&](ExprId k) { return body_.index(body_.use(i), of(k)); };
        return sink(row, type.element(), depths, axes + type.rank());
      });
    }
    std::vector<ExprId> parts;
    for (const Type part : type.parts()) {
      const auto column = [&](ExprId k) { return body_.part(of(k), parts.size()); };
      const ExprId sunk = sink(column, part, take(depths, part), axes);
      parts.push_back(sunk);
    }
    return body_.tuple(std::move(parts));
  }

  FunctionId callee_;
  const Function& function_;
  const EntryBatch& batch_;
  EntryBuilder body_;
  Local count_;
};

}  // namespace

Entry batch_entry(Module& module, const Entry& entry, const EntryBatch& batch) {
  return Batcher(module.environment().program, entry, batch).finish();
}

}  // namespace ksc::types
