#include "types/function_table.h"

#include <algorithm>

#include "types/function_builder.h"

namespace ksc::types {
namespace {

// Built-in names that start with `$` are the prelude's own, except those that the language defines.
bool shows_built_in(Scope scope, std::string_view name) {
  return scope == Scope::kPrelude || !name.starts_with('$') || name == "$ranhashdoub" || name == "$BENCH" ||
         is_reserved_for_primitive(name);
}

std::optional<BuiltinCall> find_primitive(Scope scope, std::string_view name, Type argument) {
  return shows_built_in(scope, name) ? match_builtin(name, argument) : std::nullopt;
}

bool is_chain(std::string_view name, Type argument) {
  return (name == "+" || name == "*" || name == "&&" || name == "||") && argument.is_plain_tuple() &&
         argument.parts().size() > 2;
}

template <class Map, class Key>
FunctionId find_in(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? FunctionId() : found->second;
}

}  // namespace

void FunctionTable::declare(Scope scope, FunctionId function) {
  (scope == Scope::kUser ? user_ : prelude_)[program_[function].name][program_[function].argument] = function;
}

FunctionId FunctionTable::find_declared_in(Scope scope, std::string_view name, Type argument) const {
  const auto overloads = declared(scope).find(name);
  return overloads == declared(scope).end() ? FunctionId() : find_in(overloads->second, argument);
}

FunctionId FunctionTable::find_declared(Scope scope, std::string_view name, Type argument) const {
  if (const FunctionId own = find_declared_in(scope, name, argument)) return own;
  return shows_built_in(scope, name) ? find_declared_in(Scope::kPrelude, name, argument) : FunctionId();
}

const Generic* FunctionTable::find_generic(Scope owner, Scope asker, std::string_view name, Type argument) const {
  if (owner != asker && (owner == Scope::kUser || !shows_built_in(asker, name))) return nullptr;
  const std::vector<const Generic*> best = generics_.best_matches(owner, name, argument);
  return best.size() == 1 ? best.front() : nullptr;
}

Callee FunctionTable::resolve(Scope scope, std::string_view name, Type argument) {
  if (const FunctionId declared = find_declared(scope, name, argument)) return declared;
  const std::optional<BuiltinCall> primitive = find_primitive(scope, name, argument);
  if (primitive && find_generic_builtin(name) == nullptr) return *primitive;
  if (const Generic* own = find_generic(Scope::kUser, scope, name, argument))
    return generics_.instantiate(*own, argument);
  if (primitive) return *primitive;
  if (const Generic* generic = find_generic(Scope::kPrelude, scope, name, argument))
    return generics_.instantiate(*generic, argument);
  if (const FunctionId chained = chain(scope, name, argument)) return chained;
  const Type spelled = as_spelled(argument);
  return spelled == argument ? Callee() : resolve(scope, name, spelled);
}

bool FunctionTable::accepts(Scope scope, std::string_view name, Type argument) const {
  if (is_chain(name, argument)) {
    const auto takes_after_first = [&](Type operand) {
      return accepts(scope, name, Type::tuple({argument.parts().front(), operand}));
    };
    return std::ranges::all_of(argument.parts(), takes_after_first);
  }
  return find_declared(scope, name, argument) || find_primitive(scope, name, argument) ||
         find_generic(Scope::kUser, scope, name, argument) != nullptr ||
         find_generic(Scope::kPrelude, scope, name, argument) != nullptr;
}

// An operator of more than two operands goes from the left. It takes the program's own only for a pair of types that
// no built-in one takes.
FunctionId FunctionTable::chain(Scope scope, std::string_view name, Type argument) {
  if (!is_chain(name, argument)) return {};
  FunctionId& chained = chains_[scope][std::string(name)][argument];
  if (chained) return chained;
  FunctionBuilder body(program_, std::string(name), {}, parameters_of(argument));
  Local total = body.parameter(0);
  for (std::size_t k = 1; k < argument.parts().size(); ++k) {
    const Type pair = Type::tuple({total.type, argument.parts()[k]});
    const FunctionId step = find(accepts(Scope::kPrelude, name, pair) ? Scope::kPrelude : scope, name, pair);
    if (!step) return {};
    total = body.bind(body.call(step, body.tuple({body.use(total), body.use(body.parameter(k))})));
  }
  return chained = body.finish(body.use(total));
}

FunctionId FunctionTable::find(Scope scope, std::string_view name, Type argument) {
  const Callee callee = resolve(scope, name, argument);
  if (const auto* function = std::get_if<FunctionId>(&callee)) return *function;
  if (!find_primitive(scope, name, argument)) return {};
  FunctionId& wrapper = wrapped_primitives_[std::string(name)][argument];
  if (!wrapper) {
    FunctionBuilder builder(program_, std::string(name), {}, parameters_of(argument));
    wrapper = builder.finish(builder.builtin(name, {builder.argument()}));
  }
  return wrapper;
}

FunctionId FunctionTable::find_built_in(std::string_view name, Type argument) {
  return shows_built_in(Scope::kUser, name) ? find(Scope::kPrelude, name, argument) : FunctionId();
}

FunctionId FunctionTable::adopt(FunctionId built_in) {
  const FunctionId adopted = add_forwarder(program_, program_[built_in].name, built_in);
  declare(Scope::kUser, adopted);
  originals_[adopted] = built_in;
  return adopted;
}

FunctionId FunctionTable::original_of(FunctionId function) const { return find_in(originals_, function); }

void FunctionTable::declare_hand_written(Derivation derivation, FunctionId of, FunctionId function) {
  hand_written_[{of, derivation}] = function;
}

FunctionId FunctionTable::find_hand_written(Derivation derivation, FunctionId of) const {
  return find_in(hand_written_, std::pair(of, derivation));
}

bool FunctionTable::knows(Scope scope, std::string_view name) const {
  const auto has = [&](Scope owner) {
    return declared(owner).contains(name) || !generics_.overloads(owner, name).empty();
  };
  return has(scope) || (shows_built_in(scope, name) && (is_builtin(name) || has(Scope::kPrelude)));
}

std::vector<FunctionId> FunctionTable::overloads_in(Scope scope, std::string_view name) const {
  std::vector<FunctionId> functions;
  if (const auto overloads = declared(scope).find(name); overloads != declared(scope).end()) {
    for (const auto& [argument, function] : overloads->second) functions.push_back(function);
  }
  std::sort(functions.begin(), functions.end());
  return functions;
}

std::vector<Signature> FunctionTable::signatures(Scope scope, std::string_view name) const {
  std::vector<Signature> all;
  for (const FunctionId function : overloads_in(scope, name)) all.push_back(signature_of(program_[function]));
  const auto add_generics = [&](Scope owner) {
    for (const Generic& generic : generics_.overloads(owner, name)) all.push_back(signature_of(generic.header));
  };
  if (!shows_built_in(scope, name)) return add_generics(scope), all;
  std::vector<Signature> built_in = builtin_signatures(name);
  for (const FunctionId function : overloads_in(Scope::kPrelude, name))
    built_in.push_back(signature_of(program_[function]));
  for (const Signature& signature : built_in) {
    if (!find_declared_in(scope, name, signature.argument)) all.push_back(signature);
  }
  if (scope == Scope::kUser) add_generics(scope);
  add_generics(Scope::kPrelude);
  return all;
}

std::vector<std::string_view> FunctionTable::names(Scope scope) const {
  std::vector<std::string_view> all = builtin_names();
  for (const auto& [name, overloads] : prelude_) all.push_back(name);
  std::ranges::copy(generics_.names(Scope::kPrelude), std::back_inserter(all));
  std::erase_if(all, [&](std::string_view name) { return !shows_built_in(scope, name); });
  std::ranges::copy(generics_.names(scope), std::back_inserter(all));
  for (const auto& [name, overloads] : declared(scope)) all.push_back(name);
  return all;
}

}  // namespace ksc::types
