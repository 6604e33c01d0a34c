#include "types/generics.h"

#include <algorithm>

#include "syntax/size_limits.h"
#include "types/function_builder.h"

namespace ksc::types {
namespace {

bool bind_variable(const std::string& variable, Type type, TypeBindings& bindings) {
  return as_spelled(bindings.try_emplace(variable, type).first->second) == as_spelled(type);
}

bool takes(const Generic& generic, Type argument) {
  TypeBindings bindings;
  return match(generic.header.argument, argument, bindings);
}

}  // namespace

bool match(Type pattern, Type type, TypeBindings& bindings) {
  if (type.is(Type::Kind::kError) || (pattern == type && !pattern.holds(Type::Kind::kVariable))) return true;
  if (pattern.is(Type::Kind::kVariable)) return bind_variable(pattern.name(), type, bindings);
  if (pattern.kind() != type.kind() || pattern.is_record() || (type.is_record() && !type.is_tangent_record()))
    return false;
  if (pattern.is(Type::Kind::kTensor)) {
    const Type index = type.name().empty() ? Type::index(type.rank()) : Type::variable(type.name());
    if (pattern.name().empty() ? pattern.rank() != type.rank() : !bind_variable(pattern.name(), index, bindings))
      return false;
  }
  return std::ranges::equal(pattern.parts(), type.parts(), [&](Type a, Type b) { return match(a, b, bindings); });
}

Type substitute(Type pattern, const TypeBindings& bindings) {
  if (!pattern.holds(Type::Kind::kVariable)) return pattern;
  const auto bound = bindings.find(pattern.name());
  if (pattern.is(Type::Kind::kVariable)) return bound == bindings.end() ? pattern : bound->second;
  std::vector<Type> parts;
  for (const Type part : pattern.parts()) parts.push_back(substitute(part, bindings));
  if (bound == bindings.end()) return pattern.with_parts(std::move(parts));
  const int rank = std::clamp(static_cast<int>(bound->second.parts().size()), 1, syntax::kMaxRank);
  return bound->second == Type::index(rank) ? Type::tensor(rank, parts.front()) : Type();
}

const std::deque<Generic>& Generics::overloads(Scope scope, std::string_view name) const {
  static const std::deque<Generic> kNone;
  const auto found = declared_.find({scope, std::string(name)});
  return found == declared_.end() ? kNone : found->second;
}

std::vector<std::string_view> Generics::names(Scope scope) const {
  std::vector<std::string_view> all;
  for (const auto& [key, overloads] : declared_) {
    if (key.first == scope) all.push_back(key.second);
  }
  return all;
}

std::vector<const Generic*> Generics::best_matches(Scope scope, std::string_view name, Type argument) const {
  std::vector<const Generic*> matches;
  for (const Generic& generic : overloads(scope, name)) {
    if (takes(generic, argument)) matches.push_back(&generic);
  }
  std::vector<const Generic*> best;
  std::ranges::copy_if(matches, std::back_inserter(best), [&](const Generic* general) {
    return std::ranges::none_of(matches, [&](const Generic* special) {
      return takes(*general, special->header.argument) && !takes(*special, general->header.argument);
    });
  });
  return best;
}

FunctionId Generics::instantiate(const Generic& generic, Type argument) {
  FunctionId& id = functions_[&generic][argument];
  if (id) return id;
  TypeBindings bindings;
  match(generic.header.argument, argument, bindings);
  Function function = generic.header;
  for (Parameter& parameter : function.parameters) parameter.type = substitute(parameter.type, bindings);
  function.argument = argument_type(function.parameters);
  function.result = substitute(function.result, bindings);
  id = add_function(program_, std::move(function));
  unchecked_.push_back(
      &instances_.try_emplace(id, Instance{id, &generic, std::move(bindings), current_}).first->second);
  return id;
}

void Generics::note_call(FunctionId function, Location call) {
  const auto found = instances_.find(function);
  if (found != instances_.end() && !found->second.call.file) found->second.call = call;
}

const Instance* Generics::take_unchecked() {
  current_ = unchecked_.empty() ? nullptr : unchecked_.back();
  if (current_ != nullptr) unchecked_.pop_back();
  return current_;
}

}  // namespace ksc::types
