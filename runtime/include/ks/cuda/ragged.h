#pragma once

#include "ks/cuda/detail/transfer.h"
#include "ks/cuda/tensor.h"
#include "ks/ragged.h"

namespace ks::cuda {

namespace detail {

// The same elements in buffers of this call's own, as other threads may be reading the originals.
template <class T, int Rank>
Array<T, Rank> borrowed(const Array<T, Rank>& array) {
  if constexpr (Box<T>) {
    return generate<T>(array.size, kInCuda, [&](Int k) { return borrowed(array.read()[k]); });
  } else {
    return contiguous(View<const T, Rank>(view_of(array)));
  }
}

}  // namespace detail

// A tensor of tensors, which may differ in size, with its scalars in device memory. The numbers are as for ks::Ragged.
// It cannot be changed, and copies share their elements. The stream that made it must outlive it.
template <class T, int Outer = 1, int Inner = 1, int... Deeper>
class Ragged {
  using Boxed = typename ks::detail::Boxing<detail::Array, T, Outer, Inner, Deeper...>::type;
  using OnHost = ks::Ragged<T, Outer, Inner, Deeper...>;

 public:
  static constexpr int kAxes = detail::Flat<Boxed>::kAxes;

  Ragged() = default;
  // It waits for the stream.
  explicit Ragged(const OnHost& rows, cudaStream_t stream = nullptr) : stream_(stream) {
    const detail::Call call(stream);
    rows_ = detail::uploaded_rows<Boxed>(ks::detail::Access::rows(rows));
  }

  // The number of rows.
  std::size_t size() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < Outer; ++axis) count *= size(axis);
    return static_cast<std::size_t>(count);
  }
  std::int64_t size(int axis) const {
    return rows_.is_dense() ? rows_.dense().size[axis] : rows_.boxed(detail::kInCuda).size[axis];
  }

  // A view if the row holds scalars, and else a Ragged. Rows count in row-major order.
  auto operator[](std::size_t position) const {
    const detail::Call call(stream_);
    const auto at = static_cast<std::int64_t>(position);
    const auto dense_row = [&] { return rows_.dense().template row<Outer>(at); };
    const auto boxed_row = [&] { return rows_.boxed(detail::kInCuda).read()[at]; };
    if constexpr (sizeof...(Deeper) == 0) {
      return View<const T, Inner>(detail::view_of(rows_.is_dense() ? dense_row() : boxed_row()));
    } else {
      using Row = detail::Nested<typename Boxed::Element>;
      Ragged<T, Inner, Deeper...> row;
      row.rows_ = rows_.is_dense() ? Row(dense_row()) : Row(boxed_row());
      row.stream_ = stream_;
      return row;
    }
  }

  // It waits for the stream, as `synchronize` does.
  OnHost to_host() const {
    const detail::Call call(stream_);
    synchronize(stream_);
    return ks::detail::Access::ragged<OnHost>(
        rows_.template apply<ks::detail::Nested<typename detail::Flat<Boxed>::OnCpu>>(
            [](const auto& array) { return detail::downloaded(detail::borrowed(array)); }));
  }

 private:
  template <class, int, int, int...>
  friend class Ragged;
  friend struct detail::Access;

  detail::Nested<Boxed> rows_;
  cudaStream_t stream_ = nullptr;
};

// The parameter for a tensor of tensors. It takes a Ragged, or a view or tensor of all the axes together.
template <class T, int... Ranks>
class RaggedView {
  using Whole = View<const T, (0 + ... + Ranks)>;

 public:
  RaggedView(const Ragged<T, Ranks...>& rows) : rows_(rows), is_whole_(false) {}  // NOLINT: converts by design.
  template <class Source>
    requires std::is_convertible_v<const Source&, Whole>
  RaggedView(const Source& whole) : whole_(whole) {}  // NOLINT: likewise.

 private:
  friend struct detail::Access;

  Ragged<T, Ranks...> rows_;
  Whole whole_;
  bool is_whole_ = true;
};

}  // namespace ks::cuda
