// Matrix products that the host starts. Only a program that has some includes this, and must link with cuBLAS.
#pragma once

#include "ks/cuda/detail/blas.h"
#include "ks/cuda/detail/kernels/products.h"
#include "ks/cuda/detail/launch.h"
#include "ks/detail/contraction.h"

namespace ks::cuda::detail {

using device::Batch;
using device::Matrix;

// How the products of a contraction are to be added.
struct Manner {
  int sign = 1;
  bool is_guarded = false;    // A zero on the left times anything is zero,
  bool guards_right = false;  // and one on the right as well.
  bool overwrites = false;    // The total's tensor is taken to be zero.
  bool is_in_order = false;   // Even where totals overlap.
  bool allows_tf32 = false;
};

template <class T>
inline constexpr cudaDataType kDataType = __is_same(T, Float16)    ? CUDA_R_16F
                                          : __is_same(T, BFloat16) ? CUDA_R_16BF
                                          : __is_same(T, float)    ? CUDA_R_32F
                                                                   : CUDA_R_64F;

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
  const auto flip = [](const auto& m) { return Matrix(m.elements, m.offset, m.column_stride, m.row_stride); };
  return {flip(batch.total), flip(batch.right), flip(batch.left),
          batch.columns,     batch.rows,        batch.inner,
          batch.sign,        batch.count,       {batch.steps[0], batch.steps[2], batch.steps[1]}};
}

// Gives false, and does nothing, if the matrices are not laid out as cuBLAS needs.
template <class T>
bool try_blas(Batch<T> batch, Manner manner, const char* where) {
  if (Layout(batch.total, batch.rows, batch.columns).operation == CUBLAS_OP_T) batch = transposed(batch);
  // cuBLAS allows no step of 0, and one out of line might keep it from its best kernels.
  if (batch.count == 1) batch.steps[0] = batch.steps[1] = batch.steps[2] = 256;
  const auto& [total, left, right, rows, columns, inner, sign, count, steps] = batch;
  const Layout c(total, rows, columns);
  const Layout a(left, rows, inner);
  const Layout b(right, inner, columns);
  // The totals may follow one another, or lie side by side within the leading dimension.
  const bool are_apart = count == 1 || steps[0] >= (columns - 1) * c.leading + rows ||
                         (steps[0] >= rows && (count - 1) * steps[0] + rows <= c.leading);
  if (a.leading == 0 || b.leading == 0 || c.leading == 0 || !are_apart || min(steps[1], steps[2]) <= 0) return false;
  if (max(max(rows, columns), max(inner, count)) > INT32_MAX) return false;

  using Total = device::Computed<T>;
  const auto scale = static_cast<Total>(sign);
  const Total keep = manner.overwrites ? 0 : 1;
  const cublasComputeType_t arithmetic = __is_same(T, double)                        ? CUBLAS_COMPUTE_64F
                                         : __is_same(T, float) && manner.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                                     : CUBLAS_COMPUTE_32F;
  const auto start = [](const auto& matrix) { return matrix.elements.data + matrix.offset; };
  check(cublasGemmStridedBatchedEx(BlasHandle(where), a.operation, b.operation, static_cast<int>(rows),
                                   static_cast<int>(columns), static_cast<int>(inner), &scale, start(left),
                                   kDataType<T>, a.leading, steps[1], start(right), kDataType<T>, b.leading, steps[2],
                                   &keep, start(total), kDataType<Total>, c.leading, steps[0], static_cast<int>(count),
                                   arithmetic, CUBLAS_GEMM_DEFAULT),
        where);
  return true;
}

// An axis of the batch, the rows or the columns along which totals may overlap, or else -1.
template <class T>
int find_overlap(const Batch<T>& batch) {
  const Int counts[] = {batch.count, batch.rows, batch.columns};
  const Int strides[] = {abs(batch.steps[0]), abs(batch.total.row_stride), abs(batch.total.column_stride)};
  int found = -1;
  for (int axis = 0; axis < 3; ++axis) {
    Int reach = 0;  // Of the axes that step no further.
    for (int other = 0; other < 3; ++other)
      reach += other != axis && strides[other] <= strides[axis] ? (counts[other] - 1) * strides[other] : 0;
    if (counts[axis] > 1 && strides[axis] <= reach && (found < 0 || counts[axis] < counts[found])) found = axis;
  }
  return found;
}

