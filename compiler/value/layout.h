// Where each part of a type lies among the leaves of a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "types/type.h"

namespace ksc::value {

struct Layout {
  explicit Layout(types::Type part, std::size_t leaves_before = 0, std::size_t axes_around = 0);

  const Layout& element() const { return parts.front(); }

  types::Type type;  // Never opaque.
  std::size_t first_leaf;
  std::size_t end_leaf;
  std::size_t first_axis;
  std::vector<Layout> parts;  // Those of a tuple, or the element of a tensor.
};

struct LeafType {
  types::Type whole;   // Zero or more tensors around
  types::Type scalar;  // this, which may be the empty tuple.
  std::size_t axes = 0;
};

std::vector<LeafType> leaf_types(types::Type type);

// The least for a String.
std::size_t bytes_of_scalar(types::Type scalar, int float_bits);

// Throws std::bad_alloc if it overflows.
std::size_t element_count(std::span<const std::int64_t> sizes);

}  // namespace ksc::value
