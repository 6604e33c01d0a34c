// The accesses of vector loops to tensors of narrow elements. What is in the lanes is always floats.
#pragma once

#include "ks/detail/narrow.h"
#include "ks/detail/staging.h"

namespace ks::detail {
inline namespace KS_TARGET {
namespace native {

template <Narrow T, int N>
struct VectorOf<T, N> {
  using type = simd<float, N>;
};

template <int N>
using Halves = Register<std::uint16_t, N>;

#if defined(KS_AVX512) || (defined(KS_AVX2) && defined(__F16C__))
#define KS_F16C 1
#endif

template <Narrow T, int N>
KS_INLINE simd<float, N> widen(Halves<N> halves) {
  Register<std::uint32_t, N> lanes;
#ifdef KS_F16C
  if constexpr (__is_same(T, Float16)) {
    __asm__("vcvtph2ps {%1, %0|%0, %1}" : "=v"(lanes) : "v"(halves));
    return from_register<float, N>(lanes);
  }
  // GCC would convert half a register at a time.
  __asm__("vpmovzxwd {%1, %0|%0, %1}" : "=v"(lanes) : "v"(halves));
#else
  lanes = __builtin_convertvector(halves, decltype(lanes));
#endif
  return from_register<float, N>(T::template widen<Register<float, N>>(lanes));
}

template <Narrow T, int N>
KS_INLINE Halves<N> narrow(simd<float, N> v) {
#ifdef KS_F16C
  if constexpr (__is_same(T, Float16)) {
    Halves<N> halves;
    __asm__("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(halves) : "v"(v.raw));
    return halves;
  }
#endif
  return __builtin_convertvector(T::template narrow<Register<float, N>>(bits(v)), Halves<N>);
}

template <Narrow T, int N, class Function>
KS_INLINE simd<float, N> generate_widened(Function bits_of) {
  return widen<T, N>(generate_register<std::uint16_t, 0>(bits_of, IndicesBelow<N>{}).raw);
}

template <int N>
KS_INLINE Halves<N> load_halves(const std::uint16_t* source, AllLanes) {
  return *reinterpret_cast<const typename Unaligned<std::uint16_t, N>::type*>(source);
}

template <int N>
KS_INLINE void store_halves(std::uint16_t* target, Halves<N> halves, AllLanes) {
  *reinterpret_cast<typename Unaligned<std::uint16_t, N>::type*>(target) = halves;
}

// Only AVX-512 can mask 16-bit lanes. The compilers differ in the type of the address.
#ifdef __clang__
using MaskedShorts = Register<short, kLanes<float>>;
#else
using MaskedShorts = short;
#endif

template <int N>
KS_INLINE Halves<N> load_halves(const std::uint16_t* source, mask<N> m) {
#ifdef KS_AVX512
  const auto* address = reinterpret_cast<const MaskedShorts*>(source);
  return bit_cast<Halves<N>>(__builtin_ia32_loaddquhi256_mask(address, Register<short, N>{}, m.raw));
#else
  if (all(m)) return load_halves<N>(source, AllLanes());
  Halves<N> halves{};
  for_each_lane<N>(m, [&](int lane) KS_INLINE_LAMBDA { halves[lane] = source[lane]; });
  return halves;
#endif
}

template <int N>
KS_INLINE void store_halves(std::uint16_t* target, Halves<N> halves, mask<N> m) {
#ifdef KS_AVX512
  __builtin_ia32_storedquhi256_mask(reinterpret_cast<MaskedShorts*>(target), bit_cast<Register<short, N>>(halves),
                                    m.raw);
#else
  if (all(m)) return store_halves<N>(target, halves, AllLanes());
  for_each_lane<N>(m, [&](int lane) KS_INLINE_LAMBDA { target[lane] = halves[lane]; });
#endif
}

}  // namespace native

template <int N, Narrow T, class Mask>
KS_INLINE native::Vector<T, N> load(const T* source, Mask m) {
  return native::widen<T, N>(native::load_halves<N>(reinterpret_cast<const std::uint16_t*>(source), m));
}

template <Narrow T, int N, class Mask>
KS_INLINE void store(T* target, simd<float, N> v, Mask m) {
  native::store_halves<N>(reinterpret_cast<std::uint16_t*>(target), native::narrow<T>(v), m);
}

template <Narrow T, int N>
KS_INLINE native::Vector<T, N> gather(const T* base, simd<std::int64_t, N> offsets, AllLanes) {
  auto at = native::spill(offsets);
  return native::generate_widened<T, N>([&](int lane) KS_INLINE_LAMBDA { return base[at[lane]].bits; });
}

template <int N, Narrow T>
KS_INLINE native::Vector<T, N> load_strided(const T* first, std::int64_t stride, AllLanes) {
  return native::generate_widened<T, N>([=](int lane) KS_INLINE_LAMBDA { return first[lane * stride].bits; });
}

// The rows pass through a square of floats. Short ones that follow each other are converted as one run.
template <Move How, Narrow T, class Mask>
[[gnu::noinline]] void move_rows(T* rows, Int stride, Int length, float* buffer, Int lanes, Mask mask) {
  static_assert(How != Move::kAdd);
  constexpr int kWidth = kLanes<float>;
  alignas(kAlignment) float square[kWidth * kWidth];
  const auto convert = [&](T* run, int piece, auto live) KS_INLINE_LAMBDA {
    if constexpr (How == Move::kLoad) store(square + piece * kWidth, load<kWidth>(run, live), AllLanes());
    if constexpr (How == Move::kStore) store(run, load<kWidth>(square + piece * kWidth, AllLanes()), live);
  };
  const bool is_one_run = all(mask) && stride == length && length <= kWidth;
  for (Int k = 0; k < length; k += kWidth) {
    const Int count = min(length - k, Int{kWidth});
    const Int apart = is_one_run ? stride : kWidth;
    if constexpr (How == Move::kStore) move_rows<How>(square, apart, count, buffer + k * lanes, lanes, mask);
    if (is_one_run) {
      for (int piece = 0; piece < count; ++piece) convert(rows + piece * kWidth, piece, AllLanes());
    } else {
      const auto live = first_lanes<kWidth>(count);
      native::for_each_lane<kWidth>(mask,
                                    [&](int lane) KS_INLINE_LAMBDA { convert(rows + lane * stride + k, lane, live); });
    }
    if constexpr (How == Move::kLoad) move_rows<How>(square, apart, count, buffer + k * lanes, lanes, mask);
  }
}

}  // namespace KS_TARGET
}  // namespace ks::detail
