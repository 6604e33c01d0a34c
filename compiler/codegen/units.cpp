#include "codegen/units.h"

#include <algorithm>
#include <numeric>

#include "target/tuning.h"

namespace ksc::codegen {

std::vector<int> deal_nests(std::span<const std::size_t> lines, std::size_t other_lines, int most_units) {
  const std::size_t total = std::accumulate(lines.begin(), lines.end(), other_lines);
  std::vector<std::size_t> loads(
      std::clamp<std::size_t>(total / tuning.emission.least_unit, 1, static_cast<std::size_t>(most_units)));
  loads.front() = other_lines;

  std::vector<std::size_t> longest_first(lines.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater{}, [&](std::size_t nest) { return lines[nest]; });
  std::vector<int> units(lines.size());
  for (const std::size_t nest : longest_first) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += lines[nest];
    units[nest] = static_cast<int>(lightest - loads.begin());
  }
  return units;
}

}  // namespace ksc::codegen
