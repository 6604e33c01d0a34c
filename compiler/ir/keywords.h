// The words of the IR's text form, in the order of their enumerations.
#pragma once

#include <array>
#include <string_view>

#include "ir/ir.h"

namespace ksc::ir {

inline constexpr auto kScalarNames = std::to_array<std::string_view>({"u", "b", "i", "f", "s", "r", "f16", "bf16"});
static_assert(kScalarNames.size() == static_cast<std::size_t>(Scalar::kBFloat16) + 1);

inline constexpr auto kFailureNames =
    std::to_array<std::string_view>({"index", "size", "mismatch", "slice", "division", "empty", "to_int", "assert",
                                     "row_mismatch", "tangent", "other"});
static_assert(kFailureNames.size() == static_cast<std::size_t>(Failure::kOther) + 1);

inline constexpr auto kCombineNames = std::to_array<std::string_view>({"stack", "sum", "max", "min"});

inline constexpr auto kLevelNames = std::to_array<std::string_view>({"sequential", "lanes", "threads", "grid", "team"});
inline constexpr auto kSpaceNames =
    std::to_array<std::string_view>({"heap", "arena", "local", "per_thread", "per_team", "sliced"});
// By bit.
inline constexpr auto kFlagNames = std::to_array<std::string_view>(
    {"tangents", "negated", "guarded", "overwrites", "atomic", "packed", "interleaved", "binned", "lone_threads",
     "lone_team", "adds", "traces", "second_order", "guards_right"});

template <class Names, class Enum>
std::string_view spell(const Names& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

inline std::string_view name_of(const Inst& inst) {
  return inst.op == Op::kScalar ? info(inst.prim).name : info(inst.op).name;
}

}  // namespace ksc::ir
