// The ARGs of a command line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/program.h"
#include "value/value.h"

namespace ksc::data {

// A value for each parameter of the function `name`, from JSON text or a file. A UserError names the parameter.
std::vector<value::Value> read_arguments(std::string_view name, std::span<const types::Parameter> parameters,
                                         std::span<const std::string> texts, int float_bits);

}  // namespace ksc::data
