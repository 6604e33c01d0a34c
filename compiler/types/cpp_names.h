// The names that exports and `edef`s have in C++.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "support/diagnostics.h"
#include "types/derivation.h"
#include "types/program.h"

namespace ksc::types {

// `fwd_grad_f`, for the derivations grad and fwd.
std::string derived_identifier(std::string_view base, std::span<const Derivation> derivations);

// The functions of one C++ namespace.
class CppNamespace {
 public:
  enum class Contents : bool {
    kExports,    // An identifier has one name, whose overloads differ in their parameters.
    kExternals,  // A list of parameters has one name. Its `edef`s then share a body, as reverse passes often must.
  };

  explicit CppNamespace(Contents contents) : contents_(contents) {}

  // Gives the error, if the function collides with an earlier one. It must outlive this.
  Diagnostic* claim(const std::string& identifier, const Function& function, Diagnostics& diagnostics);

 private:
  struct Overloads {
    const Function* first = nullptr;
    std::unordered_map<Type, const Function*> by_parameters;
  };

  Contents contents_;
  std::map<std::string, Overloads> identifiers_;
};

}  // namespace ksc::types
