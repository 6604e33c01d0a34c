// How the caller of an entry stores its tensors of Floats.
#pragma once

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

  std::vector<Type> params(std::vector<Type> leaves) const { return retyped(std::move(leaves), kept_params); }
  std::vector<Type> results(std::vector<Type> leaves) const { return retyped(std::move(leaves), kept_results); }

 private:
  std::vector<Type> retyped(std::vector<Type> leaves, std::size_t kept) const {
    for (std::size_t k = 0; k + kept < leaves.size(); ++k) {
      if (leaves[k].is_tensor() && leaves[k].scalar == Scalar::kFloat) leaves[k].scalar = elements;
    }
    return leaves;
  }
};

}  // namespace ksc::ir
