// A place in a file, and the forms around it.
#pragma once

#include <cstdint>
#include <vector>

#include "editor/analysis.h"
#include "syntax/roles.h"
#include "syntax/sexpr.h"

namespace ksc::editor {

struct Variable {
  const syntax::SExpr* name;
  const syntax::SExpr* parameter;  // The name with its type, if that is written.
};

struct Cursor {
  Cursor(const Analysis& analysis, std::uint32_t offset);

  // The token that it is in or just after, or the list whose opening bracket it is on. It may be null.
  const syntax::SExpr* form = nullptr;
  syntax::Role role = syntax::Role::kDeclaration;  // Of that, or of what would be typed here.
  std::vector<const syntax::SExpr*> lists;         // Those around it, from the outermost.
  std::vector<Variable> variables;                 // Those in scope, each after any that it hides.

  bool is_on_name() const { return form != nullptr && form->is(syntax::SExpr::Kind::kName); }
  // The one that it is on, in a use or where it is bound. It may be null.
  const Variable* variable() const;
  // Needs: it is on a name. In square brackets, that of the whole.
  Location function_name() const;
};

}  // namespace ksc::editor
