#include "analysis/guards.h"

#include <algorithm>

#include "analysis/dependence.h"
#include "analysis/supposition.h"

namespace ksc::analysis {
namespace {

using namespace ir;

constexpr int kLevels = 6;

// The comparisons of Integers that a condition is made of.
void add_tests(Value condition, Values& tests, int levels = kLevels) {
  const Inst* def = def_if(condition, Op::kScalar);
  if (def == nullptr || levels == 0 || std::ranges::count(tests, condition) > 0) return;
  if (def->operands.front().type() == kInt) return tests.push_back(condition);
  if (def->is(Prim::kSelect)) return;
  for (const Value operand : def->operands) add_tests(operand, tests, levels - 1);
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
      Supposition fails([&](Value value) { return value == test ? Value::boolean(!truth) : Value(); });
      if (is_at_hand && fails.is_idle(loop)) guards.push_back({test, truth});
    }
  }
  return guards.empty() || can_reorder(loop) ? guards : std::vector<Guard>();
}

}  // namespace ksc::analysis
