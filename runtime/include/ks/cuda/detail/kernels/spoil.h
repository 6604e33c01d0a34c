// The last kernel of a call. See Note [Failures on the device].
#pragma once

#include "ks/cuda/detail/plan.h"
#include "ks/cuda/detail/span.h"

#ifndef KS_KERNELS_APART
#include "ks/cuda/detail/device/team.h"
#endif

namespace ks::cuda::detail::device {

struct SpoiltResults {
  static constexpr int kMost = 64;
  struct Result {
    Span<unsigned char, 1> bytes;
    unsigned char filling;
  } each[kMost];
  int count;
};

KS_GLOBAL spoil(Plan plan, const Status* status, Mailbox* mailbox, SpoiltResults results);

#ifndef KS_KERNELS_APART
KS_GLOBAL spoil(const Plan plan, const Status* status, Mailbox* mailbox, const SpoiltResults results) {
  if (status->failed_launch == 0) return;
  Team<false>(plan).for_grid([&](Int first, Unpacked) KS_INLINE_LAMBDA {
    if (first == 0 && mailbox != nullptr) post(*mailbox, status->failure);
    KS_NO_UNROLL
    for (int k = 0; k < results.count; ++k) {
      KS_NO_UNROLL
      for (Int byte = first; byte < results.each[k].bytes.size[0]; byte += plan.iterations)
        store(results.each[k].bytes[byte], results.each[k].filling);
    }
  });
}
#endif

}  // namespace ks::cuda::detail::device
