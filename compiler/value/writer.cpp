#include "value/writer.h"

#include <new>
#include <utility>

namespace ksc::value {

Writer::Writer(types::Type type, int float_bits)
    : layout(type), value_{type, float_bits, std::vector(layout.end_leaf, Leaf{.is_dense = false})} {}

void Writer::sizes(const Layout& tensor, std::span<const std::int64_t> sizes) {
  for (std::size_t leaf = tensor.first_leaf; leaf < tensor.end_leaf; ++leaf) {
    std::vector<std::int64_t>& all = value_.leaves[leaf].sizes;
    all.insert(all.end(), sizes.begin(), sizes.end());
  }
  // An absurd size then fails at once, and not when the memory is full.
  std::string& scalars = value_.leaves[tensor.first_leaf].scalars;
  std::size_t bytes = bytes_of_scalar(tensor.element().type, value_.float_bits);
  if (__builtin_mul_overflow(bytes, element_count(sizes), &bytes)) throw std::bad_alloc();
  if (tensor.element().parts.empty()) scalars.reserve(scalars.size() + bytes);
}

void Writer::number(const Layout& scalar, double x) {
  value_.float_bits == 32 ? put(scalar, static_cast<float>(x)) : put(scalar, x);
}

void Writer::string(const Layout& scalar, std::string_view text) {
  put(scalar, text.size());
  value_.leaves[scalar.first_leaf].scalars += text;
}

Value Writer::finish() {
  make_dense(value_);
  return std::move(value_);
}

}  // namespace ksc::value
