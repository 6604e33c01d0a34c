#include "value/layout.h"

#include <algorithm>
#include <new>

namespace ksc::value {

using types::Type;
using Kind = Type::Kind;

Layout::Layout(Type part, std::size_t leaves_before, std::size_t axes_around)
    : type(part), first_leaf(leaves_before), end_leaf(leaves_before), first_axis(axes_around) {
  while (type.is(Kind::kOpaque)) type = type.element();
  if (type.is(Kind::kTensor)) {
    end_leaf =
        parts.emplace_back(type.element(), first_leaf, first_axis + static_cast<std::size_t>(type.rank())).end_leaf;
  } else if (type.is(Kind::kTuple)) {
    for (const Type each : type.parts()) end_leaf = parts.emplace_back(each, end_leaf, first_axis).end_leaf;
  }
  if (parts.empty()) ++end_leaf;
}

std::vector<LeafType> leaf_types(Type type) {
  if (type.is(Kind::kOpaque)) return leaf_types(type.element());
  if (type.is(Kind::kTensor)) {
    std::vector<LeafType> leaves = leaf_types(type.element());
    for (LeafType& leaf : leaves)
      leaf = {Type::tensor(type.rank(), leaf.whole), leaf.scalar, leaf.axes + static_cast<std::size_t>(type.rank())};
    return leaves;
  }
  if (!type.is(Kind::kTuple) || type.parts().empty()) return {{type, type}};
  std::vector<LeafType> leaves;
  for (const Type part : type.parts()) std::ranges::copy(leaf_types(part), std::back_inserter(leaves));
  return leaves;
}

std::size_t bytes_of_scalar(Type scalar, int float_bits) {
  if (scalar.is(Kind::kFloat)) return static_cast<std::size_t>(float_bits / 8);
  return scalar.is(Kind::kTuple) ? 0 : scalar.is(Kind::kBool) ? 1 : sizeof(std::int64_t);
}

std::size_t element_count(std::span<const std::int64_t> sizes) {
  if (std::ranges::count(sizes, 0) > 0) return 0;
  std::size_t count = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(count, size, &count)) throw std::bad_alloc();
  }
  return count;
}

}  // namespace ksc::value
