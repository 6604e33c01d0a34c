#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace ksc {

// Whether a byte of UTF-8 is the second or a later one of its character.
constexpr bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

constexpr std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_character));
}

// Whether Unicode allows a character with this number.
constexpr bool is_character(char32_t code) { return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF); }

constexpr bool is_curly_quote(char32_t code) { return code >= U'\u2018' && code <= U'\u201F'; }

struct Character {
  char32_t code;
  std::size_t bytes;
};

// Nothing if `text`, which is not empty, does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text);

void append_character(std::string& text, char32_t code);

// Where the first of the quotes that word processors type stands in the text, or `npos`.
std::size_t find_curly_quote(std::string_view text);

// The first line, up to about `longest` bytes, and then " ..." if there is more.
std::string abbreviate(std::string_view text, std::size_t longest);

// Replaces each character that steers a terminal or the direction of text. Line feeds and stray bytes stay.
std::string replace_controls(std::string_view text, char replacement);

}  // namespace ksc
