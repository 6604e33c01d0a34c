#include "support/signals.h"

#include <atomic>
#include <csignal>

namespace ksc {
namespace {

int deferrals = 0;
std::atomic<int> waiting = 0;
std::atomic<pid_t> running_child = 0;

void note(int number) {
  waiting = number;
  if (const pid_t child = running_child) kill(child, number);
}

// One that was ignored when ksc started, as under nohup, stays so.
void handle_with(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

DeferredSignals::DeferredSignals() {
  if (deferrals++ == 0) handle_with(note);
}

DeferredSignals::~DeferredSignals() {
  if (--deferrals > 0) return;
  handle_with(SIG_DFL);
  if (const int number = waiting) std::raise(number);
}

void pass_signals_to(pid_t child) {
  running_child = child;
  if (const int number = waiting) note(number);
}

}  // namespace ksc
