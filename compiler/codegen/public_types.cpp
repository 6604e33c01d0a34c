#include "codegen/public_types.h"

#include "ir/leaves.h"

namespace ksc::codegen {
namespace {

using Kind = types::Type::Kind;

// A tensor of tuples is a tuple of tensors, so only the tuples give a public value its structure.
std::span<const types::Type> tuple_parts(types::Type type) {
  while (type.is(Kind::kTensor) || type.is(Kind::kOpaque)) type = type.element();
  return type.is(Kind::kTuple) ? type.parts() : std::span<const types::Type>();
}

std::string fold_leaves(types::Type type, Strings::const_iterator& next, std::string_view tuple) {
  if (tuple_parts(type).empty()) return *next++;
  Strings parts;
  for (const types::Type part : tuple_parts(type)) parts.push_back(fold_leaves(part, next, tuple));
  return fmt::format(fmt::runtime(tuple), join(parts));
}

}  // namespace

Role parameter_role(const types::Entry& entry, std::size_t parameter) {
  return parameter < static_cast<std::size_t>(entry.first_tangent) ? Role::kParameter : Role::kTangent;
}

bool is_dropped(ir::Type leaf, Role role) {
  return leaf.scalar == ir::Scalar::kUnit && (role != Role::kParameter || !leaf.is_tensor());
}

Strings level_ranks(ir::Type leaf) {
  Strings ranks;
  for (; leaf.is_tensor(); leaf = leaf.element()) ranks.push_back(std::to_string(leaf.rank()));
  return ranks;
}

std::string join_leaves(types::Type type, const Strings& leaves, std::string_view tuple) {
  auto next = leaves.cbegin();
  return fold_leaves(type, next, tuple);
}

std::string public_leaf_type(Context& context, ir::Type leaf, Role role) {
  if (is_dropped(leaf, role)) return "std::tuple<>";
  const std::string scalar = leaf.scalar == ir::Scalar::kInt ? "std::int64_t" : context.owner_type({leaf.scalar});
  if (!leaf.is_tensor()) return scalar;
  if (leaf.is_dense())
    return fmt::format("{}::{}{}, {}>", context.runtime(), role == Role::kResult ? "Tensor<" : "View<const ", scalar,
                       leaf.axes);
  const Strings ranks = level_ranks(leaf);
  if (role == Role::kResult && ranks == Strings{"1", "1"})
    return fmt::format("{}::Ragged<{}>", context.runtime(), scalar);
  return fmt::format("{}::{}<{}, {}>", context.runtime(), role == Role::kResult ? "Ragged" : "RaggedView", scalar,
                     join(ranks));
}

std::string public_type(Context& context, types::Type type, Role role) {
  return public_type(context, type, ir::leaf_types(type), role);
}

std::string public_type(Context& context, types::Type type, std::span<const ir::Type> stored, Role role) {
  Strings leaves;
  for (const ir::Type leaf : stored) leaves.push_back(public_leaf_type(context, leaf, role));
  return join_leaves(type, leaves, "std::tuple<{}>");
}

Strings public_leaves(types::Type type, const std::string& whole, std::string_view part) {
  if (tuple_parts(type).empty()) return {whole};
  Strings leaves;
  for (std::size_t k = 0; const types::Type each : tuple_parts(type)) {
    for (std::string& leaf : public_leaves(each, fmt::format(fmt::runtime(part), k++, whole), part))
      leaves.push_back(std::move(leaf));
  }
  return leaves;
}

std::string public_value(Context& context, types::Type type, Role role, const Strings& leaves) {
  Strings converted;
  for (const ir::Type leaf : ir::leaf_types(type))
    converted.push_back(to_public(context, leaf, role, leaves[converted.size()]));
  return join_leaves(type, converted, "std::make_tuple({})");
}

std::string from_public(Context& context, ir::Type leaf, Role role, const std::string& expression) {
  if (is_dropped(leaf, role))
    return fmt::format("{}{}{}()", leaf.is_dense() ? "" : "Nested<", context.owner_type(leaf),
                       leaf.is_dense() ? "" : ">");
  if (!leaf.is_tensor()) return expression;
  if (!leaf.is_dense()) return "Access::rows(" + expression + ")";
  return role == Role::kResult ? "Access::array(take(" + expression + "))" : "contiguous(" + expression + ")";
}

std::string to_public(Context& context, ir::Type leaf, Role role, const std::string& expression) {
  const std::string type = public_leaf_type(context, leaf, role);
  if (is_dropped(leaf, role)) return type + "()";
  if (!leaf.is_tensor()) return fmt::format("{}({})", leaf == ir::kInt || leaf == ir::kFloat ? type : "", expression);
  if (!leaf.is_dense())
    return fmt::format("Access::ragged<{}>({})", public_leaf_type(context, leaf, Role::kResult), expression);
  return role == Role::kResult ? "Access::tensor(" + expression + ")"
                               : fmt::format("{}(view_of({}))", type, expression);
}

void emit_signature_comment(const types::Function& function, const types::Entry& entry, Code& code) {
  Strings parameters;
  for (const types::Parameter& parameter : function.parameters)
    parameters.push_back(fmt::format("({} : {})", parameter.name, parameter.type.to_string()));
  code.comment(function.comment);
  code.comment(fmt::format("{} {} -> {}", entry.name, parameters.empty() ? "()" : join(parameters, " "),
                           function.result.to_string()));
}

}  // namespace ksc::codegen
