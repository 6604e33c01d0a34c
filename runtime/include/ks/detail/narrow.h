// 16-bit elements of tensors. They have no arithmetic: reading one gives a float, and assigning a float rounds it to
// nearest even.
#pragma once

#include <cstdint>

#include "ks/detail/scalar.h"

namespace ks::detail {

// In each, `widen` and `narrow` go between its bits and those of a float. U is a uint32_t and F a float, or both are
// vectors of those.
struct BFloat16 {
  template <class F, class U>
  KS_INLINE KS_HOST_DEVICE static U widen(U half) {
    return half << 16;
  }

  template <class F, class U>
  KS_INLINE KS_HOST_DEVICE static U narrow(U single) {
    const F number = __builtin_bit_cast(F, single);
    // Rounding could carry a NaN's payload into the exponent and the sign.
    // NOLINTNEXTLINE(misc-redundant-expression): it is false for NaN.
    return number == number ? (single + 0x7fff + (single >> 16 & 1)) >> 16 : U{} + 0x7fc0;
  }

  KS_INLINE KS_HOST_DEVICE operator float() const {
    return __builtin_bit_cast(float, widen<float>(std::uint32_t{bits}));
  }
  KS_INLINE KS_HOST_DEVICE void operator=(float number) {
    bits = static_cast<std::uint16_t>(narrow<float>(__builtin_bit_cast(std::uint32_t, number)));
  }

  std::uint16_t bits;
};

struct Float16 {
  static constexpr std::uint32_t kRebias = (127 - 15) << 23;
  static constexpr std::uint32_t kLeastNormal = (127 - 14) << 23;

  template <class F, class U>
  KS_INLINE static U widen(U half) {
    const U magnitude = half & 0x7fff;
    const U shifted = magnitude << 13;
    // With the least normal exponent, a subnormal gains a leading one, which a subtraction takes away again.
    const U subnormal = __builtin_bit_cast(U, __builtin_bit_cast(F, shifted + kLeastNormal) - 0x1p-14F);
    const U normal = magnitude < 0x7c00 ? shifted + kRebias : shifted + 2 * kRebias;
    return (magnitude < 0x400 ? subnormal : normal) | (half & 0x8000) << 16;
  }

  template <class F, class U>
  KS_INLINE static U narrow(U single) {
    const U magnitude = single & 0x7fffffff;
    const F number = __builtin_bit_cast(F, magnitude);
    // The last place of 0.5 is that of a subnormal, so the addition does the rounding.
    const U subnormal = __builtin_bit_cast(U, number + 0.5F) - __builtin_bit_cast(std::uint32_t, 0.5F);
    const U normal = (magnitude - kRebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // NOLINTNEXTLINE(misc-redundant-expression)
    const U beyond = number == number ? U{} + 0x7c00 : U{} + 0x7e00;
    return (number < 0x1p-14F ? subnormal : number < 0x1p16F ? normal : beyond) | (single >> 16 & 0x8000);
  }

  KS_INLINE KS_HOST_DEVICE operator float() const {
#ifdef __CUDA_ARCH__
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
#else
    return __builtin_bit_cast(float, widen<float>(std::uint32_t{bits}));
#endif
  }
  KS_INLINE KS_HOST_DEVICE void operator=(float number) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number));
#else
    bits = static_cast<std::uint16_t>(narrow<float>(__builtin_bit_cast(std::uint32_t, number)));
#endif
  }

  std::uint16_t bits;
};

}  // namespace ks::detail
