// The tables of table.ks and the systems of solves.ks, as a C++ programmer would write them.
#include <benchmark/benchmark.h>

#include <Eigen/Dense>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

namespace {

constexpr std::size_t kLength = 1000;
constexpr std::size_t kSystems = 4096;

std::vector<float> random_vector(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform;
  std::vector<float> values(size);
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

template <class Least>
void time_table(benchmark::State& state, const Least& least) {
  const std::vector<float> x = random_vector(kLength, 0);
  const std::vector<float> y = random_vector(kLength, 1);
  const std::size_t width = y.size() + 1;
  std::vector<float> t((x.size() + 1) * width);
  for (auto _ : state) {
    std::ranges::fill(t, 1e9F);
    t[0] = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      for (std::size_t j = 0; j < y.size(); ++j) {
        const float gap = x[i] - y[j];
        t[(i + 1) * width + j + 1] = gap * gap + least(t[(i + 1) * width + j], t[i * width + j], t[i * width + j + 1]);
      }
    }
    benchmark::DoNotOptimize(+t.back());
  }
}

float least_of(float left, float corner, float above) { return std::min(left, std::min(corner, above)); }

void warp(benchmark::State& state) {
  time_table(state, [](float left, float corner, float above) { return least_of(left, corner, above); });
}

void soft_warp(benchmark::State& state) {
  time_table(state, [](float left, float corner, float above) {
    const float least = least_of(left, corner, above);
    return least - std::log(std::exp(least - left) + std::exp(least - corner) + std::exp(least - above));
  });
}

void solve_each(benchmark::State& state) {
  const std::vector<float> a = random_vector(16 * kSystems, 0);  // Each pivot is as likely in one row as in another.
  const std::vector<float> b = random_vector(4 * kSystems, 1);
  std::vector<Eigen::Vector4f> x(kSystems);
  for (auto _ : state) {
    for (std::size_t k = 0; k < kSystems; ++k)
      x[k] = Eigen::Map<const Eigen::Matrix4f>(&a[16 * k])
                 .partialPivLu()
                 .solve(Eigen::Map<const Eigen::Vector4f>(&b[4 * k]));
    benchmark::DoNotOptimize(x.data());
    benchmark::ClobberMemory();
  }
}

}  // namespace

BENCHMARK(warp);
BENCHMARK(soft_warp);
BENCHMARK(solve_each);
BENCHMARK_MAIN();
