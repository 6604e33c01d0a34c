// Opens a library that the Python package loads. runtime/python/native/kernel.cpp is the other side.
#pragma once

// All such libraries of a process share one pool of memory for each thread, and one for each GPU. All else is hidden.
#pragma GCC visibility push(default)
#include "ks/detail/memory.h"
#ifdef KS_BINDS_CUDA
#include "ks/cuda/detail/queue.h"
#endif
#pragma GCC visibility pop

// The package supplies the threads, so that the library needs no OpenMP runtime beside PyTorch's.
#define KS_HOST_THREADS
#define KS_INTERRUPTIBLE
#include "ks/detail/interrupt.h"

namespace ks::detail {

extern "C" {
[[gnu::visibility("default"), gnu::used]] inline void (*ksc_run_chunks)(Int, bool, void (*)(const void*, Int),
                                                                        const void*);
}

inline void run_chunks(Int chunks, bool is_uneven, void (*run)(const void*, Int), const void* body) {
  ksc_run_chunks(chunks, is_uneven, run, body);
}

}  // namespace ks::detail
