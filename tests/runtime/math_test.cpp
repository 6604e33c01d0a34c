#include <map>
#include <set>
#include <string>

#include "runtime/math_accuracy.h"
#include "runtime/simd_checks.h"
#include "support/catch.h"

namespace ks::test {
namespace {

// The ends of each range, the points where a result overflows or becomes subnormal, and their neighbours.
template <class T>
std::vector<T> special_inputs() {
  using Limits = std::numeric_limits<T>;
  const T nearest_to_wave_zero = static_cast<T>(sizeof(T) == 4 ? 0x1.f9cbe2p+7 : 0x1.6c6cbc45dc8dep+5);
  std::vector<T> inputs;
  for (const T x : {T(0), T(0.75), T(1), T(1.5), Limits::denorm_min(), Limits::min(), Limits::epsilon(), Limits::max(),
                    Limits::infinity(), Limits::quiet_NaN(), Limits::signaling_NaN(), std::log(Limits::max()),
                    std::log(Limits::min()), std::log(Limits::denorm_min()), nearest_to_wave_zero}) {
    for (const T near : {std::nextafter(x, T(0)), x, std::nextafter(x, Limits::infinity())}) {
      inputs.insert(inputs.end(), {near, -near});
    }
  }
  return inputs;
}

template <class T>
void check_accuracy(const std::vector<T>& inputs) {
  for (const auto& function : math_functions<T>()) {
    const std::vector<WorstCase> worst = measure(function, inputs);
    for (std::size_t k = 0; k < worst.size(); ++k) {
      INFO(function.name << " on " << function.versions[k].instruction_set << " at " << std::hexfloat
                         << worst[k].input);
      CHECK(worst[k].error <= promised_ulp(function.name));
    }
  }
}

TEMPLATE_TEST_CASE("maths functions keep their promised accuracy over a sample", "[math]", float, double) {
  check_accuracy(sample_inputs<TestType>(40'000));
}

TEMPLATE_TEST_CASE("maths functions handle special values", "[math]", float, double) {
  check_accuracy(special_inputs<TestType>());
}

TEMPLATE_TEST_CASE("maths functions are exact at zero and where they level off", "[math]", float, double) {
  using T = TestType;
  constexpr T kLargest = std::numeric_limits<T>::max();
  const std::multimap<std::string, std::pair<T, T>> points = {{"exp", {0, 1}},
                                                              {"exp", {-kLargest, 0}},
                                                              {"expm1", {-50, -1}},
                                                              {"cos", {0, 1}},
                                                              {"erf", {6, 1}},
                                                              {"erf", {-kLargest, -1}},
                                                              {"tanh", {20, 1}},
                                                              {"tanh", {-kLargest, -1}},
                                                              {"erfc", {0, 1}},
                                                              {"erfc", {-kLargest, 2}},
                                                              {"sigmoid_slope", {0, 0.25}},
                                                              {"sigmoid", {0, 0.5}},
                                                              {"sigmoid", {50, 1}},
                                                              {"softplus", {50, 50}}};
  for (const auto& function : math_functions<T>()) {
    for (auto [point, end] = points.equal_range(function.name); point != end; ++point) {
      for (const auto& version : function.versions) {
        const auto [x, expected] = point->second;
        T y;
        version.kernel(&x, &y, 1);
        INFO(function.name << " on " << version.instruction_set << " at " << x);
        CHECK(y == expected);
      }
    }
  }
}

// An error well within 4 ulp could still turn a program's 1 - tanh^2 negative.
TEMPLATE_TEST_CASE("bounded maths functions never pass 1", "[math]", float, double) {
  using T = TestType;
  const std::set<std::string> bounded = {"erf", "tanh", "sigmoid", "sin", "cos"};
  std::vector<T> inputs(100'000), outputs(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<T>(i) / 5'000;
  for (const auto& function : math_functions<T>()) {
    if (!bounded.contains(function.name)) continue;
    for (const auto& version : function.versions) {
      version.kernel(inputs.data(), outputs.data(), std::ssize(inputs));
      INFO(function.name << " on " << version.instruction_set);
      CHECK(std::ranges::max(outputs) <= 1);
    }
  }
}

TEMPLATE_TEST_CASE("a lane's result depends neither on its place nor on its neighbours", "[math]", float, double) {
  using T = TestType;
  const std::vector<T> inputs = sample_inputs<T>(2'000);
  std::vector<T> together(inputs.size()), alone(inputs.size());
  for (const auto& function : math_functions<T>()) {
    for (const auto& version : function.versions) {
      version.kernel(inputs.data(), together.data(), std::ssize(inputs));
      for (std::size_t i = 0; i < inputs.size(); ++i) version.kernel(&inputs[i], &alone[i], 1);
      INFO(function.name << " on " << version.instruction_set);
      CHECK(std::equal(together.begin(), together.end(), alone.begin(), same<T>));
    }
  }
}

}  // namespace
}  // namespace ks::test
