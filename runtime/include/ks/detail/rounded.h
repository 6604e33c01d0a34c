// Keeps the C++ compiler from fusing operations.
#pragma once

#include "ks/detail/scalar.h"

namespace ks::detail {
inline namespace KS_TARGET {
namespace native {

// Hides where a value came from, at no cost.
template <class R>
KS_INLINE R opaque(R value) {
#if defined(__SSE2__)
  __asm__("" : "+v"(value));
#elif defined(__aarch64__)
  __asm__("" : "+w"(value));
#else
  __asm__("" : "+m"(value));
#endif
  return value;
}

}  // namespace native

// x, as rounded: the compiler cannot fuse what made it with what uses it.
template <Real T>
KS_INLINE T rounded(T x) {
  return native::opaque(x);
}

}  // namespace KS_TARGET
}  // namespace ks::detail
