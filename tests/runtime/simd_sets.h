// The instruction sets for which CMakeLists.txt compiles the vector code, each in a namespace of its name.
#pragma once

#include "runtime/math_kernels.h"

// Calls X(name, whether this CPU can run it).
#ifdef __x86_64__
#define KS_FOR_EACH_SET(X)                                                 \
  X(portable, true)                                                        \
  X(sse2, true)                                                            \
  X(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) \
  X(avx512, __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
#else
#define KS_FOR_EACH_SET(X) X(portable, true)
#endif

namespace ks::test {

#define KS_DECLARE_SET(name, supported)  \
  namespace name {                       \
  void check_operations();               \
  void check_memory();                   \
  void check_narrow();                   \
  extern const MathKernels kMathKernels; \
  }
KS_FOR_EACH_SET(KS_DECLARE_SET)
#undef KS_DECLARE_SET

}  // namespace ks::test
