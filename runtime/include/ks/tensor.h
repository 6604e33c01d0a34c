#pragma once

#include "ks/detail/boundary.h"
#include "ks/detail/scalar.h"
#include "ks/view.h"

namespace ks {

namespace detail {

inline constexpr const char* kInCpp = "ks";

template <class T, int Rank>
Span<std::remove_const_t<T>, Rank> span_of(const View<T, Rank>& contiguous) {
  Span<std::remove_const_t<T>, Rank> span{const_cast<std::remove_const_t<T>*>(contiguous.data())};
  for (int axis = 0; axis < Rank; ++axis) {
    if (contiguous.size(axis) < 0) fail_size(kInCpp, contiguous.size(axis));
    span.size[axis] = contiguous.size(axis);
  }
  return span;
}

template <class T, int Rank>
View<T, Rank> view_of(const Span<T, Rank>& span) {
  typename View<T, Rank>::Extents sizes{};
  for (int axis = 0; axis < Rank; ++axis) sizes[static_cast<std::size_t>(axis)] = span.size[axis];
  return {span.data, sizes};
}

// Between views of equal sizes.
template <int Axis = 0, class T, int Rank>
void copy_strided(T* target, const View<T, Rank>& to, const T* source, const View<const T, Rank>& from) {
  const Int target_step = to.strides()[Axis];
  const Int source_step = from.strides()[Axis];
  for (Int k = 0, count = from.size(Axis); k < count; ++k) {
    if constexpr (Axis + 1 < Rank) {
      copy_strided<Axis + 1>(target + k * target_step, to, source + k * source_step, from);
    } else {
      target[k * target_step] = stored(source[k * source_step]);
    }
  }
}

template <class T, int Rank>
Array<T, Rank> copy_of(const View<const T, Rank>& view) {
  Array<T, Rank> copy = allocate<T, Rank>(span_of(view).size, kInCpp);
  if (view.is_contiguous() || kStoredBytes<T> == 0) {
    copy_elements(copy.data, view.data(), copy.count());
  } else {
    copy_strided(copy.data, view_of(copy), view.data(), view);
  }
  return copy;
}

// Generated code reads contiguous memory, so a strided argument is copied.
template <class T, int Rank>
Array<T, Rank> contiguous(const View<const T, Rank>& view) {
  return view.is_contiguous() ? Array<T, Rank>(span_of(view)) : copy_of(view);
}

struct Access;

}  // namespace detail

// Owns its elements, which are contiguous and row-major. A copy has elements of its own.
template <class T, int Rank>
class Tensor {
 public:
  using value_type = T;
  using Extents = typename View<T, Rank>::Extents;

  Tensor() = default;
  // Of zeros.
  explicit Tensor(const Extents& sizes)
      : array_(detail::allocate<T, Rank>(detail::span_of(View<T, Rank>(nullptr, sizes)).size, detail::kInCpp)) {
    detail::clear(array_);
  }
  explicit Tensor(View<const T, Rank> elements) : array_(detail::copy_of(elements)) {}
  Tensor(const Tensor& other) : Tensor(other.view()) {}
  Tensor(Tensor&& other) noexcept : array_(detail::take(other.array_)) { other.array_ = {}; }
  Tensor& operator=(Tensor other) noexcept {
    array_ = detail::take(other.array_);
    return *this;
  }
  ~Tensor() = default;

  // The number of elements.
  std::size_t size() const { return static_cast<std::size_t>(array_.count()); }
  std::int64_t size(int axis) const { return array_.size[axis]; }
  Extents sizes() const { return view().sizes(); }

  T* data() { return array_.data; }
  const T* data() const { return array_.data; }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size(); }
  const T* end() const { return data() + size(); }
  T& operator[](std::size_t position) { return data()[position]; }
  const T& operator[](std::size_t position) const { return data()[position]; }
  template <class... Indices>
  T& operator()(Indices... indices) {
    return view()(indices...);
  }
  template <class... Indices>
  const T& operator()(Indices... indices) const {
    return view()(indices...);
  }

  View<T, Rank> view() { return detail::view_of(array_); }
  View<const T, Rank> view() const { return detail::view_of(array_); }
  operator View<T, Rank>() { return view(); }              // NOLINT(google-explicit-constructor)
  operator View<const T, Rank>() const { return view(); }  // NOLINT(google-explicit-constructor)

 private:
  friend struct detail::Access;

  detail::Array<T, Rank> array_;
};

// Gives the memory that this thread keeps for later calls back to the system.
inline void release_memory() { detail::Memory::local().trim(); }

}  // namespace ks
