// The reverse of a stencil adds each value into a window that overlaps its neighbours' windows, and adds into the
// weights from every iteration. Both statements leave their nest, by Note [Splitting a nest]:
//
//   loop n { x: loop k { d:                 loop n + k - 1 { p: loop k { d:
//     add_to image, x + d, g[x] * w[d]        if 0 <= p - d < n { add_to image, p, g[p - d] * w[d] } } }
//     add_to w', d, g[x] * v[x + d] } }     loop k { d: loop n { x: add_to w', d, g[x] * v[x + d] } }
//
// The first is now a gather and the second interchanged, so that `lift_adds` makes a sum of each.
#include <algorithm>
#include <optional>
#include <ranges>

#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/nests/split_nests.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// How much longer than the loop that fills it an axis may be, the window aside.
constexpr std::int64_t kWidestMargin = 64;

// An axis of the accumulator, whose position gives the index of one loop.
struct Axis {
  const Inst* loop;
  std::int64_t direction;  // position = direction * index + shift
  Linear shift;
  bool is_covered;  // The loops are seen to reach all of it but a margin.
};

struct Site {
  Path path;
  const Inst* add;
  Access target;
  std::vector<Axis> axes{};         // For a gather.
  const Inst* innermost = nullptr;  // Else the loop to move inside the others.
};

using Sites = NestSites<Site>;

bool is_margin(std::int64_t length) { return length >= -kWidestMargin && length <= kWidestMargin; }

// By the outermost loop in the position, if that steps along the axis by one.
std::optional<Axis> solve_axis(Value position, Value size, const Loops& loops) {
  const Linear form = Linear::of(position);
  const auto is_known = [&](const auto& term) {
    return !is_inside(term.first, *loops.front()) || loop_of_index(term.first) != nullptr;
  };
  const auto stepper = std::ranges::find_if(loops, [&](const Inst* loop) { return form.factor(loop->index()) != 0; });
  if (stepper == loops.end() || !std::ranges::all_of(form.terms, is_known)) return std::nullopt;
  const std::int64_t direction = form.factor((*stepper)->index());
  Linear rest = Linear::of(size) - Linear::of((*stepper)->count());
  for (const Inst* loop : std::ranges::subrange(std::next(stepper), loops.end())) {
    if (form.factor(loop->index()) != 0 && !rest.terms.empty()) rest = rest - Linear::of(loop->count());
  }
  if (direction != 1 && direction != -1) return std::nullopt;
  return Axis{*stepper, direction, form - Linear::atom((*stepper)->index()) * direction,
              rest.terms.empty() && is_margin(rest.constant)};
}

bool plan_gather(Site& site, const Inst& zeros) {
  // A gather never tries a position that is out of range, and so would miss the error.
  if (!checks_on(site.path).empty()) return false;
  const Loops loops = loops_of(site.path);
  const ValueSpan sizes = ValueSpan(zeros.operands).last(site.target.positions.size());
  bool is_shifted = false;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const std::optional<Axis> axis = solve_axis(site.target.positions[k], sizes[k], loops);
    if (!axis) return false;
    site.axes.push_back(*axis);
    is_shifted |= site.target.positions[k] != axis->loop->index() || sizes[k] != axis->loop->count();
  }
  // Without windows to overlap, a gather gains only if the whole accumulator can then dissolve.
  const bool overlaps =
      std::ranges::any_of(site.target.positions, [&](Value position) { return is_sliding(position, loops); });
  if (!overlaps && !std::ranges::all_of(site.axes, &Axis::is_covered)) return false;
  // Each of these loops must be told by its own axis alone.
  return is_shifted && std::ranges::all_of(site.axes, [&](const Axis& axis) {
           return std::ranges::count_if(site.target.positions, [&](Value position) {
                    return Linear::of(position).factor(axis.loop->index()) != 0;
                  }) == 1;
         });
}

// Looks for a loop that the place does not vary in, and that slides a window along the last axis of what is read.
bool plan_interchange(Site& site, const Dependence& depends) {
  const Loops loops = loops_of(site.path);
  const auto moves = [&](const Inst* loop) {
    return depends(site.add->operands[0], *loop) || depends(site.add->operands[1], *loop);
  };
  if (!moves(loops.back()) || contains(loops.back()->body(), [](const Inst& inst) {
        return inst.op != Op::kIf && NestSplitter::is_costly(inst);
      }))
    return false;
  walk(loops.back()->body(), [&](const Inst& inst) {
    if (inst.op != Op::kIndex || inst.result().type() != kFloat) return;
    for (const Inst* loop : loops) {
      if (!moves(loop) && is_sliding(inst.operands[1], {loop, loops.back()})) site.innermost = loop;
    }
  });
  return site.innermost != nullptr;
}

