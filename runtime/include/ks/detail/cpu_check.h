// A library that was compiled for a newer CPU gives an error instead of an illegal instruction.
#pragma once

#include "ks/detail/c_boundary.h"

#if defined(__x86_64__) && !defined(__CUDACC__)
// For the functions that run before the check.
#define KS_ANY_CPU [[gnu::target("arch=x86-64")]]
#else
#define KS_ANY_CPU
#endif

namespace ks::detail::c {

// An extension's macro is 1 if the compiler may use it, and otherwise stands for its own name.
#define KS_QUOTE(text) #text
#define KS_NEED(macro, name) \
  if (sizeof KS_QUOTE(macro) == 2 && !__builtin_cpu_supports(name)) return name;

KS_ANY_CPU inline const char* missing_extension() {
#if defined(__x86_64__) && !defined(__CUDACC__)
  // clang-format off
  KS_NEED(__SSE3__, "sse3") KS_NEED(__SSSE3__, "ssse3") KS_NEED(__SSE4_1__, "sse4.1") KS_NEED(__SSE4_2__, "sse4.2")
  KS_NEED(__POPCNT__, "popcnt") KS_NEED(__AVX__, "avx") KS_NEED(__AVX2__, "avx2") KS_NEED(__FMA__, "fma")
  KS_NEED(__BMI__, "bmi") KS_NEED(__BMI2__, "bmi2") KS_NEED(__AVX512F__, "avx512f") KS_NEED(__AVX512CD__, "avx512cd")
  KS_NEED(__AVX512BW__, "avx512bw") KS_NEED(__AVX512DQ__, "avx512dq") KS_NEED(__AVX512VL__, "avx512vl")
  KS_NEED(__AVX512VBMI__, "avx512vbmi") KS_NEED(__AVX512VBMI2__, "avx512vbmi2") KS_NEED(__AVX512IFMA__, "avx512ifma")
  KS_NEED(__AVX512VNNI__, "avx512vnni") KS_NEED(__AVX512BITALG__, "avx512bitalg") KS_NEED(__GFNI__, "gfni")
  KS_NEED(__AVX512VPOPCNTDQ__, "avx512vpopcntdq") KS_NEED(__FMA4__, "fma4") KS_NEED(__XOP__, "xop")
  // clang-format on
#endif
                                      return nullptr;
}

#undef KS_NEED
#undef KS_QUOTE

// If not, it sets the last error.
KS_ANY_CPU inline bool suits_this_cpu() {
  const char* missing = missing_extension();
  if (missing == nullptr) return true;
  __builtin_snprintf(last_error, sizeof last_error,
                     "this library needs a CPU with %s; build it here, or with CXX='c++ -march=x86-64'", missing);
  return false;
}

}  // namespace ks::detail::c
