#include "codegen/public_types.h"

#include <algorithm>

#include "ir/leaves.h"
#include "support/cpp_identifier.h"
#include "support/error.h"

namespace ksc::codegen {
namespace {

using Kind = types::Type::Kind;

// A tensor of tuples is a tuple of tensors, so only the tuples give a public value its structure.
types::Type innermost(types::Type type) {
  while (type.is(Kind::kTensor) || type.is(Kind::kOpaque)) type = type.element();
  return type;
}

bool has_parts(types::Type type) { return type.is(Kind::kTuple) && !type.parts().empty(); }

// A field that C++ can spell keeps its name, whatever the others become.
Strings member_names(types::Type record) {
  std::set<std::string> taken(record.fields().begin(), record.fields().end());
  Strings names;
  for (const std::string& field : record.fields()) {
    std::string& name = names.emplace_back(cpp_identifier(field));
    while (name != field && !taken.insert(name).second) name += '_';
  }
  return names;
}

std::string struct_name(types::Type record, std::span<const int> ranks, bool is_view) {
  std::string name = record.name() + (record.is_tangent_record() ? "Tangent" : "");
  for (auto rank = ranks.rbegin(); rank != ranks.rend(); ++rank)
    name += *rank == 1 ? "Vec" : fmt::format("Tensor{}", *rank);
  name = cpp_identifier(is_view ? name + "View" : name);
  return name == "ks" || name == "std" ? name + '_' : name;
}

// `parts_of` gives the text for each part of a tuple, from that for the tuple.
Strings spell_leaves(types::Type type, const std::string& whole, Strings (*parts_of)(types::Type, const std::string&)) {
  type = innermost(type);
  if (!has_parts(type)) return {whole};
  Strings leaves;
  for (std::size_t k = 0; const std::string& part : parts_of(type, whole))
    std::ranges::move(spell_leaves(type.parts()[k++], part, parts_of), std::back_inserter(leaves));
  return leaves;
}

std::string_view public_scalar(ir::Scalar scalar, int float_bits) {
  switch (scalar) {
    case ir::Scalar::kUnit: return "ks::Unit";
    case ir::Scalar::kBool: return "bool";
    case ir::Scalar::kInt: return "std::int64_t";
    case ir::Scalar::kFloat: return float_bits == 32 ? "float" : "double";
    case ir::Scalar::kFloat16: return "ks::detail::Float16";
    case ir::Scalar::kBFloat16: return "ks::detail::BFloat16";
    case ir::Scalar::kString: return "std::string_view";
    case ir::Scalar::kRecord: break;
  }
  throw InternalError("the record of a forward pass has no public type");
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

PublicTypes::Part::Part(types::Type whole, std::span<const ir::Type> leaves, std::vector<int> around)
    : type(whole), stored(leaves), ranks(std::move(around)) {
  for (; type.is(Kind::kTensor) || type.is(Kind::kOpaque); type = type.element()) {
    if (type.is(Kind::kTensor)) ranks.push_back(type.rank());
  }
}

std::vector<PublicTypes::Part> PublicTypes::Part::parts() const {
  std::vector<Part> all;
  for (std::size_t first = 0; const types::Type part : type.parts())
    first += all.emplace_back(part, stored.subspan(first, ir::leaf_count(part)), ranks).stored.size();
  return all;
}

std::string PublicTypes::leaf(ir::Type stored, Role role) const {
  if (is_dropped(stored, role)) return "std::tuple<>";
  const std::string_view scalar = public_scalar(stored.scalar, float_bits_);
  if (!stored.is_tensor()) return std::string(scalar);
  const std::string_view runtime = is_cuda_ ? "ks::cuda" : "ks";
  if (stored.is_dense())
    return fmt::format("{}::{}{}, {}>", runtime, role == Role::kResult ? "Tensor<" : "View<const ", scalar,
                       stored.axes);
  const Strings ranks = level_ranks(stored);
  if (role == Role::kResult && ranks == Strings{"1", "1"}) return fmt::format("{}::Ragged<{}>", runtime, scalar);
  return fmt::format("{}::{}<{}, {}>", runtime, role == Role::kResult ? "Ragged" : "RaggedView", scalar, join(ranks));
}

std::string PublicTypes::type(types::Type type, std::span<const ir::Type> stored, Role role, const StructNames& names) {
  return type_of({type, stored}, role, names);
}

std::string PublicTypes::type_of(const Part& part, Role role, const StructNames& names) {
  if (!has_parts(part.type)) return leaf(part.stored.front(), role);
  if (part.type.is_record()) {
    const RecordStruct form = struct_of(part, role);
    return names.contains(form.home) ? names.at(form.home) : form.qualified_name();
  }
  Strings parts;
  for (const Part& each : part.parts()) parts.push_back(type_of(each, role, names));
  return fmt::format("std::tuple<{}>", join(parts));
}

std::string PublicTypes::value(types::Type type, std::span<const ir::Type> stored, Role role,
                               std::span<const std::string> leaves) {
  return value_of({type, stored}, role, leaves);
}

std::string PublicTypes::value_of(const Part& part, Role role, std::span<const std::string>& leaves) {
  if (!has_parts(part.type)) return std::exchange(leaves, leaves.subspan(1)).front();
  Strings parts;
  for (const Part& each : part.parts()) parts.push_back(value_of(each, role, leaves));
  return part.type.is_record() ? fmt::format("{}{{{}}}", struct_of(part, role).qualified_name(), join(parts))
                               : fmt::format("std::make_tuple({})", join(parts));
}

RecordStruct PublicTypes::struct_of(const Part& record, Role role) {
  // Roles that give all the leaves the same types share a struct.
  const auto is_like = [&](Role other) {
    return std::ranges::all_of(record.stored, [&](ir::Type each) { return leaf(each, role) == leaf(each, other); });
  };
  role = is_like(Role::kResult) ? Role::kResult : is_like(Role::kTangent) ? Role::kTangent : role;
  const std::tuple key(record.ranks, std::vector(record.stored.begin(), record.stored.end()), role);
  if (!known_[record.type].contains(key)) {
    RecordStruct form = define_struct(record, role);
    structs_.push_back(form);
    known_[record.type].emplace(key, std::move(form));
  }
  return known_[record.type].at(key);
}

RecordStruct PublicTypes::define_struct(const Part& record, Role role) {
  const auto is_passed_tensor = [&](ir::Type each) { return each.is_tensor() && !is_dropped(each, role); };
  RecordStruct form{.name = struct_name(record.type, record.ranks, role != Role::kResult)};
  form.has_declared_name = role == Role::kResult && record.ranks.empty() && !record.type.is_tangent_record();
  types::Type whole = record.type;
  for (auto rank = record.ranks.rbegin(); rank != record.ranks.rend(); ++rank)
    whole = types::Type::tensor(*rank, whole);

  Code& code = form.definition;
  code.comment(whole.to_string() + (role == Role::kResult ? "" : ", with borrowed tensors"));
  code.line("struct {} {{", form.name);
  const Strings members = member_names(record.type);
  for (std::size_t k = 0; const Part& field : record.parts()) {
    code.line("{} {}{};", type_of(field, role, {}), members[k++],
              std::ranges::any_of(field.stored, is_passed_tensor) ? "" : "{}");
  }
  if (role == Role::kResult && std::ranges::any_of(record.stored, is_passed_tensor)) {
    code.line("KS_INLINE operator {}() const {{ return {{{}}}; }}", struct_of(record, Role::kTangent).qualified_name(),
              join(members));
  }
  code.add("};");
  form.home = fmt::format("r{:016x}", fingerprint(code.text()));
  return form;
}

std::string public_leaf_type(Context& context, ir::Type leaf, Role role) {
  context.include_scalar(leaf.scalar);
  return PublicTypes(context).leaf(leaf, role);
}

std::string public_type(Context& context, types::Type type, Role role) {
  return public_type(context, type, ir::leaf_types(type), role);
}

std::string public_type(Context& context, types::Type type, std::span<const ir::Type> stored, Role role,
                        const StructNames& names) {
  for (const ir::Type leaf : stored) context.include_scalar(leaf.scalar);
  return PublicTypes(context).type(type, stored, role, names);
}

std::string public_value(Context& context, types::Type type, Role role, const Strings& leaves) {
  const std::vector<ir::Type> stored = ir::leaf_types(type);
  Strings converted;
  for (const ir::Type leaf : stored) converted.push_back(to_public(context, leaf, role, leaves[converted.size()]));
  return PublicTypes(context).value(type, stored, role, converted);
}

Strings public_leaves(types::Type type, const std::string& whole) {
  return spell_leaves(type, whole, [](types::Type tuple, const std::string& expression) {
    Strings parts;
    for (const std::string& member : member_names(tuple)) parts.push_back(fmt::format("{}.{}", expression, member));
    while (parts.size() < tuple.parts().size())
      parts.push_back(fmt::format("std::get<{}>({})", parts.size(), expression));
    return parts;
  });
}

Strings leaf_names(types::Type type, const std::string& whole) {
  return spell_leaves(type, whole, [](types::Type tuple, const std::string& name) {
    Strings parts;
    for (const std::string& field : tuple.fields()) parts.push_back(fmt::format("{}.{}", name, field));
    while (parts.size() < tuple.parts().size()) parts.push_back(fmt::format("{}[{}]", name, parts.size()));
    return parts;
  });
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
