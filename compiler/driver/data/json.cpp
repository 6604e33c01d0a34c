#include "driver/data/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <vector>

#include "driver/data/numbers.h"
#include "support/error.h"
#include "support/overloaded.h"
#include "support/utf8.h"

namespace ksc::driver {
namespace {

using nlohmann::json;
using types::Type;
using Kind = Type::Kind;
using value::Value;

// Standard JSON has no word for these numbers. Each becomes `null` for the parser, and is remembered on the side.
struct StandardText {
  std::string text;
  std::deque<std::optional<double>> nulls;  // What each `null` stands for, in order.
};

// Those that separate the tokens of a program.
bool is_space(char32_t code) {
  constexpr std::u32string_view kSpaces =
      U"\t\r\f\v\x1A\u0085\u00A0\u1680\u200E\u200F\u2028\u2029\u202F\u205F\u2060\u3000\uFEFF";
  return (code >= U'\u2000' && code <= U'\u200B') || kSpaces.find(code) != std::u32string_view::npos;
}

// The parser would name only a character's first byte, and would take the character 0 for the end.
[[noreturn]] void refuse_character(char32_t code, std::string_view before) {
  throw UserError(fmt::format("not valid JSON: line {} has {}", std::ranges::count(before, '\n') + 1,
                              is_curly_quote(code)
                                  ? "a curly quote; use straight double quotes: \"...\""
                                  : fmt::format("the character U+{:04X} outside a string", unsigned{code})));
}

StandardText standardize(std::string_view text) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::pair<std::string_view, std::optional<double>> kWords[] = {
      {"NaN", std::numeric_limits<double>::quiet_NaN()},
      {"Infinity", kInfinity},
      {"-Infinity", -kInfinity},
      {"null", std::nullopt},
  };
  StandardText standard;
  bool in_string = false;
  while (!text.empty()) {
    const auto* word = std::ranges::find_if(kWords, [&](const auto& entry) { return text.starts_with(entry.first); });
    if (!in_string && word != std::end(kWords)) {
      standard.text += "null";
      standard.nulls.push_back(word->second);
      text.remove_prefix(word->first.size());
      continue;
    }
    const auto first = first_character(text);
    if (!first) throw UserError("not valid JSON: the text is not valid UTF-8");
    if (!in_string && (first->code < ' ' || first->code > '~') && first->code != '\n') {
      if (!is_space(first->code)) refuse_character(first->code, standard.text);
      standard.text += ' ';
      text.remove_prefix(first->bytes);
      continue;
    }
    if (text[0] == '"') in_string = !in_string;
    const bool is_escape = text.starts_with("\\\"") || text.starts_with("\\\\");
    const std::string_view character = text.substr(0, is_escape ? 2 : first->bytes);
    standard.text += character;
    text.remove_prefix(character.size());
  }
  // A string that is still open was most likely meant to end at a curly quote.
  const std::string_view whole = standard.text;
  if (const std::size_t at = in_string ? find_curly_quote(whole) : whole.npos; at != whole.npos) {
    refuse_character(first_character(whole.substr(at))->code, whole.substr(0, at));
  }
  return standard;
}

class Reader {
 public:
  Reader(std::deque<std::optional<double>> nulls, int float_bits) : nulls_(std::move(nulls)), float_bits_(float_bits) {}

  Value read(const json& item, Type type) {
    switch (type.kind()) {
      case Kind::kFloat: return {round_to_float(read_float(item), float_bits_)};
      case Kind::kInteger: return {read_integer(item)};
      case Kind::kBool:
        if (!item.is_boolean()) mismatch(item, "true or false");
        return {item.get<bool>()};
      case Kind::kString:
        if (!item.is_string()) mismatch(item, "a string in double quotes");
        return {item.get<std::string>()};
      case Kind::kTuple: return {read_tuple(item, type)};
      case Kind::kTensor: {
        value::Tensor tensor;
        read_axis(item, type, 0, tensor);
        tensor.sizes.resize(static_cast<std::size_t>(type.rank()));  // The axes below an empty one are empty too.
        return {std::move(tensor)};
      }
      case Kind::kRecord: return read(item, type.element());
      case Kind::kError:
      case Kind::kLam:
      case Kind::kLinearMap: break;
    }
    throw UserError(fmt::format("a value of type {} cannot be written as JSON", type.to_string()));
  }

 private:
  double read_float(const json& item) {
    if (item.is_number()) return item.get<double>();
    if (!item.is_null() || !nulls_.front()) mismatch(item, "a number");
    const double number = *nulls_.front();
    nulls_.pop_front();
    return number;
  }

