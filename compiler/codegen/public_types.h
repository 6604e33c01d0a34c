// The types that C++ callers and callees see, and the code that takes them apart into leaves and puts them together.
#pragma once

#include "codegen/context.h"

namespace ksc::codegen {

// What a value is to the C++ that handles it.
enum class Role : std::uint8_t {
  kParameter,  // Its tensors are borrowed.
  kTangent,    // The same, and a tensor of empty tuples is an empty tuple.
  kResult,     // Its tensors are owned, and a tensor of empty tuples is an empty tuple.
};

Role parameter_role(const types::Entry& entry, std::size_t parameter);
// Whether the leaf is an empty tuple in C++.
bool is_dropped(ir::Type leaf, Role role);
// The rank of each level of a tensor, from the outside.
Strings level_ranks(ir::Type leaf);

std::string public_leaf_type(Context& context, ir::Type leaf, Role role);
std::string public_type(Context& context, types::Type type, Role role);
// The same, where its leaves are stored as these types.
std::string public_type(Context& context, types::Type type, std::span<const ir::Type> stored, Role role);
// The expression for each leaf of `whole`. `part` is the format for a position in a tuple, and that tuple.
Strings public_leaves(types::Type type, const std::string& whole, std::string_view part = "std::get<{}>({})");
// The inverse. `tuple` is the format for a list of parts.
std::string join_leaves(types::Type type, const Strings& leaves, std::string_view tuple);
std::string public_value(Context& context, types::Type type, Role role, const Strings& leaves);

// Between one public leaf and the form that generated code has for it. A nested tensor is there a `Nested`.
std::string from_public(Context& context, ir::Type leaf, Role role, const std::string& expression);
std::string to_public(Context& context, ir::Type leaf, Role role, const std::string& expression);

// The source's comment, and the signature as a program would write it.
void emit_signature_comment(const types::Function& function, const types::Entry& entry, Code& code);

}  // namespace ksc::codegen
