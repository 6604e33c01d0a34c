// How tensors enter and leave an exported function, in any space.
#pragma once

#include "ks/detail/packed.h"

namespace ks::detail {

// Whether every row has these sizes. If not, `expected` and `found` are two that differ.
template <class Tensor>
bool has_sizes(const Tensor& tensor, const Int* sizes, Int& expected, Int& found) {
  for (int axis = 0; axis < Tensor::kRank; ++axis) {
    expected = sizes[axis];
    found = tensor.size[axis];
    if (expected != found) return false;
  }
  if constexpr (AnyArray<typename Tensor::Element>) {
    for (Int k = 0; k < tensor.count(); ++k) {
      if (!has_sizes(tensor.at(k), sizes + Tensor::kRank, expected, found)) return false;
    }
  }
  return true;
}

template <class Tensor>
bool is_rectangular(const Tensor& tensor) {
  Int sizes[Flat<Tensor>::kAxes] = {};
  Int expected = 0;
  Int found = 0;
  first_sizes(tensor, sizes);
  return has_sizes(tensor, sizes, expected, found);
}

// Needs: it is rectangular.
template <class Tensor>
Dense<Tensor> as_dense(const Tensor& tensor, const char* where) {
  Int sizes[Flat<Tensor>::kAxes] = {};
  first_sizes(tensor, sizes);
  return scalars_of(tensor, where).part(0, sizes);
}

// These three give the elements of a dense array: in new memory, in memory that lasts, and in memory that its new
// owner may write to.
template <class Tensor>
Owner<Tensor> copy_of(const Tensor& tensor, const char* where) {
  Owner<Tensor> copy = allocate_as<Owner<Tensor>>(tensor.size, where);
  copy_elements(copy, tensor);
  return copy;
}
template <class Tensor>
Owner<Tensor> owned(const Tensor& tensor, const char* where) {
  return is_owned(tensor) ? Owner<Tensor>(tensor) : copy_of(tensor, where);
}
template <class Tensor>
Owner<Tensor> unshared(const Tensor& tensor, const char* where) {
  return is_sole_owner(tensor) ? Owner<Tensor>(tensor) : copy_of(tensor, where);
}

// A tensor of tensors, held densely if it is rectangular and else packed. An exported function has a faster body for
// the first case, or, for a stack of layers, for the case that each layer is rectangular.
template <class Boxed>
class Nested {
 public:
  Nested() = default;
  explicit Nested(Dense<Boxed> dense) : dense_(take(dense)) {}
  explicit Nested(Packed<Boxed> packed) : packed_(take(packed)), is_dense_(false) {}

  // It borrows nothing.
  template <class Source>
  [[gnu::noinline]] static Nested of(const Source& source, const char* where) {
    const Nested rows = is_rectangular(source) ? Nested(as_dense(source, where)) : Nested(pack<Boxed>(source, where));
    return rows.map([&](const auto& array) { return owned(array, where); });
  }

  bool is_dense() const { return is_dense_; }
  const Dense<Boxed>& dense() const { return dense_; }
  const Packed<Boxed>& packed() const { return packed_; }
  Int size(int axis) const { return is_dense_ ? dense_.size[axis] : packed_.size[axis]; }
  bool has_dense_rows() const {
    for (Int k = 0; k < packed_.count(); ++k) {
      if (!is_rectangular(packed_.at(k))) return false;
    }
    return true;
  }

  // However it is held. Needs: it is rectangular wherever `Levels` is dense.
  template <class Levels>
  [[gnu::noinline]] Packed<Levels> as_packed(const char* where) const {
    return is_dense_ ? pack<Levels>(dense_, where) : pack<Levels>(packed_, where);
  }
  [[gnu::noinline]] Boxed as_boxes(const char* where) const {
    return is_dense_ ? rebox<Boxed>(dense_, where) : rebox<Boxed>(packed_, where);
  }

  // The same rows, over what `change` gives for the array of their scalars.
  template <class Change>
  auto map(const Change& change) const {
    using Changed = Nested<typename Flat<Boxed>::template In<typename decltype(change(dense_))::Space>>;
    return is_dense_ ? Changed(change(dense_)) : Changed(packed_.over(change(packed_.scalars)));
  }

 private:
  Dense<Boxed> dense_;
  Packed<Boxed> packed_;
  bool is_dense_ = true;
};

// Where a tensor of the result goes: into the caller's memory, or else into new memory. The body either makes the
// tensor here, through `allocate`, or hands it over with `finish`.
template <class Boxed>
class Result {
  static constexpr int kAxes = Flat<Boxed>::kAxes;
  static constexpr bool kIsNested = Flat<Boxed>::kLevels > 1;

 public:
  Result() = default;
  explicit Result(const Dense<Boxed>& given) : dense_(given), is_given_(true) {}

  auto allocate(const Int (&sizes)[kAxes], const char* where) {
    if (!is_given_) dense_ = allocate_as<Dense<Boxed>>(sizes, where);
    auto made = lend(dense_);
    for (int axis = 0; axis < kAxes; ++axis) made.size[axis] = sizes[axis] < 0 ? 0 : sizes[axis];
    if (is_given_) check_sizes(made, where);
    return made;
  }

  template <class Tensor>
  [[gnu::noinline]] void finish(const Tensor& tensor, const char* where) {
    if (is_given_) {
      check_sizes(tensor, where);
      copy_scalars(dense_, tensor);
    } else if constexpr (AnyArray<typename Tensor::Element>) {
      nested_ = Nested<Boxed>::of(tensor, where);
      is_dense_ = false;
    } else {
      dense_ = unshared(tensor, where);
    }
  }

  // Calls `visit` with the array that holds them.
  template <class Visit>
  void visit_scalars(const Visit& visit) const {
    if constexpr (kIsNested) {
      if (!is_dense_) return nested_.is_dense() ? visit(nested_.dense()) : visit(nested_.packed().scalars);
    }
    visit(dense_);
  }

  Dense<Boxed> dense() { return take(dense_); }
  Nested<Boxed> nested() { return is_dense_ ? Nested<Boxed>(take(dense_)) : take(nested_); }

 private:
  template <class Tensor>
  void check_sizes(const Tensor& tensor, const char* where) const {
    Int expected = 0;
    Int found = 0;
    // Rows that do not exist have no size.
    const bool has_no_rows = kIsNested && tensor.size[0] == 0 && dense_.size[0] == 0;
    if (has_no_rows || has_sizes(tensor, dense_.size, expected, found)) return;
    fail(where, "an output has size %lld, but the result has size %lld", static_cast<long long>(expected),
         static_cast<long long>(found));
  }

  template <class T>
  struct IfNested {
    using type = Unit;
  };
  template <class T>
    requires(Flat<T>::kLevels > 1)
  struct IfNested<T> {
    using type = Nested<T>;
  };

  Dense<Boxed> dense_;
  typename IfNested<Boxed>::type nested_;
  bool is_given_ = false;
  bool is_dense_ = true;
};

}  // namespace ks::detail
