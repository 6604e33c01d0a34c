#pragma once

#include "ir/prim.h"
#include "ir/value.h"

namespace ksc::ir {

// What a comparison of two numbers comes to. Null for any other primitive.
template <class Number>
Value fold_comparison(Prim prim, Number a, Number b) {
  if (prim == Prim::kLt) return Value::boolean(a < b);
  if (prim == Prim::kLe) return Value::boolean(a <= b);
  if (prim == Prim::kEq) return Value::boolean(a == b);
  if (prim == Prim::kNe) return Value::boolean(a != b);
  return {};
}

}  // namespace ksc::ir
