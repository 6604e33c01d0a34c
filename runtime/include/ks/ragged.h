#pragma once

#include "ks/tensor.h"

namespace ks {

namespace detail {

// Arrays of arrays, of these ranks from the outside.
template <class Space, class T, int... Ranks>
struct Boxing {
  using type = T;
};
template <class Space, class T, int First, int... Rest>
struct Boxing<Space, T, First, Rest...> {
  using type = typename Space::template Array<typename Boxing<Space, T, Rest...>::type, First>;
};
template <class Space, class T, int... Ranks>
using Boxes = typename Boxing<Space, T, Ranks...>::type;

// Of ranges of ranges, down to anything that converts to a view. It borrows the rows that outlast the call.
template <class Boxed, class Rows>
Boxed box_rows(Rows&& rows) {
  using Element = typename Boxed::Element;
  using Row = View<const Element, Boxed::kRank>;
  if constexpr (!AnyArray<Element> && std::is_convertible_v<const Rows&, Row>) {
    const Boxed row = contiguous(Row(rows));
    return std::is_lvalue_reference_v<Rows> ? row : owned(row, kInCpp);
  } else {
    auto next = rows.begin();
    return generate<Boxed>({static_cast<Int>(rows.size())}, kInCpp, [&](Int k) -> Element {
      if (k > 0) ++next;
      if constexpr (!AnyArray<Element>) {
        return *next;
      } else if constexpr (std::is_lvalue_reference_v<Rows>) {
        return box_rows<Element>(*next);
      } else {
        return box_rows<Element>(std::remove_cvref_t<decltype(*next)>(*next));
      }
    });
  }
}

template <class Rows>
concept RangeOfRanges = requires(const Rows& rows) { (*rows.begin()).size(); };

}  // namespace detail

// A tensor of tensors, which may differ in size, with all their scalars end to end. The numbers are the ranks of its
// levels, from the outside. It cannot be changed, and copies share their elements. On a device, the stream that made
// it must outlive it.
template <class Space, class T, int Outer, int... Inner>
class BasicRagged {
  using Boxed = detail::Boxes<Space, T, Outer, Inner...>;
  using Rows = detail::Nested<Boxed>;
  using OnHost = BasicRagged<detail::HostSpace, T, Outer, Inner...>;
  using Stream = typename Space::Stream;
  using Call = typename Space::Call;
  static constexpr bool kIsOnHost = detail::OnHost<Space>;

 public:
  static constexpr int kAxes = detail::Flat<Boxed>::kAxes;

  BasicRagged() = default;
  // Copies nested std::vectors or the like.
  template <detail::RangeOfRanges Ranges>
    requires(Outer == 1 && kIsOnHost)
  BasicRagged(const Ranges& rows)  // NOLINT: converts by design.
      : rows_(Rows::of(detail::box_rows<Boxed>(rows), Space::kName)) {}
  explicit BasicRagged(View<const T, kAxes> elements)
    requires kIsOnHost
      : rows_(detail::owned(detail::contiguous(elements), Space::kName)) {}
  // A copy of one on the host. It waits for the stream.
  template <class Source>
    requires(!kIsOnHost && std::is_convertible_v<const Source&, OnHost>)
  explicit BasicRagged(const Source& rows, Stream stream = {}) : stream_(stream) {
    const Call call(stream);
    rows_ = OnHost(rows).rows_.map([]<class Host>(const Host& array) {
      return upload(detail::allocate_as<detail::Dense<Boxed, Host::kRank>>(array.size, Space::kName), array);
    });
  }

  // The number of rows.
  std::size_t size() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < Outer; ++axis) count *= size(axis);
    return static_cast<std::size_t>(count);
  }
  std::int64_t size(int axis) const { return rows_.size(axis); }

  // A view if the row holds scalars, and else a Ragged. Rows count in row-major order.
  auto operator[](std::size_t position) const {
    const Call call(stream_);
    const auto at = static_cast<std::int64_t>(position);
    const auto dense_row = [&] { return detail::row_of<Outer>(rows_.dense(), at); };
    if constexpr (sizeof...(Inner) == 1) {
      return View<const T, kAxes - Outer, Space>(
          detail::view_of(rows_.is_dense() ? dense_row() : rows_.packed().at(at)));
    } else {
      using Row = detail::Nested<typename Boxed::Element>;
      BasicRagged<Space, T, Inner...> row;
      row.rows_ = rows_.is_dense() ? Row(dense_row()) : Row(rows_.packed().at(at));
      row.stream_ = stream_;
      return row;
    }
  }

  // It waits for the stream.
  OnHost to_host() const
    requires(!kIsOnHost)
  {
    const Call call(stream_);
    OnHost copy;
    copy.rows_ = rows_.map([](const auto& array) { return download(array); });
    return copy;
  }

 private:
  template <class, class, int, int...>
  friend class BasicRagged;
  friend struct detail::Access;

  Rows rows_;
  Stream stream_{};
};

// The parameter for a tensor of tensors. It takes a Ragged, what converts to one, or a view of all the axes together,
// which it does not copy.
template <class Space, class T, int... Ranks>
class BasicRaggedView {
  using Whole = View<const T, (0 + ... + Ranks), Space>;
  using Rows = BasicRagged<Space, T, Ranks...>;

 public:
  template <class Source>
    requires std::is_convertible_v<const Source&, Whole>
  BasicRaggedView(const Source& whole) : whole_(whole), is_whole_(true) {}  // NOLINT: converts by design.
  template <class Source>
    requires(std::is_convertible_v<const Source&, Rows> && !std::is_convertible_v<const Source&, Whole>)
  BasicRaggedView(const Source& rows) : rows_(rows) {}  // NOLINT: likewise.

 private:
  friend struct detail::Access;

  Rows rows_;
  Whole whole_;
  bool is_whole_ = false;
};

// Ragged<float> is `Vec (Vec Float)`, and Ragged<float, 1, 2> is `Vec (Tensor 2 Float)`.
template <class T, int Outer = 1, int Inner = 1, int... Deeper>
using Ragged = BasicRagged<detail::HostSpace, T, Outer, Inner, Deeper...>;
template <class T, int... Ranks>
using RaggedView = BasicRaggedView<detail::HostSpace, T, Ranks...>;

namespace detail {

// Passes between the public types and those of generated code, during a call.
struct Access {
  template <class Elements>
  static auto tensor(Elements array) {
    Tensor<typename Elements::Element, Elements::kRank, typename Elements::Space> tensor;
    tensor.adopt(take(array));
    return tensor;
  }
  template <class T, int Rank, class Space>
  static auto array(Tensor<T, Rank, Space> tensor) {
    return take(tensor.array_);
  }

  template <class Public, class Boxed>
  static Public ragged(Nested<Boxed> rows) {
    // From now on any thread may read it, so the scalars must not have to move.
    rows.is_dense() ? address_of(rows.dense()) : address_of(rows.packed().scalars);
    Public ragged;
    ragged.rows_ = take(rows);
    ragged.stream_ = Boxed::Space::stream();
    return ragged;
  }
  template <class Space, class T, int... Ranks>
  static const auto& rows(const BasicRagged<Space, T, Ranks...>& ragged) {
    return ragged.rows_;
  }
  template <class Space, class T, int... Ranks>
  static auto rows(const BasicRaggedView<Space, T, Ranks...>& view) {
    if (view.is_whole_) return Nested<Boxes<Space, T, Ranks...>>(contiguous(view.whole_));
    return view.rows_.rows_.map([](const auto& array) { return borrow(array); });
  }
};

}  // namespace detail
}  // namespace ks
