// Sums copies of a vector, in doubles and in a fixed order.
#pragma once

#include "ks/cuda/detail/bins.h"
#include "ks/cuda/detail/plan.h"

#ifndef KS_KERNELS_APART
#include "ks/cuda/detail/device/bins.h"
#include "ks/cuda/detail/device/team.h"
#endif

namespace ks::cuda::detail::device {

struct Numbers {
  void* data;
  Int count;
  int element_bytes;  // Which tells floats, doubles and Bins apart.
};

struct CopiesJob {
  Numbers target;
  Numbers copies;  // One after another, of which the last may be cut short.
  bool adds;       // Or else stores.
  int groups;      // The threads that share the copies of one element. A block takes several elements at a time.
};

KS_GLOBAL sum_copies(Watch watch, CopiesJob job);

#ifndef KS_KERNELS_APART
template <class T>
KS_DEVICE double sum_from(const CopiesJob& job, Int first) {
  const Span<T, 1> copies{static_cast<T*>(job.copies.data), {job.copies.count}};
  double sum = 0;
  for (Int k = first; k < copies.size[0]; k += job.groups * job.target.count) sum += load_unchanging(copies[k]);
  return sum;
}

template <class T>
KS_DEVICE void deliver_sum(const CopiesJob& job, Int element, double sum) {
  T& target = static_cast<T*>(job.target.data)[element];
  if (!job.adds) store(target, static_cast<T>(sum));
  // The target may be a row that does not exist, if nothing was added to it.
  if (job.adds && sum != 0) store(target, static_cast<T>(load(target) + sum));
}

KS_GLOBAL sum_copies(const Watch watch, const CopiesJob job) {
  if (is_cancelled(watch)) return;
  const Span<double, 1> parts{reinterpret_cast<double*>(shared_memory()), {kLargestBlock}};
  const int together = kLargestBlock / job.groups;
  const int thread = static_cast<int>(threadIdx.x);
  const Int length = job.target.count;
  for (Int first = Int{blockIdx.x} * together; first < length; first += Int{gridDim.x} * together) {
    const Int element = first + thread % together;
    const Int start = element < length ? thread / together * length + element : job.copies.count;
    double sum = job.copies.element_bytes == sizeof(float)    ? sum_from<float>(job, start)
                 : job.copies.element_bytes == sizeof(double) ? sum_from<double>(job, start)
                                                              : sum_from<Bins>(job, start);
    store(parts[thread], sum);
    __syncthreads();
    if (thread < together && element < length) {
      for (int group = 1; group < job.groups; ++group) sum += load(parts[group * together + thread]);
      job.target.element_bytes == sizeof(double) ? deliver_sum<double>(job, element, sum)
                                                 : deliver_sum<float>(job, element, sum);
    }
    __syncthreads();
  }
}
#endif

}  // namespace ks::cuda::detail::device
