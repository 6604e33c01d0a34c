// The innermost loops of a matrix product. The fast ones ignore the guard, and give way to the plain one where that
// has made a NaN.
#pragma once

#include "ks/detail/products/blocking.h"
#include "ks/detail/products/prefetch.h"

namespace ks::detail {
inline namespace KS_TARGET {

// Right for all strides and values.
template <class T>
[[gnu::cold, gnu::noinline]] void add_product_plainly(const Product<T>& p) {
  for (Int row = 0; row < p.rows; ++row) {
    for (Int column = 0; column < p.columns && p.is_stored; ++column) *p.total.at(row, column) = 0;
    for (Int k = 0; k < p.inner; ++k) {
      const T left = *p.left.at(row, k);
      for (Int column = 0; column < p.columns && (!guards(p.guard, Guard::kLeft) || left != 0); ++column) {
        const T right = *p.right.at(k, column);
        if (!guards(p.guard, Guard::kRight) || right != 0) *p.total.at(row, column) += p.scale * left * right;
      }
    }
  }
}

template <class V, int Count>
KS_INLINE bool may_hold_nan(const V (&sums)[Count]) {
  V all = sums[0];
#pragma GCC unroll 24
  for (int n = 1; n < Count; ++n) all = all + sums[n];
  return any(all != all);
}

// Adds the `count` rows from `first` on, with the whole block in registers. Rows past those repeat the last, and are
// dropped. Needs: the rows of `total` and `right` are contiguous, and those of `right` fill the registers.
template <int Rows, int Registers, class T>
KS_INLINE void add_block(const Product<T>& p, Int first, Int count, Prefetcher& next) {
  constexpr int kWidth = kLanes<T>;
  using V = simd<T, kWidth>;
  V sums[Rows * Registers];
  Int offsets[Rows];
  T* const total = p.total.data + first * p.total.row_stride;
  const Int stride = p.total.row_stride;
#pragma GCC unroll 24
  for (V& sum : sums) sum = V(T(0));
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    offsets[row] = min(Int{row}, count - 1) * p.left.row_stride;
    __builtin_prefetch(total + min(Int{row}, count - 1) * stride + p.columns - 1, 1);
  }
  const T* const left = p.left.at(first, 0);
  for (Int k = 0; k < p.inner;) {
    next.step();
    if constexpr (kTermsPerFetch < kMostTerms) {
      const T* const row_due = total + min(k / kTermsPerFetch, count - 1) * stride;
#pragma GCC unroll 4
      for (int n = 0; n < Registers - 1; ++n) __builtin_prefetch(row_due + n * kWidth, 1);
    }
    const Int end = min(k + kTermsPerFetch, p.inner);
#pragma GCC unroll 2
    for (; k < end; ++k) {
      const T* const column = left + k * p.left.column_stride;
      const T* const right = p.right.data + k * p.right.row_stride;
#pragma GCC unroll 24
      for (int n = 0; n < Rows * Registers; ++n)
        sums[n] =
            fma(V(column[offsets[n / Registers]]), load<kWidth>(right + n % Registers * kWidth, AllLanes()), sums[n]);
    }
  }
  if (p.guard != Guard::kNone && may_hold_nan(sums)) return add_product_plainly(p.some_rows(first, count));

  const V scale(p.scale);
  const Int in_last_register = p.columns - (Registers - 1) * kWidth;
  const auto finish = [&](bool is_stored, auto last_lanes) KS_INLINE_LAMBDA {
#pragma GCC unroll 24
    for (int n = 0; n < Rows * Registers; ++n) {
      if (n / Registers >= count) break;
      T* const place = total + n / Registers * stride + n % Registers * kWidth;
      const auto put = [&](auto lanes) KS_INLINE_LAMBDA {
        store(place, fma(scale, sums[n], is_stored ? V(T(0)) : load<kWidth>(place, lanes)), lanes);
      };
      n % Registers < Registers - 1 ? put(AllLanes()) : put(last_lanes);
    }
  };
  if (in_last_register < kWidth) return finish(p.is_stored, first_lanes<kWidth>(in_last_register));
  p.is_stored ? finish(true, AllLanes()) : finish(false, AllLanes());
}

// A product that is no wider than a block.
template <int Registers, class T>
[[gnu::noinline]] void add_panel(const Product<T>& p, Prefetcher next) {
  if constexpr (Registers > 1) {
    if (p.columns <= (Registers - 1) * kLanes<T>) return add_panel<Registers - 1>(p, next);
  }
  // With fewer rows than this, a block would only wait for its sums.
  constexpr int kFewerRows = 4;
  Int row = 0;
  for (; p.rows - row > 2 * kFewerRows || p.rows - row == kBlockRows; row += kBlockRows)
    add_block<kBlockRows, Registers>(p, row, kBlockRows, next);
  for (; row < p.rows; row += kFewerRows)
    add_block<kFewerRows, Registers>(p, row, min(p.rows - row, Int{kFewerRows}), next);
}

// For a result of one column. Needs: the rows of `left` and the column of `right` are contiguous.
template <class T>
void add_dot_products(const Product<T>& p) {
  constexpr int kWidth = kLanes<T>;
  constexpr int kRows = 4;
  using V = simd<T, kWidth>;
  for (Int first = 0; first < p.rows; first += kRows) {
    const Int count = min(Int{kRows}, p.rows - first);
    V sums[kRows] = {};
    const auto add_terms = [&](Int k, auto lanes) KS_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        const T* const left = p.left.at(first + min(Int{row}, count - 1), 0);
        sums[row] = fma(load<kWidth>(left + k, lanes), load<kWidth>(p.right.data + k, lanes), sums[row]);
      }
    };
    Int k = 0;
    for (; k + kWidth <= p.inner; k += kWidth) add_terms(k, AllLanes());
    if (k < p.inner) add_terms(k, first_lanes<kWidth>(p.inner - k));
    if (p.guard != Guard::kNone && may_hold_nan(sums)) {
      add_product_plainly(p.some_rows(first, count));
      continue;
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      if (row >= count) break;
      T& total = *p.total.at(first + row, 0);
      total = (p.is_stored ? 0 : total) + p.scale * reduce_add(sums[row]);
    }
  }
}

}  // namespace KS_TARGET
}  // namespace ks::detail
