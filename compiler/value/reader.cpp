#include "value/reader.h"

#include <utility>

namespace ksc::value {

Reader::Reader(const Value& value) : layout(value.type), float_bits_(value.float_bits) {
  for (const Leaf& leaf : value.leaves) rests_.push_back({leaf.sizes, leaf.is_dense, leaf.scalars.data()});
}

std::span<const std::int64_t> Reader::sizes(const Layout& tensor) {
  const auto rank = static_cast<std::size_t>(tensor.type.rank());
  std::span<const std::int64_t> found;
  for (std::size_t leaf = tensor.first_leaf; leaf < tensor.end_leaf; ++leaf) {
    Rest& rest = rests_[leaf];
    found = rest.sizes.subspan(rest.is_dense ? tensor.first_axis : 0, rank);
    if (!rest.is_dense) rest.sizes = rest.sizes.subspan(rank);
  }
  return found;
}

double Reader::number(const Layout& scalar) { return float_bits_ == 32 ? take<float>(scalar) : take<double>(scalar); }

std::string_view Reader::string(const Layout& scalar) {
  const auto length = take<std::size_t>(scalar);
  const char*& next = rests_[scalar.first_leaf].scalars;
  return {std::exchange(next, next + length), length};
}

}  // namespace ksc::value
