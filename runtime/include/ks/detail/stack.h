// Recursion that runs out of stack is an error, not a crash.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "ks/detail/failure.h"

namespace ks::detail {

// The lowest address at which a function of this thread may start.
[[gnu::noinline]] inline std::uintptr_t find_stack_limit() {
  void* lowest = nullptr;
  std::size_t bytes = 0;
#ifdef __APPLE__
  bytes = pthread_get_stacksize_np(pthread_self());
  lowest = static_cast<char*>(pthread_get_stackaddr_np(pthread_self())) - bytes;
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 1;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
#endif
  constexpr std::size_t kReserve = 1 << 20;  // For the next frame, and for throwing.
  return reinterpret_cast<std::uintptr_t>(lowest) + (bytes / 4 < kReserve ? bytes / 4 : kReserve);
}

// Set by ksc, to report the error and exit without unwinding.
extern "C" {
inline void (*ksc_on_deep_recursion)(const char* where, const char* message) = nullptr;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_too_deep(const char* where) {
  constexpr const char* kMessage = "recursion is too deep for the stack";
  if (ksc_on_deep_recursion != nullptr) ksc_on_deep_recursion(where, kMessage);
  fail(where, kMessage);
}

// The depth is bounded too, since unwinding a huge stack of small frames would take minutes.
inline void check_stack(Int depth, const char* where) {
  constexpr Int kDeepest = Int{1} << 22;
  static constinit thread_local std::uintptr_t limit = UINTPTR_MAX;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (depth > kDeepest || (here < limit && here < (limit = find_stack_limit()))) fail_too_deep(where);
}

// The `main` of a whole program: runs it on as large a stack as is to be had, and gives the exit status.
inline int run_program(void (*program)()) {
  struct Run {
    void (*program)();
    int status;
  } run{program, 0};
  const auto start = [](void* self) -> void* {
    try {
      static_cast<Run*>(self)->program();
    } catch (const std::exception& error) {
      std::fflush(stdout);
      std::fprintf(stderr, "%s\n", error.what());
      static_cast<Run*>(self)->status = 1;
    }
    return nullptr;
  };
  for (std::size_t bytes = std::size_t{1} << 31; bytes >= std::size_t{1} << 24; bytes /= 2) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    const bool started =
        pthread_attr_setstacksize(&attributes, bytes) == 0 && pthread_create(&thread, &attributes, start, &run) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) continue;
    pthread_join(thread, nullptr);
    return run.status;
  }
  start(&run);
  return run.status;
}

}  // namespace ks::detail
