// What an s-expression is there for, judged by its place alone. Unlike parsing, this holds up in half-written forms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "syntax/sexpr.h"

namespace ksc::syntax {

enum class Role : std::uint8_t {
  kDeclaration,
  kKeyword,   // That of a declaration.
  kFunction,  // Also the keyword of an expression.
  kNamePart,  // In square brackets: a derivation, a function or a type.
  kType,
  kValue,
  kBinder,  // A new variable, a parameter, a pattern, or a list of those.
  kBinding,
  kBindings,
  kOther,
};

// That of the item at `position` in a list whose own role is `role`. The item need not be there yet.
Role role_of_item(const SExpr& list, Role role, std::size_t position);

}  // namespace ksc::syntax
