#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ksc::syntax {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

struct DecodedText {
  // The first place where the bytes were not text. It holds U+FFFD.
  struct Fault {
    std::uint32_t offset;
    std::string message;
  };

  std::string text;  // Valid UTF-8, with no byte-order mark, whose lines end in "\n".
  std::optional<Fault> fault;
};

// Reads UTF-8, UTF-16 or UTF-32, whose lines end in LF, CRLF or CR.
DecodedText decode(std::string_view bytes);

// The bytes of valid text in the encoding of `model`, with its byte-order mark and the ending of its first line.
std::string encode_like(std::string_view model, std::string_view text);

}  // namespace ksc::syntax
