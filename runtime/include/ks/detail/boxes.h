// Arrays of arrays, in any space. See Note [Memory spaces] in array.h.
#pragma once

#include "ks/detail/array.h"

namespace ks::detail {

// The scalar type under a tensor, and its numbers of axes and of levels.
template <class T>
struct Flat {
  using Scalar = T;
  static constexpr int kAxes = 0;
  static constexpr int kLevels = 0;
  template <class Space>
  using In = T;
};
template <AnyArray Tensor>
struct Flat<Tensor> {
  using Inner = Flat<typename Tensor::Element>;
  using Scalar = typename Inner::Scalar;
  static constexpr int kAxes = Tensor::kRank + Inner::kAxes;
  static constexpr int kLevels = 1 + Inner::kLevels;
  // The same levels, as arrays of that space.
  template <class Space>
  using In = typename Space::template Array<typename Inner::template In<Space>, Tensor::kRank>;
};

template <class Tensor>
using Owner = typename Flat<Tensor>::template In<typename Tensor::Space>;
// Its scalars, under all its axes or under that many.
template <class Tensor, int Rank = Flat<Tensor>::kAxes>
using Dense = typename Tensor::Space::template Array<typename Flat<Tensor>::Scalar, Rank>;

template <class Made>
Made allocate_as(const Int (&sizes)[Made::kRank], const char* where) {
  return Made::Space::template allocate<typename Made::Element, Made::kRank>(sizes, where);
}

// An array of what `make` gives for each position.
template <class Made, class Make>
Made generate(const Int (&sizes)[Made::kRank], const char* where, const Make& make) {
  Made array = allocate_as<Made>(sizes, where);
  for (Int k = 0, count = array.count(); k < count; ++k) array.write()[k] = make(k);
  return array;
}

// What is under the leading axes, which count together. It may be taken before the position is checked.
template <int Leading, class Tensor>
decltype(auto) row_of(const Tensor& tensor, Int position) {
  if constexpr (Tensor::kRank == Leading) {
    return tensor.at(position);
  } else {
    Int sizes[Tensor::kRank - Leading];
    for (int axis = Leading; axis < Tensor::kRank; ++axis) sizes[axis - Leading] = tensor.size[axis];
    const auto first = static_cast<std::size_t>(position) * static_cast<std::size_t>(tensor.count(Leading));
    return tensor.part(static_cast<Int>(first), sizes);
  }
}

template <class Tensor>
Owner<Tensor> zeros_like(const Tensor& model, const char* where) {
  if constexpr (AnyArray<typename Tensor::Element>) {
    return generate<Owner<Tensor>>(model.size, where, [&](Int k) { return zeros_like(model.at(k), where); });
  } else {
    Owner<Tensor> zeros = allocate_as<Owner<Tensor>>(model.size, where);
    clear(zeros);
    return zeros;
  }
}

// The same scalars, where they are, as an array of type `Boxed`, which boxes at least the axes that the source does.
template <class Boxed, class Source>
Boxed rebox(const Source& source, const char* where) {
  if constexpr (__is_same(Boxed, Owner<Source>) && requires { source.write(); }) {
    return source;
  } else {
    Int sizes[Boxed::kRank];
    for (int axis = 0; axis < Boxed::kRank; ++axis) sizes[axis] = source.size[axis];
    return generate<Boxed>(
        sizes, where, [&](Int k) { return rebox<typename Boxed::Element>(row_of<Boxed::kRank>(source, k), where); });
  }
}

}  // namespace ks::detail
