#include "syntax/decode.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/utf8.h"

namespace ksc::syntax {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  std::size_t unit_bytes;
  std::endian order;
};

// UTF-32's little-endian mark starts with UTF-16's, so it comes first.
constexpr std::array<Encoding, 5> kMarkedEncodings = {{
    {kUtf8Mark, 1, std::endian::little},
    {"\xFF\xFE\0\0"sv, 4, std::endian::little},
    {"\0\0\xFE\xFF"sv, 4, std::endian::big},
    {"\xFF\xFE"sv, 2, std::endian::little},
    {"\xFE\xFF"sv, 2, std::endian::big},
}};

Encoding detect_encoding(std::string_view bytes) {
  for (const Encoding& encoding : kMarkedEncodings) {
    if (bytes.starts_with(encoding.mark)) return encoding;
  }
  // A file starts with an ASCII character, so the zeros beside it show UTF-32 or UTF-16 with no mark.
  if (bytes.size() >= 4 && bytes.substr(1, 2) == "\0\0"sv && (bytes[0] == '\0') != (bytes[3] == '\0')) {
    return {"", 4, bytes[0] == '\0' ? std::endian::big : std::endian::little};
  }
  if (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0')) {
    return {"", 2, bytes[0] == '\0' ? std::endian::big : std::endian::little};
  }
  return {"", 1, std::endian::little};
}

std::optional<char32_t> first_unit(std::string_view bytes, const Encoding& encoding) {
  if (bytes.size() < encoding.unit_bytes) return std::nullopt;
  char32_t unit = 0;
  for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
    const std::size_t at = encoding.order == std::endian::big ? i : encoding.unit_bytes - 1 - i;
    unit = unit << 8U | static_cast<unsigned char>(bytes[at]);
  }
  return unit;
}

std::optional<Character> first_character_in(std::string_view bytes, const Encoding& encoding) {
  if (encoding.unit_bytes == 1) return first_character(bytes);
  const auto unit = first_unit(bytes, encoding);
  if (!unit) return std::nullopt;
  if (is_character(*unit)) return Character{*unit, encoding.unit_bytes};
  if (encoding.unit_bytes != 2 || *unit >= 0xDC00) return std::nullopt;
  const auto low = first_unit(bytes.substr(2), encoding);
  if (!low || *low < 0xDC00 || *low > 0xDFFF) return std::nullopt;
  return Character{0x10000 + ((*unit - 0xD800) << 10U) + (*low - 0xDC00), 4};
}

void append_character_in(std::string& bytes, char32_t code, const Encoding& encoding) {
  if (encoding.unit_bytes == 1) return append_character(bytes, code);
  if (encoding.unit_bytes == 2 && code > 0xFFFF) {
    append_character_in(bytes, 0xD800 + ((code - 0x10000) >> 10U), encoding);
    return append_character_in(bytes, 0xDC00 + (code & 0x3FFU), encoding);
  }
  for (std::size_t i = 0; i < encoding.unit_bytes; ++i)
    bytes += static_cast<char>(code >> 8 * (encoding.order == std::endian::big ? encoding.unit_bytes - 1 - i : i));
}

std::u32string_view first_line_ending(std::string_view bytes, const Encoding& encoding) {
  while (const auto unit = first_unit(bytes, encoding)) {
    bytes.remove_prefix(encoding.unit_bytes);
    if (*unit == '\n') break;
    if (*unit == '\r') return first_unit(bytes, encoding) == U'\n' ? U"\r\n" : U"\r";
  }
  return U"\n";
}

}  // namespace

DecodedText decode(std::string_view bytes) {
  const Encoding encoding = detect_encoding(bytes);
  bytes.remove_prefix(encoding.mark.size());

  const auto is_plain = [](char byte) { return byte != '\r' && static_cast<unsigned char>(byte) < 0x80; };
  if (encoding.unit_bytes == 1 && std::all_of(bytes.begin(), bytes.end(), is_plain)) return {std::string(bytes), {}};

  DecodedText decoded;
  decoded.text.reserve(bytes.size());
  for (char32_t previous = 0; !bytes.empty();) {
    const auto character = first_character_in(bytes, encoding);
    if (!character && !decoded.fault) {
      decoded.fault = {static_cast<std::uint32_t>(decoded.text.size()),
                       fmt::format("the file is not valid UTF-{}: the byte 0x{:02X} cannot stand here",
                                   8 * encoding.unit_bytes, static_cast<unsigned char>(bytes.front()))};
    }
    const auto [code, size] = character.value_or(Character{U'\uFFFD', std::min(encoding.unit_bytes, bytes.size())});
    if (code != '\n' || previous != '\r') append_character(decoded.text, code == '\r' ? U'\n' : code);
    previous = code;
    bytes.remove_prefix(size);
  }
  return decoded;
}

std::string encode_like(std::string_view model, std::string_view text) {
  const Encoding encoding = detect_encoding(model);
  const std::u32string_view line_ending = first_line_ending(model, encoding);
  std::string bytes(encoding.mark);
  while (!text.empty()) {
    const Character character = first_character(text).value();
    for (const char32_t code : character.code == '\n' ? line_ending : std::u32string_view(&character.code, 1))
      append_character_in(bytes, code, encoding);
    text.remove_prefix(character.bytes);
  }
  return bytes;
}

}  // namespace ksc::syntax
