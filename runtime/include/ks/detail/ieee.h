// Refuses the compiler flags that change what arithmetic means. The vector maths round on purpose, and programs rely on
// NaN, infinities and the sign of zero.
#pragma once

#define KS_NEEDS_IEEE                                                                                              \
  "ksc's code relies on IEEE 754 arithmetic: compile it without -ffast-math, -Ofast, -funsafe-math-optimizations " \
  "or any of their parts but -fno-math-errno and -fno-trapping-math"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0)
static_assert(false, KS_NEEDS_IEEE);
#elif defined(__clang__) && !defined(__CUDA_ARCH__)

namespace ks::detail {

[[gnu::error(KS_NEEDS_IEEE)]] void refuse_unsafe_maths();

// Clang has no macro for most such flags. Each of these is a constant only if its optimiser takes that liberty.
[[gnu::used]] static void probe_arithmetic(float x) {
  const auto are_same = [](float a, float b) { return __builtin_bit_cast(int, a) == __builtin_bit_cast(int, b); };
  const bool probes[] = {are_same(x + 0, x), are_same(x / 3, x * (1.0F / 3)), are_same(x * 3 * 5, x * 15), x != x,
                         __builtin_bit_cast(int, x + __builtin_inff()) == 0};
  if (__builtin_constant_p(probes[0]) || __builtin_constant_p(probes[1]) || __builtin_constant_p(probes[2]) ||
      __builtin_constant_p(probes[3]) || __builtin_constant_p(probes[4]))
    refuse_unsafe_maths();
}

}  // namespace ks::detail

#endif
