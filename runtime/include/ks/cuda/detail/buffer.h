// The tensors of generated host code. Their elements move between the host and the device when they are needed there,
// so kernels and host code mix in any order, and data that only kernels touch never leaves the device.
#pragma once

#include "ks/cuda/detail/kernel.h"
#include "ks/cuda/detail/kernels/write_table.h"
#include "ks/cuda/detail/span.h"
#include "ks/detail/boxes.h"

namespace ks::cuda::detail {

// See Note [Memory spaces] in ks/detail/array.h.
struct DeviceSpace;

// Boxes, records and strings stay on the host.
template <class T>
concept Portable = Real<T> || Narrow<T> || __is_same(T, Int) || __is_same(T, bool) || __is_same(T, Unit);

template <class T>
class Buffer {
 public:
  // Neither side gets memory before it is used.
  void reserve(Int count, const char* where) {
    count_ = count;
    where_ = where;
    if constexpr (!Portable<T>) fetch();
  }
  // Takes memory of the caller's for the device's side.
  void borrow(T* device, bool holds_elements) {
    device_ = device;
    is_callers_ = true;
    state_ = holds_elements ? State::kOnDevice : State::kUnset;
  }
  // Takes an array of the host's, which is never written, for that side.
  void mirror(const ks::detail::Span<T, 1>& host) {
    count_ = host.size[0];
    host_ = host;
    state_ = State::kOnHost;
  }
  // The caller may write to it later, so no other result may share it.
  void promise_to_caller() { is_callers_ = true; }
  void clear() {
    if constexpr (Portable<T>) state_ = State::kZeros;
  }

  Int count() const { return count_; }
  bool is_callers() const { return is_callers_; }

  const ks::detail::Array<T, 1>& on_host(bool writes) {
    if (state_ != State::kOnHost && state_ != State::kOnBoth) fetch();
    if (writes) state_ = State::kOnHost;
    return host_;
  }

  T* on_device(bool writes) {
    if (state_ != State::kOnDevice && state_ != State::kOnBoth) send();
    if (writes) state_ = State::kOnDevice;
    return device_;
  }

  // For a mirror, where a wait does no harm.
  void copy_to_device() { send(true); }

 private:
  enum class State : unsigned char { kUnset, kZeros, kOnHost, kOnDevice, kOnBoth };

  std::size_t bytes() const { return static_cast<std::size_t>(count_) * kStoredBytes<T>; }

  [[gnu::noinline]] void fetch() {
    if (host_.data == nullptr) host_ = ks::detail::allocate<T, 1>({count_}, where_);
    if (state_ == State::kZeros) ks::detail::clear(host_);
    if (state_ == State::kOnDevice && bytes() > 0) transfer(host_.data, device_, cudaMemcpyDeviceToHost);
    state_ = state_ == State::kOnDevice ? State::kOnBoth : State::kOnHost;
  }

  [[gnu::noinline]] void send(bool may_wait = false) {
    if (device_ == nullptr) {
      owned_ = queue().allocate(bytes(), where_);
      device_ = static_cast<T*>(owned_.data());
    }
    if (state_ == State::kZeros && bytes() > 0) check(cudaMemsetAsync(device_, 0, bytes(), queue().stream), where_);
    if (state_ == State::kOnHost && bytes() > 0 && (may_wait || !try_sending_table()))
      transfer(device_, host_.data, cudaMemcpyHostToDevice);
    state_ = state_ == State::kOnHost ? State::kOnBoth : State::kOnDevice;
  }

  // Such as the offsets of ragged rows, unless it would take too many launches.
  bool try_sending_table() const {
    constexpr Int kPart = device::kLargestBlock;
    constexpr Int kLongest = 64 * kPart;
    if constexpr (__is_same(T, Int)) {
      for (Int first = 0; first < count_ && count_ <= kLongest; first += kPart) {
        const device::Span<Int, 1> part{device_ + first, {min(kPart, count_ - first)}};
        device::Table table{};
        for (Int k = 0; k < part.size[0]; ++k) table.entries[k] = host_.data[first + k];
        check(KS_KERNEL(device, write_table).start(configuration_of(1, kPart), part, table), where_);
      }
    }
    return __is_same(T, Int) && count_ <= kLongest;
  }

  // Either way the host's side is about to be read, written or freed, so the copy must be over.
  void transfer(void* target, const void* source, cudaMemcpyKind direction) const {
    queue().refuse_capture(where_);
    check(cudaMemcpyAsync(target, source, bytes(), direction, queue().stream), where_);
    queue().wait();
  }

  ks::detail::Array<T, 1> host_;
  T* device_ = nullptr;
  DeviceMemory owned_;
  Int count_ = 0;
  const char* where_ = kInCuda;
  State state_ = State::kUnset;
  bool is_callers_ = false;
};

// Contiguous, row-major elements in a buffer that it shares with its rows and its copies.
template <class T, int Rank>
struct Array {
  using Space = DeviceSpace;
  using Element = T;
  static constexpr int kRank = Rank;

