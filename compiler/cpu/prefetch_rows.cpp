// A loop that goes over each row several times waits for memory in the first pass and in the last, and leaves memory
// idle between them. So its heaviest pass fetches the next rows:
//
//   loop n { i:                                           loop n { i:
//     m = loop.max k { j: x[i][j] }                         m = loop.max k { j: x[i][j] }
//     s = loop.sum k { j: exp(x[i][j] - m) }       =>       s = loop.sum k { j: prefetch x[i + 1][j], y[i + 1][j]; ...
//     } loop k { j: store y[i], j, ... } }                    loop k { j: store y[i], j, ... } }
#include <algorithm>

#include "analysis/access.h"
#include "analysis/cost.h"
#include "cpu/passes.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// A matrix of which each iteration takes the next row.
struct Stream {
  Value matrix;
  Affine row;

  bool operator==(const Stream&) const = default;
};

// By the pass that is to fetch them.
using Streams = std::unordered_map<const Inst*, std::vector<Stream>>;

std::optional<Stream> stream_of(const Touch& touch, const Inst& rows, const Inst& pass) {
  const Type type = touch.tensor.type();
  if (touch.positions.size() != 2 || touch.positions.back() != pass.index() || type.axes != 2 || !type.is_dense() ||
      !type.holds_floats() || is_inside(touch.tensor, rows))
    return std::nullopt;
  const Affine row = affine(touch.positions.front());
  return constant_step(row, rows) == 1 && is_invariant(without(row, rows), rows)
             ? std::optional(Stream{touch.tensor, row})
             : std::nullopt;
}

void find_streams(const Inst& rows, Streams& found) {
  if (!rows.loop || rows.is_sequential() || !rows.is_at(Level::kSequential)) return;
  Loops passes;
  std::ranges::copy_if(rows.body().insts, std::back_inserter(passes), [](const Inst* inst) {
    return inst->is_at(Level::kLanes) && !contains_op(inst->body(), Op::kLoop);
  });
  if (passes.size() < 2) return;
  const Inst* heaviest = std::ranges::max(passes, {}, [](const Inst* pass) { return estimate_cost(pass->body(), 1); });
  std::vector<Stream> streams;
  for (const Inst* pass : passes) {
    for (const Touch& touch : find_touches(*pass, rows.index().depth() - 1)) {
      const std::optional<Stream> stream = stream_of(touch, rows, *pass);
      if (stream && pass->count() == heaviest->count() && std::ranges::count(streams, *stream) == 0 &&
          streams.size() < tuning.nests.most_prefetched)
        streams.push_back(*stream);
    }
  }
  if (!streams.empty()) found[heaviest] = std::move(streams);
}

class Prefetcher : public Rewriter {
 public:
  Prefetcher(Builder& target, const Streams& streams) : Rewriter(target), streams_(streams) { builder.hoists = true; }

 private:
  // A longer row would be gone before its turn, so then the fetch is of the row at hand.
  Value start_of_next(const Stream& stream) {
    const Value length = builder.size(map(stream.matrix), 1);
    const Value fits = builder.le(length, Value::integer(tuning.nests.longest_prefetched));
    const Value row = emit(builder, stream.row, [&](Value old) { return map(old); });
    return builder.add(builder.mul(row, length), builder.select(fits, length, Value::integer(0)));
  }

  void visit(const Inst& inst) override {
    const auto found = streams_.find(&inst);
    if (found == streams_.end()) return copy(inst);
    const auto body = [&](Value index, ValueSpan) {
      for (const Stream& stream : found->second)
        builder.emit({.op = Op::kPrefetch}, {map(stream.matrix), builder.add(start_of_next(stream), index)},
                     std::span<Type>());
      return iterate(inst, index, {});
    };
    bind_all(inst.results, builder.loop(map(inst.count()), {}, body, form_of(inst)));
  }

  const Streams& streams_;
};

}  // namespace

bool prefetch_rows(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    Streams streams;
    walk(unit.module[id].body, [&](const Inst& inst) { find_streams(inst, streams); });
    if (!streams.empty()) rewrite_function<Prefetcher>(unit.module, id, streams);
  }
  return false;
}

}  // namespace ksc::cpu
