#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ks {

namespace detail {

struct HostSpace;

template <class Space>
concept OnHost = std::is_same_v<Space, HostSpace>;

}  // namespace detail

template <class T, int Rank, class Space = detail::HostSpace>
class View;

namespace detail {

// A std::vector, std::array or std::span of T, or anything else that is as flat.
template <class Range, class T>
concept ContiguousOf = requires(Range& range) {
  requires std::is_convertible_v<std::remove_pointer_t<decltype(range.data())>(*)[], T(*)[]>;
  typename std::remove_cvref_t<Range>::reverse_iterator;
  range.size();
};

// Specialised for the types of another library, with `template <int Rank> static View<T, Rank> view(source)`.
template <class Source>
struct ViewAdaptor {};

template <class Source, class T, int Rank>
concept Adapted = requires(Source& source) {
  requires std::is_convertible_v<decltype(ViewAdaptor<std::remove_cvref_t<Source>>::template view<Rank>(source)),
                                 View<T, Rank>>;
};

}  // namespace detail

// Borrows elements that lie at even steps along each axis. T is const where they are only read. Only in the host's
// memory can they be reached one by one.
template <class T, int Rank, class Space>
class View {
 public:
  using Extents = std::array<std::int64_t, Rank>;

  View() = default;
  // Row-major, with no gaps.
  View(T* data, const Extents& sizes) : data_(data), sizes_(sizes), strides_(packed_strides(sizes)) {}
  // Strides count elements, and may be zero or negative.
  View(T* data, const Extents& sizes, const Extents& strides) : data_(data), sizes_(sizes), strides_(strides) {}

  template <detail::ContiguousOf<T> Range>
    requires(Rank == 1 && detail::OnHost<Space>)
  View(Range&& range) : View(range.data(), {static_cast<std::int64_t>(range.size())}) {}  // NOLINT: converts by design.

  template <detail::Adapted<T, Rank> Source>
    requires detail::OnHost<Space>
  View(Source&& source)  // NOLINT: likewise.
      : View(detail::ViewAdaptor<std::remove_cvref_t<Source>>::template view<Rank>(source)) {}

  template <class Mutable>
    requires(std::is_same_v<const Mutable, T> && !std::is_same_v<Mutable, T>)
  View(const View<Mutable, Rank, Space>& other)  // NOLINT: likewise.
      : View(other.data(), other.sizes(), other.strides()) {}

  T* data() const { return data_; }
  const Extents& sizes() const { return sizes_; }
  const Extents& strides() const { return strides_; }
  std::int64_t size(int axis) const { return sizes_[static_cast<std::size_t>(axis)]; }
  // The number of elements.
  std::size_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : sizes_) count *= extent;
    return static_cast<std::size_t>(count);
  }
  bool is_contiguous() const {
    std::int64_t step = 1;
    for (std::size_t axis = Rank; axis-- > 0; step *= sizes_[axis]) {
      if (strides_[axis] != step && sizes_[axis] != 1) return false;
    }
    return true;
  }

  template <class... Indices>
    requires(sizeof...(Indices) == Rank && detail::OnHost<Space>)
  T& operator()(Indices... indices) const {
    std::int64_t offset = 0;
    std::size_t axis = 0;
    ((offset += static_cast<std::int64_t>(indices) * strides_[axis++]), ...);
    return data_[offset];
  }

  // Counts through the elements in row-major order.
  T& operator[](std::size_t position) const
    requires detail::OnHost<Space>
  {
    auto rest = static_cast<std::int64_t>(position);
    std::int64_t offset = 0;
    for (std::size_t axis = Rank - 1; axis > 0; rest /= sizes_[axis--]) offset += rest % sizes_[axis] * strides_[axis];
    return data_[offset + rest * strides_[0]];
  }

 private:
  static Extents packed_strides(const Extents& sizes) {
    Extents strides{};
    std::int64_t step = 1;
    for (std::size_t axis = Rank; axis-- > 0; step *= sizes[axis]) strides[axis] = step;
    return strides;
  }

  T* data_ = nullptr;
  Extents sizes_{};
  Extents strides_{};
};

}  // namespace ks
