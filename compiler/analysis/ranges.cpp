#include "analysis/ranges.h"

#include <cmath>

#include "analysis/aliasing.h"

namespace ksc::analysis {
namespace {

using namespace ir;
using MaybeBound = std::optional<Bound>;

// Follows definitions backwards. A sum stands in for the larger of two bounds.
class Search {
 public:
  explicit Search(int depth) : depth_(depth) {}

  MaybeBound of_integer(Value value) {
    if (value.is_constant()) return Bound::constant(std::abs(static_cast<double>(value.as_integer())));
    if (value.depth() <= depth_) return Bound::of({value});
    if (--steps_left_ < 0) return std::nullopt;
    if (const Inst* loop = loop_of_index(value))
      return loop->loop->is_conditional ? std::nullopt : of_count(loop->count());
    const Inst* def = value.def();
    if (def == nullptr || def->loop) return std::nullopt;
    if (def->op == Op::kSize) return of_size(def->operands[0], def->axis);
    if (def->is(Prim::kDiv) || def->is(Prim::kNeg) || def->is(Prim::kAbs)) return of_integer(def->operands[0]);
    if (def->is(Prim::kMod)) return of_integer(def->operands[1]);
    if (def->is(Prim::kMul) || def->is(Prim::kTileStart)) {
      const MaybeBound first = of_integer(def->operands[0]);
      const MaybeBound second = of_integer(def->operands[1]);
      return first && second ? MaybeBound(*first * *second) : std::nullopt;
    }
    // A limit such as kSizeLimit only lessens it.
    if (def->is(Prim::kMin) && def->operands[1].is_constant() && def->operands[1].as_integer() >= 0) {
      if (MaybeBound unlimited = of_integer(def->operands[0])) return unlimited;
    }
    const bool adds = def->is(Prim::kAdd) || def->is(Prim::kSub) || def->is(Prim::kMin) || def->is(Prim::kMax);
    return sum(adds ? def->operands : choices_of(value), [&](Value part) { return of_integer(part); });
  }

  // Of a size or a count, which is as good as 0 if it is negative.
  MaybeBound of_count(Value value) {
    const Inst* least = value.depth() > depth_ ? def_if(value, Prim::kMin) : nullptr;
    if (least == nullptr) return of_integer(value);
    const MaybeBound first = of_count(least->operands[0]);
    return first ? first : of_count(least->operands[1]);
  }

  MaybeBound of_size(Value tensor, int axis) {
    if (tensor.is_constant()) return Bound();
    const Inst* def = tensor.def();
    if (def != nullptr && def->op == Op::kIndex && def->operands[0].type().rank() > 1)
      return of_size(def->operands[0], axis + 1);
    if (tensor.depth() <= depth_) return Bound::of({.value = tensor, .axis = axis});
    if (--steps_left_ < 0) return std::nullopt;
    if (def != nullptr && (def->op == Op::kZeros || def->op == Op::kAllocate || def->op == Op::kMutable))
      return of_count(def->operands[static_cast<std::size_t>(axis)]);
    if (def != nullptr && def->op == Op::kStage) return of_count(def->operands[3]);
    if (def != nullptr && def->op == Op::kFreeze) return of_size(def->operands[0], axis);
    const auto of_source = [&](Value source) { return of_size(source, axis); };
    const Values choices = choices_of(tensor);
    const Inst* loop = def == nullptr ? tensor.binder() : def;
    if (!loop->loop || choices.empty()) return sum(choices, of_source);
    const std::size_t k = loop->state_of(tensor);
    return (loop->loop->invariant_axes[k] >> axis & 1) != 0 ? of_source(choices.front()) : sum(choices, of_source);
  }

 private:
  template <class Find>
  static MaybeBound sum(const Values& parts, const Find& find) {
    if (parts.empty()) return std::nullopt;
    Bound total;
    for (const Value part : parts) {
      const MaybeBound bound = find(part);
      if (!bound) return std::nullopt;
      total = total + *bound;
    }
    return total;
  }

  int depth_;
  int steps_left_ = 64;  // This also ends the search where a size depends on its own earlier value.
};

bool is_within_a_size(Value count, double or_at_most, int levels) {
  if (count.is_constant()) return static_cast<double>(count.as_integer()) <= or_at_most;
  const auto is_within = [&](Value operand) {
    return operand.type() != kInt || (levels > 0 && is_within_a_size(operand, or_at_most, levels - 1));
  };
  if (const Inst* loop = loop_of_index(count)) return is_within(loop->count());
  const Inst* def = count.def();
  if (def == nullptr) return false;
  if (def->is(Prim::kMin)) return std::ranges::any_of(def->operands, is_within);
  // What is subtracted is taken to be positive.
  if (def->is(Prim::kSub) || def->is(Prim::kDiv)) return is_within(def->operands[0]);
  if (def->is(Prim::kMod)) return is_within(def->operands[1]);
  if (def->is(Prim::kAdd) || def->is(Prim::kMax) || def->is(Prim::kSelect))
    return std::ranges::all_of(def->operands, is_within);
  return def->op == Op::kSize || def->is(Prim::kLanes);
}

}  // namespace

std::optional<Tile> Tile::of(Value count) {
  const Inst* least = def_if(count, Prim::kMin);
  const Inst* rest = least != nullptr ? def_if(least->operands[1], Prim::kSub) : nullptr;
  const Inst* start = rest != nullptr ? def_if(rest->operands[1], Prim::kTileStart) : nullptr;
  if (start == nullptr) return std::nullopt;
  return Tile{start->result(), start->operands[0], least->operands[0], rest->operands[0]};
}

std::int64_t constant_bound(Value value) {
  const Inst* least = def_if(value, Prim::kMin);
  return static_size(least != nullptr ? least->operands[0] : value);
}

std::int64_t static_size(Value value) {
  if (value.is_constant()) return std::min(value.as_integer(), kSizeLimit);
  if (def_if(value, Prim::kLanes) != nullptr) return kCpuTarget.most_lanes;
  const Inst* product = def_if(value, Prim::kMul);
  const bool counts_registers =
      product != nullptr && def_if(product->operands[0], Prim::kLanes) != nullptr && product->operands[1].is_constant();
  return counts_registers
             ? kCpuTarget.most_lanes * std::clamp<std::int64_t>(product->operands[1].as_integer(), 0, kSizeLimit)
             : kSizeLimit;
}

std::optional<Bound> bound_count(Value count, int depth) { return Search(depth).of_count(count); }

std::optional<Bound> bound_elements(Value tensor, int depth) {
  MaybeBound product = Bound::constant(1);
  for (int axis = 0; axis < tensor.type().axes; ++axis) {
    const MaybeBound size = Search(depth).of_size(tensor, axis);
    if (size == Bound()) return size;  // Whatever the other axes depend on.
    product = product && size ? MaybeBound(*product * *size) : std::nullopt;
  }
  return product;
}

bool is_within_a_size(Value count, double or_at_most) {
  constexpr int kLevels = 8;
  return is_within_a_size(count, or_at_most, kLevels);
}

}  // namespace ksc::analysis
