#include "value/value.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "value/layout.h"

namespace ksc::value {
namespace {

using Sizes = std::vector<std::int64_t>;

// Takes the sizes of one tensor and its elements from `rest`. The first tensor at each depth sets those of `shape`.
bool is_rectangular(types::Type type, std::span<const std::int64_t>& rest, std::size_t axis, Sizes& shape) {
  const auto sizes = rest.first(static_cast<std::size_t>(type.rank()));
  rest = rest.subspan(sizes.size());
  if (axis == shape.size()) shape.insert(shape.end(), sizes.begin(), sizes.end());
  if (!std::ranges::equal(sizes, std::span(shape).subspan(axis, sizes.size()))) return false;
  for (std::size_t rows = type.element().is(types::Type::Kind::kTensor) ? element_count(sizes) : 0; rows > 0; --rows) {
    if (!is_rectangular(type.element(), rest, axis + sizes.size(), shape)) return false;
  }
  return true;
}

}  // namespace

Value pack(std::vector<Value> values, int float_bits) {
  if (values.size() == 1) return std::move(values[0]);
  std::vector<types::Type> parts;
  std::vector<Leaf> leaves(values.empty() ? 1 : 0);
  for (Value& value : values) {
    parts.push_back(value.type);
    std::ranges::move(value.leaves, std::back_inserter(leaves));
  }
  return {types::Type::tuple(std::move(parts)), float_bits, std::move(leaves)};
}

void make_dense(Value& value) {
  auto leaf = value.leaves.begin();
  for (const LeafType& type : leaf_types(value.type)) {
    std::span<const std::int64_t> rest = leaf->sizes;
    if (Sizes shape; !leaf->is_dense && (type.axes == 0 || is_rectangular(type.whole, rest, 0, shape))) {
      shape.resize(type.axes);  // The axes below an empty one are empty too.
      leaf->sizes = std::move(shape);
      leaf->is_dense = true;
    }
    ++leaf;
  }
}

}  // namespace ksc::value
