#include "transform/skew.h"

#include <algorithm>

#include "ir/tensors.h"
#include "transform/permute.h"
#include "transform/split.h"

namespace ksc::transform {
namespace {

using namespace ir;
using analysis::Affine;
using analysis::constant_step;
using analysis::End;

// Then it cannot wrap on the way from one end to the other.
bool has_small_steps(const Affine& form, const Inst& nest) {
  const auto is_small = [&](const Inst* loop) {
    return !analysis::is_inside(loop->index(), nest) || analysis::has_small_step(form, *loop);
  };
  return analysis::is_affine(form, nest) && std::ranges::all_of(analysis::loops_in(form), is_small);
}

// Gives the axis's loop the index at which it reaches that position.
Value solve(Builder& builder, Statement& statement, const SkewedAxis& axis, Value position) {
  const Value shift = analysis::emit(builder, axis.shift, [&](Value value) { return statement.map(value); });
  const Value index = axis.direction > 0 ? builder.sub(position, shift) : builder.sub(shift, position);
  statement.set_index(*axis.loop, index);
  return index;
}

// What the addition that ends the path adds at those positions.
Value term_at(Distribution& from, const Path& path, ValueSpan positions) {
  Builder& builder = from.builder;
  const Inst& add = *path.back().child;
  Statement statement(from, path, inputs_of(add, analysis::Access::of(add, from.nest)));
  statement.drop_checks();
  Value is_reached = Value::boolean(true);
  for (auto position = positions.begin(); const SkewedAxis& axis : find_skew(path)) {
    const Value index = solve(builder, statement, axis, *position++);
    is_reached = builder.both(is_reached, builder.in_range(index, from.count(*axis.loop)));
  }
  const Value term = add.operands[2];
  return choose(
      builder, is_reached, [&] { return statement.find(term); }, [&] { return Value::zero(term.type()); });
}

class Skewer {
 public:
  Skewer(Distribution& from, const Path& path, std::span<const SkewedAxis> axes)
      : from_(from),
        builder_(from.builder),
        add_(*path.back().child),
        target_(analysis::Access::of(add_, from.nest)),
        statement_(from, path, inputs_of(add_, target_)),
        axes_(axes),
        others_(analysis::loops_of(path)) {
    std::erase_if(others_, [&](const Inst* loop) { return std::ranges::count(axes, loop, &SkewedAxis::loop) > 0; });
  }

  void run() {
    from_.drop(add_);
    statement_.drop_checks();
    go_along(from_.outside.map(target_.tensor));
  }

 private:
  // The positions that the old loops can reach.
  Range reach(const SkewedAxis& axis, Value size) {
    const Value zero = Value::integer(0);
    const Value one = Value::integer(1);
    if (axis.takes_whole_axis) return {zero, size};
    const Affine position = axis.shift + Affine::of({axis.loop->index()}) * Affine::constant(axis.direction);
    const auto end = [&](End which) { return analysis::emit_end(from_.outside, position, from_.nest, which); };
    const Value first = builder_.min(builder_.max(end(End::kLeast), zero), size);
    const Value past_last = builder_.max(builder_.add(end(End::kGreatest), one), first);
    return {first, builder_.sub(builder_.min(past_last, size), first)};
  }

  void go_along(Value ref) {
    const Range range = reach(axes_[positions_.size()], builder_.size(ref));
    for_each(builder_, range.count, [&](Value step) {
      const Value position = positions_.emplace_back(builder_.add(range.first, step));
      positions_.size() < axes_.size() ? go_along(builder_.index(ref, position))
                                       : gather(ref, others_, std::vector<bool>(axes_.size()));
    });
  }

