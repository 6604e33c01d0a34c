#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/prim.h"

namespace ksc::ir {

// An Integer or a Bool in terms of a function's parameters, which a caller can work out before the call.
struct Formula {
  enum class Kind : std::uint8_t {
    kUnknown,  // Only a run can tell.
    kConstant,
    kParameter,
    kSize,  // Of a parameter, along `axis`.
    kOperation,
  };

  Kind kind = Kind::kUnknown;
  std::int64_t constant = 0;
  std::size_t parameter = 0;
  int axis = 0;
  Prim prim = Prim::kAdd;
  std::vector<Formula> operands{};

  static Formula of_constant(std::int64_t value) { return {.kind = Kind::kConstant, .constant = value}; }
  static Formula of_parameter(std::size_t position) { return {.kind = Kind::kParameter, .parameter = position}; }
  static Formula of_size(std::size_t position, int axis) {
    return {.kind = Kind::kSize, .parameter = position, .axis = axis};
  }
  static Formula of(Prim prim, std::vector<Formula> operands) {
    return {.kind = Kind::kOperation, .prim = prim, .operands = std::move(operands)};
  }
};

}  // namespace ksc::ir
