// A function that calls itself at one place, and not last, goes straight down and straight back up:
//
//   f(x) = if c(x) { base(x) }             depth, last = loop until c { x: next(x) }
//          else { post(x, f(next(x))) }    xs = loop.stack depth { x: next(x), x }
//                                          loop depth { k, y from base(last): post(xs[depth - 1 - k], y) }
//
// The loops keep only what `post` reads, where calls would keep a frame and, for a derivative, a record.
#include <algorithm>
#include <optional>

#include "analysis/cost.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Endless recursion is still an error.
constexpr std::int64_t kDeepest = 1 << 28;

struct Shape {
  const Inst* fork;
  const Region* recursing;
  const Region* base;
  const Inst* call;
};

std::optional<Shape> find_shape(const Function& function, FunctionId id, const CallGraph& graph) {
  const Region& body = function.body;
  if (function.rules.any() || tail_of(body) == nullptr) return std::nullopt;
  const Inst& fork = *tail_of(body);
  std::vector<const Inst*> calls;
  walk(body, [&](const Inst& inst) {
    if (inst.callee && graph.in_one_cycle(id, inst.callee)) calls.push_back(&inst);
  });
  const bool prints = std::ranges::any_of(body.insts, [&](const Inst* inst) { return graph.prints(*inst); });
  if (prints || fork.op != Op::kIf || calls.size() != 1) return std::nullopt;
  const Inst& call = *calls.front();
  const auto recursing = std::ranges::find_if(
      fork.regions, [&](const Region& region) { return std::ranges::count(region.insts, &call) > 0; });
  if (call.op != Op::kCall || call.callee != id || recursing == fork.regions.end() || call.results == recursing->yields)
    return std::nullopt;

  // The way down is taken three times, so each of its steps must be cheap and have no effect.
  const auto is_light = [](const Inst* inst) {
    const auto is_ref = [](Value value) { return value.type().is_ref; };
    return analysis::estimate_cost(*inst, tuning.inlining.descent_step) < tuning.inlining.descent_step &&
           std::ranges::none_of(inst->results, is_ref) && written_roots(*inst).empty();
  };
  if (!std::all_of(body.insts.begin(), body.insts.end() - 1, is_light) ||
      !std::all_of(recursing->insts.begin(), std::ranges::find(recursing->insts, &call), is_light))
    return std::nullopt;
  // A carried tensor would cost the derivative a pass over it at each step.
  for (std::size_t k = 0; k < call.operands.size(); ++k) {
    if (call.operands[k].type().is_counted() && call.operands[k] != body.params[k]) return std::nullopt;
  }
  if (std::ranges::any_of(call.results, &Type::is_counted, &Value::type)) return std::nullopt;
  return Shape{&fork, &*recursing, &fork.regions[recursing == fork.regions.begin() ? 1 : 0], &call};
}

class Unwinder : public Rewriter {
 public:
  Unwinder(Builder& target, const Function& function, const Shape& shape)
      : Rewriter(target), body_(function.body), shape_(shape) {
    for (std::size_t k = 0; k < body_.params.size(); ++k) {
      if (shape.call->operands[k] != body_.params[k]) changing_.push_back(k);
    }
  }

  Values splice(const Region& region, ValueSpan arguments) override {
    if (&region != &body_) return Rewriter::splice(region, arguments);
    bind_all(body_.params, arguments);
    const Values first = changing(arguments);
    const Values last = descend(first);
    const Value depth = last.back();
    builder.origin = shape_.call->origin;
    builder.check(builder.lt(depth, Value::integer(kDeepest)), Failure::kOther, {},
                  Value::string("recursion is too deep"));
    const Values levels = builder.loop(depth, first, [&](Value, ValueSpan state) {
      enter(state);
      Iteration iteration{run_up_to_call()};
      for (const Value value : state) iteration.add(value, {});
      return iteration;
    });
    enter(last);
    const Values result = splice(*shape_.base, {});
    return builder.loop(depth, result, [&](Value step, ValueSpan inner) {
      const Value level = builder.sub(builder.sub(depth, Value::integer(1)), step);
      Values state;
      for (const Value tape : ValueSpan(levels).last(first.size())) state.push_back(builder.index(tape, level));
      enter(state);
      bind_all(shape_.call->results, inner);
      return Iteration{splice(*shape_.recursing, {})};
    });
  }

 private:
  void visit(const Inst& inst) override {
    if (&inst != shape_.call) copy(inst);
  }

  Values changing(ValueSpan arguments) const {
    Values values;
    for (const std::size_t k : changing_) values.push_back(arguments[k]);
    return values;
  }

  // Runs the function up to its `if`.
  void enter(ValueSpan state) {
    for (std::size_t k = 0; k < changing_.size(); ++k) bind(body_.params[changing_[k]], state[k]);
    for (const Inst* inst : std::span(body_.insts).first(body_.insts.size() - 1)) rewrite(*inst);
  }

  Values run_up_to_call() {
    for (auto inst = shape_.recursing->insts.begin(); *inst != shape_.call; ++inst) rewrite(**inst);
    return map_all(changing(shape_.call->operands));
  }

  // The arguments of the deepest call, and then its depth.
  Values descend(Values state) {
    state.push_back(Value::integer(0));
    return builder.loop(Value::integer(kDeepest), state, [&](Value, ValueSpan carried) {
      enter(carried);
      const Value condition = map(shape_.fork->operands[0]);
      const Value recurses = shape_.recursing == &shape_.fork->body() ? condition : builder.negate(condition);
      const auto step_down = [&] {
        Values next = run_up_to_call();
        next.push_back(builder.add(carried.back(), Value::integer(1)));
        return next;
      };
      return Iteration{.next = builder.branch(recurses, step_down, [&] { return to_values(carried); }),
                       .proceed = recurses};
    });
  }

  const Region& body_;
  Shape shape_;
  std::vector<std::size_t> changing_;  // The parameters that the call changes.
};

}  // namespace

bool loop_linear_recursion(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const std::optional<Shape> shape =
        unit.graph.is_recursive(id) ? find_shape(unit.module[id], id, unit.graph) : std::nullopt;
    if (shape) rewrite_function<Unwinder>(unit.module, id, unit.module[id], *shape);
    changed |= shape.has_value();
  }
  return changed;
}

}  // namespace ksc::opt
