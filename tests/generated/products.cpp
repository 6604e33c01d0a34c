// Matrix products of every layout, and a gradient that mixes them with a scatter.
#include "products.h"

#include <omp.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "expect.h"

namespace {

using ks::detail::Guard;
using ks::detail::Int;
using ks::detail::StridedMatrix;

std::mt19937 random_bits;
std::atomic<int> allocations;

// Small whole numbers, so that every order of adding gives one answer.
std::vector<float> whole_numbers(Int count) {
  std::vector<float> numbers(static_cast<std::size_t>(count));
  for (float& number : numbers) number = static_cast<float>(random_bits() % 7) - 3;
  return numbers;
}

struct Operand {
  static constexpr int kLayouts = 5;

  Operand(Int rows, Int columns, int layout) : elements(whole_numbers(4 * (rows + 1) * (columns + 1))) {
    const Int strides[kLayouts][2] = {{columns + 1, 1}, {1, rows}, {2 * columns, 2}, {-columns, 1}, {1, 1}};
    view = {elements.data() + (rows + 1) * columns, strides[layout][0], strides[layout][1]};
  }
  StridedMatrix<const float> input() const { return {view.data, view.row_stride, view.column_stride}; }

  std::vector<float> elements;
  StridedMatrix<float> view{};
};

bool multiplies_rightly(Int rows, Int columns, Int inner, int layouts, bool is_stored) {
  Operand total(rows, columns, layouts % Operand::kLayouts);
  const Operand left(rows, inner, layouts / Operand::kLayouts % Operand::kLayouts);
  const Operand right(inner, columns, layouts / Operand::kLayouts / Operand::kLayouts);
  std::vector<float> expected = total.elements;
  for (Int i = 0; i < rows; ++i) {
    for (Int j = 0; j < columns; ++j) {
      float& element = expected.data()[total.view.at(i, j) - total.elements.data()];
      if (is_stored) element = 0;
      for (Int k = 0; k < inner; ++k) element -= *left.view.at(i, k) * *right.view.at(k, j);
    }
  }
  ks::detail::add_product<float>({total.view, left.input(), right.input(), rows, columns, inner, -1, Guard::kNone, is_stored, ""});
  return total.elements == expected;
}

void every_layout() {
  const Int sizes[][3] = {{0, 3, 2}, {1, 1, 1}, {5, 37, 9}, {7, 16, 0}, {11, 1, 37}, {1, 19, 20}, {23, 81, 270}, {13, 600, 90}, {1300, 9, 31}};
  for (const auto& [rows, columns, inner] : sizes) {
    for (int layouts = 0; layouts < Operand::kLayouts * Operand::kLayouts * Operand::kLayouts; ++layouts) {
      const bool overlaps = layouts % Operand::kLayouts == Operand::kLayouts - 1;
      EXPECT(multiplies_rightly(rows, columns, inner, layouts, !overlaps && random_bits() % 2 == 0));
    }
  }
}

void guarded_zeros() {
  const float left[] = {0, 2, 1, 1};
  const float right[] = {std::numeric_limits<float>::infinity(), 1, 3, 4};
  for (const bool by_rows : {true, false}) {
    float elements[4] = {};
    const StridedMatrix<float> total{elements, by_rows ? 2 : 1, by_rows ? 1 : 2};
    ks::detail::add_product<float>({total, {left, 2, 1}, {right, 2, 1}, 2, 2, 2, 1, Guard::kLeft, false, ""});
    EXPECT(*total.at(0, 0) == 6 && *total.at(0, 1) == 8 && std::isinf(*total.at(1, 0)) && *total.at(1, 1) == 5);
  }

  std::vector<float> row(40, 1);
  std::vector<float> column(40, 2);
  row[7] = 0;
  column[7] = right[0];
  float dot = 0;
  ks::detail::add_product<float>({{&dot, 1, 1}, {row.data(), 40, 1}, {column.data(), 1, 1}, 1, 1, 40, 1, Guard::kLeft, false, ""});
  EXPECT(dot == 78);
}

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

int main() {
  every_layout();
  guarded_zeros();
  threads_and_memory();
}
