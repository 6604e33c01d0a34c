#include "ir/ir.h"

#include <algorithm>
#include <limits>

namespace ksc::ir {

std::size_t Inst::position_of(Value result) const {
  return static_cast<std::size_t>(std::ranges::find(results, result) - results.begin());
}

std::size_t Inst::state_of(Value value) const {
  if (value.def() != nullptr) return position_of(value);
  return static_cast<std::size_t>(std::ranges::find(carried(), value) - carried().begin());
}

bool Inst::keeps_sizes(std::size_t state) const {
  return loop->invariant_axes[state] == (std::uint64_t{1} << carried()[state].type().axes) - 1;
}

bool Inst::has_output(Combine combine) const {
  return loop && std::ranges::count(loop->outputs, combine, &Output::combine) > 0;
}

Value identity_of(Combine combine, Type type) {
  if (combine == Combine::kSum) return Value::zero(type);
  if (type == kInt) return Value::integer(combine == Combine::kMax ? INT64_MIN : INT64_MAX);
  return Value::number((combine == Combine::kMax ? -1 : 1) * std::numeric_limits<double>::infinity());
}

Prim prim_of(Combine combine) {
  return combine == Combine::kSum ? Prim::kAdd : combine == Combine::kMax ? Prim::kMax : Prim::kMin;
}

Inst* loop_of_index(Value value) {
  Inst* loop = value.binder();
  return loop != nullptr && loop->op == Op::kLoop && loop->index() == value ? loop : nullptr;
}

Space& space_of(Value tensor) {
  Inst* loop = tensor.binder();
  if (loop == nullptr) return tensor.def()->space;
  loop->loop->spaces.resize(loop->carried_count());
  return loop->loop->spaces[loop->state_of(tensor)];
}

Value stacked_yield(Value value) {
  const Inst* loop = def_if(value, Op::kLoop);
  if (loop == nullptr || !value.type().is_tensor()) return {};
  const std::size_t position = loop->position_of(value);
  return position < loop->carried_count() ? Value() : loop->body().yields[position];
}

Inst& Function::new_inst(const Attributes& attributes, Origin origin) {
  Inst& inst = storage_->insts.emplace_back();
  static_cast<Attributes&>(inst) = attributes;
  inst.origin = origin;
  return inst;
}

Value Function::new_value(Value::Kind kind, Type type, Inst* inst, int depth) {
  Value::Node& node = storage_->nodes.emplace_back();
  node.type = type;
  node.kind = kind;
  node.depth = depth;
  node.id = Value::next_id();
  node.inst = inst;
  return Value(&node);
}

FunctionId Module::declare(Signature signature) {
  functions.emplace_back(std::move(signature));
  return FunctionId(functions.size() - 1);
}

std::vector<FunctionId> Module::roots() const {
  std::vector<FunctionId> bodies;
  for (const Entry& entry : entries) bodies.insert(bodies.end(), {entry.general, entry.fast});
  return bodies;
}

}  // namespace ksc::ir
