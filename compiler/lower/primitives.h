#pragma once

#include "lower/term.h"
#include "types/program.h"

namespace ksc::lower {

// A primitive of the language as loops and scalar operations. It gives the leaves of the result.
Values lower_primitive(Builder& builder, const types::PrimitiveCall& call, const Term& argument, types::Type result,
                       bool is_silent);

}  // namespace ksc::lower
