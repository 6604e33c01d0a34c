#pragma once

#include "ks/tensor.h"

namespace ks {

namespace detail {

// Arrays of arrays, of these ranks from the outside.
template <template <class, int> class Level, class T, int... Ranks>
struct Boxing {
  using type = T;
};
template <template <class, int> class Level, class T, int First, int... Rest>
struct Boxing<Level, T, First, Rest...> {
  using type = Level<typename Boxing<Level, T, Rest...>::type, First>;
};

// Copies ranges of ranges, down to anything that converts to a view.
template <class Boxed, class Rows>
Boxed box_rows(const Rows& rows) {
  using Element = typename Flat<Boxed>::Element;
  if constexpr (kIsArray<Element>) {
    Boxed boxed = allocate<Element, 1>({static_cast<Int>(rows.size())}, kInCpp);
    for (Int k = 0; const auto& row : rows) boxed.data[k++] = box_rows<Element>(row);
    return boxed;
  } else if constexpr (std::is_convertible_v<const Rows&, View<const Element, Flat<Boxed>::kAxes>>) {
    return copy_of(View<const Element, Flat<Boxed>::kAxes>(rows));
  } else {
    Boxed row = allocate<Element, 1>({static_cast<Int>(rows.size())}, kInCpp);
    for (Int k = 0; const Element element : rows) row.data[k++] = element;
    return row;
  }
}

template <class Rows>
concept RangeOfRanges = requires(const Rows& rows) { (*rows.begin()).size(); };

}  // namespace detail

// A tensor of tensors, which may differ in size. The numbers are the ranks of its levels, from the outside, so
// Ragged<float> is `Vec (Vec Float)` and Ragged<float, 1, 2> is `Vec (Tensor 2 Float)`. It cannot be changed, and
// copies share their elements.
template <class T, int Outer = 1, int Inner = 1, int... Deeper>
class Ragged {
  using Boxed = typename detail::Boxing<detail::Array, T, Outer, Inner, Deeper...>::type;
  using Row = typename detail::Flat<Boxed>::Element;

 public:
  static constexpr int kAxes = detail::Flat<Boxed>::kAxes;

  Ragged() = default;
  // Copies nested std::vectors or the like.
  template <detail::RangeOfRanges Rows>
    requires(Outer == 1)
  Ragged(const Rows& rows)  // NOLINT: converts by design.
      : rows_(detail::Nested<Boxed>::packed(detail::box_rows<Boxed>(rows), detail::kInCpp)) {}
  explicit Ragged(View<const T, kAxes> elements) : rows_(detail::copy_of(elements)) {}

  // The number of rows.
  std::size_t size() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < Outer; ++axis) count *= size(axis);
    return static_cast<std::size_t>(count);
  }
  std::int64_t size(int axis) const { return rows_.size(axis); }

  // A view if the row holds scalars, and else a Ragged. Rows count in row-major order.
  auto operator[](std::size_t position) const {
    const auto at = static_cast<std::int64_t>(position);
    if constexpr (sizeof...(Deeper) == 0) {
      return View<const T, Inner>(
          detail::view_of(rows_.is_dense() ? dense_row(at) : rows_.boxed(detail::kInCpp).data[at]));
    } else {
      Ragged<T, Inner, Deeper...> row;
      row.rows_ = rows_.is_dense() ? detail::Nested<Row>(detail::Dense<Row>(dense_row(at)))
                                   : detail::Nested<Row>(rows_.boxed(detail::kInCpp).data[at]);
      return row;
    }
  }

 private:
  template <class, int, int, int...>
  friend class Ragged;
  friend struct detail::Access;

  auto dense_row(std::int64_t at) const { return detail::Rebox<Boxed>::part(rows_.dense(), at); }

  detail::Nested<Boxed> rows_;
};

namespace detail {

// Passes between the public types and those of generated code.
struct Access {
  template <class T, int Rank>
  static Tensor<T, Rank> tensor(Array<T, Rank> array) {
    Tensor<T, Rank> tensor;
    tensor.array_ = take(array);
    return tensor;
  }
  template <class T, int Rank>
  static Array<T, Rank> array(Tensor<T, Rank> tensor) {
    return take(tensor.array_);
  }

  template <class Public, class Boxed>
  static Public ragged(Nested<Boxed> rows) {
    Public ragged;
    ragged.rows_ = take(rows);
    return ragged;
  }
  template <class Public>
  static const auto& rows(const Public& ragged) {
    return ragged.rows_;
  }
};

}  // namespace detail

// The parameter for a tensor of tensors. It takes a Ragged, what converts to one, or a view of all the axes together,
// which it does not copy.
template <class T, int... Ranks>
class RaggedView {
  using Boxed = typename detail::Boxing<detail::Array, T, Ranks...>::type;
  using Whole = View<const T, detail::Flat<Boxed>::kAxes>;

 public:
  template <class Source>
    requires std::is_convertible_v<const Source&, Whole> || std::is_convertible_v<const Source&, Ragged<T, Ranks...>>
  RaggedView(const Source& source) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_convertible_v<const Source&, Whole>) {
      rows_ = detail::Nested<Boxed>(detail::contiguous(Whole(source)));
    } else {
      rows_ = detail::Access::rows(Ragged<T, Ranks...>(source));
    }
  }

 private:
  friend struct detail::Access;

  detail::Nested<Boxed> rows_;
};

}  // namespace ks
