#include "transform/stage.h"

#include "ir/tensors.h"

namespace ksc::transform {
namespace {

using namespace ir;

// Rows that start anywhere are gathered or scattered, an element of each at a time.
void move_elements(Builder& builder, Op move, const LaneRows& rows, Value position, Value buffer, Value first_lane) {
  const Value offsets = builder.add(rows.offset, builder.scalar(Prim::kBroadcast, {position}));
  const Value place = builder.add(builder.mul(position, builder.size(buffer, 1)), first_lane);
  Values source = {rows.tensor, rows.mask, offsets, Value::integer(0)};
  Values target = {buffer, Value::boolean(true), place, Value::integer(1)};
  if (move != Op::kLoadRows) std::swap(source, target);
  target.push_back(builder.emit({.op = Op::kLoadLanes}, source, Type{buffer.type().scalar}.as_varying()));
  builder.emit({.op = move == Op::kAddRows ? Op::kAddLanes : Op::kStoreLanes}, target, std::span<Type>());
}

}  // namespace

void stage(Builder& builder, Op move, std::span<const LaneRows> registers, Value length, Value buffer) {
  const auto first_lane = [&](const LaneRows& rows) {
    return builder.mul(builder.scalar(Prim::kLanes, {}), Value::integer(&rows - registers.data()));
  };
  if (registers.front().offset.type().is_varying) {
    return for_each(builder, length, [&](Value position) {
      for (const LaneRows& rows : registers) move_elements(builder, move, rows, position, buffer, first_lane(rows));
    });
  }
  for (const LaneRows& rows : registers) {
    builder.emit({.op = move}, {rows.tensor, rows.mask, rows.offset, rows.stride, length, buffer, first_lane(rows)},
                 std::span<Type>());
  }
}

}  // namespace ksc::transform
