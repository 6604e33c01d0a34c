// Lets the Python package stop a long call. runtime/python/native/interrupts.h is the other side.
#pragma once

namespace ks::detail {

#ifdef KS_INTERRUPTIBLE
extern "C" {
// A library has the flag only if it tests it, and a call of any other need not watch for signals.
[[gnu::visibility("default")]] inline volatile int ksc_interrupt_flag = 0;
[[gnu::visibility("default"), gnu::used]] inline void (*ksc_stop_if_interrupted)() = nullptr;
}

inline void check_interrupt() {
  if (__builtin_expect(ksc_interrupt_flag != 0, 0)) ksc_stop_if_interrupted();
}
#else
inline void check_interrupt() {}
#endif

}  // namespace ks::detail
