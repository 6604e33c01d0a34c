#include "analysis/guards.h"

#include <algorithm>
#include <optional>

#include "analysis/aliasing.h"
#include "analysis/dependence.h"

namespace ksc::analysis {
namespace {

using namespace ir;

constexpr int kLevels = 6;

// What the loop does in an iteration where the guard fails.
class FailedGuard {
 public:
  FailedGuard(const Inst& loop, Guard guard) : loop_(loop), guard_(guard) {}

  bool is_idle() const {
    return std::ranges::all_of(loop_.output_yields(), [&](Value term) { return is_zero(term); }) &&
           !has_effect(loop_.body());
  }

 private:
  std::optional<bool> outcome(Value condition, int levels = kLevels) const {
    if (condition == guard_.test) return !guard_.truth;
    const Inst* def = def_if(condition, Op::kScalar);
    if (def == nullptr || levels == 0) return std::nullopt;
    const auto has_operand = [&](bool truth) {
      return std::ranges::any_of(def->operands, [&](Value operand) { return outcome(operand, levels - 1) == truth; });
    };
    if (def->is(Prim::kAnd)) return has_operand(false) ? std::optional(false) : std::nullopt;
    if (def->is(Prim::kOr)) return has_operand(true) ? std::optional(true) : std::nullopt;
    const std::optional<bool> inner = def->is(Prim::kNot) ? outcome(def->operands[0], levels - 1) : std::nullopt;
    return inner ? std::optional(!*inner) : std::nullopt;
  }

  // The regions that may run.
  std::span<const Region> open_regions(const Inst& inst) const {
    const std::optional<bool> taken = inst.op == Op::kIf ? outcome(inst.operands[0]) : std::nullopt;
    return taken ? std::span(inst.regions).subspan(*taken ? 0 : 1, 1) : std::span(inst.regions);
  }

  bool is_zero(Value value, int levels = kLevels) const {
    const Inst* def = value.def();
    if (def == nullptr || levels == 0) return value == Value::zero(value.type());
    const auto zero = [&](Value part) { return is_zero(part, levels - 1); };
    const auto yields_zero = [&](const Region& region) { return zero(region.yields[def->position_of(value)]); };
    if (const std::optional<bool> taken = def->is(Prim::kSelect) ? outcome(def->operands[0]) : std::nullopt)
      return zero(def->operands[*taken ? 1 : 2]);
    if (def->is(Prim::kAdd) || def->is(Prim::kSub) || def->is(Prim::kNeg))
      return std::ranges::all_of(def->operands, zero);
    if (def->is(Prim::kGuardedMul)) return zero(def->operands[0]);
    if (def->op == Op::kIf) return std::ranges::all_of(open_regions(*def), yields_zero);
    return def->loop && !def->is_sequential() && def->loop->outputs[def->position_of(value)].combine == Combine::kSum &&
           yields_zero(def->body());
  }

  bool has_effect(const Region& region) const {
    return std::ranges::any_of(region.insts, [&](const Inst* inst) {
      if (inst->op == Op::kCheck) return is_binding(inst->failure);
      if (!inst->regions.empty())
        return std::ranges::any_of(open_regions(*inst), [&](const Region& inner) { return has_effect(inner); });
      const auto is_outer = [&](Value ref) { return !is_inside(root_of(ref), loop_); };
      return std::ranges::any_of(written_refs(*inst), is_outer) &&
             (inst->op != Op::kAddTo || !is_zero(inst->operands[2]));
    });
  }

  const Inst& loop_;
  Guard guard_;
};

// The comparisons of Integers that a condition is made of.
void add_tests(Value condition, Values& tests, int levels = kLevels) {
  const Inst* def = def_if(condition, Op::kScalar);
  if (def == nullptr || levels == 0 || std::ranges::count(tests, condition) > 0) return;
  if (def->operands.front().type() == kInt) return tests.push_back(condition);
  if (def->is(Prim::kSelect)) return;
  for (const Value operand : def->operands) add_tests(operand, tests, levels - 1);
}

bool can_speculate(Value value, int depth, int& budget) {
  const Inst* def = value.def();
  if (def == nullptr || value.depth() <= depth) return true;
  const bool is_load =
      def->op == Op::kIndex && value.type().scalar == Scalar::kFloat && def->operands[0].type().is_dense();
  const bool is_branch = def->op == Op::kIf && !value.type().is_counted();
  return --budget > 0 && (is_load || is_branch || def->op == Op::kScalar) &&
         std::ranges::all_of(ingredients_of(value), [&](Value part) { return can_speculate(part, depth, budget); });
}

}  // namespace

std::vector<Inequality> inequalities_of(Guard guard) {
  const Inst& test = *guard.test.def();
  const Value a = test.operands.front();
  const Value b = test.operands.back();
  if (test.is(Prim::kInRange) && guard.truth) return {{Value::integer(0), a, 0}, {a, b, 1}};
  if (!test.is(Prim::kLt) && !test.is(Prim::kLe)) return {};
  const std::int64_t gap = test.is(Prim::kLt) == guard.truth ? 1 : 0;
  return {guard.truth ? Inequality{a, b, gap} : Inequality{b, a, gap}};
}

bool can_speculate(Value value, int depth) {
  constexpr int kMostSteps = 128;
  int budget = kMostSteps;
  return can_speculate(value, depth, budget);
}

Values ingredients_of(Value value) {
  Values parts = value.def()->op == Op::kIf ? choices_of(value) : Values();
  append(parts, value.def()->operands);
  return parts;
}

std::vector<Guard> find_guards(const Inst& loop) {
  constexpr std::size_t kMostTests = 32;  // Each costs a walk over the body.
  if (!only_sums(loop) || loop.is_sequential()) return {};
  Values tests;
  walk(loop.body(), [&](const Inst& inst) {
    if ((inst.op == Op::kIf || inst.is(Prim::kSelect)) && tests.size() < kMostTests) add_tests(inst.operands[0], tests);
  });
  std::vector<Guard> guards;
  for (const Value test : tests) {
    const bool is_at_hand = !is_inside(test, loop) || std::ranges::count(loop.body().insts, test.def()) > 0;
    for (const bool truth : {true, false}) {
      if (is_at_hand && FailedGuard(loop, {test, truth}).is_idle()) guards.push_back({test, truth});
    }
  }
  return guards.empty() || can_reorder(loop) ? guards : std::vector<Guard>();
}

}  // namespace ksc::analysis
