#include "support/utf8.h"

#include <bit>

namespace ksc {
namespace {

constexpr std::size_t encoded_size(char32_t code) {
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  return code < 0x10000 ? 3 : 4;
}

constexpr bool is_control(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return first <= code && code <= last; };
  return code < ' ' || within(0x7F, 0x9F) || within(0x202A, 0x202E) || within(0x2066, 0x2069);
}

}  // namespace

std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  char32_t code = lead & (0x7FU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!continues_character(byte)) return std::nullopt;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  if (!is_character(code) || encoded_size(code) != bytes) return std::nullopt;
  return Character{code, bytes};
}

void append_character(std::string& text, char32_t code) {
  const std::size_t bytes = encoded_size(code);
  const unsigned lead = bytes == 1 ? 0 : 0xFF00U >> bytes;
  text += static_cast<char>(lead | code >> (6 * (bytes - 1)));
  for (std::size_t left = bytes - 1; left > 0; --left) {
    text += static_cast<char>(0x80U | (code >> (6 * (left - 1)) & 0x3FU));
  }
}

std::size_t find_curly_quote(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto character = first_character(text.substr(at));
    if (character && is_curly_quote(character->code)) return at;
  }
  return std::string_view::npos;
}

std::string abbreviate(std::string_view text, std::size_t longest) {
  std::size_t length = std::min({text.substr(0, longest).find('\n'), text.size(), longest});
  while (length < text.size() && continues_character(text[length])) ++length;
  return std::string(text.substr(0, length)) + (length < text.size() ? " ..." : "");
}

std::string replace_controls(std::string_view text, char replacement) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text).value_or(Character{U'\uFFFD', 1});
    result += code != '\n' && is_control(code) ? std::string_view(&replacement, 1) : text.substr(0, bytes);
    text.remove_prefix(bytes);
  }
  return result;
}

}  // namespace ksc
