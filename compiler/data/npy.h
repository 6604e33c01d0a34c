// NumPy's files: .npy for one array, and .npz for an array per leaf of a value.
//
// An array's axes are those of the tensors around a scalar, so a matrix serves both as a `Tensor 2 Float` and as a
// `Vec (Vec Float)`. An empty tuple is one more axis, of size 0. Every failure is a UserError.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "value/value.h"

namespace ksc::data {

// Takes either order of axes, either order of bytes, and any dtype whose values the type can hold.
value::Value from_npy(std::string_view bytes, types::Type type, int float_bits);
std::string to_npy(const value::Value& value);

// The arrays are named arr_0, arr_1 and so on, as by `numpy.savez`. Arrays with other names count in stored order,
// and a mix of the two kinds is refused.
value::Value from_npz(std::string_view bytes, types::Type type, int float_bits);
std::string to_npz(const value::Value& value);

}  // namespace ksc::data
