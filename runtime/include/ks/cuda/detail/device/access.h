// How a kernel makes tensors, and touches their elements.
#pragma once

#include "ks/cuda/detail/device/intrinsics.h"
#include "ks/cuda/detail/span.h"

namespace ks::cuda::detail::device {

// Nothing in a kernel owns memory, so the statements that move owners about only copy.
template <class T>
KS_DEVICE T take(T value) {
  return value;
}

template <class T, int Rank>
KS_DEVICE Span<T, Rank> make_span(T* data, const Int (&sizes)[Rank]) {
  Span<T, Rank> span{data};
  for (int axis = 0; axis < Rank; ++axis) span.size[axis] = max(sizes[axis], Int{0});
  return span;
}

template <class T>
KS_DEVICE T load(const T& element) {
  KS_SIMULATED(note_load(&element));
  return stored(element);
}

template <class T, class Value>
KS_DEVICE void store(T& element, Value value) {
  KS_SIMULATED(note_store(&element));
  element = value;
}

// Of an element that the kernel never writes, so that the load may pass its stores.
template <class T>
KS_DEVICE T load_unchanging(const T& element) {
  KS_SIMULATED(note_load(&element));
  if constexpr (Narrow<T>) {
    return {__ldg(&element.bits)};
  } else {
    return __ldg(&element);
  }
}

// To an element that no other thread adds to.
template <class T, class Term>
KS_DEVICE void add_alone(T& element, Term term) {
  if constexpr (Real<T>) {
    store(element, load(element) + term);
  } else {
    store(element, add(load(element), term));
  }
}

template <class T, class Term>
KS_DEVICE void add_atomically(T& element, Term term) {
  KS_SIMULATED(note_atomic(&element));
  if constexpr (Real<T>) {
    atomicAdd(&element, static_cast<T>(term));
  } else {
    atomicAdd(reinterpret_cast<unsigned long long*>(&element), static_cast<unsigned long long>(term));
  }
}

}  // namespace ks::cuda::detail::device
