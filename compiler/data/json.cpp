#include "data/json.h"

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

#include "data/numbers.h"
#include "support/error.h"
#include "support/utf8.h"
#include "value/reader.h"
#include "value/writer.h"

namespace ksc::data {
namespace {

using nlohmann::json;
using types::Type;
using Kind = Type::Kind;
using value::Layout;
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

// The parser would take it for an integer, which has no sign at 0.
bool is_at_minus_zero(std::string_view before, std::string_view text) {
  return text.starts_with("-0") && text.substr(2, 1).find_first_of("0123456789.eE") == std::string_view::npos &&
         !before.ends_with('e') && !before.ends_with('E');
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
    if (!in_string && is_at_minus_zero(standard.text, text)) {
      standard.text += "-0.0";
      text.remove_prefix(2);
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

std::string at(const std::string& place) { return place.empty() ? "" : " at " + place; }
std::string in_quotes(const std::string& key) { return json(key).dump(); }

// Builds the library's document, with its special numbers back in place. The library would let a key repeat.
class DocumentBuilder : public nlohmann::json_sax<json> {
 public:
  DocumentBuilder(json& document, std::deque<std::optional<double>> nulls)
      : document_(document), nulls_(std::move(nulls)) {}

  bool null() override {
    const std::optional<double> number = nulls_.front();
    nulls_.pop_front();
    return add(number ? json(*number) : json());
  }
  bool boolean(bool truth) override { return add(truth); }
  bool number_integer(std::int64_t number) override { return add(number); }
  bool number_unsigned(std::uint64_t number) override { return add(number); }
  bool number_float(double number, const std::string& /*text*/) override { return add(number); }
  bool string(std::string& text) override { return add(std::move(text)); }
  bool binary(json::binary_t& /*bytes*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open(json::array()); }
  bool start_object(std::size_t /*size*/) override { return open(json::object()); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }

  bool key(std::string& name) override {
    if (open_.back().item->contains(name)) {
      std::string place;
      for (const auto& [item, key] : std::span(open_).first(open_.size() - 1))
        place += item->is_array() ? fmt::format("[{}]", item->size() - 1) : '.' + key;
      throw UserError(fmt::format("the object{} has the key {} twice", at(place), in_quotes(name)));
    }
    open_.back().key = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.KIND] CAUSE"
    throw UserError(fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1)));
  }

 private:
  struct Container {
    json* item;
    std::string key;  // The latest, of an object.
  };

  json& next_item() {
    if (open_.empty()) return document_;
    const auto& [item, key] = open_.back();
    return item->is_array() ? item->emplace_back() : (*item)[key];
  }
  bool add(json item) {
    next_item() = std::move(item);
    return true;
  }
  bool open(json empty) {
    open_.push_back({&(next_item() = std::move(empty)), {}});
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  json& document_;
  std::deque<std::optional<double>> nulls_;
  std::vector<Container> open_;
};

class JsonReader {
 public:
  explicit JsonReader(value::Writer& writer) : writer_(writer) {}

  void read(const json& item, const Layout& layout) {
    switch (layout.type.kind()) {
      case Kind::kFloat: return writer_.number(layout, read_float(item));
      case Kind::kInteger: return writer_.integer(layout, read_integer(item));
      case Kind::kBool:
        if (!item.is_boolean()) mismatch(item, "true or false");
        return writer_.boolean(layout, item.get<bool>());
      case Kind::kString:
        if (!item.is_string()) mismatch(item, "a string in double quotes");
        return writer_.string(layout, item.get_ref<const std::string&>());
      case Kind::kTuple: return read_tuple(item, layout);
      case Kind::kTensor: return read_tensor(item, layout);
      case Kind::kOpaque:
      case Kind::kError:
      case Kind::kLam:
      case Kind::kVariable:
      case Kind::kLinearMap: break;
    }
    throw UserError(fmt::format("a value of type {} cannot be written as JSON", layout.type.to_string()));
  }

