// The end of a call whose checks on the device may have failed. See Note [Failures on the device].
#pragma once

#include "ks/cuda/detail/kernels/spoil.h"
#include "ks/cuda/detail/launch.h"
#include "ks/detail/boundary.h"

namespace ks::cuda::detail {

template <class... Boxed>
void finish_call(const Result<Boxed>&... results) {
  if (!queue().may_have_failed()) return;
  device::SpoiltResults batch{};
  const auto launch = [&](Mailbox* mailbox) {
    Launch({Int{queue().gpu.processors} * device::kLargestBlock}, kInCuda)
        .run(KS_KERNEL(device, spoil), queue().status(), mailbox, batch);
    batch.count = 0;
  };
  [[maybe_unused]] const auto add = [&]<class T, int Rank>(const Array<T, Rank>& array) {
    if constexpr (Portable<T>) {
      if (batch.count == batch.kMost) launch(nullptr);
      auto* const first = reinterpret_cast<unsigned char*>(array.for_writing().data);
      // A Float of any width is NaN if all its bits are set.
      batch.each[batch.count++] = {{first, {array.count() * Int{kStoredBytes<T>}}}, Real<T> || Narrow<T> ? 0xFF : 0};
    }
  };
  (results.visit_scalars(add), ...);
  if (queue().may_have_failed()) launch(queue().gpu.mailbox());
}

}  // namespace ks::cuda::detail
