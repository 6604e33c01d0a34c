#include "types/cpp_names.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "support/cpp_identifier.h"

namespace ksc::types {
namespace {

// A tensor of tuples is a tuple of tensors, and likewise for records.
Type tensors_of(int rank, Type element) {
  if (!element.is(Type::Kind::kTuple) || element.parts().empty()) return Type::tensor(rank, element);
  std::vector<Type> parts;
  for (const Type part : element.parts()) parts.push_back(tensors_of(rank, part));
  return element.with_parts(std::move(parts));
}

// The same for all types that C++ does not tell apart.
Type as_in_cpp(Type type) {
  if (type.is(Type::Kind::kOpaque)) return as_in_cpp(type.element());
  if (type.is(Type::Kind::kTensor)) return tensors_of(type.rank(), as_in_cpp(type.element()));
  if (!type.is(Type::Kind::kTuple)) return type;
  std::vector<Type> parts;
  for (const Type part : type.parts()) parts.push_back(as_in_cpp(part));
  return type.with_parts(std::move(parts));
}

std::string describe(const Function& function) {
  return fmt::format("`{}` of {}", function.name, function.argument.to_string());
}

}  // namespace

std::string derived_identifier(std::string_view base, std::span<const Derivation> derivations) {
  std::string name(base);
  for (const Derivation derivation : derivations) name = fmt::format("{}_{}", word_of(derivation), name);
  return cpp_identifier(name);
}

Diagnostic* CppNamespace::claim(const std::string& identifier, const Function& function, Diagnostics& diagnostics) {
  std::vector<Type> parameters;
  for (const Parameter& parameter : function.parameters) parameters.push_back(as_in_cpp(parameter.type));

  Overloads& overloads = identifiers_[identifier];
  if (overloads.first == nullptr) overloads.first = &function;
  const auto [same_parameters, is_new] =
      overloads.by_parameters.try_emplace(Type::tuple(std::move(parameters)), &function);
  const bool exported = contents_ == Contents::kExports;
  const Function& other = is_new && exported ? *overloads.first : *same_parameters->second;
  if (other.name == function.name && (is_new || !exported)) return nullptr;

  Diagnostic& error = diagnostics.error(
      function.location,
      fmt::format("{} and {} would both be `{}` in C++", describe(other), describe(function), identifier));
  if (other.location.file && other.location != function.location) {
    error.note(other.location, fmt::format("`{}` comes from here", other.name));
  }
  return &error;
}

}  // namespace ksc::types
