// The reverse of a stencil adds each value into a window that overlaps its neighbours' windows, and adds into the
// weights from every iteration:
//
//   loop n { x: loop k { d:
//     add_to image, x + d, g[x] * w[d]
//     add_to w', d, g[x] * v[x + d] } }
//
// The first statement is skewed into a gather, and the second has its loops permuted. `lift_adds` makes a sum of each.
// Where a stencil's points are written out instead of looped over, their additions become one gather together.
#include <algorithm>
#include <ranges>

#include "analysis/cost.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/permute.h"
#include "transform/skew.h"

namespace ksc::opt {
namespace {

using namespace ir;
using namespace analysis;
using transform::Distribution;
using transform::SkewedAxis;

bool is_margin(std::optional<std::int64_t> length) {
  return length && *length >= -tuning.nests.widest_border && *length <= tuning.nests.widest_border;
}

// A count is as it would be without the `max` that keeps it from being negative.
Affine unclamped(Value count) {
  const Inst* clamp = def_if(count, Prim::kMax);
  return affine(clamp != nullptr && clamp->operands[1].is_integer(0)   ? clamp->operands[0]
                : clamp != nullptr && clamp->operands[0].is_integer(0) ? clamp->operands[1]
                                                                       : count);
}

// Whether the loops are seen to reach all of the axis but a margin.
bool nearly_covers(const SkewedAxis& axis, Value size, const Loops& loops) {
  Affine rest = unclamped(size) - unclamped(axis.loop->count());
  for (const Inst* loop : loops) {
    if (constant_step(axis.shift, *loop) != 0 && !rest.as_constant()) rest = rest - affine(loop->count());
  }
  return is_margin(rest.as_constant());
}

// Empty unless a gather gains.
std::vector<SkewedAxis> choose_skew(const Path& path, const Access& target, ValueSpan all_sizes) {
  std::vector<SkewedAxis> axes = transform::find_skew(path);
  const Loops loops = loops_of(path);
  const ValueSpan sizes = all_sizes.last(target.positions.size());
  bool is_shifted = false;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    axes[k].takes_whole_axis = nearly_covers(axes[k], sizes[k], loops);
    is_shifted |= spanning_loop(target.positions[k], sizes[k]) == nullptr;
  }
  // Without windows to overlap, it gains only if the whole accumulator can then dissolve.
  const bool overlaps = std::ranges::any_of(target.positions, [&](Value at) { return is_sliding(at, loops); });
  if (!is_shifted || !(overlaps || std::ranges::all_of(axes, &SkewedAxis::takes_whole_axis))) axes.clear();
  return axes;
}

// A loop that the place does not vary in, and that slides a window along the last axis of what is read. Or null.
const Inst* choose_innermost(const Path& path, const Variance& variance) {
  const Loops loops = loops_of(path);
  const ValueSpan place = ValueSpan(path.back().child->operands).first(2);
  const auto is_heavy = [](const Inst& inst) { return inst.op != Op::kIf && is_costly(inst); };
  if (!variance.varies(place, *loops.back()) || contains(loops.back()->body(), is_heavy)) return nullptr;
  const Inst* innermost = nullptr;
  walk(loops.back()->body(), [&](const Inst& inst) {
    if (inst.op != Op::kIndex || inst.result().type() != kFloat) return;
    for (const Inst* loop : loops) {
      if (!variance.varies(place, *loop) && is_sliding(inst.operands[1], {loop, loops.back()})) innermost = loop;
    }
  });
  return innermost;
}

// What is found under an `if` cannot be materialised, and would be found again in each step of the loops inside it.
bool would_repeat_work(const Path& path) {
  const auto branch = std::ranges::find_if_not(path, &Enclosure::is_loop);
  const auto last_loop = std::ranges::find_if(path | std::views::reverse, &Enclosure::is_loop).base();
  return branch < last_loop && std::any_of(branch, std::prev(last_loop), [](const Enclosure& around) {
           return std::ranges::any_of(around.before_child(), [](const Inst* inst) { return is_costly(*inst); });
         });
}

// `has_window` says whether the innermost loop's values outnumber the accumulator's.
void prepare(Distribution& from, const Path& path, bool has_window, std::string remark) {
  const Inst& add = *path.back().child;
  const std::size_t depth = loops_of(path).size();
  from.materialize(path, transform::inputs_of(add, Access::of(add, from.nest)), [&](Value value, const Loops& around) {
    const bool is_computed = value.type() == kFloat && def_if(value, Op::kIndex) == nullptr;
    return around.size() < depth ? is_computed || is_costly(*value.def()) : !has_window && is_costly(*value.def());
  });
  from.builder.origin = add.origin;
  from.builder.remark(from.nest.origin, std::move(remark));
}

// A gather tries the whole window at every position, which is mostly wasted if the window is the longer.
void gather(Distribution& from, const Path& path, const std::vector<SkewedAxis>& axes) {
  Builder& builder = from.builder;
  const Loops loops = loops_of(path);
  prepare(from, path, loops.size() > axes.size(), "its shifted additions became a gather");
  Value can_gather = transform::checks_pass(from, path);
  for (const SkewedAxis& axis : axes) {
    for (const Inst* window : loops) {
      if (constant_step(axis.shift, *window) != 0 && !is_margin(affine(window->count()).as_constant()))
        can_gather = builder.both(can_gather, builder.le(from.count(*window), from.count(*axis.loop)));
    }
  }
  builder.branch(
      can_gather, [&] { return transform::skew(from, path, axes), Values(); },
      [&] { return transform::permute(from, path, loops), Values(); });
}

void move_inwards(Distribution& from, const Path& path, const Inst* innermost) {
  Loops order = loops_of(path);
  const Inst* window = order.back();
  prepare(from, path, true, "loops interchanged, to sum along a row");
  std::erase(order, innermost);
  order.push_back(innermost);
  transform::permute(from, path, order, [&](const Inst& loop) { return &loop == window; });
}

void gather_points(Distribution& from, const std::vector<Path>& paths) {
  Builder& builder = from.builder;
  Value can_gather = Value::boolean(true);
  for (const Path& path : paths) {
    prepare(from, path, false, "its shifted additions became a gather");
    can_gather = builder.both(can_gather, transform::checks_pass(from, path));
  }
  const auto scatter = [&] {
    for (const Path& path : paths) transform::permute(from, path, loops_of(path));
    return Values();
  };
  builder.branch(
      can_gather, [&] { return transform::skew_together(from, paths), Values(); }, scatter);
}

// An addition to an accumulator of those sizes. Its path starts at the nest that it may leave.
struct Addition {
  Path path;
  Access target;
  ValueSpan sizes;

