#pragma once

#include <cstdint>

#include "support/source.h"

namespace ksc::syntax {

enum class TokenKind : std::uint8_t {
  kOpen,
  kClose,
  kLeaf,
  kComment,  // With those inside it.
  kUnclosedComment,
  kUnclosedString,
  kCurlyString,
  kStray,
};

struct Token {
  TokenKind kind;
  Location location;
};

}  // namespace ksc::syntax
