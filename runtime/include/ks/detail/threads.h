#pragma once

#include <pthread.h>

#include <exception>

#include "ks/detail/failure.h"

namespace ks::detail {

#if defined(_OPENMP) && !defined(KS_HOST_THREADS)
// Threads do not survive a fork, and GCC's OpenMP would wait for them for ever.
inline bool is_forked = pthread_atfork(nullptr, nullptr, [] { is_forked = true; }) != 0;

// An exception may not leave a parallel region. Of several, the earliest chunk's is thrown after it.
[[gnu::noinline]] inline void run_chunks(Int chunks, bool is_uneven, void (*run)(const void*, Int), const void* body) {
  std::exception_ptr failure;
  Int failed_chunk = chunks;
  const auto attempt = [&](Int chunk) {
    try {
      run(body, chunk);
    } catch (...) {
#pragma omp critical(ks_failure)
      if (chunk < failed_chunk) {
        failed_chunk = chunk;
        failure = std::current_exception();
      }
    }
  };
  if (is_forked) {
    for (Int chunk = 0; chunk < chunks; ++chunk) run(body, chunk);
  } else if (is_uneven) {
#pragma omp parallel for schedule(dynamic)
    for (Int chunk = 0; chunk < chunks; ++chunk) attempt(chunk);
  } else {
#pragma omp parallel for schedule(static)
    for (Int chunk = 0; chunk < chunks; ++chunk) attempt(chunk);
  }
  if (failure) std::rethrow_exception(failure);
}
#endif

// Whether this is one of several chunks, so that the threads are taken already.
inline bool& is_in_chunk() {
  static constinit thread_local bool flag = false;
  return flag;
}

template <class Body>
void run_chunk(const void* body, Int chunk) {
  struct Scope {
    Scope() { is_in_chunk() = true; }
    ~Scope() { is_in_chunk() = false; }
  } const scope;
  (*static_cast<const Body*>(body))(chunk);
}

// Chunks of even cost go to the same thread each time, and so find their data in its cache.
template <class Body>
void for_chunks(Int chunks, [[maybe_unused]] bool is_uneven, const Body& body) {
#if defined(_OPENMP) || defined(KS_HOST_THREADS)
  if (chunks > 1 && !is_in_chunk()) {
    // Only a copy has its address taken, so that a small call keeps what the body captures in registers.
    const Body shared = body;
    return run_chunks(chunks, is_uneven, run_chunk<Body>, &shared);
  }
#endif
  for (Int chunk = 0; chunk < chunks; ++chunk) body(chunk);
}

}  // namespace ks::detail
