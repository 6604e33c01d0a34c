#include "ir/leaves.h"

#include <string>
#include <unordered_map>

#include "support/error.h"

namespace ksc::ir {
namespace {

void add_leaves(types::Type type, std::vector<Type>& leaves) {
  using Kind = types::Type::Kind;
  switch (type.kind()) {
    case Kind::kInteger: leaves.push_back(kInt); return;
    case Kind::kFloat: leaves.push_back(kFloat); return;
    case Kind::kBool: leaves.push_back(kBool); return;
    case Kind::kString: leaves.push_back(kString); return;
    case Kind::kOpaque: add_leaves(type.element(), leaves); return;
    case Kind::kLam: return;
    case Kind::kTuple:
      if (type.parts().empty()) leaves.push_back(kUnit);
      for (const types::Type part : type.parts()) add_leaves(part, leaves);
      return;
    case Kind::kTensor:
      for (Type leaf : leaf_types(type.element())) {
        if (leaf.axes + type.rank() > Type::kMaxAxes) {
          throw UserError("tensors are nested more than " + std::to_string(Type::kMaxAxes) + " axes deep");
        }
        for (int axis = 0; axis < type.rank(); ++axis) leaf = leaf.stacked(axis > 0);
        leaves.push_back(leaf);
      }
      return;
    case Kind::kVariable:
    case Kind::kLinearMap:
    case Kind::kError: break;
  }
  throw InternalError("no value has the type " + type.to_string());
}

}  // namespace

std::vector<Type> leaf_types(types::Type type) {
  std::vector<Type> leaves;
  add_leaves(type, leaves);
  return leaves;
}

std::size_t leaf_count(types::Type type) {
  if (!type.is(types::Type::Kind::kTuple) || type.parts().empty()) return leaf_types(type).size();
  // Taking apart a deeply nested tuple asks again at every level.
  thread_local std::unordered_map<types::Type, std::size_t> counts;
  if (const auto known = counts.find(type); known != counts.end()) return known->second;
  std::size_t count = 0;
  for (const types::Type part : type.parts()) count += leaf_count(part);
  return counts[type] = count;
}

}  // namespace ksc::ir
