// The names and types of the primitives.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "types/primitive.h"
#include "types/type.h"

namespace ksc::types {

struct Signature {
  Type argument;
  Type result;

  friend bool operator==(const Signature&, const Signature&) = default;
};

// A primitive that takes arguments of many types.
struct GenericBuiltin {
  enum class Name : bool { kReserved, kHideable };

  std::string_view name;
  std::optional<Primitive> primitive;  // None if it only gives its argument back.
  Type (*result)(Type argument);       // Holds the error type if the argument does not fit.
  std::string_view usage;
  Name standing = Name::kReserved;
  // What its `lam`s take, given the other operands: for the one at that position.
  Type (*lambda_argument)(std::span<const Type> operands, std::size_t position) = nullptr;

  std::size_t operand_count() const;  // As `usage` shows them.
};

std::span<const GenericBuiltin> generic_builtins();
const GenericBuiltin* find_generic_builtin(std::string_view name);

// The name `get$part$count`.
struct Selector {
  std::size_t part = 0;  // From 1.
  std::size_t count = 0;
};

std::optional<Selector> parse_selector(std::string_view name);

// The field that `.name` reads.
std::optional<std::string_view> parse_field(std::string_view name);

// A primitive at one argument type.
struct BuiltinCall {
  std::optional<Primitive> primitive;
  Type result;
  int part = 0;
};

std::optional<BuiltinCall> match_builtin(std::string_view name, Type argument);
// Those of a name's primitives that take one type each.
std::vector<Signature> builtin_signatures(std::string_view name);
std::vector<std::string_view> builtin_names();

bool is_builtin(std::string_view name);
// Whether an `edef` of this name always stands for the built-in function, even where a header has a body for it.
bool outranks_headers(std::string_view name);
// Whether no `def` may have this name.
bool is_reserved_for_primitive(std::string_view name);

}  // namespace ksc::types
