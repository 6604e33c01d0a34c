// Loads and stores of scattered elements. Offsets and strides count elements; masks work as in memory.h.
//
// Each lane is a scalar access. Gather and scatter instructions gain little at best, and on Skylake we measured a
// gather at three times the cost of its loads.
#pragma once

#include "ks/detail/simd/lanes.h"

namespace ks::detail {
inline namespace KS_TARGET {

template <class T, int N>
KS_INLINE native::Vector<T, N> gather(const T* base, simd<std::int64_t, N> offsets, AllLanes) {
  auto at = native::spill(offsets);
  return native::generate<T, N>([&](int lane) KS_INLINE_LAMBDA { return stored(base[at[lane]]); });
}

template <class T, int N>
KS_INLINE native::Vector<T, N> gather(const T* base, simd<std::int64_t, N> offsets, mask<N> m) {
  native::Vector<T, N> zero{T{}};
  if (!any(m)) return zero;
  // Masked-off lanes read an active lane's element again, which saves a branch for each.
  simd<std::int64_t, N> safe(native::spill(offsets)[first_lane(m)]);
  return select(m, gather(base, select(m, offsets, safe), AllLanes{}), zero);
}

template <int N, class T>
KS_INLINE native::Vector<T, N> load_strided(const T* first, std::int64_t stride, AllLanes) {
  return native::generate<T, N>([=](int lane) KS_INLINE_LAMBDA { return stored(first[lane * stride]); });
}

template <int N, class T>
KS_INLINE native::Vector<T, N> load_strided(const T* first, std::int64_t stride, mask<N> m) {
  return gather(first, iota<N>(0) * simd<std::int64_t, N>(stride), m);
}

template <class T, class V, class Mask>
KS_INLINE void store_strided(T* first, std::int64_t stride, V v, Mask m) {
  auto values = native::spill(v);
  native::for_each_lane<V::kSize>(m, [&](int lane) KS_INLINE_LAMBDA { first[lane * stride] = values[lane]; });
}

// Of lanes with the same offset, the last wins.
template <class T, int N, class Mask>
KS_INLINE void scatter(T* base, simd<std::int64_t, N> offsets, native::Vector<T, N> v, Mask m) {
  auto at = native::spill(offsets);
  auto values = native::spill(v);
  native::for_each_lane<N>(m, [&](int lane) KS_INLINE_LAMBDA { base[at[lane]] = values[lane]; });
}

// Lanes with the same offset add in lane order.
template <class T, int N, class Mask>
KS_INLINE void scatter_add(T* base, simd<std::int64_t, N> offsets, simd<T, N> v, Mask m) {
  auto at = native::spill(offsets);
  auto values = native::spill(v);
  native::for_each_lane<N>(m, [&](int lane) KS_INLINE_LAMBDA {
    T& total = base[at[lane]];
    if constexpr (native::Floating<T>) {
      total += values[lane];
    } else {
      __builtin_add_overflow(total, values[lane], &total);  // Wraps.
    }
  });
}

}  // namespace KS_TARGET
}  // namespace ks::detail
