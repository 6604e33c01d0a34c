/* How an application gives ksc its device memory, in C or C++. */
#ifndef KS_ALLOCATOR_H
#define KS_ALLOCATOR_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): this is C. */

/* Both work in the order of `stream`, a cudaStream_t, and may be called on any thread. */
typedef struct ks_allocator {
  /* Gives memory of the current device, aligned to 256 bytes, or null if there is none. `bytes` is never 0. */
  void* (*allocate)(void* context, size_t bytes, void* stream);
  /* Work that uses the memory may still be queued on the stream, which is the one that it was allocated on. */
  void (*release)(void* context, void* memory, void* stream);
  void* context;
} ks_allocator;

#endif /* KS_ALLOCATOR_H */