  std::int64_t read_integer(const json& item) const {
    if (item.is_number_unsigned() && item.get<std::uint64_t>() > INT64_MAX) mismatch(item, "an Integer of 64 bits");
    if (item.is_number_integer()) return item.get<std::int64_t>();
    // From 2^53 on, the parser may have rounded the digits to another integer.
    if (item.is_number_float() && std::abs(item.get<double>()) < 0x1p53) {
      if (const auto integer = exact_integer(item.get<double>())) return *integer;
    }
    mismatch(item, "an Integer");
  }

  value::Tuple read_tuple(const json& item, Type type) {
    const std::span<const Type> parts = type.parts();
    if (!item.is_array() || item.size() != parts.size()) mismatch(item, describe_array(parts.size()));
    value::Tuple tuple;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      position_.push_back(part);
      tuple.parts.push_back(read(item[part], parts[part]));
      position_.pop_back();
    }
    return tuple;
  }

  void read_axis(const json& item, Type type, std::size_t axis, value::Tensor& tensor) {
    if (std::cmp_equal(axis, type.rank())) return tensor.elements.push_back(read(item, type.element()));
    if (!item.is_array()) mismatch(item, "an array");
    if (axis == tensor.sizes.size()) tensor.sizes.push_back(std::ssize(item));
    if (tensor.sizes[axis] != std::ssize(item)) {
      mismatch(item, describe_array(static_cast<std::size_t>(tensor.sizes[axis])) + ", like the rows before it");
    }
    for (std::size_t index = 0; index < item.size(); ++index) {
      position_.push_back(index);
      read_axis(item[index], type, axis + 1, tensor);
      position_.pop_back();
    }
  }

  static std::string describe_array(std::size_t length) { return fmt::format("an array of length {}", length); }

  std::string describe(const json& item) const {
    if (item.is_array()) return describe_array(item.size());
    if (item.is_object()) return "an object";
    if (item.is_string()) return "a string";
    if (item.is_null() && nulls_.front()) return to_json({*nulls_.front()}, 64);
    return item.dump();
  }

  [[noreturn]] void mismatch(const json& item, std::string_view wanted) const {
    const std::string place = position_.empty() ? "" : fmt::format(" at [{}]", fmt::join(position_, "]["));
    throw UserError(fmt::format("expected {}{}, but found {}", wanted, place, describe(item)));
  }

  std::deque<std::optional<double>> nulls_;
  int float_bits_;
  std::vector<std::size_t> position_;
};

std::string float_text(double x, int float_bits) {
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return x < 0 ? "-Infinity" : "Infinity";
  std::string text = float_bits == 32 ? fmt::to_string(static_cast<float>(x)) : fmt::to_string(x);
  // Readers round to 64 bits first, which takes the shortest digits of 7.038531e-26 to its neighbour.
  if (float_bits == 32 && static_cast<float>(std::strtod(text.c_str(), nullptr)) != static_cast<float>(x)) {
    text = fmt::format("{:.9g}", x);
  }
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

struct Writer {
  int float_bits;
  std::string text;

  void write(const Value& value) {
    std::visit(Overloaded{
                   [&](double x) { text += float_text(x, float_bits); },
                   [&](std::int64_t n) { text += fmt::to_string(n); },
                   [&](bool b) { text += b ? "true" : "false"; },
                   [&](const std::string& s) { text += json(s).dump(-1, ' ', false, json::error_handler_t::replace); },
                   [&](const value::Tuple& tuple) { write_axes({{std::ssize(tuple.parts)}}, tuple.parts); },
                   [&](const value::Tensor& tensor) { write_axes(tensor.sizes, tensor.elements); },
               },
               value.form);
  }

  void write_axes(std::span<const std::int64_t> sizes, std::span<const Value> elements) {
    if (sizes.empty()) return write(elements[0]);
    const auto rows = static_cast<std::size_t>(sizes[0]);
    text += '[';
    for (std::size_t row = 0; row < rows; ++row) {
      if (row > 0) text += ", ";
      const std::size_t stride = elements.size() / rows;
      write_axes(sizes.subspan(1), elements.subspan(row * stride, stride));
    }
    text += ']';
  }
};

}  // namespace

Value from_json(std::string_view text, Type type, int float_bits) {
  StandardText standard = standardize(text);
  json document;
  try {
    document = json::parse(standard.text);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.KIND] CAUSE"
    throw UserError(fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1)));
  }
  return Reader(std::move(standard.nulls), float_bits).read(document, type);
}

std::string to_json(const Value& value, int float_bits) {
  Writer writer{float_bits, {}};
  writer.write(value);
  return std::move(writer.text);
}

}  // namespace ksc::driver
