// The device's side of Note [Failures on the device].
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail::device {

template <class T>
KS_DEVICE volatile T& afresh(T& word) {
  return word;
}

// All the threads of a kernel agree.
KS_DEVICE bool is_cancelled(const Watch& watch) {
  if (!watch.looks) return false;
  const unsigned long long failed = afresh(watch.status->failed_launch);
  return failed != 0 && failed != watch.launch;
}

// Of many failures, that of the highest priority stays. Only a thread that beats all before it takes the lock.
__device__ inline void record_failure(const Watch& watch, unsigned long long priority, const Failure& failure) {
  Status& status = *watch.status;
  if (atomicMax(&status.priority, priority) >= priority) return;
  while (atomicCAS(&status.lock, 0U, 1U) != 0) {
  }
  __threadfence();
  if (atomicMax(&status.priority, priority) == priority) {
    status.failure = failure;
    status.failed_launch = watch.launch;
  }
  __threadfence();
  atomicExch(&status.lock, 0U);
}

// While the box is full, the earlier failure stands for this one too.
KS_DEVICE void post(Mailbox& box, const Failure& failure) {
  const unsigned before = afresh(box.taken);
  if (atomicCAS(&box.claimed, before, before + 1) != before) return;
  box.failure = failure;
  __threadfence_system();
  afresh(box.posted) = before + 1;
}

}  // namespace ks::cuda::detail::device
