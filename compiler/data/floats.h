// A value seen as the flat list of its Floats, in order.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "value/value.h"

namespace ksc::data {

std::vector<double> floats_of(const value::Value& value);

// `value` with its Floats replaced.
value::Value with_floats(const value::Value& value, std::span<const double> floats);

// The tangent of `value` that holds these Floats.
value::Value tangent_with_floats(const value::Value& value, std::span<const double> floats);

// The indices that lead to a Float, as in the value's JSON: "[2][0]".
std::string position_of_float(const value::Value& value, std::size_t index);

}  // namespace ksc::data
