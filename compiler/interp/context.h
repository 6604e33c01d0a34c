#pragma once

#include <cstdint>
#include <iosfwd>

#include "interp/options.h"
#include "types/program.h"

namespace ksc::interp {

// What a callee inherits from its caller. Each return restores it.
struct Situation {
  types::ExprId site;  // The user's form that is running. Built-in code leaves it alone.
  std::uint32_t call_depth = 0;
  bool in_derivative = false;
  bool in_reverse_pass = false;
};

inline constexpr const char* kTooDeep = "recursion is too deep for the stack";

// Code that has a Context throws UserError with no location; `run` adds that of the site.
struct Context {
  const types::Program& program;
  Options options;
  std::ostream& output;
  Situation now;

  Location location() const { return now.site ? program[now.site].location : Location(); }

  [[noreturn]] void fail_too_deep() const {
    if (options.on_deep_recursion) options.on_deep_recursion(UserError(kTooDeep, location()));
    throw UserError(kTooDeep, location());
  }

  template <class Number>
  double to_float(Number number) const {
    return options.float_bits == 32 ? static_cast<double>(static_cast<float>(number)) : static_cast<double>(number);
  }
};

}  // namespace ksc::interp
