// How the caller of an entry stores its arguments and results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "ir/type.h"

namespace ksc::ir {

struct Storage {
  Scalar elements = Scalar::kFloat;
  // This many of the last leaves are the sums that a forward pass keeps, which must not be rounded.
  std::size_t kept_params = 0;
  std::size_t kept_results = 0;
  // A cell is a vector of one element, in which a number stays on a GPU.
  std::vector<std::size_t> cell_params{};  // Positions among the leaves that are Floats.
  bool gives_cells = false;

  std::vector<Type> params(std::vector<Type> leaves) const {
    for (std::size_t k = 0; Type & leaf : leaves) {
      if (leaf == kFloat && std::ranges::count(cell_params, k++) > 0) leaf = as_cell(leaf);
    }
    return retyped(std::move(leaves), kept_params);
  }
  std::vector<Type> results(std::vector<Type> leaves) const {
    for (Type& leaf : leaves) leaf = gives_cells ? as_cell(leaf) : leaf;
    return retyped(std::move(leaves), kept_results);
  }

 private:
  static Type as_cell(Type leaf) { return leaf == kFloat || leaf == kInt || leaf == kBool ? leaf.stacked(true) : leaf; }

  std::vector<Type> retyped(std::vector<Type> leaves, std::size_t kept) const {
    for (std::size_t k = 0; k + kept < leaves.size(); ++k) {
      if (leaves[k].is_tensor() && leaves[k].scalar == Scalar::kFloat) leaves[k].scalar = elements;
    }
    return leaves;
  }
};

}  // namespace ksc::ir
