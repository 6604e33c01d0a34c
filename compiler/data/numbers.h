#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace ksc::data {

// The nearest Float of the given width.
inline double round_to_float(double x, int float_bits) { return float_bits == 32 ? static_cast<float>(x) : x; }

// The gap between 1 and the next Float.
inline double epsilon_of_float(int float_bits) { return float_bits == 32 ? 0x1p-23 : 0x1p-52; }

inline bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
}

// The Integer that equals a number, if there is one.
inline std::optional<std::int64_t> exact_integer(double x) {
  if (x != std::trunc(x) || x < -0x1p63 || x >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(x);
}

template <std::integral Number>
std::optional<std::int64_t> exact_integer(Number n) {
  if (!std::in_range<std::int64_t>(n)) return std::nullopt;
  return static_cast<std::int64_t>(n);
}

}  // namespace ksc::data
