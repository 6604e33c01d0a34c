// Between the caller's views, which may be strided, and the arrays of generated code.
#pragma once

#include "ks/detail/boundary.h"
#include "ks/detail/scalar.h"
#include "ks/view.h"

namespace ks::detail {

// Of a view in another space, only the sizes are of use.
template <class T, int Rank, class Space>
Span<std::remove_const_t<T>, Rank> span_of(const View<T, Rank, Space>& contiguous) {
  Span<std::remove_const_t<T>, Rank> span{const_cast<std::remove_const_t<T>*>(contiguous.data())};
  for (int axis = 0; axis < Rank; ++axis) {
    if (contiguous.size(axis) < 0) fail_size(kInCpp, contiguous.size(axis));
    span.size[axis] = contiguous.size(axis);
  }
  return span;
}

template <class Tensor, class Viewed = View<typename Tensor::Element, Tensor::kRank, typename Tensor::Space>>
Viewed view_of(const Tensor& array, bool writes = false) {
  typename Viewed::Extents sizes{};
  for (int axis = 0; axis < Tensor::kRank; ++axis) sizes[static_cast<std::size_t>(axis)] = array.size[axis];
  return {address_of(array, writes), sizes};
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
[[gnu::noinline]] Array<T, Rank> contiguous_copy(View<const T, Rank> view) {
  Array<T, Rank> copy = allocate<T, Rank>(span_of(view).size, kInCpp);
  copy_strided(copy.data, view_of(copy), view.data(), view);
  return copy;
}

// Generated code reads contiguous memory, so a strided argument is copied.
template <class T, int Rank>
inline Array<T, Rank> contiguous(const View<const T, Rank>& view) {
  if (view.is_contiguous() || kStoredBytes<T> == 0) return span_of(view);
  return contiguous_copy(view);
}

// It writes contiguous memory too, so a strided output is made apart,
template <class T, int Rank>
Array<T, Rank> stage(const View<T, Rank>& view) {
  return view.is_contiguous() ? Array<T, Rank>(span_of(view)) : allocate<T, Rank>(span_of(view).size, kInCpp);
}

// and then copied into place.
template <class T, int Rank>
void unstage(const View<T, Rank>& view, const Span<T, Rank>& staged) {
  if (!view.is_contiguous()) copy_strided(view.data(), view, staged.data, View<const T, Rank>(view_of(staged)));
}

}  // namespace ks::detail
