// Accumulators that every iteration of a grid adds to in the same places. Teams add to copies, which are then summed.
#pragma once

#include "ks/cuda/detail/kernels/sum_copies.h"
#include "ks/cuda/detail/launch.h"

namespace ks::cuda::detail {

using device::Bins;

template <class T>
device::Numbers numbers_at(T* data, Int count) {
  return {data, count, sizeof(T)};
}

inline void sum_copies(device::Numbers target, device::Numbers copies, bool adds, const char* where) {
  // With the most groups, a block still reads whole sectors.
  constexpr int kMostGroups = 32;
  constexpr int kCopiesPerGroup = 8;
  device::CopiesJob job{target, copies, adds, 1};
  while (job.groups < kMostGroups && job.groups * kCopiesPerGroup * target.count < copies.count) job.groups *= 2;
  const Int blocks = min(ceiling(target.count * job.groups, device::kLargestBlock), queue().gpu.capacity());
  const auto configuration = configuration_of(blocks, device::kLargestBlock, device::kLargestBlock * sizeof(double));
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
// The elements are doubles or Bins, so that long sums do not drift.
template <class Element, class T, int Rank>
class Copies {
 public:
  Copies(const Array<T, Rank>& accumulator, double iterations, const char* where)
      : accumulator_(accumulator), where_(where) {
    constexpr double kMostCopies = 1024;
    constexpr double kBytesInCache = 1 << 22;
    constexpr double kIterationsPerCopy = 8;
    const double fitting = kBytesInCache / sizeof(Element) / magnitude(accumulator.count() + 1);
    copies_.size[0] = max(static_cast<Int>(min(min(iterations / kIterationsPerCopy, kMostCopies), fitting)), Int{1});
    for (int axis = 0; axis < Rank; ++axis) copies_.size[axis + 1] = accumulator.size[axis];
    const std::size_t bytes = static_cast<std::size_t>(copies_.count()) * sizeof(Element);
    memory_ = queue().allocate(bytes, where);
    copies_.data = static_cast<Element*>(memory_.data());
    if (bytes > 0) check(cudaMemsetAsync(copies_.data, 0, bytes, queue().stream), where);
  }

  device::Span<Element, Rank + 1> for_writing() const { return copies_; }

  void add_to_accumulator() const {
    add_rows(accumulator_.for_writing(), device::Span<Element, 2>{copies_.data, {copies_.size[0], copies_.count(1)}},
             where_);
  }

 private:
  Array<T, Rank> accumulator_;
  DeviceMemory memory_;
  device::Span<Element, Rank + 1> copies_;
  const char* where_;
};

template <class Element, class T, int Rank, int GridRank>
Copies<Element, T, Rank> copies_of(const Array<T, Rank>& accumulator, const Int (&grid)[GridRank], const char* where) {
  double iterations = 1;
  for (const Int count : grid) iterations *= magnitude(count);
  return {accumulator, iterations, where};
}

}  // namespace ks::cuda::detail
