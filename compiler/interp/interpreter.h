// Runs a checked program directly. It shares no differentiation with the compiler, so each tests the other.
#pragma once

#include <functional>
#include <iosfwd>

#include "support/error.h"
#include "types/program.h"
#include "value/value.h"

namespace ksc::interp {

struct Options {
  int float_bits = 32;
  bool debug_nans = false;  // Stop at the first operation that makes a NaN from operands that are not NaN.
  std::function<void(const UserError&)> on_deep_recursion;  // Sees that error before the calls are unwound.
};

// Calls `function` on its one argument: the tuple of its parameters, unless it has exactly one. `print` and `$trace`
// write to `output`. A run-time error throws UserError. The program's recursion does not use the thread's stack.
value::Value run(const types::Program& program, types::FunctionId function, const value::Value& argument,
                 const Options& options, std::ostream& output);

}  // namespace ksc::interp