// The products at one position of such an axis.
template <class T>
Batch<T> slice(Batch<T> batch, int axis, Int position) {
  if (axis == 0) return batch.only(position);
  if (axis == 2) return transposed(slice(transposed(batch), 1, position));
  batch.total.offset += position * batch.total.row_stride;
  batch.left.offset += position * batch.left.row_stride;
  batch.rows = 1;
  return batch;
}

template <class T>
void run(const Batch<T>& batch, Manner manner, const char* where) {
  // One of these is worth a call of its own.
  constexpr double kLargeProduct = 1 << 22;
  if (try_blas(batch, manner, where)) return;
  const bool is_large = magnitude(batch.rows) * magnitude(batch.columns) * magnitude(batch.inner) >= kLargeProduct;
  if (is_large && batch.count > 1 && try_blas(batch.only(0), manner, where)) {
    for (Int k = 1; k < batch.count; ++k) try_blas(batch.only(k), manner, where);
    return;
  }
  const Int counts[] = {batch.count, batch.rows, batch.columns};
  if (const int axis = manner.is_in_order ? find_overlap(batch) : -1; axis >= 0) {
    for (Int k = 0; k < counts[axis]; ++k) run(slice(batch, axis, k), manner, where);
    return;
  }
  Launch launch(counts, where);
  if constexpr (__is_same(T, Float16)) launch.run(KS_KERNEL(device, add_products_f16), batch);
  if constexpr (__is_same(T, BFloat16)) launch.run(KS_KERNEL(device, add_products_bf16), batch);
  if constexpr (__is_same(T, float)) launch.run(KS_KERNEL(device, add_products_32), batch);
  if constexpr (__is_same(T, double)) launch.run(KS_KERNEL(device, add_products_64), batch);
}

// Gives the copy that the batch then reads.
template <class T>
Array<T, 3> make_right_finite(Batch<T>& batch, const char* where) {
  Array<T, 3> copy = allocate<T, 3>({batch.count, batch.inner, batch.columns}, where);
  const device::Span<T, 1> elements{copy.for_writing().data, {copy.count()}};
  if constexpr (sizeof(T) == 4) {
    Launch(copy.size, where).run(KS_KERNEL(device, make_right_finite_32), batch, elements);
  } else {
    Launch(copy.size, where).run(KS_KERNEL(device, make_right_finite_64), batch, elements);
  }
  batch.right = Matrix<T>(elements, 0, batch.columns, 1);
  batch.steps[2] = copy.count(1);
  return copy;
}

template <class T>
void run_guarded(Batch<T> batch, Manner manner, const char* where) {
  const Array<T, 3> right = make_right_finite(batch, where);
  if (!manner.guards_right) return run(batch, manner, where);
  batch = transposed(batch);
  const Array<T, 3> left = make_right_finite(batch, where);
  batch = transposed(batch);
  run(batch, manner, where);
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

template <class Total, class T>
void contract(const Matrix<Total>& total, const Matrix<T>& left, const Matrix<T>& right,
              std::initializer_list<ks::detail::Axis> axes, Manner manner, const char* where) {
  const auto clear_total = [&] {
    const std::size_t bytes = static_cast<std::size_t>(total.elements.size[0]) * sizeof(Total);
    if (manner.overwrites && bytes > 0) check(cudaMemsetAsync(total.elements.data, 0, bytes, queue().stream), where);
    manner.overwrites = false;
  };
  for (const ks::detail::Axis& axis : axes) {
    if (axis.count <= 0) return clear_total();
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
                   manner.sign,
                   along.count,
                   {along.strides.total, along.strides.left, along.strides.right}};
    batch.total.offset += start.total;
    batch.left.offset += start.left;
    batch.right.offset += start.right;
    check_reach(batch, where);
    const bool fills_total = batch.count * batch.rows * batch.columns == total.elements.size[0];
    if (manner.overwrites && fills_total && !manner.is_guarded && try_blas(batch, manner, where)) {
      manner.overwrites = false;
      return;
    }
    clear_total();
    if constexpr (Real<T>) {
      if (manner.is_guarded) return run_guarded(batch, manner, where);
    }
    run(batch, manner, where);
  });
}

}  // namespace ks::cuda::detail
