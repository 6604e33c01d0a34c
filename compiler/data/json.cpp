#include "data/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>
#include <vector>

#include "data/json_document.h"
#include "data/numbers.h"
#include "support/error.h"
#include "value/reader.h"
#include "value/writer.h"

namespace ksc::data {
namespace {

using nlohmann::json;
using types::Type;
using Kind = Type::Kind;
using value::Layout;
using value::Value;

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
      throw UserError(fmt::format("the object{} {} key {}; it needs {}", at_place(place()), fault, in_quotes(key),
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
    throw UserError(fmt::format("expected {}{}, but found {}", wanted, at_place(place()), describe(item)));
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
  value::Writer writer(type, float_bits);
  JsonReader(writer).read(parse_json(text), writer.layout);
  return writer.finish();
}

std::string to_json(const Value& value) {
  JsonWriter writer{value::Reader(value), value.float_bits};
  writer.write(writer.reader.layout);
  return std::move(writer.text);
}

}  // namespace ksc::data
