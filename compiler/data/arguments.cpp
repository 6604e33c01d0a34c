#include "data/arguments.h"

#include <fmt/format.h>

#include <filesystem>

#include "data/json.h"
#include "data/value_file.h"
#include "support/error.h"

namespace ksc::data {
namespace {

std::string declaration(const types::Parameter& parameter) {
  return fmt::format("`{}` of type {}", parameter.name, parameter.type.to_string());
}

value::Value read_argument(const types::Parameter& parameter, const std::string& text, int float_bits) {
  try {
    return is_value_file(text) ? read_value_file(text, parameter.type, float_bits)
                               : from_json(text, parameter.type, float_bits);
  } catch (const UserError& error) {
    std::error_code not_a_path;
    const bool is_other_file = !is_value_file(text) && std::filesystem::is_regular_file(text, not_a_path);
    throw UserError(
        fmt::format("the argument {}: {}", declaration(parameter),
                    is_other_file ? fmt::format("`{}` is not a .json, .npy or .npz file", text) : error.what()));
  }
}

}  // namespace

std::vector<value::Value> read_arguments(std::string_view name, std::span<const types::Parameter> parameters,
                                         std::span<const std::string> texts, int float_bits) {
  if (texts.size() != parameters.size()) {
    std::string wanted;
    for (const types::Parameter& parameter : parameters)
      wanted += (wanted.empty() ? ": it needs " : ", ") + declaration(parameter);
    throw UserError(fmt::format("`{}` takes {} argument{}, but got {}{}", name, parameters.size(),
                                parameters.size() == 1 ? "" : "s", texts.size(), wanted));
  }
  std::vector<value::Value> values;
  for (std::size_t i = 0; i < texts.size(); ++i) values.push_back(read_argument(parameters[i], texts[i], float_bits));
  return values;
}

}  // namespace ksc::data
