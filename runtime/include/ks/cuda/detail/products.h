// Matrix products that the host starts. Only a program that has some includes this, and must link with cuBLAS.
#pragma once

#include "ks/cuda/detail/blas.h"
#include "ks/cuda/detail/kernels/products.h"
#include "ks/cuda/detail/launch.h"
#include "ks/detail/contraction.h"

namespace ks::cuda::detail {

using device::Batch;
using device::Matrix;

// A matrix as cuBLAS names it: column-major or the transpose of that, with a leading dimension. That is 0 if it is
// neither.
struct Layout {
  template <class T>
  Layout(const Matrix<T>& matrix, Int rows, Int columns) {
    const auto gap = [](Int stride_within, Int length, Int stride_between, Int lines) {
      const Int between = lines == 1 ? length : stride_between;
      return (stride_within == 1 || length == 1) && between >= length && between <= INT32_MAX ? between : 0;
    };
    leading = static_cast<int>(gap(matrix.row_stride, rows, matrix.column_stride, columns));
    if (leading > 0) return;
    operation = CUBLAS_OP_T;
    leading = static_cast<int>(gap(matrix.column_stride, columns, matrix.row_stride, rows));
  }

  cublasOperation_t operation = CUBLAS_OP_N;
  int leading;
};

// The same sums, written as total' += right' * left'.
template <class T>
Batch<T> transposed(const Batch<T>& batch) {
  const auto flip = [](const Matrix<T>& m) { return Matrix<T>(m.elements, m.offset, m.column_stride, m.row_stride); };
  return {flip(batch.total), flip(batch.right), flip(batch.left),
          batch.columns,     batch.rows,        batch.inner,
          batch.sign,        batch.count,       {batch.steps[0], batch.steps[2], batch.steps[1]}};
}

// Gives false, and does nothing, if the matrices are not laid out as cuBLAS needs.
template <class T>
bool try_blas(Batch<T> batch, const char* where) {
  if (Layout(batch.total, batch.rows, batch.columns).operation == CUBLAS_OP_T) batch = transposed(batch);
  if (batch.count == 1) batch.steps[0] = batch.steps[1] = batch.steps[2] = 1;  // cuBLAS allows no step of 0.
  const auto& [total, left, right, rows, columns, inner, sign, count, steps] = batch;
  const Layout c(total, rows, columns);
  const Layout a(left, rows, inner);
  const Layout b(right, inner, columns);
  // The totals may follow one another, or lie side by side within the leading dimension.
  const bool are_apart = count == 1 || steps[0] >= (columns - 1) * c.leading + rows ||
                         (steps[0] >= rows && (count - 1) * steps[0] + rows <= c.leading);
  if (a.leading == 0 || b.leading == 0 || c.leading == 0 || !are_apart || min(steps[1], steps[2]) <= 0) return false;
  if (max(max(rows, columns), max(inner, count)) > INT32_MAX) return false;

  const auto scale = static_cast<T>(sign);
  const T keep = 1;
  const auto call = [&](auto gemm) {
    const auto start = [](const Matrix<T>& matrix) { return matrix.elements.data + matrix.offset; };
    return gemm(blas_handle(where), a.operation, b.operation, static_cast<int>(batch.rows),
                static_cast<int>(batch.columns), static_cast<int>(batch.inner), &scale, start(batch.left), a.leading,
                batch.steps[1], start(batch.right), b.leading, batch.steps[2], &keep, start(batch.total), c.leading,
                batch.steps[0], static_cast<int>(batch.count));
  };
  if constexpr (sizeof(T) == 4) {
    check(call(cublasSgemmStridedBatched), where);
  } else {
    check(call(cublasDgemmStridedBatched), where);
  }
  return true;
}

template <class T>
void run(const Batch<T>& batch, const char* where) {
  // One of these is worth a call of its own.
  constexpr double kLargeProduct = 1 << 22;
  if (try_blas(batch, where)) return;
  const bool is_large = magnitude(batch.rows) * magnitude(batch.columns) * magnitude(batch.inner) >= kLargeProduct;
  if (is_large && batch.count > 1 && try_blas(batch.only(0), where)) {
    for (Int k = 1; k < batch.count; ++k) try_blas(batch.only(k), where);
    return;
  }
  Launch launch({batch.count, batch.rows, batch.columns}, where);
  if constexpr (sizeof(T) == 4) {
    launch.run(KS_KERNEL(device, add_products_32), batch);
  } else {
    launch.run(KS_KERNEL(device, add_products_64), batch);
  }
}

template <class T>
void run_guarded(Batch<T> batch, const char* where) {
  const Array<T, 3> copy = allocate<T, 3>({batch.count, batch.inner, batch.columns}, where);
  const device::Span<T, 1> elements{copy.for_writing().data, {copy.count()}};
  if constexpr (sizeof(T) == 4) {
    Launch(copy.size, where).run(KS_KERNEL(device, make_right_finite_32), batch, elements);
  } else {
    Launch(copy.size, where).run(KS_KERNEL(device, make_right_finite_64), batch, elements);
  }
  batch.right = Matrix<T>(elements, 0, batch.columns, 1);
  batch.steps[2] = copy.count(1);
  run(batch, where);
}

template <class T>
bool is_in_reach(const Matrix<T>& matrix, Int rows, Int columns) {
  const double down = static_cast<double>(rows - 1) * static_cast<double>(matrix.row_stride);
  const double across = static_cast<double>(columns - 1) * static_cast<double>(matrix.column_stride);
  const auto first = static_cast<double>(matrix.offset);
  return first + min(down, 0.0) + min(across, 0.0) >= 0 &&
         first + max(down, 0.0) + max(across, 0.0) < static_cast<double>(matrix.elements.size[0]);
}

// cuBLAS would run even after a kernel had found the indices wrong.
template <class T>
void check_reach(const Batch<T>& batch, const char* where) {
  for (const Batch<T>& end : {batch.only(0), batch.only(batch.count - 1)}) {
    if (is_in_reach(end.total, end.rows, end.columns) && is_in_reach(end.left, end.rows, end.inner) &&
        is_in_reach(end.right, end.inner, end.columns))
      continue;
    queue().settle();
    fail(where, "a matrix product reaches outside its tensor");
  }
}

template <class T>
void contract(const Matrix<T>& total, const Matrix<T>& left, const Matrix<T>& right,
              std::initializer_list<ks::detail::Axis> axes, int sign, bool is_guarded, const char* where) {
  for (const ks::detail::Axis& axis : axes) {
    if (axis.count <= 0) return;
  }
  ks::detail::Contraction c(axes.begin(), axes.size());
  const ks::detail::Axis along = c.take_batch();
  c.for_each_product([&](ks::detail::Offsets start) {
    Batch<T> batch{total,
                   left,
                   right,
                   c.rows.count,
                   c.columns.count,
                   c.terms.count,
                   sign,
                   along.count,
                   {along.strides.total, along.strides.left, along.strides.right}};
    batch.total.offset += start.total;
    batch.left.offset += start.left;
    batch.right.offset += start.right;
    check_reach(batch, where);
    is_guarded ? run_guarded(batch, where) : run(batch, where);
  });
}

}  // namespace ks::cuda::detail
