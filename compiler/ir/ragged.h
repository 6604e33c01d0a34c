// How a tensor of tensors is laid out once the loops have their final shape.
#pragma once

#include <vector>

#include "ir/type.h"

namespace ksc::ir {

// Note [Flat ragged tensors]
//
// A ragged tensor is one flat tensor of all its scalars, and for each boxed axis a table of offsets. Row i of a level
// runs from offsets[i] to offsets[i + 1] in the next level, or in the scalars. If the innermost rows have several axes,
// one more table holds their sizes, row after row.
//
//   [[1, 2], [], [3]]     =>     scalars [1, 2, 3], offsets [0, 2, 2, 3]
//
// A row is then a kSegment of the scalars, and a loop over the rows is an ordinary nest whose bounds are looked up.
// kRagged makes boxes of the parts for whatever still needs them. An entry takes the parts in place of each such
// parameter, and gives them to its caller as they are.

// The type of the innermost rows.
inline Type innermost_row(Type type) { return type.is_dense() ? type : innermost_row(type.element()); }

// Whether it has boxes, each under one axis, and no records.
inline bool has_flat_form(Type type) {
  return !type.is_dense() && type.scalar != Scalar::kRecord && type.rank() == 1 &&
         (type.row().is_dense() || has_flat_form(type.row()));
}

// How many tables of offsets it has.
inline int ragged_levels(Type type) { return type.axes - innermost_row(type).axes; }

// The scalars, the offsets from the outside in, and any sizes.
inline std::vector<Type> flat_parts(Type type) {
  const int tables = ragged_levels(type) + (innermost_row(type).axes > 1 ? 1 : 0);
  std::vector<Type> parts(static_cast<std::size_t>(1 + tables), kInt.stacked(true));
  parts.front().scalar = type.scalar;
  return parts;
}

}  // namespace ksc::ir
