#pragma once

#include <functional>

#include "support/error.h"

namespace ksc::interp {

struct Options {
  int float_bits = 32;
  bool debug_nans = false;  // Stop at the first operation that makes a NaN from operands that are not NaN.
  std::function<void(const UserError&)> on_deep_recursion;  // Sees that error before the calls are unwound.
};

}  // namespace ksc::interp