// What is found under an `if` cannot be lifted, and would be found again in each step of the loops inside it.
bool would_repeat_work(const Path& path) {
  const auto branch = std::ranges::find_if_not(path, &Level::is_loop);
  const auto last_loop = std::ranges::find_if(path | std::views::reverse, &Level::is_loop).base();
  return branch < last_loop && std::any_of(branch, std::prev(last_loop), [](const Level& level) {
           return std::ranges::any_of(level.before_child(),
                                      [](const Inst* inst) { return NestSplitter::is_costly(*inst); });
         });
}

Sites find_sites(const Function& function) {
  if (!contains_op(function.body, Op::kZeros)) return {};
  const Dependence depends(function);
  const PlainLoops plain;
  Sites sites;
  for_each_statement(function, [&](const Path& path) {
    const Inst* add = path.back().child;
    const Inst* zeros =
        add != nullptr && add->op == Op::kAddTo ? def_if(root_of(add->operands[0]), Op::kZeros) : nullptr;
    if (zeros == nullptr) return;
    auto first = path.begin() + zeros->result().depth();
    while (first != path.end() && !is_rectangular({first, path.end()}, plain)) ++first;
    if (first == path.end()) return;
    const Inst& nest = *first->owner;
    Site site{{first, path.end()}, add, Access::of(*add, [&](Value value) { return is_inside(value, nest); })};
    if (is_inside(site.target.tensor, nest) || would_repeat_work(site.path)) return;
    if (!plan_gather(site, *zeros)) site.axes.clear();
    if (!site.axes.empty() || plan_interchange(site, depends)) sites[&nest].push_back(std::move(site));
  });
  return sites;
}

// Writes one statement's new loops.
class Mover {
 public:
  Mover(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Site& site)
      : builder_(builder), outside_(outside), splitter_(splitter), site_(site), others_(loops_of(site.path)) {}

  void run() {
    Values needed = site_.target.positions;
    needed.push_back(site_.add->operands[2]);
    std::erase_if(others_, [&](const Inst* loop) {
      return loop == site_.innermost || std::ranges::count(site_.axes, loop, &Axis::loop) > 0;
    });
    const std::size_t depth = loops_of(site_.path).size();
    splitter_.lift(site_.path, needed, [&](Value value, const Loops& around) {
      const bool is_computed = value.type() == kFloat && def_if(value, Op::kIndex) == nullptr;
      return around.size() < depth ? is_computed || NestSplitter::is_costly(*value.def())
                                   : others_.empty() && NestSplitter::is_costly(*value.def());
    });
    slice_ = splitter_.slice(site_.path, needed);
    splitter_.drop(*site_.add);
    builder_.origin = site_.add->origin;
    builder_.remark(site_.path.front().owner->origin, site_.axes.empty() ? "loops interchanged, to sum along a row"
                                                                         : "its shifted additions became a gather");
    if (site_.axes.empty()) {
      others_.push_back(site_.innermost);
      return add_in_place(others_);
    }
    const auto in_old_order = [&] { return add_in_place(loops_of(site_.path)), Values(); };
    builder_.branch(
        are_windows_narrow(), [&] { return gather(outside_.map(site_.target.tensor), 0), Values(); }, in_old_order);
  }

 private:
  Value count_of(const Inst& loop) { return outside_.map(loop.count()); }

  // A gather tries the whole window at every position, which is mostly in vain if the window is the longer.
  Value are_windows_narrow() {
    Value all = Value::boolean(true);
    for (const Axis& axis : site_.axes) {
      for (const Inst* loop : others_) {
        const bool is_short = loop->count().is_constant() && is_margin(loop->count().as_integer());
        if (axis.shift.factor(loop->index()) != 0 && !is_short)
          all = builder_.both(all, builder_.le(count_of(*loop), count_of(*axis.loop)));
      }
    }
    return all;
  }

  void loop_over(std::span<const Inst* const> loops, const std::function<void()>& body) {
    if (loops.empty()) return body();
    const auto step = [&](Value index, ValueSpan) {
      indices_[loops.front()->index()] = index;
      loop_over(loops.subspan(1), body);
      return Iteration();
    };
    builder_.loop(count_of(*loops.front()), {}, step, {.is_window = is_window(*loops.front())});
  }

