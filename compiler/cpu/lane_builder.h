// Makes the instructions for values and tensors that fill several SIMD registers. A lane that is masked off computes
// rubbish, but touches no memory.
#pragma once

#include <vector>

#include "ir/builder.h"

namespace ksc::cpu {

// A value for each register. For a mask, plain `true` stands for all lanes.
using Registers = ir::Values;

// What stands for a value that differs between lanes.
struct Lanes {
  Registers registers{};  // If it is varying.
  ir::Value base{};       // Else its value in the first lane,
  ir::Value stride{};     // and the step to the next.
};

inline Lanes uniform(ir::Value value) { return {.base = value, .stride = ir::Value::integer(0)}; }

// A tensor that differs between lanes: where each lane's starts in `tensor`, which has `skipped` more axes.
struct View {
  ir::Value tensor;
  Lanes offset;
  int skipped = 0;
  bool is_private = false;  // The last axis of `tensor` is the lanes.
};

class LaneBuilder {
 public:
  LaneBuilder(ir::Builder& builder, int registers);

  Registers mask;  // The lanes that are at work.

  std::size_t count() const { return count_; }
  ir::Value lanes_before(std::size_t r);
  // The value in the first lane of that register. Needs: it has a base.
  ir::Value base_of(const Lanes& lanes, std::size_t r);

  // Arithmetic.
  ir::Value broadcast(ir::Value value);
  Registers registers(const Lanes& lanes);
  Lanes apply(ir::Prim prim, const std::vector<Lanes>& operands);
  // Integer sums, and products with a uniform value, stay a base and a stride.
  Lanes arithmetic(ir::Prim prim, const Lanes& a, const Lanes& b);
  // Consecutive Integers pass a bound at one lane, which scalars can find.
  Lanes compare(ir::Prim prim, const Lanes& a, const Lanes& b, bool cannot_wrap);
  // Into one register.
  ir::Value join(ir::Combine combine, const Registers& terms);
  ir::Value any(const Registers& condition);

  // Masks.
  Registers narrowed(const Registers& condition);
  // With the reduction's identity in the lanes that are masked off.
  Registers masked(ir::Combine combine, const Registers& terms);
  // Those lanes keep the state that they had.
  void keep_idle_states(ir::Values& next, ir::ValueSpan carried);

  // Memory.
  // Offsets count rows of the axis reached so far, until the last axis makes them elements.
  View step_into(View tensor, const Lanes& index);
  // `op` is kLoadLanes, kStoreLanes or kAddLanes. Only a load has results, and it takes no values.
  ir::Values access(ir::Op op, View element, const Registers& values);
  // A reference to a tensor of these sizes for each lane.
  ir::Value private_tensor(ir::Op op, ir::Type type, ir::Values sizes);
  void copy_rows(const View& target, const View& source);
  // See Note [Staging] in transform/stage.h.
  void stage(ir::Op move, const View& start, const Registers& has_row, ir::Value length, ir::Value buffer);

 private:
  template <class Make>
  Registers each(Make make);
  ir::Value join(ir::Prim prim, const Registers& terms);

  ir::Builder& builder_;
  std::size_t count_;
  ir::Value width_;
  ir::ValueMap<Registers> birth_masks_;  // For private tensors.
};

}  // namespace ksc::cpu
