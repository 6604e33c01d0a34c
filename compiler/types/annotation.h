#pragma once

#include "support/source.h"
#include "types/program.h"
#include "types/type.h"

namespace ksc::types {

// What the checker found for an expression, a new variable or the name in a call. A generic `def` has one for each
// type that it is called at.
struct Annotation {
  Location location;
  Type type;          // For the name in a call, a Lam.
  FunctionId callee;  // For such a name, unless it is a primitive's.
};

}  // namespace ksc::types
