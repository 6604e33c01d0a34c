// Recognises the forms of the language in s-expressions. Each function reports what is malformed, and gives as much of
// the rest as can be checked without follow-on errors.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/diagnostics.h"
#include "syntax/ast.h"
#include "syntax/sexpr.h"

namespace ksc::syntax {

// `file_text` is the text that `form` lies in.
Declaration parse_declaration(const SExpr& form, std::string_view file_text, Diagnostics& diagnostics);
ExprPtr parse_expression(const SExpr& form, Diagnostics& diagnostics);
TypeExpr parse_type(const SExpr& form, Diagnostics& diagnostics);
// A type that needs no brackets of its own, as after a colon. `items` is not empty.
TypeExpr parse_bare_type(std::span<const SExpr> items, Diagnostics& diagnostics);
// The type that a `deftype` names, which alone may be a record.
TypeExpr parse_named_type(const SExpr& form, std::string_view name, Diagnostics& diagnostics);
std::optional<Name> parse_name(const SExpr& form, Diagnostics& diagnostics);
std::optional<Parameter> parse_parameter(const SExpr& form, Diagnostics& diagnostics);

// Whether the name means something in a type without a `deftype`.
bool is_type_word(std::string_view name);
bool is_scalar_type(const SExpr& form);

// Whether the list after `let` is a pattern and an expression, and not a list of such bindings.
bool is_one_binding(const SExpr& list);
// Whether what follows `lam` is a parameter with a type, and not a pattern.
bool has_type(const SExpr& parameter);

bool is_identifier(const SExpr& form);
// `role` says what was expected: "a variable".
std::optional<Word> parse_identifier(const SExpr& form, std::string_view role, Diagnostics& diagnostics);

// Whether `form` has `count` items after its keyword. `usage` shows the form to one who got it wrong.
bool expect_items(const SExpr& form, std::size_t count, std::string_view usage, Diagnostics& diagnostics);
// In backquotes, and cut short if it is long.
std::string quote(const SExpr& form);

}  // namespace ksc::syntax
