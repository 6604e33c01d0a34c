#include "support/signals.h"

#include <atomic>
#include <csignal>

namespace ksc {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<int> waiting = 0;
std::atomic<pid_t> children[kMostChildren];  // A free place holds 0.

void note(int number) {
  waiting = number;
  for (const pid_t child : children) {
    if (child != 0) kill(child, number);
  }
}

void replace_child(pid_t from, pid_t to) {
  for (std::atomic<pid_t>& place : children) {
    if (pid_t expected = from; place.compare_exchange_strong(expected, to)) return;
  }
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

RunningChild::RunningChild(pid_t child) : child_(child) {
  replace_child(0, child);
  if (const int number = waiting) kill(child, number);
}

RunningChild::~RunningChild() { replace_child(child_, 0); }

}  // namespace ksc