  ks::detail::Array<Buffer<T>, 1> shared;  // One buffer, or none if there are no elements.
  Int offset = 0;
  Int size[Rank] = {};

  Buffer<T>* buffer() const { return shared.data; }
  Int count(int first_axis = 0) const { return from(nullptr).count(first_axis); }

  Array<T, Rank - 1> row(Int index) const
    requires(Rank > 1)
  {
    return row_of<1>(*this, index);
  }

  template <int PartRank>
  Array<T, PartRank> part(Int first, const Int (&sizes)[PartRank]) const {
    Array<T, PartRank> run{shared, add(offset, first)};
    for (int axis = 0; axis < PartRank; ++axis) run.size[axis] = sizes[axis];
    return run;
  }

  const T& at(Int position) const { return read()[position]; }
  const T* read() const { return buffer()->on_host(false).data + offset; }
  T* write() const { return buffer()->on_host(true).data + offset; }
  device::Span<T, Rank> for_reading() const { return on_device(false); }
  device::Span<T, Rank> for_writing() const { return on_device(true); }

 private:
  device::Span<T, Rank> on_device(bool writes) const {
    T* const start = buffer() == nullptr ? nullptr : buffer()->on_device(writes);
    return from(start == nullptr ? nullptr : start + offset);
  }
  device::Span<T, Rank> from(T* data) const {
    device::Span<T, Rank> span{data};
    for (int axis = 0; axis < Rank; ++axis) span.size[axis] = size[axis];
    return span;
  }
};

// Host code around kernels is not worth borrowing for.
template <class T, int Rank>
using Span = Array<T, Rank>;

template <class T, int Rank>
[[gnu::noinline]] Array<T, Rank> allocate(const Int (&sizes)[Rank], const char* where) {
  ks::detail::Span<T, Rank> shape;
  const auto count = static_cast<Int>(set_sizes(shape, sizes, where));
  Array<T, Rank> array{ks::detail::allocate<Buffer<T>, 1>({1}, where)};
  for (int axis = 0; axis < Rank; ++axis) array.size[axis] = shape.size[axis];
  array.buffer()->reserve(count, where);
  return array;
}

// Of an array that has just been allocated.
template <class T, int Rank>
void clear(const Array<T, Rank>& array) {
  array.buffer()->clear();
}

template <class T, int TargetRank, int Rank>
void copy_elements(const Array<T, TargetRank>& target, const Array<T, Rank>& source) {
  if constexpr (!Portable<T>) {
    for (Int k = 0; k < source.count(); ++k) target.write()[k] = source.at(k);
  } else if (const std::size_t bytes = static_cast<std::size_t>(source.count()) * kStoredBytes<T>; bytes > 0) {
    check(cudaMemcpyAsync(target.for_writing().data, source.for_reading().data, bytes, cudaMemcpyDeviceToDevice,
                          queue().stream));
  }
}

template <class T, int Rank>
bool is_owned(const Array<T, Rank>& array) {
  return array.buffer() != nullptr && !array.buffer()->is_callers();
}

template <class T, int Rank>
bool is_sole_owner(const Array<T, Rank>& array) {
  return is_owned(array) && is_unique(array.shared.block) && array.buffer()->count() == array.count();
}

template <class T, int Rank>
Array<T, Rank> lend(const Array<T, Rank>& array) {
  array.buffer()->promise_to_caller();
  return array;
}

// Even what the host has computed is then on the device, if it can be.
template <class T, int Rank>
T* address_of(const Array<T, Rank>& array, bool writes = false) {
  if constexpr (Portable<T>) {
    return (writes ? array.for_writing() : array.for_reading()).data;
  } else {
    return array.count() > 0 ? array.write() : nullptr;
  }
}

template <class T, int Rank>
ks::detail::Array<T, Rank> on_host(const Array<T, Rank>& array) {
  if (array.buffer() != nullptr) return array.buffer()->on_host(false).part(array.offset, array.size);
  return ks::detail::allocate<T, Rank>(array.size, kInCuda);
}

// For the tangents in records.
template <class T, int Rank>
Array<T, Rank> operator+(const Array<T, Rank>& a, const Array<T, Rank>& b) {
  return generate<Array<T, Rank>>(a.size, "a derivative", [&](Int k) { return a.at(k) + b.at(k); });
}

struct DeviceSpace {
  template <class T, int Rank>
  using Array = detail::Array<T, Rank>;
  static constexpr const char* kName = kInCuda;

  using Stream = cudaStream_t;
  using Call = detail::Call;
  static Stream stream() { return queue().stream; }

  template <class T, int Rank>
  static Array<T, Rank> allocate(const Int (&sizes)[Rank], const char* where) {
    return detail::allocate<T, Rank>(sizes, where);
  }
  template <class T, int Rank>
  static Array<T, Rank> mirror(const ks::detail::Span<T, Rank>& host) {
    const Array<T, Rank> array = allocate<T, Rank>(host.size, kName);
    array.buffer()->mirror(host.part(0, {host.count()}));
    return array;
  }
};

}  // namespace ks::cuda::detail
