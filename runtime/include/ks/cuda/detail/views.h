// Between the caller's views, which may be strided, and the arrays of generated code.
#pragma once

#include "ks/cuda/detail/kernels/copy_strided.h"
#include "ks/cuda/detail/launch.h"
#include "ks/detail/views.h"

namespace ks::cuda::detail {

// Between a view and as many contiguous elements.
template <class T, int Rank>
void copy_strided(const ks::View<T, Rank, DeviceSpace>& view, const void* contiguous, bool gathers) {
  device::StridedCopy job{const_cast<std::remove_const_t<T>*>(view.data()),
                          const_cast<void*>(contiguous),
                          gathers,
                          kStoredBytes<T>,
                          Rank,
                          {},
                          {}};
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    job.size[axis] = view.sizes()[axis];
    job.stride[axis] = view.strides()[axis];
  }
  Launch(span_of(view).size, kInCuda).run(KS_KERNEL(device, copy_strided_elements), job);
}

// The same addresses, for arithmetic alone.
template <class T, int Rank>
ks::View<T, Rank> layout_of(const ks::View<T, Rank, DeviceSpace>& view) {
  return {view.data(), view.sizes(), view.strides()};
}

// An array of the view's sizes, with no elements yet.
template <class T, int Rank, class Element = std::remove_const_t<T>>
Array<Element, Rank> allocate_for(const ks::View<T, Rank, DeviceSpace>& view) {
  if (Portable<Element> && view.size() * kStoredBytes<Element> > 0) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, view.data()));
    // What a graph is to allocate may not be known to the driver yet.
    if (attributes.type == cudaMemoryTypeUnregistered && !queue().is_captured())
      fail(kInCuda, "a view points to memory of the host");
  }
  return allocate<Element, Rank>(span_of(view).size, kInCuda);
}

// Generated code reads contiguous memory, so a strided argument is copied. The elements of a String stay on the host.
template <class T, int Rank>
Array<T, Rank> contiguous(const ks::View<const T, Rank, DeviceSpace>& view) {
  const Array<T, Rank> array = allocate_for(view);
  if constexpr (!Portable<T>) {
    for (std::size_t k = 0; k < view.size(); ++k) array.write()[k] = layout_of(view)[k];
  } else if (view.is_contiguous() || kStoredBytes<T> == 0) {
    array.buffer()->borrow(const_cast<T*>(view.data()), true);
  } else {
    copy_strided(view, array.for_writing().data, true);
  }
  return array;
}

template <class T, int Rank>
Array<T, Rank> borrow(const Array<T, Rank>& array) {
  return contiguous(ks::View<const T, Rank, DeviceSpace>(view_of(array)));
}

template <class T, int Rank>
Array<T, Rank> stage(const ks::View<T, Rank, DeviceSpace>& view) {
  const Array<T, Rank> array = allocate_for(view);
  if (Portable<T> && view.is_contiguous()) array.buffer()->borrow(view.data(), false);
  return array;
}

template <class T, int Rank>
void unstage(const ks::View<T, Rank, DeviceSpace>& view, const Array<T, Rank>& staged) {
  if constexpr (Portable<T>) {
    const auto elements = staged.for_reading();
    if (!view.is_contiguous()) copy_strided(view, elements.data, false);
  } else {
    for (Int k = 0; k < staged.count(); ++k) layout_of(view)[static_cast<std::size_t>(k)] = staged.at(k);
  }
}

// Copies between the host and the device. Each waits for the stream.
template <class T>
void transfer(T* target, const T* source, Int count, cudaMemcpyKind direction) {
  queue().refuse_capture(kInCuda);
  if constexpr (!Portable<T>) {
    for (Int k = 0; k < count; ++k) target[k] = source[k];
  } else if (const std::size_t bytes = static_cast<std::size_t>(count) * kStoredBytes<T>; bytes > 0) {
    check(cudaMemcpyAsync(target, source, bytes, direction, queue().stream));
  }
  queue().wait();
}

template <class T, int Rank>
Array<T, Rank> upload(const Array<T, Rank>& target, const ks::detail::Span<T, Rank>& host) {
  transfer(address_of(target, true), host.data, host.count(), cudaMemcpyHostToDevice);
  return target;
}

template <class T, int Rank>
ks::detail::Array<T, Rank> download(const Array<T, Rank>& array) {
  const auto copy = ks::detail::allocate<T, Rank>(array.size, kInCuda);
  transfer(copy.data, address_of(array), array.count(), cudaMemcpyDeviceToHost);
  return copy;
}

}  // namespace ks::cuda::detail
