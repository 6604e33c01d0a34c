// Files that hold one value, in the format that their extension names: .json, .npy or .npz.
#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "value/value.h"

namespace ksc::data {

bool is_value_file(const std::string& path);

// All throw a UserError that names the file.
value::Value read_value_file(const std::string& path, types::Type type, int float_bits);
void write_value_file(const std::string& path, const value::Value& value);

// The same for a file's bytes in memory.
value::Value decode_value_file(const std::string& path, std::string_view bytes, types::Type type, int float_bits);
std::string encode_value_file(const std::string& path, const value::Value& value);

}  // namespace ksc::data
