#include "transform/slice_state.h"

#include "ir/tensors.h"

namespace ksc::transform {

using namespace ir;

SlicedState::SlicedState(Rewriter& rewriter, const Inst& loop, std::size_t state, analysis::OwnSlices slices)
    : rewriter_(rewriter),
      builder_(rewriter.builder),
      loop_(loop),
      slices_(std::move(slices)),
      start_(rewriter.map(loop.initial()[state])),
      sizes_(builder_.sizes(start_)) {
  for (const analysis::Affine& position : slices_.prefix) prefix_.push_back(analysis::emit(rewriter, position));
  first_ = analysis::emit(rewriter, slices_.first);
}

Values SlicedState::within_slice(ValueSpan all) const {
  Values inner = to_values(all.subspan(prefix_.size(), slices_.axis - prefix_.size()));
  append(inner, all.subspan(slices_.axis + 1));
  return inner;
}

Value SlicedState::position_at(Value index) {
  return slices_.step > 0 ? builder_.add(first_, index) : builder_.sub(first_, index);
}

Value SlicedState::has_prefix() {
  Value has = Value::boolean(true);
  for (std::size_t axis = 0; axis < prefix_.size(); ++axis)
    has = builder_.both(has, builder_.in_range(prefix_[axis], sizes_[axis]));
  return has;
}

// Zeros where there is none, as a step may have no need of it.
Value SlicedState::load_slice(Value index) {
  const Value position = position_at(index);
  const Value is_there = builder_.both(has_prefix(), builder_.in_range(position, sizes_[slices_.axis]));
  const auto element = [&](ValueSpan inner) {
    Values positions = prefix_;
    append(positions, inner);
    positions.insert(positions.begin() + static_cast<std::ptrdiff_t>(slices_.axis), position);
    return choose(
        builder_, is_there, [&] { return index_all(builder_, start_, positions); },
        [&] { return Value::zero(Type{start_.type().scalar}); });
  };
  return build_one(builder_, within_slice(sizes_), element);
}

Values SlicedState::initial() {
  Values behind;
  for (std::int64_t age = 1; age <= slices_.lag; ++age) behind.push_back(load_slice(Value::integer(-age)));
  return behind;
}

Value SlicedState::begin_step(Value index, ValueSpan behind) {
  behind_ = to_values(behind.first(static_cast<std::size_t>(slices_.lag)));
  return load_slice(index);
}

void SlicedState::end_step(Value slice, Iteration& iteration) const {
  for (std::size_t k = 0; k < behind_.size(); ++k) iteration.next.push_back(k == 0 ? slice : behind_[k - 1]);
  iteration.add(slice, {.row_sizes = within_slice(sizes_)});
}

Value SlicedState::finish(Value stack) {
  const auto element = [&](ValueSpan inner) {
    Values positions = prefix_;
    append(positions, inner);
    const Value own = positions[slices_.axis];
    const Value step = slices_.step > 0 ? builder_.sub(own, first_) : builder_.sub(first_, own);
    return choose(
        builder_, builder_.in_range(step, builder_.size(stack)),
        [&] { return index_all(builder_, builder_.index(stack, step), within_slice(positions)); },
        [&] { return index_all(builder_, start_, positions); });
  };
  const auto part = [&] { return build_one(builder_, ValueSpan(sizes_).subspan(prefix_.size()), element); };
  if (prefix_.empty()) return part();
  return choose(
      builder_, has_prefix(), [&] { return builder_.set(start_, prefix_, part()); }, [&] { return start_; });
}

Value SlicedState::read(const Inst& index, const analysis::Access& place) {
  const Values& positions = place.positions;
  if (positions.size() > slices_.axis + 1) return {};
  const std::optional<std::int64_t> age = slices_.age(positions, loop_);
  if (!age) return positions.size() == 1 ? builder_.index(start_, rewriter_.map(index.operands[1])) : Value();
  const Value slice = *age == 0 ? rewriter_.map(place.tensor) : behind_[static_cast<std::size_t>(*age) - 1];
  return index_all(builder_, slice, rewriter_.map_all(within_slice(positions)));
}

Value SlicedState::write(const Inst& set) {
  const Value slice = rewriter_.map(set.operands[0]);
  const Value element = rewriter_.map(set.operands[1]);
  Values positions = rewriter_.map_all(within_slice(positions_of(set)));
  if (!positions.empty()) return builder_.set(slice, std::move(positions), element, set.flags);
  return set.has(kAdds) ? accumulate(builder_, slice, element) : element;
}

}  // namespace ksc::transform
