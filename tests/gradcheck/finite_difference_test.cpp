#include "gradcheck/finite_difference.h"

#include <cmath>
#include <random>

#include "support/catch.h"

namespace ksc::gradcheck {
namespace {

template <class Float = double>
Verdict judge(const std::function<double(Float)>& f, Float x, double claimed) {
  const auto change = [&](double step) {
    const double y = static_cast<Float>(f(static_cast<Float>(x + step)));
    return FiniteDifference::Change{y - static_cast<Float>(f(x)),
                                    2 * std::numeric_limits<Float>::epsilon() * std::abs(y)};
  };
  return FiniteDifference(change, std::abs(x), 8 * sizeof(Float)).judge(claimed);
}

struct Known {
  const char* name;
  double (*f)(double);
  double (*slope)(double);
};

constexpr Known kSmooth[] = {
    {"exp", [](double x) { return std::exp(x); }, [](double x) { return std::exp(x); }},
    {"cube", [](double x) { return x * x * x; }, [](double x) { return 3 * x * x; }},
    {"tiny", [](double x) { return 1e-20 * x; }, [](double) { return 1e-20; }},
    {"log", [](double x) { return std::log(std::abs(x)); }, [](double x) { return 1 / x; }},
    {"abs", [](double x) { return std::abs(x); }, [](double x) { return std::copysign(1.0, x); }},
};

constexpr Known kTreacherous[] = {
    {"fast wave", [](double x) { return std::sin(1e5 * x); }, [](double x) { return 1e5 * std::cos(1e5 * x); }},
    {"large offset", [](double x) { return 1e13 + std::sin(x); }, [](double x) { return std::cos(x); }},
    {"hidden offset", [](double x) { return (x + 1e12) - 1e12; }, [](double) { return 1.0; }},
    {"partly hidden offset", [](double x) { return x * x + ((x + 1e9) - 1e9); }, [](double x) { return 2 * x + 1; }},
    {"cancellation", [](double x) { return 1 - std::cos(x * 1e-4); },
     [](double x) { return 1e-4 * std::sin(x * 1e-4); }},
    {"tail", [](double x) { return 1 + std::erf(4 * x); },
     [](double x) { return 4.51351666838205 * std::exp(-16 * x * x); }},
    {"saturation", [](double x) { return std::tanh(10 * x); },
     [](double x) { return 10 / std::pow(std::cosh(10 * x), 2); }},
    {"constant", [](double x) { return std::hypot(std::sin(x), std::cos(x)) - 1; }, [](double) { return 1e-16; }},
    {"stairs", [](double x) { return std::floor(1000 * x); }, [](double) { return 0.0; }},
};

std::vector<double> sample_points() {
  std::mt19937 random;
  std::vector<double> points(2000);
  for (double& x : points) x = std::normal_distribution()(random);
  return points;
}

TEST_CASE("A right slope agrees, and one that is off by a thousandth is wrong") {
  for (const auto& [name, f, slope] : kSmooth) {
    for (const double x : sample_points()) {
      CAPTURE(name, x);
      REQUIRE(judge<double>(f, x, slope(x)) == Verdict::kAgrees);
      REQUIRE(judge<double>(f, x, 1.001 * slope(x)) == Verdict::kWrong);
      REQUIRE(judge<float>(f, static_cast<float>(x), slope(x)) != Verdict::kWrong);
    }
  }
}

TEST_CASE("Rounding and fine detail never make a right slope wrong") {
  for (const auto& [name, f, slope] : kTreacherous) {
    int wrong = 0;
    for (const double x : sample_points()) wrong += judge<double>(f, x, slope(x)) == Verdict::kWrong;
    CAPTURE(name);
    CHECK(wrong == 0);
  }
}

TEST_CASE("At a kink any slope between the two sides will do") {
  const auto relu = [](double x) { return std::max(x, 0.0); };
  CHECK(judge<double>(relu, 0, 0) == Verdict::kKink);
  CHECK(judge<double>(relu, 0, 0.25) == Verdict::kKink);
  CHECK(judge<double>(relu, 0, 1) == Verdict::kKink);
  CHECK(judge<double>(relu, 0, 2) == Verdict::kWrong);
  CHECK(judge<double>(relu, 1e-9, 1) == Verdict::kAgrees);
  CHECK(judge<double>(relu, -1e-9, 0) == Verdict::kAgrees);
  CHECK(judge<double>(relu, -0.01, 1) == Verdict::kWrong);
}

TEST_CASE("A jump or the edge of the domain gives no verdict") {
  CHECK(judge<double>([](double x) { return std::floor(x); }, 1, 0) == Verdict::kUnknown);
  CHECK(judge<double>([](double x) { return std::sqrt(x); }, 0, INFINITY) == Verdict::kUnknown);
}

TEST_CASE("A slope of zero or NaN is wrong where the function has another") {
  CHECK(judge<double>([](double x) { return 1e6 + x; }, 0.5, 0) == Verdict::kWrong);
  CHECK(judge<double>([](double x) { return x * x; }, 0, NAN) == Verdict::kWrong);
  CHECK(judge<double>([](double) { return 0.0; }, 0.5, 1e-6) == Verdict::kWrong);
}

}  // namespace
}  // namespace ksc::gradcheck