  // Each index is found, and tested, as soon as the loops that shift it have begun.
  void gather(Value row, std::span<const Inst* const> unopened, std::vector<bool> is_solved) {
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      const SkewedAxis& axis = axes_[k];
      if (is_solved[k] || std::ranges::any_of(unopened, [&](const Inst* loop) { return shifts(*loop, axis); }))
        continue;
      const Value index = solve(builder_, statement_, axis, positions_[k]);
      is_solved[k] = true;
      const bool is_reached = !axis.takes_whole_axis && analysis::is_invariant(axis.shift, from_.nest);
      return builder_.when(is_reached ? Value::boolean(true) : builder_.in_range(index, from_.count(*axis.loop)),
                           [&] { gather(row, unopened, is_solved); });
    }
    if (unopened.empty())
      return statement_.run(
          [&](Rewriter& copier) { builder_.add_to(row, positions_.back(), copier.map(add_.operands[2])); });
    const auto is_window = [&](const Inst& loop) {
      return std::ranges::any_of(axes_, [&](const SkewedAxis& axis) { return shifts(loop, axis); });
    };
    statement_.enter(
        unopened.first(1), [&] { gather(row, unopened.subspan(1), is_solved); }, is_window);
  }

  static bool shifts(const Inst& loop, const SkewedAxis& axis) { return constant_step(axis.shift, loop) != 0; }

  Distribution& from_;
  Builder& builder_;
  const Inst& add_;
  const analysis::Access target_;
  Statement statement_;
  std::span<const SkewedAxis> axes_;
  Loops others_;  // The loops that stay as they are.
  Values positions_;
};

}  // namespace

std::vector<SkewedAxis> find_skew(const Path& path) {
  const Inst& nest = *path.front().owner;
  const auto can_test_ahead = [&](const Inst* check) {
    const Inst* range = def_if(check->operands[0], Prim::kInRange);
    return range != nullptr && has_small_steps(analysis::affine(range->operands[0]), nest) &&
           !analysis::is_inside(range->operands[1], nest);
  };
  if (!std::ranges::all_of(analysis::checks_on(path), can_test_ahead)) return {};
  const Loops loops = analysis::loops_of(path);
  const Values positions = analysis::Access::of(*path.back().child, nest).positions;
  std::vector<SkewedAxis> axes;
  for (const Value position : positions) {
    const Affine form = analysis::affine(position);
    if (!has_small_steps(form, nest)) return {};
    // The outermost loop in it must step along the axis by one, and along no other.
    const auto loop = std::ranges::find_if(loops, [&](const Inst* each) { return constant_step(form, *each) != 0; });
    if (loop == loops.end()) return {};
    const std::int64_t direction = constant_step(form, **loop);
    const auto holds_loop = [&](Value other) { return constant_step(analysis::affine(other), **loop) != 0; };
    if ((direction != 1 && direction != -1) || std::ranges::count_if(positions, holds_loop) > 1) return {};
    axes.push_back({*loop, direction, analysis::without(form, **loop)});
  }
  return axes;
}

Value checks_pass(Distribution& from, const Path& path) {
  Value all = Value::boolean(true);
  for (const Inst* check : analysis::checks_on(path)) {
    const Values& range = check->operands[0].def()->operands;
    for (const End end : {End::kLeast, End::kGreatest}) {
      const Value position = analysis::emit_end(from.outside, analysis::affine(range[0]), from.nest, end);
      all = from.builder.both(all, from.builder.in_range(position, from.outside.map(range[1])));
    }
  }
  return all;
}

void skew(Distribution& from, const Path& path, std::span<const SkewedAxis> axes) { Skewer(from, path, axes).run(); }

void skew_together(Distribution& from, std::span<const Path> paths) {
  Builder& builder = from.builder;
  for (const Path& path : paths) from.drop(*path.back().child);
  Values positions;
  const std::function<void(Value)> go_along = [&](Value ref) {
    for_each(builder, builder.size(ref), [&](Value position) {
      positions.push_back(position);
      if (ref.type().axes > 1) return go_along(builder.index(ref, position));
      Value sum = term_at(from, paths.front(), positions);
      for (const Path& path : paths.subspan(1)) sum = builder.add(sum, term_at(from, path, positions));
      builder.add_to(ref, position, sum);
    });
  };
  go_along(from.outside.map(analysis::Access::of(*paths.front().back().child, from.nest).tensor));
}

}  // namespace ksc::transform
