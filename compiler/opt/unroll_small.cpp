// A 3-vector is to cost what three Floats do. The builder reads a literal at a constant position for nothing, so it is
// enough that every small tensor is a literal:
//
//   d = loop.stack 3 { k: yield a[k] - b[k] }          d = literal a[0] - b[0], a[1] - b[1], a[2] - b[2]
//   v = loop n, v0 { i, v: ... yield literal ... }     x, y, z = loop n, v0[0], v0[1], v0[2] { i, x, y, z: ... }
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Empty if it is not that of a small tensor.
using Shape = std::vector<std::int64_t>;

std::int64_t count_elements(std::span<const std::int64_t> shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  return count;
}

// Of a dense literal whose rows, if it has any, are literals too.
Shape shape_of_literal(Value tensor) {
  const Inst* literal = def_if(without_rebox(tensor), Op::kLiteral);
  if (literal == nullptr || !literal->result().type().is_dense()) return {};
  Shape shape = shape_of_literal(literal->operands.front());
  shape.insert(shape.begin(), std::ssize(literal->operands));
  return std::ssize(shape) == tensor.type().axes && count_elements(shape) <= tuning.small.most_elements ? shape
                                                                                                        : Shape();
}

bool is_small_count(Value count, std::int64_t most) {
  return count.is_constant() && count.as_integer() >= 1 && count.as_integer() <= most;
}

// In `(cross u (- a b))`, the size of the difference is checked only after the loop that makes it. This gives each such
// loop its check, unless something between them prints or has a message of the program's own.
using LateChecks = std::unordered_map<const Inst*, const Inst*>;
void find_late_checks(const Region& region, LateChecks& found) {
  ValueMap<const Inst*> check_of;  // By the size.
  const auto is_barrier = [](const Inst& inst) {
    return has(inst.op, kOpaque) || (inst.op == Op::kCheck && is_binding(inst.failure));
  };
  for (const Inst* inst : std::views::reverse(region.insts)) {
    if (!check_of.empty() && contains(*inst, is_barrier)) check_of.clear();
    if (inst->loop && check_of.contains(inst->count())) found[inst] = check_of[inst->count()];
    if (inst->op != Op::kCheck || inst->failure != Failure::kMismatch) continue;
    const Inst* equal = def_if(inst->operands[0], Prim::kEq);
    if (equal == nullptr || !std::ranges::is_permutation(equal->operands, ValueSpan(inst->operands).subspan(1)))
      continue;
    for (std::size_t side = 0; side < 2; ++side) {
      if (is_small_count(equal->operands[side], tuning.small.longest_made)) check_of[equal->operands[1 - side]] = inst;
    }
  }
}

class Unroller : public Rewriter {
 public:
  Unroller(Builder& target, bool& changed) : Rewriter(target), changed_(changed) { builder.hoists = true; }

  Values splice(const Region& region, ValueSpan arguments) override {
    find_late_checks(region, late_checks_);
    return Rewriter::splice(region, arguments);
  }

 private:
  Shape known_shape(Value tensor) const {
    Shape shape;
    for (int axis = 0; axis < tensor.type().axes && tensor.type().is_dense(); ++axis) {
      const Value size = builder.facts().canonical(builder.size(tensor, axis));
      if (!is_small_count(size, tuning.small.most_elements)) return {};
      shape.push_back(size.as_integer());
      if (count_elements(shape) > tuning.small.most_elements) return {};
    }
    return shape;
  }

  void take_apart(Value value, std::span<const std::int64_t> shape, Values& elements) {
    if (shape.empty()) return elements.push_back(value);
    for (std::int64_t k = 0; k < shape.front(); ++k)
      take_apart(builder.index(value, Value::integer(k)), shape.subspan(1), elements);
  }
  Values take_apart(ValueSpan values, const std::vector<Shape>& shapes) {
    Values elements;
    for (std::size_t k = 0; k < values.size(); ++k)
      take_apart(values[k], k < shapes.size() ? shapes[k] : Shape(), elements);
    return elements;
  }

  // Takes the elements from the front.
  Value put_together(std::span<const std::int64_t> shape, ValueSpan& elements) {
    if (shape.empty()) return std::exchange(elements, elements.subspan(1)).front();
    Values rows;
    while (std::ssize(rows) < shape.front()) rows.push_back(put_together(shape.subspan(1), elements));
    return builder.stack(rows.front().type().stacked(true), rows);
  }
  Values put_together(const std::vector<Shape>& shapes, ValueSpan elements) {
    Values values;
    for (const Shape& shape : shapes) values.push_back(put_together(shape, elements));
    append(values, elements);
    return values;
  }

  // The size of its body, with each loop inside taken as often as it runs. Too large, if that is not known.
  std::size_t unrolled_size(const Region& region, int depth) {
    std::size_t size = 0;
    for (const Inst* inst : region.insts) {
      const Value count = !inst->loop                     ? Value::integer(1)
                          : inst->count().depth() < depth ? map(inst->count())
                                                          : inst->count();
      if (!is_small_count(count, tuning.small.most_elements) || has(inst->op, kOpaque))
        return tuning.small.largest_unrolled + 1;
      size += 1;
      for (const Region& inner : inst->regions)
        size += static_cast<std::size_t>(count.as_integer()) * unrolled_size(inner, depth);
      if (size > tuning.small.largest_unrolled) break;
    }
    return size;
  }

