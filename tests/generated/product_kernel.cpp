// The runtime's matrix product, for every layout and each way that it cuts up the work.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <vector>

#include "expect.h"
#include "ks/detail/products.h"

namespace {

using ks::detail::Guard;
using ks::detail::Int;
using ks::detail::StridedMatrix;

enum Layout { kByRows, kByColumns, kSpread, kBackwards, kOverlapping, kRowsFarApart };
constexpr int kLayouts = kRowsFarApart;  // Those that are tried in every combination.

std::mt19937 random_bits;

// Small whole numbers, so that every order of adding gives one answer. Its memory ends where its elements do.
template <class T>
struct Operand {
  Operand(Int rows, Int columns, int layout) {
    const Int strides[][2] = {{columns + 1, 1}, {1, rows}, {2 * columns, 2}, {-columns, 1}, {1, 1}, {2000, 1}};
    const auto [down, across] = strides[layout];
    const Int last_row = std::max(rows - 1, Int{0}) * down;
    elements.resize(static_cast<std::size_t>(std::abs(last_row) + std::max(columns - 1, Int{0}) * across + 1));
    for (T& element : elements) element = static_cast<T>(random_bits() % 7) - 3;
    view = {elements.data() - std::min(last_row, Int{0}), down, across};
  }
  StridedMatrix<const T> input() const { return {view.data, view.row_stride, view.column_stride}; }
  void spoil() { elements[random_bits() % elements.size()] = std::numeric_limits<T>::infinity(); }

  std::vector<T> elements;
  StridedMatrix<T> view{};
};

struct Sizes {
  Int rows;
  Int columns;
  Int inner;
};

template <class T>
bool multiplies_rightly(Sizes sizes, int total_layout, int left_layout, int right_layout) {
  const auto [rows, columns, inner] = sizes;
  Operand<T> total(rows, columns, total_layout);
  const Operand<T> left(rows, inner, left_layout);
  Operand<T> right(inner, columns, right_layout);
  const bool is_stored = total_layout != kOverlapping && random_bits() % 2 == 0;
  const Guard guard = random_bits() % 2 == 0 ? Guard::kLeft : Guard::kNone;
  if (random_bits() % 2 == 0) right.spoil();

  std::vector<T> expected = total.elements;
  for (Int i = 0; i < rows; ++i) {
    for (Int j = 0; j < columns; ++j) {
      T& element = expected.data()[total.view.at(i, j) - total.elements.data()];
      if (is_stored) element = 0;
      for (Int k = 0; k < inner; ++k) {
        if (guard == Guard::kNone || *left.view.at(i, k) != 0) element -= *left.view.at(i, k) * *right.view.at(k, j);
      }
    }
  }
  ks::detail::add_product<T>({total.view, left.input(), right.input(), rows, columns, inner, -1, guard, is_stored, ""});
  return std::ranges::equal(total.elements, expected,
                            [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

template <class T>
void every_layout(Sizes sizes) {
  for (int all = 0; all < kLayouts * kLayouts * kLayouts; ++all)
    EXPECT(multiplies_rightly<T>(sizes, all % kLayouts, all / kLayouts % kLayouts, all / kLayouts / kLayouts));
}

template <class T>
void check_products() {
  for (const Sizes sizes : {Sizes{0, 3, 2}, {1, 1, 1}, {5, 37, 9}, {7, 16, 0}, {11, 1, 37}, {1, 19, 20}, {9, 21, 270}})
    every_layout<T>(sizes);

  // Every remainder of a block.
  for (Int rows = 1; rows <= 15; ++rows) {
    for (Int columns = 1; columns <= 70; ++columns)
      EXPECT(multiplies_rightly<T>({rows, columns, 3}, kByRows, kByRows, kByRows));
  }

  // Tiles for threads along either axis, a packed left operand, and several slabs.
  for (const Sizes sizes : {Sizes{13, 600, 90}, {1100, 9, 130}, {400, 5, 520}}) {
    for (int all = 0; all < 8; ++all) EXPECT(multiplies_rightly<T>(sizes, all % 2, all / 2 % 2, all / 4));
  }
  EXPECT(multiplies_rightly<T>({20, 64, 50}, kByRows, kByRows, kRowsFarApart));
}

}  // namespace

int main() {
  check_products<float>();
  check_products<double>();
}
