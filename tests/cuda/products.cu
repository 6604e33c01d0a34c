// Gives the host's matrix products strides of every kind, whether cuBLAS can take them or not.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "expect.h"
#include "ks/cuda.h"
#include "ks/cuda/detail/products.h"

namespace {

using ks::cuda::detail::Int;
using ks::cuda::detail::Matrix;

constexpr Int kElements = 256;

// Element (k, r, c) of a batch. Each stride is either wild, or such that the axes nest.
struct Strides {
  Strides(std::mt19937& random, Int count, Int rows, Int columns) {
    const Int sizes[] = {count, rows, columns};
    Int step = 1;
    for (auto axis = random() % 3, turn = 1 + random() % 2, left = 3UL; left > 0; --left, axis = (axis + turn) % 3) {
      const auto kind = random() % 10;
      of_axis[axis] = kind == 0 ? -step : kind == 1 ? 1 : kind == 2 || (axis == 0 && kind < 6) ? 0 : step;
      if (of_axis[axis] == step) step *= sizes[axis];
    }
  }
  Int at(Int k, Int r, Int c) const { return kElements / 2 + k * of_axis[0] + r * of_axis[1] + c * of_axis[2]; }
  Matrix<double> first(ks::cuda::Tensor<double, 1>& tensor) const {
    return {ks::cuda::detail::device::Span<double, 1>{tensor.data(), {kElements}}, at(0, 0, 0), of_axis[1], of_axis[2]};
  }

  Int of_axis[3];
};

void try_a_batch(std::mt19937& random) {
  const auto size = [&] { return static_cast<Int>(1 + random() % 3); };
  const Int count = size() + size() / 3, rows = size(), columns = size(), inner = size();
  const Strides of_total(random, count, rows, columns);
  const Strides of_left(random, count, rows, inner);
  const Strides of_right(random, count, inner, columns);
  const int sign = random() % 2 == 0 ? 1 : -1;
  std::vector<double> values(kElements);
  for (double& value : values) value = static_cast<double>(random() % 100);
  ks::cuda::Tensor<double, 1> total(values);
  const bool overwrites = random() % 4 == 0;
  std::vector<double> expected = overwrites ? std::vector<double>(kElements) : values;

  // Zeros meet what is not finite.
  const bool is_guarded = random() % 3 == 0;
  const bool guards_right = is_guarded && random() % 2 == 0;
  for (double& value : values) {
    const double special[] = {0, 0, 0, 0, INFINITY, -INFINITY, NAN};
    if (const auto k = random() % 20; is_guarded && k < std::size(special)) value = special[k];
  }
  ks::cuda::Tensor<double, 1> factors(values);

  const ks::cuda::detail::Call call(nullptr);
  const Int *t = of_total.of_axis, *a = of_left.of_axis, *b = of_right.of_axis;
  // A batch of four comes as two axes, which go on from each other.
  const Int outer = count == 4 ? 2 : 1;
  ks::cuda::detail::contract(of_total.first(total), of_left.first(factors), of_right.first(factors),
                             {{outer, {2 * t[0], 2 * a[0], 2 * b[0]}},
                              {count / outer, {t[0], a[0], b[0]}},
                              {rows, {t[1], a[1], 0}},
                              {columns, {t[2], 0, b[2]}},
                              {inner, {0, a[2], b[1]}}},
                             {sign, is_guarded, guards_right, overwrites, random() % 2 == 0}, "a test");
  for (Int k = 0; k < count; ++k) {
    for (Int term = 0; term < rows * columns * inner; ++term) {
      const Int r = term % rows, c = term / rows % columns, j = term / rows / columns;
      const double left = values.data()[of_left.at(k, r, j)];
      const double right = values.data()[of_right.at(k, j, c)];
      if (left != 0 && (right != 0 || !guards_right)) expected.data()[of_total.at(k, r, c)] += sign * left * right;
    }
  }
  const auto found = total.to_host();
  EXPECT(std::ranges::equal(found, expected,
                            [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
}

}  // namespace

int main() {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) try_a_batch(random);
}
