// Loads and stores of neighbouring elements, at any alignment.
//
// A mask is a mask<N> or AllLanes. A masked-off lane touches no memory, and loads as zero. Bools move to and from
// masks.
#pragma once

#include "ks/detail/scalar.h"
#include "ks/detail/simd/lanes.h"

namespace ks::detail {
inline namespace KS_TARGET {
namespace native {

// Unlike memcpy, a typed access tells the compiler that a store of floats leaves sizes and pointers alone.
template <class T, int N>
struct Unaligned {
  typedef T type __attribute__((vector_size(sizeof(T) * N), aligned(1)));
};

inline constexpr std::uint64_t kLowBitOfEachByte = 0x0101010101010101;

// Up to eight bools as one bit each. Adding 0x7f carries any bit of a byte to its top, and the product moves that of
// byte k to bit 56 + k.
template <int Count>
KS_INLINE unsigned pack_bools(const bool* source) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  std::uint64_t bytes = 0;
  __builtin_memcpy(&bytes, source, Count);
  constexpr std::uint64_t kLowBits = 0x7f * kLowBitOfEachByte;
  bytes = (((bytes & kLowBits) + kLowBits) | bytes) >> 7 & kLowBitOfEachByte;
  return static_cast<unsigned>(bytes * 0x0102040810204080 >> 56);
}

// The inverse: byte k keeps bit k of its copy of the bits, and adding 0x7f carries that to the top of the byte.
template <int Count>
KS_INLINE void unpack_bools(bool* target, unsigned bits) {
  const std::uint64_t own_bits = (bits & 0xff) * kLowBitOfEachByte & 0x8040201008040201;
  const std::uint64_t bytes = (own_bits + 0x7f * kLowBitOfEachByte) >> 7 & kLowBitOfEachByte;
  __builtin_memcpy(target, &bytes, Count);
}

// Integers move as the floats of their size, so each instruction set needs only two forms of each.
template <class T, int N>
KS_INLINE simd<T, N> masked_load(const T* source, mask<N> m) {
  using Float [[maybe_unused]] = typename Lane<N>::Float;
#if defined(KS_AVX512)
  const auto* address = reinterpret_cast<const Float*>(source);
  if constexpr (sizeof(T) == 4) {
    return from_register<T, N>(__builtin_ia32_loadups512_mask(address, Register<Float, N>{}, m.raw));
  } else {
    return from_register<T, N>(__builtin_ia32_loadupd512_mask(address, Register<Float, N>{}, m.raw));
  }
#elif defined(KS_AVX2)
  const auto* address = reinterpret_cast<const Register<Float, N>*>(source);
  if constexpr (sizeof(T) == 4) {
    return from_register<T, N>(__builtin_ia32_maskloadps256(address, m.raw));
  } else {
    return from_register<T, N>(__builtin_ia32_maskloadpd256(address, bit_cast<Register<long long, N>>(m.raw)));
  }
#else
  return generate<T, N>([=](int lane) KS_INLINE_LAMBDA { return m[lane] ? source[lane] : T{}; });
#endif
}

template <class T, int N>
KS_INLINE void masked_store(T* target, simd<T, N> v, mask<N> m) {
  using Float [[maybe_unused]] = typename Lane<N>::Float;
#if defined(KS_AVX512)
  auto* address = reinterpret_cast<Float*>(target);
  if constexpr (sizeof(T) == 4) {
    __builtin_ia32_storeups512_mask(address, v.raw, m.raw);
  } else {
    __builtin_ia32_storeupd512_mask(address, bit_cast<Register<Float, N>>(v.raw), m.raw);
  }
#elif defined(KS_AVX2)
  // On AMD's processors a masked store takes a dozen cycles.
  if (all(m)) return void(*reinterpret_cast<typename Unaligned<T, N>::type*>(target) = v.raw);
  auto* address = reinterpret_cast<Register<Float, N>*>(target);
  if constexpr (sizeof(T) == 4) {
    __builtin_ia32_maskstoreps256(address, m.raw, v.raw);
  } else {
    __builtin_ia32_maskstorepd256(address, bit_cast<Register<long long, N>>(m.raw),
                                  bit_cast<Register<Float, N>>(v.raw));
  }
#else
  for_each_lane<N>(m, [target, values = spill(v)](int lane) KS_INLINE_LAMBDA { target[lane] = values[lane]; });
#endif
}

}  // namespace native

template <int N, class T, class Mask>
KS_INLINE native::Vector<T, N> load(const T* source, Mask m) {
  if constexpr (native::Wide<T, N>) {
    return {load<N / 2>(source, native::half<0>(m)), load<N / 2>(source + N / 2, native::half<1>(m))};
  } else if constexpr (__is_same(Mask, AllLanes)) {
    return simd<T, N>(*reinterpret_cast<const typename native::Unaligned<T, N>::type*>(source));
  } else {
    return native::masked_load(source, m);
  }
}

template <int N>
KS_INLINE mask<N> load(const bool* source, AllLanes) {
  if constexpr (N <= 8) {
    return mask<N>::from_bits(native::pack_bools<N>(source));
  } else {
    return native::join(load<N / 2>(source, AllLanes{}), load<N / 2>(source + N / 2, AllLanes{}));
  }
}

template <int N>
KS_INLINE mask<N> load(const bool* source, mask<N> m) {
  return native::generate<bool, N>([=](int lane) KS_INLINE_LAMBDA { return m[lane] && stored(source[lane]); });
}

template <class T, int N, class Mask>
KS_INLINE void store(T* target, simd<T, N> v, Mask m) {
  if constexpr (native::Wide<T, N>) {
    store(target, v.low, native::half<0>(m));
    store(target + N / 2, v.high, native::half<1>(m));
  } else if constexpr (__is_same(Mask, AllLanes)) {
    *reinterpret_cast<typename native::Unaligned<T, N>::type*>(target) = v.raw;
  } else {
    native::masked_store(target, v, m);
  }
}

template <int N>
KS_INLINE void store(bool* target, mask<N> v, AllLanes) {
  for (int lane = 0; lane < N; lane += 8) native::unpack_bools<(N < 8 ? N : 8)>(target + lane, v.bits() >> lane);
}

template <int N>
KS_INLINE void store(bool* target, mask<N> v, mask<N> m) {
  native::for_each_lane<N>(m, [=](int lane) KS_INLINE_LAMBDA { target[lane] = v[lane]; });
}

// Lane k is last[-k].
template <int N, class T, class Mask>
KS_INLINE native::Vector<T, N> load_reversed(const T* last, Mask m) {
  return native::reverse(load<N>(last - (N - 1), native::reverse(m)));
}

// Lane k goes to last[-k].
template <class T, class V, class Mask>
KS_INLINE void store_reversed(T* last, V v, Mask m) {
  store(last - (V::kSize - 1), native::reverse(v), native::reverse(m));
}

}  // namespace KS_TARGET
}  // namespace ks::detail
