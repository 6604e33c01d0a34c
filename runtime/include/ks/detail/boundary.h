// How tensors enter and leave an exported function.
#pragma once

#include "ks/detail/array.h"

namespace ks::detail {

// The scalar type under a boxed tensor, and its number of axes.
template <class T>
struct Flat {
  using Scalar = T;
  static constexpr int kAxes = 0;
};
template <class T, int Rank>
struct Flat<Array<T, Rank>> {
  using Element = T;
  using Scalar = typename Flat<T>::Scalar;
  static constexpr int kAxes = Rank + Flat<T>::kAxes;
};
template <class Boxed>
using Dense = Array<typename Flat<Boxed>::Scalar, Flat<Boxed>::kAxes>;

template <class T>
void copy_elements(T* target, const T* source, Int count) {
  if (count > 0)
    __builtin_memcpy(static_cast<void*>(target), source, static_cast<std::size_t>(count) * kStoredBytes<T>);
}

// The sizes along the first row of each level.
template <class T, int Rank>
void first_sizes(const Span<T, Rank>& tensor, Int* sizes) {
  for (int axis = 0; axis < Rank; ++axis) sizes[axis] = tensor.size[axis];
  if constexpr (kIsArray<T>) first_sizes(tensor.count() > 0 ? tensor.data[0] : T(), sizes + Rank);
}

// Whether every row has these sizes. If not, `expected` and `found` are two that differ.
template <class T, int Rank>
bool has_sizes(const Span<T, Rank>& tensor, const Int* sizes, Int& expected, Int& found) {
  for (int axis = 0; axis < Rank; ++axis) {
    expected = sizes[axis];
    found = tensor.size[axis];
    if (expected != found) return false;
  }
  if constexpr (kIsArray<T>) {
    for (Int k = 0; k < tensor.count(); ++k) {
      if (!has_sizes(tensor.data[k], sizes + Rank, expected, found)) return false;
    }
  }
  return true;
}

// Returns where the copy ends.
template <class Scalar, class T, int Rank>
Scalar* copy_flat(Scalar* target, const Span<T, Rank>& tensor) {
  if constexpr (kIsArray<T>) {
    for (Int k = 0; k < tensor.count(); ++k) target = copy_flat(target, tensor.data[k]);
    return target;
  } else {
    copy_elements(target, tensor.data, tensor.count());
    return target + tensor.count();
  }
}

// The same value, borrowing nothing.
template <class T, int Rank>
Array<T, Rank> owned(const Span<T, Rank>& tensor, const char* where) {
  if (!kIsArray<T> && tensor.block != nullptr) return tensor;
  Array<T, Rank> copy = allocate<T, Rank>(tensor.size, where);
  if constexpr (kIsArray<T>) {
    for (Int k = 0; k < tensor.count(); ++k) copy.data[k] = owned(tensor.data[k], where);
  } else {
    copy_elements(copy.data, tensor.data, tensor.count());
  }
  return copy;
}

// The same, and if it is dense sharing nothing either, so that its new owner may write to it.
template <class T, int Rank>
Array<T, Rank> owned_copy(Span<T, Rank> tensor, const char* where) {
  tensor.block = nullptr;
  return owned(tensor, where);
}

template <class T, int Rank>
bool is_rectangular(const Span<T, Rank>& tensor) {
  Int sizes[Flat<Array<T, Rank>>::kAxes];
  Int expected = 0;
  Int found = 0;
  first_sizes(tensor, sizes);
  return has_sizes(tensor, sizes, expected, found);
}

// Needs: it is rectangular.
template <class T, int Rank>
Dense<Array<T, Rank>> rows_together(const Span<T, Rank>& tensor, const char* where) {
  using Whole = Flat<Array<T, Rank>>;
  Int sizes[Whole::kAxes];
  first_sizes(tensor, sizes);
  Dense<Array<T, Rank>> dense = allocate<typename Whole::Scalar, Whole::kAxes>(sizes, where);
  copy_flat(dense.data, tensor);
  return dense;
}

// A tensor of tensors, held densely if it is rectangular. An exported function has a faster body for that case, or, for
// a stack of layers, for the case that each layer is.
template <class Boxed>
class Nested {
 public:
  Nested() = default;
  explicit Nested(Dense<Boxed> dense) : dense_(take(dense)) {}
  explicit Nested(Boxed boxed) : boxed_(take(boxed)), is_dense_(false) {}

