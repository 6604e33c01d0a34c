// Lets ksc tidy up before Ctrl-C, SIGTERM or SIGHUP ends it.
#pragma once

#include <sys/types.h>

namespace ksc {

// While one lasts, such a signal is only noted, and passed on to the running children. It acts once the last has ended.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
};

inline constexpr int kMostChildren = 8;

// While one lasts, the child is passed such signals, and at once one that is already waiting.
class RunningChild {
 public:
  explicit RunningChild(pid_t child);
  ~RunningChild();
  RunningChild(const RunningChild&) = delete;
  RunningChild& operator=(const RunningChild&) = delete;

 private:
  pid_t child_;
};

}  // namespace ksc
