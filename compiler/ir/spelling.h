// The words of the IR's text form, in the order of their enumerations.
#pragma once

#include <array>
#include <string_view>

#include "ir/ir.h"

namespace ksc::ir {

inline constexpr auto kScalarNames = std::to_array<std::string_view>({"u", "b", "i", "f", "s", "r"});
static_assert(kScalarNames.size() == static_cast<std::size_t>(Scalar::kRecord) + 1);

inline constexpr auto kOpNames = std::to_array<std::string_view>(
    {"scalar",     "size",  "index",      "literal",     "rebox",     "stop_gradient", "if",      "loop",
     "checkpoint", "call",  "forward",    "reverse",     "external",  "bench",         "missing", "check",
     "print",      "zeros", "zeros_like", "add_to",      "freeze",    "pack",          "unpack",  "kernel",
     "allocate",   "store", "load_lanes", "store_lanes", "add_lanes", "move_rows",     "merge",   "add_product"});
static_assert(kOpNames.size() == static_cast<std::size_t>(Op::kAddProduct) + 1);

inline constexpr auto kFailureNames =
    std::to_array<std::string_view>({"index", "size", "mismatch", "slice", "division", "empty", "to_int", "assert",
                                     "row_mismatch", "tangent", "other"});
static_assert(kFailureNames.size() == static_cast<std::size_t>(Failure::kOther) + 1);

inline constexpr auto kCombineNames = std::to_array<std::string_view>({"stack", "sum", "max", "min"});

template <class Names, class Enum>
std::string_view spell(const Names& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

}  // namespace ksc::ir
