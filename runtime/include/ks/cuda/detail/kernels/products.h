// The kernels for matrix products that cuBLAS cannot take as they are.
#pragma once

#include "ks/cuda/detail/matrix.h"
#include "ks/cuda/detail/plan.h"
#include "ks/detail/narrow.h"

#ifndef KS_KERNELS_APART
#include "ks/cuda/detail/device/matrix.h"
#include "ks/cuda/detail/device/team.h"
#endif

namespace ks::cuda::detail::device {

// total += sign * left * right, `count` times, with each matrix a fixed step further on each time.
template <class T>
struct Batch {
  Matrix<Computed<T>> total;
  Matrix<T> left;
  Matrix<T> right;
  Int rows;
  Int columns;
  Int inner;
  int sign;
  Int count = 1;
  Int steps[3] = {};  // Of the total, the left and the right.

  __host__ KS_DEVICE Batch only(Int k) const {
    Batch one = *this;
    one.total.offset += k * steps[0];
    one.left.offset += k * steps[1];
    one.right.offset += k * steps[2];
    one.count = 1;
    return one;
  }
};

KS_GLOBAL add_products_f16(Plan plan, Batch<Float16> batch);
KS_GLOBAL add_products_bf16(Plan plan, Batch<BFloat16> batch);
KS_GLOBAL add_products_32(Plan plan, Batch<float> batch);
KS_GLOBAL add_products_64(Plan plan, Batch<double> batch);
KS_GLOBAL make_right_finite_32(Plan plan, Batch<float> batch, Span<float, 1> copy);
KS_GLOBAL make_right_finite_64(Plan plan, Batch<double> batch, Span<double, 1> copy);

#ifndef KS_KERNELS_APART
template <class T>
KS_DEVICE void add_products(const Plan& plan, const Batch<T>& batch) {
  if (is_cancelled(plan.watch)) return;
  Team<false>(plan).for_grid([&](Int position, Unpacked) {
    const Int line = position / batch.columns;
    const Batch<T> one = batch.only(line / batch.rows);
    add_product_at(line % batch.rows, position % batch.columns, one.total, one.left, one.right, one.inner, one.sign,
                   false, false);
  });
}

// cuBLAS has no product in which zero times anything is zero. So it gets a copy of the right operands with 1 or -1 for
// each element that is not finite, whose terms are added here, and swamp those of its stand-in.
template <class T>
KS_DEVICE void make_right_finite(const Plan& plan, const Batch<T>& batch, const Span<T, 1>& copy) {
  if (is_cancelled(plan.watch)) return;
  Team<false>(plan).for_grid([&](Int position, Unpacked) {
    const Int line = position / batch.columns;
    const Int column = position % batch.columns;
    const Int k = line % batch.inner;
    const Batch<T> one = batch.only(line / batch.inner);
    const T right = load(one.right(k, column));
    const bool is_finite = right - right == 0;
    store(copy[position], is_finite ? right : right < 0 ? T(-1) : T(1));
    for (Int row = 0; row < one.rows && !is_finite; ++row)
      add_atomically(one.total(row, column), guarded_mul(load(one.left(row, k)), one.sign < 0 ? -right : right));
  });
}

KS_GLOBAL add_products_f16(Plan plan, Batch<Float16> batch) { add_products(plan, batch); }
KS_GLOBAL add_products_bf16(Plan plan, Batch<BFloat16> batch) { add_products(plan, batch); }
KS_GLOBAL add_products_32(Plan plan, Batch<float> batch) { add_products(plan, batch); }
KS_GLOBAL add_products_64(Plan plan, Batch<double> batch) { add_products(plan, batch); }
KS_GLOBAL make_right_finite_32(Plan plan, Batch<float> batch, Span<float, 1> copy) {
  make_right_finite(plan, batch, copy);
}
KS_GLOBAL make_right_finite_64(Plan plan, Batch<double> batch, Span<double, 1> copy) {
  make_right_finite(plan, batch, copy);
}
#endif

}  // namespace ks::cuda::detail::device
