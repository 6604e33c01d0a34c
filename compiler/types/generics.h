// Generic `def`s, and the function that each becomes for the types that it is called at.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "syntax/ast.h"
#include "types/builtins.h"
#include "types/program.h"

namespace ksc::types {

// Who is asking. The prelude sees only built-in functions; a user's program sees its own first.
enum class Scope : std::uint8_t { kPrelude, kUser };

using TypeBindings = std::map<std::string, Type, std::less<>>;

// Binds the variables of the pattern so that it is `type`, if they can be. The error type matches anything.
bool match(Type pattern, Type type, TypeBindings& bindings);
// A variable that is not bound stays.
Type substitute(Type pattern, const TypeBindings& bindings);

struct Generic {
  Scope scope;
  const syntax::Def* def;
  Function header;  // Its types hold variables.
};

struct Instance {
  FunctionId function;
  const Generic* generic;
  TypeBindings bindings;
  const Instance* caller;  // The one whose body first asked for it, if any did.
  Location call{};
};

class Generics {
 public:
  explicit Generics(Program& program) : program_(program) {}

  void declare(Generic generic) { declared_[{generic.scope, generic.header.name}].push_back(std::move(generic)); }
  const std::deque<Generic>& overloads(Scope scope, std::string_view name) const;
  std::vector<std::string_view> names(Scope scope) const;
  // Those that take the argument, less any that another is a special case of.
  std::vector<const Generic*> best_matches(Scope scope, std::string_view name, Type argument) const;

  // The function has no body until its instance has been taken and checked.
  FunctionId instantiate(const Generic& generic, Type argument);
  // The first call of an instance is the one that its errors show.
  void note_call(FunctionId function, Location call);
  // The newest instance with no body, or null. It is the caller of those that are made next.
  const Instance* take_unchecked();

 private:
  Program& program_;
  std::map<std::pair<Scope, std::string>, std::deque<Generic>> declared_;
  std::map<const Generic*, std::unordered_map<Type, FunctionId>> functions_;
  std::map<FunctionId, Instance> instances_;
  std::vector<const Instance*> unchecked_;
  const Instance* current_ = nullptr;
};

}  // namespace ksc::types
