// Lets Ctrl-C stop a compiled function. ks/detail/interrupt.h is the other side.
#pragma once

#include <csignal>
#include <cstdint>

namespace ksc::python {

using InterruptFlag = volatile std::sig_atomic_t;

// The `ident` of the one thread on which Python handles signals.
void set_main_thread(std::uintptr_t ident);

// While it lasts on the main thread, SIGINT also raises the flag.
class InterruptWatch {
 public:
  explicit InterruptWatch(InterruptFlag* flag);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

  bool has_fired() const { return flag_ != nullptr && *flag_ != 0; }

 private:
  InterruptFlag* flag_ = nullptr;
};

// Whether this thread works for the watched call. Calls from other threads see the same flag, and go on.
extern thread_local bool is_interruptible;

// For a function that finds the flag raised.
void stop_if_interrupted();

}  // namespace ksc::python
