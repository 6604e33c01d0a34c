#include "cpu/lane_builder.h"

#include "ir/tensors.h"
#include "ir/walk.h"
#include "transform/stage.h"

namespace ksc::cpu {

using namespace ir;

LaneBuilder::LaneBuilder(Builder& builder, int registers)
    : builder_(builder), count_(static_cast<std::size_t>(registers)), width_(builder.scalar(Prim::kLanes, {})) {}

template <class Make>
Registers LaneBuilder::each(Make make) {
  Registers all;
  for (std::size_t r = 0; r < count_; ++r) all.push_back(make(r));
  return all;
}

Value LaneBuilder::broadcast(Value value) { return builder_.scalar(Prim::kBroadcast, {value}); }
Value LaneBuilder::lanes_before(std::size_t r) {
  return builder_.mul(width_, Value::integer(static_cast<std::int64_t>(r)));
}
Value LaneBuilder::base_of(const Lanes& lanes, std::size_t r) {
  return builder_.add(lanes.base, builder_.mul(lanes.stride, lanes_before(r)));
}

Registers LaneBuilder::registers(const Lanes& lanes) {
  if (!lanes.base) return lanes.registers;
  return each([&](std::size_t r) {
    if (lanes.stride.is_integer(0)) return broadcast(lanes.base);
    if (lanes.stride.is_integer(1)) return builder_.scalar(Prim::kIota, {base_of(lanes, r)});
    const Value steps = builder_.mul(builder_.scalar(Prim::kIota, {Value::integer(0)}), broadcast(lanes.stride));
    return builder_.add(steps, broadcast(base_of(lanes, r)));
  });
}

Lanes LaneBuilder::apply(Prim prim, const std::vector<Lanes>& operands) {
  std::vector<Registers> inputs;
  for (const Lanes& operand : operands) inputs.push_back(registers(operand));
  return {each([&](std::size_t r) {
    Values values;
    for (const Registers& input : inputs) values.push_back(input[r]);
    return builder_.scalar(prim, std::move(values));
  })};
}

Lanes LaneBuilder::arithmetic(Prim prim, const Lanes& a, const Lanes& b) {
  if (!a.base || !b.base) return apply(prim, {a, b});
  const Value base = builder_.scalar(prim, {a.base, b.base});
  if (prim != Prim::kMul) return {.base = base, .stride = builder_.scalar(prim, {a.stride, b.stride})};
  return {.base = base,
          .stride = b.stride.is_integer(0) ? builder_.mul(a.stride, b.base) : builder_.mul(b.stride, a.base)};
}

Lanes LaneBuilder::compare(Prim prim, const Lanes& a, const Lanes& b, bool cannot_wrap) {
  const auto rises = [&](const Lanes& x, const Lanes& bound) {
    return x.stride.is_integer(1) && bound.stride.is_integer(0);
  };
  if (!cannot_wrap || !(rises(a, b) || (rises(b, a) && prim != Prim::kInRange))) return apply(prim, {a, b});
  return {each([&](std::size_t r) {
    const auto below = [&](const Lanes& x, Value bound, bool or_equal) {
      return builder_.scalar(Prim::kFirstLanes,
                             {builder_.add(builder_.sub(bound, base_of(x, r)), Value::integer(or_equal ? 1 : 0))});
    };
    if (rises(b, a)) return builder_.negate(below(b, a.base, prim == Prim::kLt));
    const Value is_below = below(a, b.base, prim == Prim::kLe);
    return prim == Prim::kInRange ? builder_.both(is_below, builder_.negate(below(a, Value::integer(0), false)))
                                  : is_below;
  })};
}

Registers LaneBuilder::narrowed(const Registers& condition) {
  return each(
      [&](std::size_t r) { return mask[r].is_constant() ? condition[r] : builder_.both(mask[r], condition[r]); });
}

Registers LaneBuilder::masked(Combine combine, const Registers& terms) {
  return each([&](std::size_t r) {
    if (mask[r].is_constant()) return terms[r];
    return builder_.select(mask[r], terms[r], broadcast(identity_of(combine, terms[r].type().as_varying(false))));
  });
}

Value LaneBuilder::join(Prim prim, const Registers& terms) {
  Value total = terms.front();
  for (std::size_t r = 1; r < count_; ++r) total = builder_.scalar(prim, {total, terms[r]});
  return total;
}

Value LaneBuilder::join(Combine combine, const Registers& terms) { return join(prim_of(combine), terms); }
Value LaneBuilder::any(const Registers& condition) {
  return builder_.scalar(Prim::kAnyLane, {join(Prim::kOr, condition)});
}

void LaneBuilder::keep_idle_states(Values& next, ValueSpan carried) {
  for (std::size_t k = 0; k < next.size(); ++k) next[k] = builder_.select(mask[k % count_], next[k], carried[k]);
}

View LaneBuilder::step_into(View tensor, const Lanes& index) {
  if (tensor.skipped > 0)
    tensor.offset = arithmetic(Prim::kMul, tensor.offset, uniform(builder_.size(tensor.tensor, tensor.skipped)));
  tensor.offset = arithmetic(Prim::kAdd, tensor.offset, index);
  ++tensor.skipped;
  return tensor;
}

Values LaneBuilder::access(Op op, View element, const Registers& values) {
  if (element.is_private) element = step_into(element, {.base = Value::integer(0), .stride = Value::integer(1)});
  const Lanes& offset = element.offset;
  const Type loaded = Type{element.tensor.type().scalar}.loaded().as_varying();
  Values results;
  for (std::size_t r = 0; r < count_; ++r) {
    // Where one lane can reach a private element all can, and only those that are live in the tensor need a mask.
    const bool is_safe = element.is_private && offset.stride && offset.stride.is_integer(1);
    Values operands = {element.tensor, is_safe ? Value::boolean(true) : mask[r],
                       offset.base ? base_of(offset, r) : offset.registers[r],
                       offset.base ? offset.stride : Value::integer(0)};
    if (op != Op::kLoadLanes) operands.push_back(values[r]);
    const bool blends =
        is_safe && op != Op::kLoadLanes && !mask[r].is_constant() && mask != birth_masks_.at(root_of(element.tensor));
    // Adding zeros is much cheaper than a masked store.
    if (blends && op == Op::kAddLanes) operands.back() = masked(Combine::kSum, values)[r];
    if (blends && op == Op::kStoreLanes) operands[1] = mask[r];
    append(results, builder_.emit({.op = op}, std::move(operands), std::span(&loaded, op == Op::kLoadLanes ? 1 : 0)));
  }
  return results;
}

Value LaneBuilder::private_tensor(Op op, Type type, Values sizes) {
  sizes.push_back(lanes_before(count_));
  const Value ref = op == Op::kZeros ? builder_.zeros(type.scalar, std::move(sizes))
                                     : builder_.allocate(type.stacked(true), std::move(sizes), op);
  birth_masks_[ref] = mask;
  return ref;
}

void LaneBuilder::copy_rows(const View& target, const View& source) {
  if (source.skipped == source.tensor.type().axes)
    return void(access(Op::kStoreLanes, target, access(Op::kLoadLanes, source, {})));
  for_each(builder_, builder_.size(source.tensor, source.skipped),
           [&](Value index) { copy_rows(step_into(target, uniform(index)), step_into(source, uniform(index))); });
}

void LaneBuilder::stage(Op move, const View& start, const Registers& has_row, Value length, Value buffer) {
  const Lanes& offset = start.offset;
  std::vector<transform::LaneRows> rows;
  for (std::size_t r = 0; r < count_; ++r)
    rows.push_back({start.tensor, has_row[r], offset.base ? base_of(offset, r) : offset.registers[r], offset.stride});
  transform::stage(builder_, move, rows, length, buffer);
}

}  // namespace ksc::cpu
