// Gives each `def` and `edef` its function, before any body is checked.
#pragma once

#include <span>
#include <vector>

#include "syntax/ast.h"
#include "types/function_builder.h"
#include "types/resolve.h"

namespace ksc::types {

// What a `def` or an `edef` says about its function, apart from the body.
struct Header {
  const syntax::Declaration* declaration;
  FunctionName name;
  std::vector<Parameter> parameters;
  Type result;
  // Set by `declare_functions`, unless the declaration is at fault.
  FunctionId function;
  FunctionId base;

  bool is_def() const { return std::holds_alternative<syntax::Def>(declaration->form); }
  bool is_generic() const {
    return signature().argument.holds(Type::Kind::kVariable) || result.holds(Type::Kind::kVariable);
  }
  Signature signature() const { return {argument_type(parameters), result}; }
};

// Enters the functions in the table, finds each `edef` its body, and attaches hand-written derivatives as Rules.
// The function of a `def` still lacks its body.
void declare_functions(Resolver& resolver, std::span<Header* const> headers);

// The function that makes a record of its fields, unless the program has one of that name and type.
void declare_constructor(Resolver& resolver, Type record);

}  // namespace ksc::types
