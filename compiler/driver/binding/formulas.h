#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "codegen/c_signature.h"
#include "ir/formula.h"

namespace ksc::driver {

// The number of axes at each level of boxes.
nlohmann::json ranks_of(ir::Type type);

// How the IR takes the arguments if all are rectangular, but for these stacks, which have a box for each layer. They
// are counted among the leaves that Python passes.
std::vector<ir::Type> stored_params(const codegen::CSignature& signature, const std::vector<int>& stacks = {});

// Writes formulas as runtime/python/ksc/_formulas.py reads them: a number, ["parameter", k], ["size", k, axis],
// ["add", a, b] or the like, or null. A "select" on null is known where its two choices are equal. Unlike the IR, C and
// Python do not count the leaves that carry nothing.
class FormulaWriter {
 public:
  explicit FormulaWriter(codegen::CSignature signature);

  nlohmann::json write(const ir::Formula& formula) const;
  nlohmann::json write_all(std::span<const ir::Formula> formulas) const;
  // From the sizes of each of the function's results.
  nlohmann::json write_results(std::span<const std::vector<ir::Formula>> results) const;

 private:
  codegen::CSignature signature_;
  std::vector<int> numbers_;  // For each parameter of the IR; negative if it is not passed.
};

}  // namespace ksc::driver