 private:
  double read_float(const json& item) const {
    if (!item.is_number()) mismatch(item, "a number");
    return item.get<double>();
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

  void read_tuple(const json& item, const Layout& tuple) {
    if (tuple.type.is_record() && item.is_object()) return read_fields(item, tuple);
    if (!item.is_array() || item.size() != tuple.parts.size()) {
      mismatch(item, tuple.type.is_record() ? "an object with " + describe_keys(tuple.type)
                                            : describe_array(tuple.parts.size()));
    }
    for (std::size_t part = 0; part < tuple.parts.size(); ++part) {
      position_.push_back({part});
      read(item[part], tuple.parts[part]);
      position_.pop_back();
    }
  }

  void read_fields(const json& object, const Layout& record) {
    const std::span<const std::string> fields = record.type.fields();
    const auto refuse = [&](std::string_view fault, const std::string& key) {
      throw UserError(fmt::format("the object{} {} key {}; it needs {}", at(place()), fault, in_quotes(key),
                                  describe_keys(record.type)));
    };
    for (auto member = object.begin(); member != object.end(); ++member) {
      if (std::ranges::find(fields, member.key()) == fields.end()) refuse("has the unknown", member.key());
    }
    for (std::size_t part = 0; const std::string& field : fields) {
      if (!object.contains(field)) refuse("lacks the", field);
      position_.push_back({.key = &field});
      read(object[field], record.parts[part++]);
      position_.pop_back();
    }
  }

  // The first row along each axis sets its size. The axes below an empty one are empty too.
  void read_tensor(const json& item, const Layout& tensor) {
    std::vector<std::int64_t> sizes(static_cast<std::size_t>(tensor.type.rank()));
    const json* row = &item;
    for (auto size = sizes.begin(); size != sizes.end() && row->is_array() && !row->empty(); row = &row->front())
      *size++ = std::ssize(*row);
    writer_.sizes(tensor, sizes);
    read_axes(item, sizes, tensor.element());
  }

  void read_axes(const json& item, std::span<const std::int64_t> sizes, const Layout& element) {
    if (sizes.empty()) return read(item, element);
    if (!item.is_array()) mismatch(item, "an array");
    if (sizes[0] != std::ssize(item))
      mismatch(item, describe_array(static_cast<std::size_t>(sizes[0])) + ", like the rows before it");
    for (std::size_t index = 0; index < item.size(); ++index) {
      position_.push_back({index});
      read_axes(item[index], sizes.subspan(1), element);
      position_.pop_back();
    }
  }

  static std::string describe_array(std::size_t length) { return fmt::format("an array of length {}", length); }

  static std::string describe_keys(Type record) {
    std::vector<std::string> keys;
    for (const std::string& field : record.fields()) keys.push_back(in_quotes(field));
    return fmt::format("the key{} {}", keys.size() == 1 ? "" : "s", fmt::join(keys, ", "));
  }

  static std::string describe(const json& item) {
    if (item.is_array()) return describe_array(item.size());
    if (item.is_object()) return "an object";
    if (item.is_string()) return "a string";
    if (item.is_number_float() && !std::isfinite(item.get<double>())) return float_to_json(item.get<double>(), 64);
    return item.dump();
  }

  std::string place() const {
    std::string text;
    for (const auto& [index, key] : position_) text += key != nullptr ? '.' + *key : fmt::format("[{}]", index);
    return text;
  }

  [[noreturn]] void mismatch(const json& item, std::string_view wanted) const {
    throw UserError(fmt::format("expected {}{}, but found {}", wanted, at(place()), describe(item)));
  }

  struct Step {
    std::size_t index = 0;
    const std::string* key = nullptr;
  };

  value::Writer& writer_;
  std::vector<Step> position_;
};

// The library is given one scalar at a time, since its document of a matrix can take ten times the matrix's bytes.
// It is given no Float: it would write NaN as null, and 1e23 as 9.999999999999999e+22.
struct JsonWriter {
  value::Reader reader;
  int float_bits;
  std::string text{};

  void write(const Layout& layout) {
    const Type type = layout.type;
    if (type.is(Kind::kFloat)) text += float_to_json(reader.number(layout), float_bits);
    if (type.is(Kind::kInteger)) write_scalar(reader.integer(layout));
    if (type.is(Kind::kBool)) write_scalar(reader.boolean(layout));
    if (type.is(Kind::kString)) write_scalar(reader.string(layout));
    if (type.is_record()) write_object(layout);
    if (type.is_plain_tuple()) write_array(layout.parts.size(), [&](std::size_t part) { write(layout.parts[part]); });
    if (type.is(Kind::kTensor)) write_axes(reader.sizes(layout), layout.element());
  }

  void write_scalar(const json& scalar) { text += scalar.dump(-1, ' ', false, json::error_handler_t::replace); }

  void write_object(const Layout& record) {
    for (std::size_t part = 0; const std::string& field : record.type.fields()) {
      text += part == 0 ? "{" : ", ";
      write_scalar(field);
      text += ": ";
      write(record.parts[part++]);
    }
    text += '}';
  }

  void write_axes(std::span<const std::int64_t> sizes, const Layout& element) {
    if (sizes.empty()) return write(element);
    write_array(static_cast<std::size_t>(sizes[0]), [&](std::size_t) { write_axes(sizes.subspan(1), element); });
  }

  template <class WriteItem>
  void write_array(std::size_t count, const WriteItem& write_item) {
    text.reserve(text.size() + count);  // Fails at once for an absurd number of empty rows.
    text += '[';
    for (std::size_t k = 0; k < count; ++k) {
      if (k > 0) text += ", ";
      write_item(k);
    }
    text += ']';
  }
};

}  // namespace

std::string float_to_json(double x, int float_bits) {
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return x < 0 ? "-Infinity" : "Infinity";
  std::string text = float_bits == 32 ? fmt::to_string(static_cast<float>(x)) : fmt::to_string(x);
  // Readers round to 64 bits first, which takes the shortest digits of 7.038531e-26 to its neighbour.
  if (float_bits == 32 && static_cast<float>(std::strtod(text.c_str(), nullptr)) != static_cast<float>(x)) {
    text = fmt::format("{:.9g}", x);
  }
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Value from_json(std::string_view text, Type type, int float_bits) {
  StandardText standard = standardize(text);
  json document;
  DocumentBuilder builder(document, std::move(standard.nulls));
  json::sax_parse(standard.text, &builder);
  value::Writer writer(type, float_bits);
  JsonReader(writer).read(document, writer.layout);
  return writer.finish();
}

std::string to_json(const Value& value) {
  JsonWriter writer{value::Reader(value), value.float_bits};
  writer.write(writer.reader.layout);
  return std::move(writer.text);
}

}  // namespace ksc::data
