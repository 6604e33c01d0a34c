#pragma once

#include <span>
#include <string_view>

#include "syntax/ast.h"
#include "types/program.h"
#include "types/resolve.h"

namespace ksc::types {

// Resolves the names in an expression over `parameters`, gives each part its type, and drops unused bindings.
// A part at fault gets the error type, and checking goes on.
Defined check_body(Resolver& resolver, std::span<const Parameter> parameters, const syntax::Expr& body);

// The same for the body of a `def` with that name, which must give `result`.
Defined check_def(Resolver& resolver, const syntax::Def& def, std::string_view name,
                  std::span<const Parameter> parameters, Type result);

}  // namespace ksc::types
