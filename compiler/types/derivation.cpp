#include "types/derivation.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "syntax/size_limits.h"

namespace ksc::types {
namespace {

bool is_vectors(Type type) {
  if (!type.is_plain_tuple()) return type == Type::tensor(1, Type::floating());
  return !type.parts().empty() && std::ranges::all_of(type.parts(), is_vectors);
}

// A matrix in the place of each vector.
Type matrices_for(Type vectors) {
  if (!vectors.is_plain_tuple()) return Type::tensor(2, Type::floating());
  std::vector<Type> parts;
  for (const Type part : vectors.parts()) parts.push_back(matrices_for(part));
  return Type::tuple(parts);
}

}  // namespace

std::optional<Derivation> parse_derivation(std::string_view word) {
  const auto* found = std::find(kDerivationWords.begin(), kDerivationWords.end(), word);
  if (found == kDerivationWords.end()) return std::nullopt;
  return static_cast<Derivation>(found - kDerivationWords.begin());
}

std::string spell(std::string_view base, Derivation derivation) {
  return fmt::format("[{} {}]", word_of(derivation), base);
}

std::string spell(std::string_view base, std::span<const Derivation> derivations) {
  std::string name(base);
  for (const Derivation derivation : derivations) name = spell(name, derivation);
  return name;
}

Signature derived_signature(Derivation derivation, Signature of, Type record) {
  const auto [s, t] = of;
  switch (derivation) {
    case Derivation::kFwd: return {Type::tuple({s, s.tangent()}), t.tangent()};
    case Derivation::kRev:
    case Derivation::kSufRev: return {Type::tuple({s, t.tangent()}), s.tangent()};
    case Derivation::kSufFwdPass: return {s, Type::tuple({t, record})};
    case Derivation::kSufRevPass: return {Type::tuple({t.tangent(), record}), s.tangent()};
    case Derivation::kGrad: return {s, s.tangent()};
    case Derivation::kValueAndGrad: return {s, Type::tuple({t, s.tangent()})};
    case Derivation::kJacobian: return {s, Type::tensor(2, Type::floating())};
    case Derivation::kValueAndJacobian: return {s, Type::tuple({t, matrices_for(s)})};
    case Derivation::kShape: return {s, t.shape()};
    case Derivation::kCL: return of;
  }
  return {};
}

Signature derived_signature(Derivation derivation, Signature of) {
  return derived_signature(derivation, of, Type::opaque(of.argument));
}

std::optional<Type> underlying_argument(std::span<const Derivation> derivations, Type argument) {
  for (const Derivation derivation : derivations) {
    if (derivation == Derivation::kSufRevPass) return std::nullopt;
    if (!takes_tangent(derivation)) continue;
    if (!is_pair(argument)) return std::nullopt;
    argument = argument.parts().front();
  }
  return argument;
}

std::optional<Obstacle> find_obstacle(Derivation derivation, std::string_view name, Signature of) {
  const Type vector = Type::tensor(1, Type::floating());
  const bool is_gradient = derivation == Derivation::kGrad || derivation == Derivation::kValueAndGrad;
  if (of.argument.holds(Type::Kind::kLam)) {
    return Obstacle{fmt::format("`{}` takes a `lam`, so it has no derived functions", name),
                    "call it in a `def`, and derive that"};
  }
  if (is_gradient && of.result != Type::floating()) {
    return Obstacle{
        fmt::format("`{}` needs a Float result, but `{}` returns {}", word_of(derivation), name, of.result.to_string()),
        "`rev` takes a function with any result type"};
  }
  if (derivation == Derivation::kJacobian && of != Signature{vector, vector}) {
    return Obstacle{
        fmt::format("`jacobian` needs a function from (Vec Float) to (Vec Float), but `{}` is from {} to {}", name,
                    of.argument.to_string(), of.result.to_string()),
        "`fwd` and `rev` multiply by the Jacobian of any function"};
  }
  if (derivation == Derivation::kValueAndJacobian && (of.result != vector || !is_vectors(of.argument))) {
    return Obstacle{fmt::format("`value_and_jacobian` needs a function from one or more (Vec Float) to (Vec Float), "
                                "but `{}` is from {} to {}",
                                name, of.argument.to_string(), of.result.to_string()),
                    of.result == vector ? "--wrt holds the other parameters constant"
                                        : "`fwd` and `rev` multiply by the Jacobian of any function"};
  }
  if (std::max(of.argument.weight(), of.result.weight()) > syntax::kMaxTypeWeight) {
    return Obstacle{fmt::format("the type of `{}` has more than {} parts", name, syntax::kMaxTypeWeight),
                    "each derivation can double the size of a type"};
  }
  return std::nullopt;
}

}  // namespace ksc::types
