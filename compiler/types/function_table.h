// Which function each name stands for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "types/builtins.h"
#include "types/derivation.h"
#include "types/generics.h"
#include "types/program.h"

namespace ksc::types {

// Nothing, if there is none.
using Callee = std::variant<std::monostate, FunctionId, BuiltinCall>;

class FunctionTable {
 public:
  explicit FunctionTable(Program& program) : program_(program), generics_(program) {}

  Generics& generics() { return generics_; }

  // Underived names. Each search gives no id if it finds nothing.
  void declare(Scope scope, FunctionId function);
  FunctionId find_declared_in(Scope scope, std::string_view name, Type argument) const;
  FunctionId find_declared(Scope scope, std::string_view name, Type argument) const;
  // What takes just this type wins. Then come the program's generic functions, and then the built-in ones.
  Callee resolve(Scope scope, std::string_view name, Type argument);
  bool accepts(Scope scope, std::string_view name, Type argument) const;
  // The same, with a function around a primitive.
  FunctionId find(Scope scope, std::string_view name, Type argument);
  // What a user would get, had they declared nothing.
  FunctionId find_built_in(std::string_view name, Type argument);

  // From now on the user's calls of `built_in` go through the result, which can carry the user's hand-written
  // derivatives without changing those of the prelude.
  FunctionId adopt(FunctionId built_in);
  // What `function` was adopted from, if it was.
  FunctionId original_of(FunctionId function) const;

  // Derived names.
  void declare_hand_written(Derivation derivation, FunctionId of, FunctionId function);
  FunctionId find_hand_written(Derivation derivation, FunctionId of) const;

  // For messages, and for names given without a type.
  bool knows(Scope scope, std::string_view name) const;
  std::vector<FunctionId> overloads_in(Scope scope, std::string_view name) const;
  // In the order that `resolve` tries them, less the hidden ones. Generic primitives are left out.
  std::vector<Signature> signatures(Scope scope, std::string_view name) const;
  std::vector<std::string_view> names(Scope scope) const;

 private:
  using Overloads = std::unordered_map<Type, FunctionId>;
  using Names = std::map<std::string, Overloads, std::less<>>;

  const Names& declared(Scope scope) const { return scope == Scope::kUser ? user_ : prelude_; }

  const Generic* find_generic(Scope owner, Scope asker, std::string_view name, Type argument) const;
  FunctionId chain(Scope scope, std::string_view name, Type argument);

  Program& program_;
  Generics generics_;
  Names prelude_;
  Names user_;
  Names wrapped_primitives_;
  std::map<Scope, Names> chains_;
  std::map<FunctionId, FunctionId> originals_;
  std::map<std::pair<FunctionId, Derivation>, FunctionId> hand_written_;
};

}  // namespace ksc::types