  // The window of a stencil is short too, but its policies want it as a loop. Its index takes part in sums.
  bool should_unroll(const Inst& loop, Value count) {
    if (!is_small_count(count, tuning.small.most_elements) || loop.loop->is_conditional || loop.combiner() != nullptr ||
        loop.loop->is_staging || loop.loop->is_short)
      return false;
    bool reads_literal = false;
    bool only_indexes = true;
    walk(loop.body(), [&](const Inst& inst) {
      if (std::ranges::count(inst.operands, loop.index()) == 0) return;
      const Value first = inst.operands.front();
      reads_literal |= inst.op == Op::kIndex &&
                       def_if(first.depth() < loop.index().depth() ? map(first) : first, Op::kLiteral) != nullptr;
      only_indexes &= inst.op != Op::kScalar || inst.result().type() != kInt;
    });
    const bool makes_tensor = std::ranges::any_of(loop.results, &Type::is_tensor, &Value::type);
    const bool is_wanted =
        reads_literal || (count.as_integer() <= tuning.small.longest_made && (makes_tensor || only_indexes));
    return is_wanted &&
           static_cast<std::size_t>(count.as_integer()) * unrolled_size(loop.body(), loop.index().depth()) <=
               tuning.small.largest_unrolled;
  }

  void unroll(const Inst& loop, std::int64_t count) {
    Values results = map_all(loop.initial());
    std::vector<Values> terms(loop.loop->outputs.size());
    for (std::int64_t step = 0; step < count; ++step) {
      const Iteration iteration = iterate(loop, Value::integer(step), results);
      results = iteration.next;
      for (std::size_t k = 0; k < terms.size(); ++k) terms[k].push_back(iteration.yields[k]);
    }
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const Combine combine = loop.loop->outputs[k].combine;
      Value result =
          combine == Combine::kStack ? builder.stack(loop.output_results()[k].type(), terms[k]) : terms[k].front();
      for (std::size_t step = 1; step < terms[k].size() && combine != Combine::kStack; ++step)
        result = builder.scalar(prim_of(combine), {result, terms[k][step]});
      results.push_back(result);
    }
    bind_all(loop.results, results);
    changed_ = true;
  }

  void check_early(const Inst& check) {
    const Values sizes = map_all(ValueSpan(check.operands).subspan(1));
    const Origin origin = std::exchange(builder.origin, check.origin);
    builder.check(builder.eq(sizes[0], sizes[1]), check.failure, sizes);
    builder.origin = origin;
  }

  void visit_loop(const Inst& loop) {
    if (const auto late = late_checks_.find(&loop); late != late_checks_.end()) check_early(*late->second);
    const Value count = map(loop.count());
    if (should_unroll(loop, count)) return unroll(loop, count.as_integer());
    const Values initial = initial_values(loop);
    std::vector<Shape> shapes;
    LoopForm form = form_of(loop);
    form.invariant_axes.clear();
    for (std::size_t k = 0; k < initial.size(); ++k) {
      const Shape shape = shape_of_literal(loop.next()[k]);
      const bool is_small = !shape.empty() && shape == known_shape(without_rebox(initial[k]));
      shapes.push_back(is_small ? shape : Shape());
      form.invariant_axes.insert(form.invariant_axes.end(), static_cast<std::size_t>(count_elements(shapes.back())),
                                 is_small ? 0 : loop.loop->invariant_axes[k]);
      changed_ |= is_small;
    }
    const auto body = [&](Value index, ValueSpan carried) {
      Iteration iteration = iterate(loop, index, put_together(shapes, carried));
      iteration.next = take_apart(iteration.next, shapes);
      return iteration;
    };
    bind_all(loop.results, put_together(shapes, builder.loop(count, take_apart(initial, shapes), body, form)));
  }

  void visit_branches(const Inst& choice) {
    const auto shape_in = [&](const Region& region, std::size_t k) {
      const Value yield = region.yields[k];
      return yield.depth() > choice.result().depth() ? shape_of_literal(yield) : known_shape(map(yield));
    };
    std::vector<Shape> shapes;
    for (std::size_t k = 0; k < choice.results.size(); ++k) {
      const Shape shape = shape_in(choice.regions[0], k);
      shapes.push_back(shape == shape_in(choice.regions[1], k) ? shape : Shape());
      changed_ |= !shapes.back().empty();
    }
    const auto branch = [&](std::size_t side) {
      return [&, side] { return take_apart(splice(choice.regions[side], {}), shapes); };
    };
    bind_all(choice.results, put_together(shapes, builder.branch(map(choice.operands[0]), branch(0), branch(1))));
  }

  void visit_set(const Inst& set) {
    const Value tensor = map(set.operands[0]);
    const Shape shape = known_shape(tensor);
    const Values positions = map_all(positions_of(set));
    if (shape.size() != positions.size()) return copy(set);
    std::int64_t at = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!positions[axis].is_constant() || positions[axis].as_integer() < 0 ||
          positions[axis].as_integer() >= shape[axis])
        return copy(set);
      at = at * shape[axis] + positions[axis].as_integer();
    }
    Values elements = take_apart({&tensor, 1}, {shape});
    Value& element = elements[static_cast<std::size_t>(at)];
    element = set.has(kAdds) ? accumulate(builder, element, map(set.operands[1])) : map(set.operands[1]);
    bind_all(set.results, put_together({shape}, elements));
    changed_ = true;
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIf) return visit_branches(inst);
    inst.op == Op::kSet ? visit_set(inst) : copy(inst);
  }

  bool& changed_;
  LateChecks late_checks_;
};

}  // namespace

bool unroll_small(const Unit& unit) {
  const auto is_small = [](const Inst& inst) {
    if (inst.op == Op::kCheck && inst.failure == Failure::kMismatch)
      return std::ranges::any_of(inst.operands, &Value::is_constant);
    return inst.op == Op::kLiteral || (inst.loop && is_small_count(inst.count(), tuning.small.most_elements));
  };
  bool changed = false;
  rewrite_where<Unroller>(unit, is_small, changed);
  return changed;
}

}  // namespace ksc::opt
