// NumPy's .npy files, of one array each.
//
// An array's axes are those of the tensors around a scalar, so a matrix serves both as a `Tensor 2 Float` and as a
// `Vec (Vec Float)`. An empty tuple is one more axis, of size 0. Every failure is a UserError.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "value/layout.h"
#include "value/value.h"

namespace ksc::data {

// Takes either order of axes, either order of bytes, and any dtype whose values the type can hold.
value::Value from_npy(std::string_view bytes, types::Type type, int float_bits);
std::string to_npy(const value::Value& value);

// The same for one leaf of any value.
value::Leaf read_array(std::string_view bytes, const value::LeafType& type, int float_bits);
std::string write_array(const value::Leaf& leaf, const value::LeafType& type, int float_bits);

}  // namespace ksc::data
