// A gradient that mixes matrix products with a scatter.
#include "products.h"

#include <omp.h>

#include <atomic>
#include <random>
#include <vector>

#include "expect.h"

namespace {

using ks::detail::Int;

std::mt19937 random_bits;
std::atomic<int> allocations;

ks::Tensor<float, 2> random_matrix(Int rows, Int columns) {
  ks::Tensor<float, 2> matrix({rows, columns});
  for (float& element : matrix) element = std::uniform_real_distribution<float>(-0.2F, 0.2F)(random_bits);
  return matrix;
}

void threads_and_memory() {
  const ks::Tensor<float, 2> first = random_matrix(100, 90);
  const ks::Tensor<float, 2> second = random_matrix(70, 100);
  const ks::Tensor<float, 2> table = random_matrix(50, 90);
  std::vector<Int> samples(3001);
  for (Int& sample : samples) sample = static_cast<Int>(random_bits() % 50);

  std::vector<float> all(static_cast<std::size_t>(first.size() + second.size() + table.size()));
  const auto run = [&](int threads) {
    omp_set_num_threads(threads);
    const ks::View<float, 2> d_first(all.data(), first.sizes());
    const ks::View<float, 2> d_second(d_first.data() + first.size(), second.sizes());
    const ks::View<float, 2> d_table(d_second.data() + second.size(), table.sizes());
    products::grad_loss(first, second, table, samples, ks::out(d_first), ks::out(d_second), ks::out(d_table));
  };
  run(1);
  const std::vector<float> on_one_thread = all;
  allocations = 0;
  run(1);
  EXPECT(allocations == 0 && all.back() != 0);
  for (const int threads : {2, 3, 7}) {
    run(threads);
    EXPECT(all == on_one_thread);
  }

  // The first error is the one reported, and the chunks after it do not wait for ever.
  samples[700] = 50;
  samples[2900] = 60;
  try {
    run(3);
    EXPECT(false);
  } catch (const ks::Error& error) {
    EXPECT(std::string_view(error.what()).find("index 50 ") != std::string_view::npos);
  }
}

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  ++allocations;
  return ::operator new(bytes, alignment);
}

int main() { threads_and_memory(); }
