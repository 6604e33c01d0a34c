// A sum that has the same bits in whatever order its terms come.
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail::device {

// The binary places of a double are cut into bins of 26. Bin b goes to word b mod 3, which keeps only the highest bin
// that it has met, and the exact sum of the digits that terms have there. So the three highest bins survive, which is
// at least 53 places from the top of the largest term. All zeros is the empty sum.
struct Bins {
  using Word = unsigned long long;
  static constexpr int kWords = 3;
  static constexpr int kPlaces = 26;
  static constexpr int kLeastPlace = -1074;
  // A word is a signed sum, above the number of its bin.
  static constexpr int kBinBits = 7;
  // In word 0, 1 or 2, this bin stands for infinity, its negative or NaN.
  static constexpr int kNotFinite = (1 << kBinBits) - 1;

  Word words[kWords];
};

}  // namespace ks::cuda::detail::device
