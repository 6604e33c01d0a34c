#pragma once

#include "lower/term.h"
#include "types/program.h"

namespace ksc::lower {

// Lowers a call from where the builder stands.
using LowerCall = std::function<Term(types::FunctionId callee, const Term& argument)>;

// The body of a function that the language defines, in place. Silent code prints nothing.
Term lower_body(Builder& builder, const types::Program& program, const types::Function& function, const Term& argument,
                bool is_silent, const LowerCall& lower_call);

}  // namespace ksc::lower
