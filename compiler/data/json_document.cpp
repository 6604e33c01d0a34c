#include "data/json_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "support/error.h"
#include "support/utf8.h"

namespace ksc::data {
namespace {

using nlohmann::json;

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
      throw UserError(fmt::format("the object{} has the key {} twice", at_place(place), in_quotes(name)));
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

}  // namespace

json parse_json(std::string_view text) {
  StandardText standard = standardize(text);
  json document;
  DocumentBuilder builder(document, std::move(standard.nulls));
  json::sax_parse(standard.text, &builder);
  return document;
}

}  // namespace ksc::data
