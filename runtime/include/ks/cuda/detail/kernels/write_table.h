// Takes Integers to the device among its parameters. Unlike a copy, that needs no wait, and a graph can capture it.
#pragma once

#include "ks/cuda/detail/plan.h"
#include "ks/cuda/detail/span.h"

#ifndef KS_KERNELS_APART
#include "ks/cuda/detail/device/access.h"
#endif

namespace ks::cuda::detail::device {

// It has an entry for each thread of one block.
struct Table {
  Int entries[kLargestBlock];
};

KS_GLOBAL write_table(Span<Int, 1> target, Table table);

#ifndef KS_KERNELS_APART
KS_GLOBAL write_table(const Span<Int, 1> target, const Table table) {
  if (threadIdx.x < target.size[0]) store(target[threadIdx.x], table.entries[threadIdx.x]);
}
#endif

}  // namespace ks::cuda::detail::device
