#include "interrupts.h"

#include <pthread.h>

#include <atomic>
#include <stdexcept>

namespace ksc::python {
namespace {

pthread_t main_thread;
std::atomic<InterruptFlag*> watched = nullptr;
struct sigaction usual {};

void on_interrupt(int number, siginfo_t* details, void* context) {
  if ((usual.sa_flags & SA_SIGINFO) != 0) {
    usual.sa_sigaction(number, details, context);
  } else if (usual.sa_handler == SIG_DFL) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if (usual.sa_handler == SIG_IGN) {
    return;
  } else {
    usual.sa_handler(number);
  }
  if (InterruptFlag* flag = watched) *flag = 1;
}

}  // namespace

thread_local bool is_interruptible = false;

void set_main_thread(std::uintptr_t ident) {
  main_thread = static_cast<pthread_t>(ident);
  pthread_atfork(nullptr, nullptr, [] { main_thread = pthread_self(); });
}

// The handler is in place only during the call, since Python replaces it whenever a program sets its own.
InterruptWatch::InterruptWatch(InterruptFlag* flag) {
  if (flag == nullptr || pthread_equal(pthread_self(), main_thread) == 0) return;
  watched = flag_ = flag;
  is_interruptible = true;
  struct sigaction ours {};
  ours.sa_sigaction = on_interrupt;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGINT, &ours, &usual);
}

InterruptWatch::~InterruptWatch() {
  if (flag_ == nullptr) return;
  sigaction(SIGINT, &usual, nullptr);
  watched = nullptr;
  is_interruptible = false;
  *flag_ = 0;
}

void stop_if_interrupted() {
  if (is_interruptible) throw std::runtime_error("interrupted");
}

}  // namespace ksc::python
