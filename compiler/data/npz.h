// NumPy's .npz files, with an array for each leaf of a value. Every failure is a UserError.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "value/value.h"

namespace ksc::data {

// The arrays of a record are named after its fields, and others arr_0, arr_1 and so on, as by `numpy.savez`. Those
// numbers serve for a record too. For other types, arrays with other names count in stored order.
value::Value from_npz(std::string_view bytes, types::Type type, int float_bits);
std::string to_npz(const value::Value& value);

}  // namespace ksc::data
