// From the name of a function, as it is written, to the function.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"
#include "syntax/ast.h"
#include "types/environment.h"

namespace ksc::types {

struct FunctionName {
  Location location;
  std::string_view base;
  std::optional<Type> base_argument;    // If the name spells it.
  std::vector<Derivation> derivations;  // From the innermost.

  std::string spelling() const { return spell(base, derivations); }
};

// Each search reports why it failed, unless an earlier error is the cause.
class Resolver {
 public:
  Resolver(Environment& environment, Scope scope, Diagnostics& diagnostics)
      : environment_(environment), scope_(scope), diagnostics_(diagnostics) {}

  Environment& environment() { return environment_; }
  Scope scope() const { return scope_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  TypeNames& types() { return scope_ == Scope::kUser ? environment_.user_types : environment_.prelude_types; }

  std::optional<FunctionName> interpret(const syntax::Name& name);

  bool knows(std::string_view base) const;
  Diagnostic& report_unknown(std::string_view base, Location location);

  // Needs: it knows the base name.
  Callee find_callee(const FunctionName& name, Type argument, Location call);
  // What the `lam` at that position takes, or the error type if the operands do not show it. Those that are not yet
  // checked have the error type. It reports nothing.
  Type find_lambda_argument(const FunctionName& name, std::span<const Type> operands, std::size_t position) const;
  void report_no_overload(std::string_view base, Type argument, Location location);
  // The underived function.
  FunctionId find_base(const FunctionName& name, Type argument);
  // The same for a name that spells its type only if it is overloaded.
  FunctionId find_base(const FunctionName& name);
  FunctionId derive(FunctionId base, std::span<const Derivation> derivations, Location location);
  bool can_derive(Derivation derivation, std::string_view name, Signature of, Location location);

 private:
  FunctionId find_derived_callee(const FunctionName& name, Type argument, Location call);
  void report_unknown_derivation(const syntax::Name& name, const syntax::Word& word);
  bool report_ambiguity(std::string_view base, Type argument, Location location);
  void report_wrong_argument(const FunctionName& name, Type expected, Type argument, Location call);
  bool has_faulty_declaration(std::string_view base) const { return environment_.faulty_names.contains(base); }

  Environment& environment_;
  Scope scope_;
  Diagnostics& diagnostics_;
};

}  // namespace ksc::types
