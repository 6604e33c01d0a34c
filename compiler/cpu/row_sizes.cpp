#include "cpu/row_sizes.h"

#include <algorithm>

#include "ir/tensors.h"

namespace ksc::cpu {

using namespace ir;

namespace {

const Inst* allocation_of(Value row) {
  const Inst* freeze = def_if(row, Op::kFreeze);
  const Inst* made = freeze != nullptr ? freeze->operands[0].def() : nullptr;
  return made != nullptr && (made->op == Op::kAllocate || made->op == Op::kZeros) ? made : nullptr;
}

// Floats are left out, since two copies of their arithmetic may round differently.
bool is_exact(Value value) { return value.type() == kInt || value.type() == kBool; }

}  // namespace

const Inst* allocation_of(Value row, const Region& region) {
  const Inst* made = allocation_of(row);
  return std::ranges::count(region.insts, made) > 0 ? made : nullptr;
}

Value find_model(Value row, const Inst& loop) {
  Values models;
  if (const Inst* index = def_if(row, Op::kIndex); index != nullptr && index->operands[1] == loop.index()) {
    if (index->operands[0].depth() < loop.index().depth()) models = {index->operands[0]};
  } else if (const Inst* choice = def_if(row, Op::kIf)) {
    for (const Region& branch : choice->regions)
      models.push_back(find_model(branch.yields[choice->position_of(row)], loop));
  } else if (const Inst* made = allocation_of(row)) {
    for (const Value size : made->operands) {
      const Inst* measure = def_if(size, Op::kSize);
      const bool is_same_axis = measure != nullptr && measure->axis == std::ssize(models) &&
                                measure->operands[0].type().axes == row.type().axes;
      models.push_back(is_same_axis ? find_model(measure->operands[0], loop) : Value());
    }
  }
  return !models.empty() && std::ranges::count(models, models.front()) == std::ssize(models) ? models.front() : Value();
}

Value RowSizes::size(Value tensor, int axis) {
  if (is_outside(tensor)) return builder_.size(outside_.map(tensor), axis);
  if (const Inst* made = allocation_of(tensor)) {
    const Value wanted = scalar(made->operands[static_cast<std::size_t>(axis)]);
    return wanted ? builder_.max(wanted, Value::integer(0)) : Value();
  }
  if (const Inst* choice = def_if(tensor, Op::kIf)) {
    const Value first = size(choice->regions[0].yields[choice->position_of(tensor)], axis);
    const Value second = size(choice->regions[1].yields[choice->position_of(tensor)], axis);
    if (!first || !second || first == second) return second ? first : Value();
    const Value condition = scalar(choice->operands[0]);
    return condition ? builder_.select(condition, first, second) : Value();
  }
  const Inst* row = def_if(tensor, Op::kIndex);
  if (row == nullptr) return {};
  const Value rows = row->operands[0];
  if (rows.type().rank() > 1) return size(rows, axis + 1);
  const Value position = is_outside(rows) && !rows.type().is_ref ? scalar(row->operands[1]) : Value();
  return position ? measure_row_(rows, position, axis) : Value();
}

Value RowSizes::scalar(Value value) {
  if (!is_exact(value)) return {};
  if (is_outside(value)) return outside_.map(value);
  if (!known_.contains(value)) known_.emplace(value, value.def() != nullptr ? compute(*value.def()) : Value());
  return known_.at(value);
}

Value RowSizes::compute(const Inst& inst) {
  if (inst.op == Op::kSize) return size(inst.operands[0], inst.axis);
  if (inst.op == Op::kIndex) return load(inst);
  if (inst.op != Op::kScalar) return {};
  Values operands;
  for (const Value operand : inst.operands) operands.push_back(scalar(operand));
  return std::ranges::count(operands, Value()) == 0 ? builder_.scalar(inst.prim, std::move(operands)) : Value();
}

Value RowSizes::load(const Inst& index) {
  const Value position = is_outside(index.operands[0]) ? scalar(index.operands[1]) : Value();
  return position ? element_or_zero(builder_, outside_.map(index.operands[0]), position) : Value();
}

}  // namespace ksc::cpu
