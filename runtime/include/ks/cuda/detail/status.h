// Note [Failures on the device]
//
// A call does not wait for its kernels, so it cannot throw when one of their checks fails. The failure goes in the
// call's Status, and the call's later kernels, which rely on that check, do nothing. If the call waits after all, it
// finds the failure there. Otherwise its last kernel fills its results with NaN, and posts the failure to a Mailbox in
// the host's memory, which every call and every wait looks in.
#pragma once

#include "ks/cuda/detail/dialect.h"
#include "ks/detail/scalar.h"

namespace ks::cuda::detail {

// The scalar functions, the errors and the records are the CPU's. Tensors are not, and hide those of the same names.
using namespace ks::detail;

struct Failure;
// A host function, written for each kernel that has checks, which throws the error of one of them.
using Report = void (*)(const Failure&);

struct Failure {
  Report report;
  int check;  // Which of the kernel's.
  Int integers[3];
  double number;
};

// In device memory. It is all zeros while nothing has failed, and between kernels.
struct Status {
  unsigned long long failed_launch;
  unsigned long long priority;  // Of `failure`: the earlier the iteration, the higher.
  unsigned lock;
  unsigned finished_blocks;  // Of the reduction that is running.
  Failure failure;
};

// It holds one failure of one device. No word of it is written by both sides, as the bus need not carry atomics.
struct Mailbox {
  unsigned claimed;
  unsigned posted;
  unsigned taken;  // By the host.
  Failure failure;
};

// What one launch needs in order to heed the failures before it, and to record its own.
struct Watch {
  Status* status;
  Report report;
  unsigned long long launch;
  bool looks;
};

}  // namespace ks::cuda::detail
