#include "driver/binding/formulas.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ksc::driver {

using nlohmann::json;

json ranks_of(ir::Type type) {
  json ranks = json::array();
  for (; type.is_tensor(); type = type.element()) ranks.push_back(type.rank());
  return ranks;
}

std::vector<ir::Type> stored_params(const codegen::CSignature& signature, const std::vector<int>& stacks) {
  std::vector<ir::Type> params;
  for (int passed = 0; const codegen::CLeaf& leaf : signature.parameters | std::views::join) {
    const bool is_stack = !leaf.is_dropped && std::ranges::count(stacks, passed++) > 0;
    params.push_back(is_stack ? leaf.type.as_dense().row().stacked(false) : leaf.type.as_dense());
  }
  // A function of no parameters takes the empty tuple.
  return params.empty() ? std::vector{ir::kUnit} : params;
}

FormulaWriter::FormulaWriter(codegen::CSignature signature) : signature_(std::move(signature)) {
  for (int passed = 0; const codegen::CLeaf& leaf : signature_.parameters | std::views::join)
    numbers_.push_back(leaf.is_dropped ? -1 : passed++);
}

json FormulaWriter::write(const ir::Formula& formula) const {
  using Kind = ir::Formula::Kind;
  switch (formula.kind) {
    case Kind::kUnknown: break;
    case Kind::kConstant: return formula.constant;
    case Kind::kParameter: return {"parameter", numbers_[formula.parameter]};
    case Kind::kSize:
      if (numbers_[formula.parameter] < 0) break;
      return {"size", numbers_[formula.parameter], formula.axis};
    case Kind::kOperation: {
      json parts = write_all(formula.operands);
      parts.insert(parts.begin(), ir::info(formula.prim).name);
      return parts;
    }
  }
  return nullptr;
}

json FormulaWriter::write_all(std::span<const ir::Formula> formulas) const {
  json written = json::array();
  for (const ir::Formula& formula : formulas) written.push_back(write(formula));
  return written;
}

json FormulaWriter::write_results(std::span<const std::vector<ir::Formula>> results) const {
  json written = json::array();
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (!signature_.result[k].is_dropped) written.push_back(write_all(results[k]));
  }
  return written;
}

}  // namespace ksc::driver
