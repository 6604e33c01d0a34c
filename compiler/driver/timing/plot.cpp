#include "driver/timing/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "driver/timing/durations.h"
#include "support/utf8.h"

namespace ksc::driver {
namespace {

constexpr int kWidth = 640, kHeight = 420;
constexpr double kLeft = 80, kRight = 610, kTop = 50, kBottom = 360;
// Readers who confuse red and green can tell these apart.
constexpr std::array<const char*, 2> kColours = {"#0072b2", "#d55e00"};

// It runs between whole powers of ten.
struct Axis {
  double start, end;  // In the picture.
  int lowest = INT16_MAX, highest = INT16_MIN;

  void include(double value) {
    lowest = std::min(lowest, static_cast<int>(std::floor(std::log10(value))));
    highest = std::max({highest, lowest + 1, static_cast<int>(std::ceil(std::log10(value)))});
  }
  double place(double value) const { return start + (end - start) * (std::log10(value) - lowest) / (highest - lowest); }
};

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : replace_controls(text, ' '))
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view style = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor, style, escape(text));
}

std::string grid_line(double x1, double y1, double x2, double y2, bool is_major) {
  return fmt::format("<line x1='{:.1f}' y1='{:.1f}' x2='{:.1f}' y2='{:.1f}' stroke='{}'/>\n", x1, y1, x2, y2,
                     is_major ? "#bbb" : "#eee");
}

// Calls `draw` with each power of ten and its multiples, and whether it is such a power.
template <class Draw>
void for_each_tick(const Axis& axis, const Draw& draw) {
  for (int power = axis.lowest; power <= axis.highest; ++power) {
    for (int digit = 1; digit <= (power < axis.highest ? 9 : 1); ++digit)
      draw(digit * std::pow(10.0, power), digit == 1);
  }
}

std::string draw_grid(const Axis& sizes, const Axis& times) {
  std::string svg;
  for_each_tick(sizes, [&](double size, bool is_major) {
    const double x = sizes.place(size);
    svg += grid_line(x, kTop, x, kBottom, is_major);
    if (is_major)
      svg += label(x, kBottom + 18, "middle",
                   size < 1e6 ? fmt::format("{:.0f}", size) : fmt::format("1e{:.0f}", std::log10(size)));
  });
  for_each_tick(times, [&](double seconds, bool is_major) {
    const double y = times.place(seconds);
    svg += grid_line(kLeft, y, kRight, y, is_major);
    if (is_major) svg += label(kLeft - 8, y + 4, "end", duration_text(seconds, seconds < 1e-9 ? 2 : 0));
  });
  return svg;
}

std::string draw_curve(const Curve& curve, const Axis& sizes, const Axis& times) {
  std::string points;
  std::string marks;
  for (const auto& [size, seconds] : curve.seconds) {
    const double x = sizes.place(static_cast<double>(size)), y = times.place(seconds);
    points += fmt::format("{}{:.1f},{:.1f}", points.empty() ? "" : " ", x, y);
    marks += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5'><title>{}: {}</title></circle>\n", x, y, size,
                         duration_text(seconds));
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='currentColor' stroke-width='2'/>\n{}", points, marks);
}

}  // namespace

std::string plot(std::string_view title, std::string_view size_label, std::span<const Curve> curves) {
  Axis sizes{kLeft, kRight};
  Axis times{kBottom, kTop};
  for (const Curve& curve : curves) {
    for (const auto& [size, seconds] : curve.seconds) sizes.include(static_cast<double>(size)), times.include(seconds);
  }
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n",
      kWidth, kHeight);
  svg += label((kLeft + kRight) / 2, kTop - 20, "middle", title, " font-size='16'");
  svg += label((kLeft + kRight) / 2, kBottom + 42, "middle", size_label);
  svg += label(-(kTop + kBottom) / 2, 18, "middle", "time of one call", " transform='rotate(-90)'");
  svg += draw_grid(sizes, times);
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const double legend = kTop + 20 + 18 * static_cast<double>(k);
    svg += fmt::format("<g color='{}' fill='currentColor'>\n{}{}</g>\n", kColours[k % kColours.size()],
                       label(kLeft + 12, legend, "start", curves[k].name, " font-weight='bold'"),
                       draw_curve(curves[k], sizes, times));
  }
  return svg + "</svg>\n";
}

}  // namespace ksc::driver
