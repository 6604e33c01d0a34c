#include "analysis/dependence.h"

#include <ranges>

#include "analysis/aliasing.h"
#include "analysis/ranges.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// Steps this short cannot wrap round to where they began.
constexpr std::int64_t kLongestStep = 1 << 24;

// A position as `step * index + start + offset`, where the inner loops take the offset from 0 to at most `reach`.
struct Footprint {
  Affine step;
  Affine start;
  Affine reach{};
};

std::optional<Footprint> footprint_of(Value position, const Inst& loop) {
  const Affine form = affine(position);
  if (!is_affine(form, loop)) return std::nullopt;
  Footprint footprint{coefficient(form, loop), without(form, loop)};
  for (const Inst* inner : loops_in(form)) {
    if (inner == &loop || !is_inside(inner->index(), loop)) continue;
    const std::optional<Tile> tile = Tile::of(*inner);
    const Affine count = affine(tile ? tile->length : inner->count());
    const Affine step = coefficient(form, *inner);
    if (!is_invariant(count, loop) || !is_nonnegative(step)) return std::nullopt;
    footprint.start = without(footprint.start, *inner);
    footprint.reach = footprint.reach + step * (count - Affine::constant(1));
  }
  return footprint;
}

}  // namespace

bool can_reorder(const Inst& inst) {
  return inst.is_parallel() && !is_guard(inst) &&
         !contains(inst, [](const Inst& inner) { return has(inner.op, kOpaque); });
}

// Each iteration has a stretch as long as the step. All the footprints must lie in it, but for those that are one or
// two whole sweeps of the loop away, as where it goes along both halves of a row.
bool are_disjoint(ValueSpan positions, const Inst& loop) {
  std::vector<Footprint> footprints;
  std::int64_t lowest = 0;  // Of the starts, from the first.
  for (const Value position : positions) {
    std::optional<Footprint> footprint = footprint_of(position, loop);
    if (!footprint) return false;
    const Footprint& first = footprints.empty() ? *footprint : footprints.front();
    const Affine sweep = first.step * affine(loop.count());
    for (const std::int64_t sweeps : {-2, -1, 1, 2}) {
      const Affine earlier = footprint->start - sweep * Affine::constant(sweeps);
      if (!sweep.as_constant() && (earlier - first.start).as_constant()) footprint->start = earlier;
    }
    const std::optional<std::int64_t> shift = (footprint->start - first.start).as_constant();
    if (footprint->step != first.step || !shift || *shift < -kLongestStep || *shift > kLongestStep) return false;
    lowest = std::min(lowest, *shift);
    footprints.push_back(*footprint);
  }
  return std::ranges::all_of(footprints, [&](const Footprint& each) {
    const std::int64_t step = each.step.as_constant().value_or(0);
    const Affine stretch = step < 0 ? Affine() - each.step : each.step;
    const Affine end = each.start - footprints.front().start + each.reach + Affine::constant(1 - lowest);
    return step >= -kLongestStep && step <= kLongestStep && is_nonnegative(stretch - end);
  });
}

bool are_disjoint(std::span<const Access> accesses, const Inst& loop) {
  for (std::size_t axis = 0; !accesses.empty(); ++axis) {
    Values positions;
    for (const Access& access : accesses) {
      if (axis >= access.positions.size()) return false;
      positions.push_back(access.positions[axis]);
    }
    if (are_disjoint(positions, loop)) return true;
  }
  return true;
}

Values find_conflicts(const Inst& loop) {
  Values refs;
  ValueMap<std::vector<Access>> additions;
  ValueSet stored;
  for (const Touch& touch : find_touches(loop)) {
    if (!touch.writes() || is_inside(touch.tensor, loop) || touch.tensor.is_constant()) continue;
    if (!additions.contains(touch.tensor)) refs.push_back(touch.tensor);
    additions[touch.tensor].push_back(touch);
    if (touch.inst->op == Op::kStore) stored.insert(touch.tensor);
  }
  // An element is stored once, and only the iteration that stores it adds to it.
  std::erase_if(refs, [&](Value ref) { return stored.contains(ref); });
  Values conflicts;
  std::ranges::copy_if(refs, std::back_inserter(conflicts), [&](Value ref) {
    const auto overlaps = [&](Value other) { return other != ref && may_overlap(other, ref); };
    return !are_disjoint(additions.at(ref), loop) || std::ranges::any_of(refs, overlaps);
  });
  return conflicts;
}

const Inst* spanning_loop(Value position, Value size) {
  const Inst* loop = loop_of_index(position);
  return loop != nullptr && loop->count() == size && !loop->loop->is_conditional ? loop : nullptr;
}

std::optional<Values> find_covered(const Touch& touch) {
  Loops spanning;
  Values counts;
  for (const Value position : touch.positions) {
    const Inst* back = def_if(position, Prim::kSub);
    const Inst* loop = loop_of_index(back != nullptr ? back->operands[1] : position);
    if (loop == nullptr || loop->loop->is_conditional) return std::nullopt;
    if (back != nullptr && affine(back->operands[0]) != affine(loop->count()) - Affine::constant(1))
      return std::nullopt;
    spanning.push_back(loop);
    counts.push_back(loop->count());
  }
  const bool is_once = !touch.is_conditional && std::ranges::is_permutation(spanning, touch.loops);
  return is_once ? std::optional(counts) : std::nullopt;
}

bool covers(const Touch& touch, ValueSpan sizes) { return find_covered(touch) == to_values(sizes); }

bool covers(const Contraction& contraction, ValueSpan sizes) {
  std::vector<Contraction::Axis> axes(contraction.axes.begin(), contraction.axes.end() - 1);
  Affine stride = Affine::constant(1);
  for (const Value size : std::views::reverse(sizes)) {
    const auto axis = std::ranges::find_if(axes, [&](const Contraction::Axis& each) {
      return each.count == size && affine(each.strides[Contraction::kTotal]) == stride;
    });
    if (axis == axes.end()) return false;
    axes.erase(axis);
    stride = stride * affine(size);
  }
  return axes.empty() && contraction.offsets[Contraction::kTotal].is_integer(0);
}

bool Analyses::can_reorder(const Inst& inst) const {
  const auto [entry, is_new] = can_reorder_.try_emplace(&inst);
  if (is_new) entry->second = analysis::can_reorder(inst);
  return entry->second;
}

bool Analyses::is_permutable(std::span<const Enclosure> path) const {
  const Inst& outermost = *path.front().owner;
  const auto fits = [&](const Enclosure& around) {
    return around.is_loop() ? !around.owner->is_sequential() && !is_inside(around.owner->count(), outermost)
                            : around.owner->op == Op::kIf;
  };
  return path.front().is_loop() && std::ranges::all_of(path, fits) && can_reorder(outermost);
}

}  // namespace ksc::analysis
