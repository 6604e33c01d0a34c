#include "driver/binding/signature.h"

#include <span>
#include <utility>

#include "codegen/c_signature.h"
#include "driver/binding/formulas.h"

namespace ksc::driver {
namespace {

using nlohmann::json;
using Kind = types::Type::Kind;

json describe(const codegen::CLeaf& leaf) {
  if (leaf.is_dropped) return nullptr;
  const char* scalar = leaf.type.scalar == ir::Scalar::kFloat    ? "Float"
                       : leaf.type.scalar == ir::Scalar::kInt    ? "Integer"
                       : leaf.type.scalar == ir::Scalar::kBool   ? "Bool"
                       : leaf.type.scalar == ir::Scalar::kString ? "String"
                                                                 : "Tuple";
  return {{"name", leaf.name}, {"scalar", scalar}, {"ranks", ranks_of(leaf.type)}};
}

// A tuple has its parts, the number of axes of the tensors around it, and its names if it is a record. Its leaves are
// taken from the front.
json describe_form(types::Type type, std::span<const codegen::CLeaf>& leaves, int axes = 0) {
  for (; type.is(Kind::kTensor) || type.is(Kind::kOpaque); type = type.element())
    axes += type.is(Kind::kTensor) ? type.rank() : 0;
  if (!type.is(Kind::kTuple) || type.parts().empty()) return describe(std::exchange(leaves, leaves.subspan(1)).front());
  json parts = json::array();
  for (const types::Type part : type.parts()) parts.push_back(describe_form(part, leaves, axes));
  const std::vector<std::string> fields(type.fields().begin(), type.fields().end());
  return {{"parts", parts}, {"axes", axes}, {"record", type.name()}, {"fields", fields}};
}

json describe_value(types::Type type, std::span<const codegen::CLeaf> leaves) {
  return {{"type", type.to_string()}, {"form", describe_form(type, leaves)}};
}

}  // namespace

json describe_entry(const types::Function& function, const types::Entry& entry) {
  const codegen::CSignature signature = codegen::c_signature(function, entry);
  json parameters = json::array();
  for (const types::Parameter& parameter : function.parameters) {
    parameters.push_back(describe_value(parameter.type, signature.parameters[parameters.size()]));
    parameters.back()["name"] = parameter.name;
  }
  return {{"name", entry.name},
          {"identifier", entry.identifier},
          {"comment", function.comment},
          {"parameters", parameters},
          {"result", describe_value(function.result, signature.result)}};
}

}  // namespace ksc::driver
