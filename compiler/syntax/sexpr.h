#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/source.h"

namespace ksc::syntax {

// A token, or brackets with what they hold.
struct SExpr {
  enum class Kind : std::uint8_t { kName, kNumber, kString, kRound, kSquare };

  Kind kind;
  Location location;
  std::string_view text;  // All of it, as written.
  std::vector<SExpr> items;

  // The one that stands there in the text of a file, as yet without its items.
  static SExpr at(Location location, std::string_view file_text) {
    const std::string_view text = file_text.substr(location.offset, location.length);
    const char first = text.size() > 1 && (text[0] == '+' || text[0] == '-') ? text[1] : text[0];
    const Kind leaf = first == '"' ? Kind::kString : first >= '0' && first <= '9' ? Kind::kNumber : Kind::kName;
    return {first == '(' ? Kind::kRound : first == '[' ? Kind::kSquare : leaf, location, text, {}};
  }

  bool is(Kind other) const { return kind == other; }
  bool is(std::string_view name) const { return kind == Kind::kName && text == name; }
  bool is_list() const { return is(Kind::kRound) || is(Kind::kSquare); }
  bool starts_with(std::string_view keyword) const {
    return is(Kind::kRound) && !items.empty() && items.front().is(keyword);
  }
};

}  // namespace ksc::syntax
