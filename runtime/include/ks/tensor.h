#pragma once

#include "ks/detail/views.h"

namespace ks {

namespace detail {
struct Access;
}

// Owns its elements, which are contiguous and row-major. On the host a copy has elements of its own. On a device they
// are allocated and freed in the order of the stream that made them, which must outlive the tensor.
template <class T, int Rank, class Space = detail::HostSpace>
class Tensor {
  using Elements = typename Space::template Array<T, Rank>;
  using Stream = typename Space::Stream;
  using Call = typename Space::Call;
  static constexpr bool kIsOnHost = detail::OnHost<Space>;

 public:
  using value_type = T;
  using Extents = typename View<T, Rank>::Extents;

  Tensor() = default;
  // Of zeros.
  explicit Tensor(const Extents& sizes, Stream stream = {}) {
    const Call call(stream);
    Elements zeros = allocate(sizes);
    clear(zeros);
    adopt(detail::take(zeros));
  }
  // A copy.
  explicit Tensor(View<const T, Rank, Space> elements, Stream stream = {}) {
    const Call call(stream);
    adopt(detail::owned(contiguous(elements), Space::kName));
  }
  // A copy of a std::vector. It is implicit so that one can fill a field of a record.
  template <detail::ContiguousOf<const T> Vector>
    requires(Rank == 1 && kIsOnHost && requires { typename Vector::allocator_type; })
  Tensor(const Vector& elements)  // NOLINT(google-explicit-constructor)
      : Tensor(View<const T, Rank, Space>(elements)) {}
  // A copy of elements on the host. It waits for the stream, so they may be changed as soon as it returns.
  explicit Tensor(View<const T, Rank> elements, Stream stream = {})
    requires(!kIsOnHost)
  {
    const Call call(stream);
    adopt(upload(allocate(elements.sizes()), detail::contiguous(elements)));
  }

  // On a device a copy would need a stream, so it is made from `view()`.
  Tensor(const Tensor& other)
    requires kIsOnHost
      : Tensor(other.view()) {}
  Tensor(Tensor&& other) noexcept : array_(detail::take(other.array_)), view_(other.view_), stream_(other.stream_) {
    other.array_ = {};
    other.view_ = {};
  }
  Tensor& operator=(Tensor other) noexcept {
    array_ = detail::take(other.array_);
    view_ = other.view_;
    stream_ = other.stream_;
    return *this;
  }
  ~Tensor() = default;

  // The number of elements.
  std::size_t size() const { return view_.size(); }
  std::int64_t size(int axis) const { return view_.size(axis); }
  Extents sizes() const { return view_.sizes(); }
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }

  View<T, Rank, Space> view() { return view_; }
  View<const T, Rank, Space> view() const { return view_; }
  operator View<T, Rank, Space>() { return view(); }              // NOLINT(google-explicit-constructor)
  operator View<const T, Rank, Space>() const { return view(); }  // NOLINT(google-explicit-constructor)

  // clang-format off
  T* begin() requires kIsOnHost { return data(); }
  const T* begin() const requires kIsOnHost { return data(); }
  T* end() requires kIsOnHost { return data() + size(); }
  const T* end() const requires kIsOnHost { return data() + size(); }
  T& operator[](std::size_t position) requires kIsOnHost { return data()[position]; }
  const T& operator[](std::size_t position) const requires kIsOnHost { return data()[position]; }
  T& operator()(auto... indices) requires kIsOnHost { return view_(indices...); }
  const T& operator()(auto... indices) const requires kIsOnHost { return view_(indices...); }

  Stream stream() const requires(!kIsOnHost) { return stream_; }
  // clang-format on

  // It waits for the stream.
  Tensor<T, Rank> to_host() const
    requires(!kIsOnHost)
  {
    const Call call(stream_);
    Tensor<T, Rank> copy;
    copy.adopt(download(array_));
    return copy;
  }

 private:
  template <class, int, class>
  friend class Tensor;
  friend struct detail::Access;

  static Elements allocate(const Extents& sizes) {
    return detail::allocate_as<Elements>(detail::span_of(View<T, Rank>(nullptr, sizes)).size, Space::kName);
  }

  void adopt(Elements array) {
    array_ = detail::take(array);
    view_ = detail::view_of(array_, true);
    stream_ = Space::stream();
  }

  Elements array_;
  View<T, Rank, Space> view_;
  Stream stream_{};
};

// Gives the memory that this thread keeps for later calls back to the system.
inline void release_memory() { detail::Memory::local().trim(); }

}  // namespace ks
