#include "types/type_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "support/spelling.h"
#include "syntax/size_limits.h"
#include "types/hints.h"

namespace ksc::types {
namespace {

std::array<std::pair<std::string_view, Type>, 4> scalar_types() {
  return {{{"Float", Type::floating()},
           {"Integer", Type::integer()},
           {"Bool", Type::boolean()},
           {"String", Type::string()}}};
}

Type forbid_linear_map(Type type, Location location, Diagnostics& diagnostics) {
  if (!type.holds(Type::Kind::kLinearMap)) return type;
  diagnostics.error(location, "no value has a type with `LM`").help("`LM` appears only in an `edef` of [D f]");
  return {};
}

}  // namespace

Type limit_weight(Type type, Location location, Diagnostics& diagnostics) {
  if (type.weight() <= syntax::kMaxTypeWeight) return type;
  if (!is_faulty(type)) {
    diagnostics.error(location, fmt::format("this type has more than {} parts", syntax::kMaxTypeWeight));
  }
  return {};
}

Type forbid_lam(Type type, Location location, std::string_view place, Diagnostics& diagnostics) {
  if (!type.holds(Type::Kind::kLam)) return type;
  diagnostics.error(location, fmt::format("{} cannot hold a `lam`, but this is {}", place, type.to_string()))
      .help("a `lam` is only called, bound by `let` or passed to a function");
  return {};
}

void TypeNames::declare(const syntax::Deftype& declaration, Diagnostics& diagnostics) {
  const auto [name, location] = declaration.name;
  const auto [alias, is_new] = aliases_.try_emplace(std::string(name), Alias{location, &declaration.type, {}});
  if (is_new) return;
  diagnostics.error(location, fmt::format("the type `{}` is defined twice", name))
      .note(alias->second.location, "the first definition is here");
}

void TypeNames::resolve_declared(Diagnostics& diagnostics) {
  for (const auto& [name, alias] : aliases_) resolve_name(name, alias.location, diagnostics);
}

bool TypeNames::has_field(std::string_view name) const {
  return std::ranges::any_of(aliases_, [&](const auto& alias) {
    return std::ranges::count(alias.second.type.value_or(Type()).fields(), name) > 0;
  });
}

Type TypeNames::resolve(const syntax::TypeExpr& type, Diagnostics& diagnostics) {
  using Kind = syntax::TypeExpr::Kind;
  const auto part = [&](std::size_t i, std::string_view place) {
    return forbid_lam(resolve(type.parts[i], diagnostics), type.parts[i].location, place, diagnostics);
  };
  switch (type.kind) {
    case Kind::kMalformed: return {};
    case Kind::kName: return resolve_name(type.name, type.location, diagnostics);
    case Kind::kTensor: return resolve_tensor(type, part(0, "an element of a tensor"), diagnostics);
    case Kind::kLam: return Type::lam(part(0, "the parameter of a `lam`"), part(1, "the result of a `lam`"));
    case Kind::kLinearMap:
      return Type::linear_map(resolve(type.parts[0], diagnostics), resolve(type.parts[1], diagnostics));
    case Kind::kTuple:
    case Kind::kRecord: break;
  }
  std::vector<Type> parts;
  for (const syntax::TypeExpr& each : type.parts)
    parts.push_back(type.fields.empty() ? resolve(each, diagnostics) : resolve_data(each, "a field", diagnostics));
  std::vector<std::string> fields;
  for (const syntax::Word& field : type.fields) fields.emplace_back(field.text);
  return limit_weight(fields.empty() ? Type::tuple(std::move(parts))
                                     : Type::record(std::string(type.name), std::move(fields), std::move(parts)),
                      type.location, diagnostics);
}

Type TypeNames::resolve_tensor(const syntax::TypeExpr& type, Type element, Diagnostics& diagnostics) {
  if (type.name.empty()) return Type::tensor(type.rank, element);
  const Type index = resolve_name(type.name, type.location, diagnostics);
  const Type open = Type::tensor(std::string(type.name), element);
  if (index.is(Type::Kind::kVariable)) return open;
  const Type tensor = substitute(open, {{open.name(), index}});
  if (is_faulty(tensor) && !is_faulty(index) && !is_faulty(element))
    diagnostics.error(type.location, fmt::format("`{}` is {}, which is no index", type.name, index.to_string()));
  return tensor;
}

Type TypeNames::resolve_generic(const syntax::TypeExpr& type, Diagnostics& diagnostics) {
  allows_variables_ = true;
  const Type resolved = resolve(type, diagnostics);
  allows_variables_ = false;
  return forbid_linear_map(resolved, type.location, diagnostics);
}

Type TypeNames::resolve_data(const syntax::TypeExpr& type, std::string_view place, Diagnostics& diagnostics) {
  const Type resolved = forbid_linear_map(resolve(type, diagnostics), type.location, diagnostics);
  return forbid_lam(resolved, type.location, place, diagnostics);
}

Type TypeNames::resolve_name(std::string_view name, Location location, Diagnostics& diagnostics) {
  for (const auto& [spelling, type] : scalar_types()) {
    if (spelling == name) return type;
  }
  const auto found = aliases_.find(name);
  if (const auto bound = bindings_.find(name); bound != bindings_.end()) return bound->second;
  if (found == aliases_.end() && allows_variables_ && name.starts_with('\'')) return Type::variable(std::string(name));
  if (found == aliases_.end()) {
    report_unknown(name, location, diagnostics);
    return {};
  }
  Alias& alias = found->second;
  if (alias.pending != nullptr) alias.type = resolve(*std::exchange(alias.pending, nullptr), diagnostics);
  if (!alias.type) diagnostics.error(location, fmt::format("the type `{}` is defined in terms of itself", name));
  return alias.type.value_or(Type());
}

void TypeNames::report_unknown(std::string_view name, Location location, Diagnostics& diagnostics) const {
  Diagnostic& error = diagnostics.error(location, fmt::format("unknown type `{}`", name));
  if (!wants_hints(diagnostics) || hint_foreign_type(error, name)) return;
  if (name == "Record" || name.starts_with('\'')) {
    error.help(name == "Record" ? "a record has at least one field: (deftype Body (Record (mass : Float)))"
                                : "a type variable comes from the parameters of a `def`");
    return;
  }
  SpellingSuggester suggester(name);
  for (const auto& [spelling, type] : scalar_types()) suggester.consider(spelling);
  for (const auto& [spelling, alias] : aliases_) suggester.consider(spelling);
  if (!hint_spelling(error, suggester)) error.help("the scalar types are Float, Integer, Bool and String");
}

}  // namespace ksc::types
