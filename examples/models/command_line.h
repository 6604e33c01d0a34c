#pragma once

#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace models {

inline std::int64_t parse_count(std::string_view name, std::string_view text) {
  std::int64_t count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count <= 0) {
    throw std::runtime_error(std::string(name) + " must be a positive whole number, not `" + std::string(text) + "`");
  }
  return count;
}

}  // namespace models
