// The words that make a derived name, and the types that they give.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "types/builtins.h"
#include "types/program.h"

namespace ksc::types {

enum class Derivation : std::uint8_t {
  kFwd,
  kRev,
  kSufRev,
  kSufFwdPass,
  kSufRevPass,
  kGrad,
  kValueAndGrad,
  kJacobian,
  kValueAndJacobian,
  kShape,
  kCL,
};

constexpr std::array<std::string_view, 11> kDerivationWords = {
    "fwd",   "rev", "sufrev", "suffwdpass", "sufrevpass", "grad", "value_and_grad", "jacobian", "value_and_jacobian",
    "shape", "CL"};

constexpr std::string_view word_of(Derivation derivation) { return kDerivationWords[static_cast<int>(derivation)]; }
std::optional<Derivation> parse_derivation(std::string_view word);

// `[fwd [grad f]]`, for the derivations grad and fwd.
std::string spell(std::string_view base, std::span<const Derivation> derivations);
std::string spell(std::string_view base, Derivation derivation);

// Whether its argument is a pair of the function's argument and a tangent.
constexpr bool takes_tangent(Derivation derivation) {
  return derivation == Derivation::kFwd || derivation == Derivation::kRev || derivation == Derivation::kSufRev;
}

constexpr bool is_pass(Derivation derivation) {
  return derivation == Derivation::kSufFwdPass || derivation == Derivation::kSufRevPass;
}

inline bool is_pair(Type type) { return type.is_plain_tuple() && type.parts().size() == 2; }
inline Signature signature_of(const Function& function) { return {function.argument, function.result}; }

// Whether a hand-written derived function has the types of the generated one.
inline bool is_same_derived(Signature a, Signature b) {
  return is_same_tangent(a.argument, b.argument) && is_same_tangent(a.result, b.result);
}

// That of the generated function. `record` is the one that the split passes share.
Signature derived_signature(Derivation derivation, Signature of, Type record);
Signature derived_signature(Derivation derivation, Signature of);

// The argument type of the underived function, if that of the derived one shows it.
std::optional<Type> underlying_argument(std::span<const Derivation> derivations, Type argument);

struct Obstacle {
  std::string message;
  std::string help;
};

// Why the function `name` has no such derived function, if it has none.
std::optional<Obstacle> find_obstacle(Derivation derivation, std::string_view name, Signature of);

}  // namespace ksc::types
