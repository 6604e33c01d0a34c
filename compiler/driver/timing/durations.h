#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

namespace ksc::driver {

// In the unit that suits it: "1.25 ms".
inline std::string duration_text(double seconds, int decimals = 2) {
  constexpr std::pair<double, const char*> kUnits[] = {{1, "s"}, {1e-3, "ms"}, {1e-6, "us"}};
  for (const auto& [length, unit] : kUnits) {
    if (seconds >= length) return fmt::format("{:.{}f} {}", seconds / length, decimals, unit);
  }
  return fmt::format("{:.{}f} ns", seconds * 1e9, decimals);
}

}  // namespace ksc::driver
