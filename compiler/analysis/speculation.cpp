#include "analysis/speculation.h"

#include <algorithm>

#include "analysis/aliasing.h"

namespace ksc::analysis {
namespace {

using namespace ir;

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

}  // namespace ksc::analysis
