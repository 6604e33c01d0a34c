#pragma once

#include <string>
#include <string_view>

namespace ksc {

// Needs: each word of the list has a space on both sides.
inline bool lists_word(std::string_view list, std::string_view word) {
  return list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

}  // namespace ksc