  bool is_window(const Inst& loop) const {
    if (site_.axes.empty()) return &loop == loops_of(site_.path).back();
    return std::ranges::any_of(site_.axes, [&](const Axis& axis) { return axis.shift.factor(loop.index()) != 0; });
  }

  // Runs the old iteration at `indices_`, up to the statement.
  void replay(NestSplitter::Copier& copier, const std::function<void()>& statement) {
    const auto enter = [&](const Inst& loop, const auto& body) {
      copier.bind(loop.index(), indices_.at(loop.index()));
      body();
    };
    copier.replay(site_.path, enter, statement);
  }

  void add_in_place(const Loops& loops) {
    loop_over(loops, [&] {
      NestSplitter::Copier copier(splitter_, &slice_);
      replay(copier, [&] {
        const Values at = copier.map_all(site_.target.positions);
        builder_.add_to(index_all(builder_, outside_.map(site_.target.tensor), ValueSpan(at).first(at.size() - 1)),
                        at.back(), copier.map(site_.add->operands[2]));
      });
    });
  }

  // The first position that the loops can reach, and how many they can.
  std::pair<Value, Value> reach(const Axis& axis, Value size) {
    const Value zero = Value::integer(0);
    if (axis.is_covered) return {zero, size};
    const Linear position = axis.shift + Linear::atom(axis.loop->index()) * axis.direction;
    const auto extreme = [&](bool is_last) {
      return emit_linear(builder_, position, [&](Value atom) {
        if (!is_inside(atom, *site_.path.front().owner)) return outside_.map(atom);
        return (position.factor(atom) > 0) == is_last ? builder_.sub(count_of(*loop_of_index(atom)), Value::integer(1))
                                                      : zero;
      });
    };
    const Value first = builder_.min(builder_.max(extreme(false), zero), size);
    const Value last = builder_.min(extreme(true), builder_.sub(size, Value::integer(1)));
    return {first, builder_.sub(builder_.max(builder_.add(last, Value::integer(1)), first), first)};
  }

  void gather(Value ref, std::size_t axis) {
    const auto [first, count] = reach(site_.axes[axis], builder_.size(ref));
    for_each(builder_, count, [&, first = first](Value step) {
      const Value position = positions_.emplace_back(builder_.add(first, step));
      axis + 1 < site_.axes.size() ? gather(builder_.index(ref, position), axis + 1)
                                   : gather_element(ref, 0, site_.axes);
    });
  }

  // Each index is found, and tested, as soon as the loops that shift it have begun.
  void gather_element(Value ref, std::size_t begun, std::vector<Axis> unsolved) {
    const auto ready = std::ranges::find_if(unsolved, [&](const Axis& axis) {
      return std::ranges::all_of(std::span(others_).subspan(begun),
                                 [&](const Inst* loop) { return axis.shift.factor(loop->index()) == 0; });
    });
    if (ready != unsolved.end()) {
      const Inst& loop = *ready->loop;
      const Value index = indices_[loop.index()] = solve(*ready);
      unsolved.erase(ready);
      return builder_.when(builder_.in_range(index, count_of(loop)), [&] { gather_element(ref, begun, unsolved); });
    }
    if (begun < others_.size())
      return loop_over(std::span(others_).subspan(begun, 1), [&] { gather_element(ref, begun + 1, unsolved); });
    NestSplitter::Copier copier(splitter_, &slice_);
    replay(copier, [&] { builder_.add_to(ref, positions_.back(), copier.map(site_.add->operands[2])); });
  }

  Value solve(const Axis& axis) {
    const Value position = positions_[static_cast<std::size_t>(std::ranges::find(site_.axes, axis.loop, &Axis::loop) -
                                                               site_.axes.begin())];
    const Value shift = emit_linear(builder_, axis.shift, [&](Value atom) {
      return is_inside(atom, *site_.path.front().owner) ? indices_.at(atom) : outside_.map(atom);
    });
    return axis.direction > 0 ? builder_.sub(position, shift) : builder_.sub(shift, position);
  }

  Builder& builder_;
  Rewriter& outside_;
  NestSplitter& splitter_;
  const Site& site_;
  Loops others_;  // The loops that stay as they are.
  NestSplitter::Slice slice_;
  ValueMap<Value> indices_;
  Values positions_;
};

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Site& site) {
  Mover(builder, outside, splitter, site).run();
}

}  // namespace

bool split_stencils(const Unit& unit) { return split_nests(unit, find_sites, take_out); }

}  // namespace ksc::opt
