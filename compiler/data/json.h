// Values as JSON. Tuples and tensors are arrays; NaN, Infinity and -Infinity are spelled as Python spells them.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "value/value.h"

namespace ksc::data {

// Throws a UserError that says where in the text's arrays the fault lies.
value::Value from_json(std::string_view text, types::Type type, int float_bits);

// One line. Each Float has the fewest digits that read back exactly.
std::string to_json(const value::Value& value);
std::string float_to_json(double x, int float_bits);

}  // namespace ksc::data
