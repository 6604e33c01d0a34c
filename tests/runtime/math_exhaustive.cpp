// Prints the worst error of the maths functions: over every float, and over a large sample of doubles.
#include <array>
#include <complex>
#include <cstdio>
#include <functional>
#include <string_view>

#include "runtime/math_accuracy.h"

namespace ks::test {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSamples = 1 << 22;

// Neighbouring floats of one sign and exponent, so evenly spaced.
constexpr int kBlock = 512;

using Names = std::vector<std::string_view>;

template <class T>
using Block = std::array<T, kBlock>;

// Large arguments of sin and cos are too far apart for a parabola, and slow in libm. Step round the circle instead,
// except near a zero, where the accumulated error of about 1e-13 would show.
void fill_wave(const MathFunction<float>& function, const Block<float>& x, Block<double>& exact) {
  const bool is_sin = function.name == "sin"sv;
  const std::complex<double> turn = std::polar(1.0, static_cast<double>(x[1]) - x[0]);
  std::complex<double> point = std::polar<double>(1, x[0]);
  for (int k = 0; k < kBlock; ++k, point *= turn) {
    exact[k] = is_sin ? point.imag() : point.real();
    if (std::abs(exact[k]) < 0x1p-8) exact[k] = function.exact(x[k]);
  }
}

// Calling libm 2^32 times takes minutes. Over most blocks a parabola through three of its values is as good: use that
// if it is within a thousandth of an ulp midway between them, close to where its error peaks.
void fill_exact(const MathFunction<float>& function, const Block<float>& x, Block<double>& exact) {
  constexpr int kMiddle = kBlock / 2;
  const double step = static_cast<double>(x[1]) - x[0];
  const auto at = [&](int k) { return function.exact(x[0] + k * step); };
  const double first = at(0), middle = at(kMiddle), last = at(kBlock);
  const double slope = (last - first) / kBlock, bend = (first - 2 * middle + last) / (2 * kMiddle * kMiddle);
  const auto parabola = [&](int k) { return middle + (k - kMiddle) * (slope + (k - kMiddle) * bend); };
  const double tolerance = ulp<float>(std::min(std::abs(first), std::abs(last))) / 1000;
  const auto fits = [&](int k) { return std::abs(parabola(k) - at(k)) < tolerance; };

  // Outside its domain, or past overflow, a function stays so.
  const bool undefined = std::isfinite(step) && std::isnan(first) && std::isnan(last);
  const bool out_of_range = first == last && (std::isinf(first) || first == 0);
  if (undefined || out_of_range) {
    exact.fill(first);
  } else if (first * last > 0 && fits(kBlock / 4) && fits(3 * kBlock / 4)) {
    for (int k = 0; k < kBlock; ++k) exact[k] = parabola(k);
  } else if (std::isfinite(step) && (function.name == "sin"sv || function.name == "cos"sv)) {
    fill_wave(function, x, exact);
  } else {
    std::transform(x.begin(), x.end(), exact.begin(), function.exact);
  }
}

// Lets through the results that are plainly no worse than `bound`, without computing each one's ulp.
// It has no branches, so that a loop over it vectorises.
bool is_within(float actual, double exact, double bound) {
  constexpr std::uint64_t kExponent = 0x7ffull << 52;
  const double binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & kExponent);
  const bool close = std::abs(actual - exact) < bound * 0x1p-23 * (binade < 0x1p-126 ? 0x1p-126 : binade);
  const bool rounded = actual == static_cast<float>(exact);
  const bool ordinary = (exact != 0) & (binade < 0x1p127);
  const bool same_sign = std::copysign(1.0, actual) == std::copysign(1.0, exact);
  const bool both_nan = (actual != actual) & (exact != exact);
  return (same_sign & ((close & ordinary) | (rounded & (bound >= 0.5)))) | both_nan;
}

std::vector<WorstCase> measure_every_float(const MathFunction<float>& function) {
  // Starting from a sample's worst case lets nearly every block pass the quick check.
  std::vector<WorstCase> worst = measure(function, sample_inputs<float>(1 << 16));
  Block<float> x, actual;
  Block<double> exact;
  for (std::uint64_t start = 0; start < 1ull << 32; start += kBlock) {
    for (int k = 0; k < kBlock; ++k) x[k] = std::bit_cast<float>(static_cast<std::uint32_t>(start) + k);
    fill_exact(function, x, exact);
    for (std::size_t version = 0; version < worst.size(); ++version) {
      function.versions[version].kernel(x.data(), actual.data(), kBlock);
      int passed = 0;
      for (int k = 0; k < kBlock; ++k) passed += is_within(actual[k], exact[k], worst[version].error);
      if (passed == kBlock) continue;
      for (int k = 0; k < kBlock; ++k) worst[version].consider(ulp_error(actual[k], function.exact(x[k])), x[k]);
    }
  }
  return worst;
}

// Returns whether every version keeps the promise.
template <class T>
bool report(const MathFunction<T>& function, const std::vector<WorstCase>& worst) {
  for (std::size_t k = 0; k < worst.size(); ++k) {
    std::printf("%-13s  %zu bits  %-8s  %.2f ulp at %a\n", function.name, 8 * sizeof(T),
                function.versions[k].instruction_set, worst[k].error, worst[k].input);
  }
  std::fflush(stdout);
  return std::ranges::all_of(worst, [&](const WorstCase& w) { return w.error <= promised_ulp(function.name); });
}

// Keeps the items that are named, or all if none is.
template <class Item>
void keep_named(std::vector<Item>& items, const char* Item::*name, const Names& names) {
  const auto is_named = [&](const Item& item) { return std::ranges::count(names, item.*name) > 0; };
  if (std::ranges::any_of(items, is_named)) std::erase_if(items, std::not_fn(is_named));
}

template <class T>
std::vector<MathFunction<T>> chosen_functions(const Names& names) {
  auto functions = math_functions<T>();
  keep_named(functions, &MathFunction<T>::name, names);
  for (auto& function : functions) keep_named(function.versions, &MathFunction<T>::Version::instruction_set, names);
  return functions;
}

int run(const Names& names) {
  const auto on_floats = chosen_functions<float>(names);
  for (const std::string_view name : names) {
    if (std::ranges::count(on_floats, name, &MathFunction<float>::name) > 0) continue;
    if (std::ranges::count(on_floats[0].versions, name, &MathFunction<float>::Version::instruction_set) > 0) continue;
    std::fprintf(stderr, "%s is neither a maths function nor an instruction set of this CPU\n", name.data());
    return 2;
  }
  bool accurate = true;
  for (const auto& function : on_floats) accurate &= report(function, measure_every_float(function));
  const std::vector<double> doubles = sample_inputs<double>(kSamples);
  for (const auto& function : chosen_functions<double>(names)) accurate &= report(function, measure(function, doubles));
  return accurate ? 0 : 1;
}

}  // namespace
}  // namespace ks::test

int main(int argc, char** argv) { return ks::test::run({argv + 1, argv + argc}); }
