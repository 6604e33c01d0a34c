// Runs a checked program directly. It shares no differentiation with the compiler, so each tests the other.
#pragma once

#include <iosfwd>

#include "interp/options.h"
#include "types/program.h"
#include "value/value.h"

namespace ksc::interp {

// Calls `function` on its one argument: the tuple of its parameters, unless it has exactly one. `print` and `$trace`
// write to `output`. A run-time error throws UserError. The program's recursion does not use the thread's stack.
value::Value run(const types::Program& program, types::FunctionId function, const value::Value& argument,
                 const Options& options, std::ostream& output);

}  // namespace ksc::interp