  // Copies the rows together if they are alike.
  [[gnu::noinline]] static Nested packed(Boxed boxed, const char* where) {
    return is_rectangular(boxed) ? Nested(rows_together(boxed, where)) : Nested(take(boxed));
  }

  bool has_dense_layers() const {
    for (Int k = 0; k < boxed_.size[0]; ++k) {
      if (!is_rectangular(boxed_.data[k])) return false;
    }
    return true;
  }
  [[gnu::noinline]] auto dense_layers(const char* where) const {
    using Layer = Dense<typename Flat<Boxed>::Element>;
    if (is_dense_) return Rebox<Array<Layer, 1>>::from(dense_, where);
    Array<Layer, 1> layers = allocate<Layer, 1>(boxed_.size, where);
    for (Int k = 0; k < boxed_.size[0]; ++k) layers.data[k] = rows_together(boxed_.data[k], where);
    return layers;
  }

  bool is_dense() const { return is_dense_; }
  const Dense<Boxed>& dense() const { return dense_; }
  [[gnu::noinline]] Boxed boxed(const char* where) const {
    return is_dense_ ? Rebox<Boxed>::from(dense_, where) : boxed_;
  }
  Int size(int axis) const { return is_dense_ ? dense_.size[axis] : boxed_.size[axis]; }

 private:
  Dense<Boxed> dense_;
  Boxed boxed_;
  bool is_dense_ = true;
};

// Where a tensor of the result goes: into the caller's memory, or else into new memory. The body either makes the
// tensor here, through `allocate`, or hands it over with `finish`.
template <class Boxed>
class Result {
 public:
  using Scalar = typename Flat<Boxed>::Scalar;
  static constexpr int kAxes = Flat<Boxed>::kAxes;

  Result() = default;
  explicit Result(const Span<Scalar, kAxes>& given) : dense_(given), is_given_(true) {}

  // Others may hold on to the span only as something borrowed.
  Span<Scalar, kAxes> allocate(const Int (&sizes)[kAxes], const char* where) {
    if (!is_given_) dense_ = detail::allocate<Scalar, kAxes>(sizes, where);
    Span<Scalar, kAxes> span{dense_.data, nullptr};
    for (int axis = 0; axis < kAxes; ++axis) span.size[axis] = sizes[axis] < 0 ? 0 : sizes[axis];
    if (is_given_) check_sizes(span, where);
    return span;
  }

  template <class T, int Rank>
  [[gnu::noinline]] void finish(const Span<T, Rank>& tensor, const char* where) {
    if (is_given_) {
      check_sizes(tensor, where);
      copy_flat(dense_.data, tensor);
    } else if constexpr (kIsArray<T>) {
      boxed_ = owned(Rebox<Boxed>::from(tensor, where), where);
      is_dense_ = false;
    } else {
      const bool is_sole_owner = tensor.block != nullptr && is_unique(tensor.block) &&
                                 tensor.block->count == static_cast<std::size_t>(tensor.count());
      dense_ = is_sole_owner ? Dense<Boxed>(tensor) : owned_copy(tensor, where);
    }
  }

  Dense<Boxed> dense() { return take(dense_); }
  Nested<Boxed> nested() { return is_dense_ ? Nested<Boxed>(take(dense_)) : Nested<Boxed>(take(boxed_)); }

 private:
  template <class T, int Rank>
  void check_sizes(const Span<T, Rank>& tensor, const char* where) const {
    Int expected = 0;
    Int found = 0;
    // Rows that do not exist have no size.
    const bool has_no_rows = kIsArray<typename Flat<Boxed>::Element> && tensor.size[0] == 0 && dense_.size[0] == 0;
    if (has_no_rows || has_sizes(tensor, dense_.size, expected, found)) return;
    fail(where, "an output has size %lld, but the result has size %lld", static_cast<long long>(expected),
         static_cast<long long>(found));
  }

  Dense<Boxed> dense_;
  Boxed boxed_;
  bool is_given_ = false;
  bool is_dense_ = true;
};

}  // namespace ks::detail
