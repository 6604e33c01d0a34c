#include "ad/adjoints.h"

#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::ad {

std::vector<std::pair<Value, Tangent>> Adjoints::leave() {
  std::vector<std::pair<Value, Tangent>> outer;
  for (const Value value : regions_.back().outer) outer.emplace_back(value, regions_.back().sums.at(value));
  regions_.pop_back();
  return outer;
}

int Adjoints::home(Value tensor) const {
  const auto loans = loans_.find(tensor);
  return loans == loans_.end() || loans->second.empty() ? tensor.depth() : loans->second.back().depth;
}

void Adjoints::borrow(Value tensor) {
  const auto outside = tensors_.extract(tensor);
  loans_[tensor].push_back({depth(), outside ? std::optional(outside.mapped()) : std::nullopt});
}

Value Adjoints::give_back(Value tensor) {
  const Value adjoint = take_or_zero(tensor).value;
  if (const std::optional<Tensor>& outside = loans_[tensor].back().outside) tensors_[tensor] = *outside;
  loans_[tensor].pop_back();
  return adjoint;
}

void Adjoints::add(Value value, Tangent adjoint) {
  if (!adjoint.value || !is_active_(value)) return;
  if (value.type().is_tensor()) return add_tensor(value, adjoint);
  Scalars& region = regions_.back();
  Tangent& sum = region.sums[value];
  if (!sum.value && value.depth() < depth()) region.outer.push_back(value);
  sum =
      sum.value ? Tangent{builder_.add(sum.value, adjoint.value), sum.may_be_unused && adjoint.may_be_unused} : adjoint;
}

void Adjoints::add_tensor(Value tensor, Tangent adjoint) {
  if (const Inst* rebox = ir::def_if(tensor, Op::kRebox)) return add_tensor(rebox->operands[0], adjoint);
  if (home(tensor) == depth() && ir::root_of(tensor) == tensor) {
    Tensor& state = tensors_[tensor];
    state.is_all_used |= !adjoint.may_be_unused;
    if (!state.whole && !state.ref && adjoint.value.type().converts_to(tensor.type())) {
      state.whole = adjoint.value;
      return;
    }
  }
  ir::add_into(builder_, accumulator(tensor), adjoint.value);
}

// Whether the regions between the tensor and here are loops that between them reach each of its elements.
bool Adjoints::reads_every_element(const Inst& index) const {
  const Value tensor = ir::root_of(index.result());
  ir::ValueSet indices;
  int axis = tensor.type().axes;
  for (const Inst* step = &index; step != nullptr; step = ir::def_if(step->operands[0], Op::kIndex)) {
    const Value position = step->operands[1];
    const Inst* loop = ir::loop_of_index(position);
    if (loop == nullptr || position.depth() <= tensor.depth() || !primals_.spans(*loop, tensor, --axis)) return false;
    indices.insert(position);
  }
  return std::ssize(indices) == tensor.type().axes && tensor.type().axes == depth() - tensor.depth();
}

void Adjoints::add_element(const Inst& index, Tangent adjoint) {
  const Value tensor = index.operands[0];
  if (tensor.depth() == depth() && ir::stacked_yield(tensor) && !tensors_.contains(tensor)) {
    tensors_[tensor].point = {primals_(index.operands[1]), adjoint};
    return;
  }
  const Value ref = accumulator(tensor);
  builder_.add_to(ref, primals_(index.operands[1]), adjoint.value);
  if (!adjoint.may_be_unused && reads_every_element(index)) tensors_[ir::root_of(index.result())].is_all_used = true;
}

std::optional<Adjoints::Point> Adjoints::only_point(Value tensor) const {
  const Tensor state = ir::lookup(tensors_, tensor);
  return state.whole || state.ref ? std::nullopt : state.point;
}

bool Adjoints::is_zero(Value value) const { return !tensors_.contains(value) && !regions_.back().sums.contains(value); }

Value Adjoints::accumulator(Value tensor) {
  if (const Inst* rebox = ir::def_if(tensor, Op::kRebox)) return accumulator(rebox->operands[0]);
  if (const Inst* row = ir::def_if(tensor, Op::kIndex)) {
    const Value whole = accumulator(row->operands[0]);
    return builder_.index(whole, primals_(row->operands[1]));
  }
  Tensor& state = tensors_[tensor];
  if (state.ref) return state.ref;
  builder_.at_depth(home(tensor), [&] {
    const bool thaws = state.whole && updates_.is_version(tensor);
    state.ref = thaws ? builder_.thaw(std::exchange(state.whole, {})) : primals_.zeros_for(tensor);
  });
  return state.ref;
}

Tangent Adjoints::take(Value value) {
  if (!value.type().is_tensor()) return ir::lookup(regions_.back().sums, value);
  if (const std::optional<Point> point = ir::lookup(tensors_, value).point)
    builder_.add_to(accumulator(value), point->index, point->adjoint.value);
  const Tensor state = ir::lookup(tensors_, value);
  tensors_.erase(value);
  if (!state.ref) return {state.whole, !state.is_all_used};
  if (state.whole) ir::add_into(builder_, state.ref, state.whole);
  return {builder_.freeze(state.ref), !state.is_all_used};
}

Tangent Adjoints::take_or_zero(Value value) {
  if (const Tangent adjoint = take(value); adjoint.value) return adjoint;
  return {value.type().is_tensor() ? builder_.freeze(primals_.zeros_for(value)) : Value::zero(value.type()), true};
}

Tangent Adjoints::of_ref(Value ref) {
  if (const Inst* rebox = ir::def_if(ref, Op::kRebox)) return of_ref(rebox->operands[0]);
  const Inst* row = ir::def_if(ref, Op::kIndex);
  if (row == nullptr) return ir::lookup(refs_, ref);
  const Tangent whole = of_ref(row->operands[0]);
  return whole.value ? Tangent{builder_.index(whole.value, primals_(row->operands[1])), whole.may_be_unused} : whole;
}

}  // namespace ksc::ad
