// Lets ksc tidy up before Ctrl-C, SIGTERM or SIGHUP ends it.
#pragma once

#include <sys/types.h>

namespace ksc {

// While one lasts, such a signal is only noted, and passed on to the running child. It acts once the last has ended.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
};

// Names the running child, or none by 0. A signal that is already waiting is passed on at once.
void pass_signals_to(pid_t child);

}  // namespace ksc
