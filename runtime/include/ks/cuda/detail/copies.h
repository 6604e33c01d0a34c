// Accumulators that every iteration of a grid adds to in the same places. Teams add to copies, which are then summed.
#pragma once

#include "ks/cuda/detail/kernels/sum_copies.h"
#include "ks/cuda/detail/launch.h"

namespace ks::cuda::detail {

template <class T>
device::Numbers numbers_at(T* data, Int count) {
  return {data, count, sizeof(T) == sizeof(double)};
}

inline void sum_copies(device::Numbers target, device::Numbers copies, bool adds, const char* where) {
  // With the most groups, a block still reads whole sectors.
  constexpr int kMostGroups = 32;
  constexpr int kCopiesPerGroup = 8;
  device::CopiesJob job{target, copies, adds, 1};
  while (job.groups < kMostGroups && job.groups * kCopiesPerGroup * target.count < copies.count) job.groups *= 2;
  cudaLaunchConfig_t configuration{};
  const Int blocks = ceiling(target.count * job.groups, device::kLargestBlock);
  configuration.gridDim = dim3(static_cast<unsigned>(min(blocks, queue().gpu.capacity())));
  configuration.blockDim = dim3(device::kLargestBlock);
  configuration.dynamicSmemBytes = device::kLargestBlock * sizeof(double);
  configuration.stream = queue().stream;
  check(KS_KERNEL(device, sum_copies).start(configuration, queue().watch(nullptr), job), where);
}

// Adds each row to the start of the target.
template <class Target, int Rank, class T>
void add_rows(const device::Span<Target, Rank>& target, const device::Span<T, 2>& rows, const char* where) {
  constexpr Int kMany = 4096;
  constexpr Int kLeftOfMany = 64;
  const auto [count, length] = rows.size;
  device::Numbers copies = numbers_at(rows.data, count * length);
  if (copies.count == 0) return;
  Array<double, 1> fewer;
  // Short rows would keep few blocks busy, so many are first taken as one long row.
  if (count > kMany) {
    fewer = allocate<double, 1>({kLeftOfMany * length}, where);
    const device::Numbers sums = numbers_at(fewer.for_writing().data, fewer.count());
    sum_copies(sums, copies, false, where);
    copies = sums;
  }
  sum_copies(numbers_at(target.data, length), copies, true, where);
}

// For additions that may collide within a team too. They are atomic, and spread over several copies so that few do.
// The copies are doubles, so that long sums do not drift.
template <class T, int Rank>
class Copies {
 public:
  template <int GridRank>
  Copies(const Array<T, Rank>& accumulator, const Int (&grid)[GridRank], const char* where)
      : accumulator_(accumulator), where_(where) {
    constexpr double kMostCopies = 1024;
    constexpr double kElementsInCache = 1 << 19;
    constexpr double kIterationsPerCopy = 8;
    double wanted = 1 / kIterationsPerCopy;
    for (const Int count : grid) wanted *= magnitude(count);
    wanted = min(min(wanted, kMostCopies), kElementsInCache / magnitude(accumulator.count() + 1));
    Int sizes[Rank + 1] = {max(static_cast<Int>(wanted), Int{1})};
    for (int axis = 0; axis < Rank; ++axis) sizes[axis + 1] = accumulator.size[axis];
    copies_ = allocate<double, Rank + 1>(sizes, where);
    clear(copies_);
  }

  device::Span<double, Rank + 1> for_writing() const { return copies_.for_writing(); }

  void add_to_accumulator() const {
    add_rows(accumulator_.for_writing(),
             device::Span<double, 2>{copies_.for_reading().data, {copies_.size[0], accumulator_.count()}}, where_);
  }

 private:
  Array<T, Rank> accumulator_;
  Array<double, Rank + 1> copies_;
  const char* where_;
};

}  // namespace ks::cuda::detail
