// From types as they are written to Types.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/diagnostics.h"
#include "syntax/ast.h"
#include "types/generics.h"
#include "types/type.h"

namespace ksc::types {

// The scalar types and the `deftype`s. A type at fault is reported once, and is the error type from then on.
class TypeNames {
 public:
  // The declarations, in any order, must outlive the call of `resolve_declared` that follows them.
  void declare(const syntax::Deftype& declaration, Diagnostics& diagnostics);
  void resolve_declared(Diagnostics& diagnostics);
  // Takes a name that `lender` has resolved, unless it is declared here.
  void borrow(std::string_view name, const TypeNames& lender) { aliases_.insert(*lender.aliases_.find(name)); }

  bool is_declared(std::string_view name) const { return aliases_.contains(name); }
  bool has_field(std::string_view name) const;
  Type resolve(const syntax::TypeExpr& type, Diagnostics& diagnostics);
  // For the header of a `def`, where a name that starts with `'` and is no `deftype`'s is a variable.
  Type resolve_generic(const syntax::TypeExpr& type, Diagnostics& diagnostics);
  // What the variables stand for from now on, as in the body of a generic `def`.
  void bind(TypeBindings bindings) { bindings_ = std::move(bindings); }
  // For a type that a value in `place` has, which rules out Lam and LM.
  Type resolve_data(const syntax::TypeExpr& type, std::string_view place, Diagnostics& diagnostics);

 private:
  struct Alias {
    Location location;
    const syntax::TypeExpr* pending;  // Null once resolving has begun.
    std::optional<Type> type;
  };

  Type resolve_tensor(const syntax::TypeExpr& type, Type element, Diagnostics& diagnostics);
  Type resolve_name(std::string_view name, Location location, Diagnostics& diagnostics);
  void report_unknown(std::string_view name, Location location, Diagnostics& diagnostics) const;

  std::map<std::string, Alias, std::less<>> aliases_;
  TypeBindings bindings_;
  bool allows_variables_ = false;
};

inline bool is_faulty(Type type) { return type.holds(Type::Kind::kError); }
// Whether two types differ for a reason that no earlier error explains.
inline bool conflict(Type a, Type b) {
  return a != b && !is_faulty(a) && !is_faulty(b) && as_spelled(a) != as_spelled(b);
}

// `type`, or the error type after a report if it is past the limit on size.
Type limit_weight(Type type, Location location, Diagnostics& diagnostics);
// The same if it holds a Lam, which `place` cannot.
Type forbid_lam(Type type, Location location, std::string_view place, Diagnostics& diagnostics);

}  // namespace ksc::types
