// What the host decides for one launch, and tells its kernel.
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail::device {

inline constexpr int kWarp = 32;
inline constexpr int kLargestBlock = 256;
inline constexpr int kSectorBytes = 32;  // The least that global memory moves.
inline constexpr int kPackBytes = 16;    // The most that a thread moves at once.
// A pack of narrow elements is as long as one of floats, since a kernel may stream both.
template <class T>
inline constexpr int kPackLength = kPackBytes / (sizeof(T) < sizeof(float) ? sizeof(float) : sizeof(T));

// A staged copy starts at the same point of a sector as its row, and so needs this many elements more.
inline constexpr int kStagingSlack = 8;

// Shared memory starts with two sets of 8-byte places, one for each warp, through which a block reduces.
inline constexpr int kExchangeBytes = 2 * 8 * kLargestBlock / kWarp;

struct Plan {
  Watch watch;
  Int iterations;
  Int packs;  // How many runs of iterations can be loaded and stored whole.
  Int teams;
  int width_bits;       // A team has 2^this threads: part of a warp, a whole block, or several.
  bool is_interleaved;  // See Note [Packs] in the compiler's gpu/packs.h.
  bool keeps_totals;

  char* scratch;
  Int* partials;  // For each reduction over the grid, an 8-byte place for each block.
  unsigned* finished_blocks;
  // For teams of several blocks: a count of arrivals for each, and two sets of places like `partials`.
  unsigned* arrivals;
  Int* parts;
};

// Where a temporary lives, in shared memory or in the scratch space.
struct Place {
  Int offset;
  Int stride;    // From one owner's bytes to the next's.
  Int capacity;  // In elements, or for a slice in turns. It is 0 if a staged copy has been given no memory.
  bool is_shared;
};

}  // namespace ks::cuda::detail::device
