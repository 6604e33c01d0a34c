#include "data/value_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "data/json.h"
#include "data/npy.h"
#include "data/npz.h"
#include "support/error.h"
#include "support/files.h"
#include "syntax/decode.h"

namespace ksc::data {
namespace {

using types::Type;
using value::Value;

struct Format {
  std::string_view extension;
  Value (*decode)(std::string_view bytes, Type type, int float_bits);
  std::string (*encode)(const Value& value);
};

Value from_json_file(std::string_view bytes, Type type, int float_bits) {
  const syntax::DecodedText decoded = syntax::decode(bytes);
  if (decoded.fault) {
    const auto line = std::count(decoded.text.begin(), decoded.text.begin() + decoded.fault->offset, '\n') + 1;
    throw UserError(fmt::format("on line {}, {}; save it as UTF-8", line, decoded.fault->message));
  }
  return from_json(decoded.text, type, float_bits);
}

std::string to_json_file(const Value& value) { return to_json(value) + '\n'; }

constexpr Format kFormats[] = {
    {".json", from_json_file, to_json_file},
    {".npy", from_npy, to_npy},
    {".npz", from_npz, to_npz},
};

const Format* format_of(std::string path) {
  std::ranges::transform(path, path.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& f) { return path.ends_with(f.extension); });
  return format != std::end(kFormats) ? format : nullptr;
}

}  // namespace

bool is_value_file(const std::string& path) { return format_of(path) != nullptr; }

Value read_value_file(const std::string& path, Type type, int float_bits) {
  return decode_value_file(path, read_file(path), type, float_bits);
}

void write_value_file(const std::string& path, const Value& value) { write_file(path, encode_value_file(path, value)); }

Value decode_value_file(const std::string& path, std::string_view bytes, Type type, int float_bits) {
  try {
    return format_of(path)->decode(bytes, type, float_bits);
  } catch (const UserError& error) {
    throw UserError(fmt::format("in `{}`: {}", path, error.what()));
  }
}

std::string encode_value_file(const std::string& path, const Value& value) {
  try {
    return format_of(path)->encode(value);
  } catch (const UserError& error) {
    throw UserError(fmt::format("cannot write `{}`: {}", path, error.what()));
  }
}

}  // namespace ksc::data
