#include "syntax/roles.h"

#include "syntax/parse.h"

namespace ksc::syntax {
namespace {

Role role_in_declaration(const SExpr& list, std::size_t position) {
  if (position == 0) return Role::kKeyword;
  if (list.starts_with("def") && position > 2) return position == 3 ? Role::kBinder : Role::kValue;
  if (list.starts_with("def") || list.starts_with("edef")) return position == 1 ? Role::kFunction : Role::kType;
  if (list.starts_with("gdef")) return Role::kNamePart;
  if (list.starts_with("rule") && position > 1) return position == 2 ? Role::kBinder : Role::kValue;
  return list.starts_with("deftype") ? Role::kType : Role::kOther;
}

Role role_in_value(const SExpr& list, std::size_t position) {
  if (position == 0) return Role::kFunction;
  if (position > 1) return Role::kValue;
  if (list.starts_with("let"))
    return list.items.size() > 1 && is_one_binding(list.items[1]) ? Role::kBinding : Role::kBindings;
  return list.starts_with("lam") ? Role::kBinder : list.starts_with("$dummy") ? Role::kType : Role::kValue;
}

}  // namespace

Role role_of_item(const SExpr& list, Role role, std::size_t position) {
  if (list.is(SExpr::Kind::kSquare)) return Role::kNamePart;
  switch (role) {
    case Role::kDeclaration: return role_in_declaration(list, position);
    case Role::kNamePart:
    case Role::kType: return has_type(list) && position < 2 ? Role::kOther : Role::kType;
    case Role::kFunction:
    case Role::kValue: return role_in_value(list, position);
    case Role::kBinder:
      return position == 0 || !has_type(list) ? Role::kBinder : position == 1 ? Role::kOther : Role::kType;
    case Role::kBinding: return position == 0 ? Role::kBinder : Role::kValue;
    case Role::kBindings: return Role::kBinding;
    case Role::kKeyword:
    case Role::kOther: break;
  }
  return Role::kOther;
}

}  // namespace ksc::syntax