  const Inst* nest() const { return path.front().owner; }
  // Whether it is one point of a stencil that is written out: it goes over nearly all of its tensor, with no window.
  bool is_point() const {
    const std::vector<SkewedAxis> axes = transform::find_skew(path);
    const Loops loops = loops_of(path);
    const auto covers = [&](const SkewedAxis& axis, Value size) {
      return is_invariant(axis.shift, *nest()) && nearly_covers(axis, size, loops);
    };
    return axes.size() == loops.size() && target.tensor.type().is_dense() &&
           std::ranges::equal(axes, sizes.last(target.positions.size()), covers);
  }
};

// The additions of an unfolded convolution already go along rows.
bool is_folding_back(const Path& path) {
  const Loops loops = loops_of(path);
  return !loops.empty() && loops.back()->loop->is_staging;
}

std::vector<Addition> find_additions(const Analyses& analyses) {
  std::vector<Addition> additions;
  if (!contains_op(analyses.function.body, Op::kZeros)) return additions;
  for_each_statement(analyses.function, [&](const Path& whole) {
    const Inst* add = whole.back().child;
    const Inst* zeros =
        add != nullptr && add->op == Op::kAddTo ? def_if(root_of(add->operands[0]), Op::kZeros) : nullptr;
    if (zeros == nullptr || is_folding_back(whole)) return;
    auto first = whole.begin() + zeros->result().depth();
    while (first != whole.end() && !analyses.is_permutable({first, whole.end()})) ++first;
    if (first == whole.end()) return;
    const Path path(first, whole.end());
    const Access target = Access::of(*add, *first->owner);
    if (!is_inside(target.tensor, *first->owner) && !would_repeat_work(path))
      additions.push_back({path, target, zeros->operands});
  });
  return additions;
}

transform::Plan plan_gathers(const Analyses& analyses) {
  transform::Plan plan;
  const std::vector<Addition> additions = find_additions(analyses);
  std::unordered_map<const Inst*, ValueMap<std::vector<Path>>> points;
  for (const Addition& addition : additions) {
    if (addition.is_point()) points[addition.nest()][addition.target.tensor].push_back(addition.path);
  }
  for (const Addition& addition : additions) {
    const auto& [path, target, sizes] = addition;
    const std::vector<SkewedAxis> axes = choose_skew(path, target, sizes);
    if (axes.empty()) continue;
    std::vector<Path>& stencil = points[addition.nest()][target.tensor];
    if (!addition.is_point() || stencil.size() == 1) {
      plan[addition.nest()].emplace_back([axes, alone = path](Distribution& from) { gather(from, alone, axes); });
    } else if (!stencil.empty()) {
      plan[addition.nest()].emplace_back(
          [all = std::exchange(stencil, {})](Distribution& from) { gather_points(from, all); });
    }
  }
  return plan;
}

transform::Plan plan_interchanges(const Analyses& analyses) {
  transform::Plan plan;
  for (const Addition& addition : find_additions(analyses)) {
    if (const Inst* innermost = choose_innermost(addition.path, analyses.variance()))
      plan[addition.nest()].emplace_back([=](Distribution& from) { move_inwards(from, addition.path, innermost); });
  }
  return plan;
}

}  // namespace

// One after the other, as the weights' nest may lie inside the image's.
bool split_stencils(const Unit& unit) {
  const bool gathered = transform::distribute(unit, plan_gathers);
  return transform::distribute(unit, plan_interchanges) || gathered;
}

}  // namespace ksc::opt
