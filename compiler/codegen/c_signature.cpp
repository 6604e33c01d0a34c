#include "codegen/c_signature.h"

#include <algorithm>

#include "codegen/public_types.h"
#include "ir/leaves.h"
#include "support/error.h"

namespace ksc::codegen {
namespace {

// The types of its leaves are taken from the front of `stored`.
std::vector<CLeaf> leaves_of(const types::Function& function, types::Type type, const std::string& name, Role role,
                             std::span<const ir::Type>& stored) {
  const Strings names = leaf_names(type, name);
  std::vector<CLeaf> leaves;
  for (const ir::Type leaf : stored.first(ir::leaf_count(type))) {
    if (leaf.is_tensor() && leaf.scalar == ir::Scalar::kString) {
      throw UserError(fmt::format("`{}` takes or gives a tensor of Strings, which only C++ can pass", function.name),
                      function.location);
    }
    leaves.push_back({names[leaves.size()], leaf, is_dropped(leaf, role)});
  }
  stored = stored.subspan(leaves.size());
  return leaves;
}

}  // namespace

CSignature c_signature(const types::Function& function, const types::Entry& entry, const ir::Storage& storage) {
  std::vector<ir::Type> all = storage.results(ir::leaf_types(function.result));
  std::ranges::copy(storage.params(ir::leaf_types(function.argument)), std::back_inserter(all));
  std::span<const ir::Type> stored = all;
  CSignature signature{.result = leaves_of(function, function.result, "result", Role::kResult, stored)};
  for (const types::Parameter& parameter : function.parameters) {
    const Role role = parameter_role(entry, signature.parameters.size());
    signature.parameters.push_back(leaves_of(function, parameter.type, parameter.name, role, stored));
  }
  return signature;
}

}  // namespace ksc::codegen
