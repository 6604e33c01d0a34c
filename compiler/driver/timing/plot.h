#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace ksc::driver {

struct Curve {
  std::string name;
  std::map<std::int64_t, double> seconds;  // By size. Both are positive.
};

// An SVG picture of time against size, with both axes logarithmic. Needs: the first curve has a point.
std::string plot(std::string_view title, std::string_view size_label, std::span<const Curve> curves);

}  // namespace ksc::driver
