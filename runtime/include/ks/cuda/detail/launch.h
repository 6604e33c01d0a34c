// How many threads a kernel gets, and where its temporaries go.
#pragma once

#include "ks/cuda/detail/buffer.h"
#include "ks/cuda/detail/team.h"

namespace ks::cuda::detail {

using device::Slot;

// Bounds on sizes are sums of products of these. A double cannot wrap, and is exact for any size that fits in memory.
inline double magnitude(Int value) { return value < 0 ? -static_cast<double>(value) : static_cast<double>(value); }

// Generated code describes a kernel's needs to one of these, and then runs it.
class Launch {
 public:
  template <int Rank>
  Launch(const Int (&counts)[Rank], const char* where) : where_(where) {
    ks::detail::Span<Unit, Rank> grid;
    plan_.iterations = static_cast<Int>(set_sizes(grid, counts, where));
  }

  void checks(Report report) { report_ = report; }
  void reduces(int reductions) { reductions_ = reductions; }

  // The body has parallel loops of up to that many iterations. If they `walk_rows`, neighbouring threads read
  // neighbouring elements when they share those loops; otherwise teams only help to fill the device.
  void shares(double trips, bool walk_rows) {
    const auto iterations = static_cast<double>(plan_.iterations);
    const auto capacity = static_cast<double>(queue().device.capacity());
    while (walk_rows && width() < device::kWarp && 2.0 * width() <= trips) ++plan_.width_bits;
    // A long row is read again sooner, and so from the cache, if more threads share it.
    constexpr double kTurnsPerThread = 8;
    while (walk_rows && width() < device::kLargestBlock && 2 * kTurnsPerThread * width() <= trips) ++plan_.width_bits;
    while (width() < device::kLargestBlock && width() < trips && iterations * width() < capacity) ++plan_.width_bits;
  }

  // Iterations go in packs if each of these tensors is aligned, and is laid out as the grid is.
  template <int Rank, class T, class... More>
  void streams(const Int (&counts)[Rank], const device::Span<T, Rank>& first, const More&... more) {
    const auto fits = [&](const auto& tensor) {
      bool agrees = tensor.size[0] >= counts[0];
      for (int axis = 1; axis < Rank; ++axis) agrees &= tensor.size[axis] == counts[axis];
      return agrees && reinterpret_cast<std::uintptr_t>(tensor.data) % device::kPackBytes == 0;
    };
    if ((fits(first) && ... && fits(more))) plan_.packs = plan_.iterations / device::kPackLength<T>;
  }

  // Scratch space for some buffers of at most that many elements.
  template <class T>
  Slot<T> for_each_team(double elements, int buffers) {
    return reserve<T>(plan_.team_bytes, elements, buffers);
  }
  template <class T>
  Slot<T> for_each_thread(double elements, int buffers) {
    return reserve<T>(plan_.thread_bytes, elements, buffers);
  }

  template <class... Parameters, class... Arguments>
  void run(void (*kernel)(device::Plan, Parameters...), const Arguments&... arguments) {
    if (plan_.iterations == 0 && reductions_ == 0) return;  // A grid of no blocks is an error.
    const cudaLaunchConfig_t configuration = configure();
    check(cudaLaunchKernelEx(&configuration, kernel, plan_, arguments...), where_);
  }

 private:
  // Beyond this, fewer teams run at once.
  static constexpr Int kScratchBytes = Int{1} << 30;
  // Blocks that take turns even out the processors' loads, but each one costs a reduction a part and a team its space.
  static constexpr Int kWaves = 32;

  static Int ceiling(Int dividend, Int divisor) { return (dividend + divisor - 1) / divisor; }
  int width() const { return 1 << plan_.width_bits; }
  Int bytes_per_team() const { return plan_.team_bytes + width() * plan_.thread_bytes; }

  template <class T>
  Slot<T> reserve(Int& used, double elements, int buffers) const {
    constexpr double kMostElements = 0x1p40;
    if (plan_.iterations == 0) return {};
    if (!(elements <= kMostElements)) check(cudaErrorMemoryAllocation, where_);
    const Slot<T> slot{used, static_cast<Int>(elements)};
    used += ceiling(slot.capacity * buffers * Int{kStoredBytes<T>}, Int{sizeof(Int)}) * Int{sizeof(Int)};
    return slot;
  }

  [[gnu::noinline]] cudaLaunchConfig_t configure() {
    const Device& gpu = queue().device;
    while (width() > 1 && plan_.thread_bytes * width() > kScratchBytes) --plan_.width_bits;
    const Int waves = reductions_ > 0 || bytes_per_team() > 0 ? 1 : kWaves;
    plan_.teams = min(plan_.packs > 0 ? plan_.packs : plan_.iterations, waves * gpu.capacity() / width());
    if (bytes_per_team() > 0) plan_.teams = min(plan_.teams, kScratchBytes / bytes_per_team());
    plan_.teams = max(plan_.teams, Int{1});

    // A small grid takes small blocks, so as to reach more processors.
    const Int threads = plan_.teams * width();
    const Int warps = min(ceiling(threads, Int{gpu.processors} * device::kWarp), device::kLargestBlock / device::kWarp);
    const Int block = width() > device::kWarp ? width() : warps * device::kWarp;
    const Int blocks = ceiling(threads, block);

    const Int partial_bytes = reductions_ * blocks * Int{sizeof(Int)};
    memory_ = DeviceMemory(static_cast<std::size_t>(partial_bytes + plan_.teams * bytes_per_team()), where_);
    plan_.partials = static_cast<Int*>(memory_.data());
    plan_.scratch = static_cast<char*>(memory_.data()) + partial_bytes;
    if (reductions_ > 0) plan_.finished_blocks = &queue().status()->finished_blocks;
    plan_.watch = queue().watch(report_);

    cudaLaunchConfig_t configuration{};
    configuration.gridDim = dim3(static_cast<unsigned>(blocks));
    configuration.blockDim = dim3(static_cast<unsigned>(block));
    configuration.stream = queue().stream;
    return configuration;
  }

  const char* where_;
  device::Plan plan_{};
  Report report_ = nullptr;
  int reductions_ = 0;
  DeviceMemory memory_;
};

namespace device {

template <class T>
__global__ void add_copies(const Plan plan, const Span<T, 1> target, const Span<double, 2> copies) {
  Team<true> team(plan);
  if (plan.watch.is_cancelled()) return;
  team.for_grid([&](Int element, Unpacked) {
    Sum<double> total(0);
    team.for_each(copies.size[0], [&](Int copy) { total.include(copies.row(copy)[element]); });
    const double sum = team.reduce(total);
    // The target may be a row that does not exist, if nothing was added to it.
    if (team.leads() && sum != 0) target[element] = static_cast<T>(target[element] + sum);
  });
}

}  // namespace device

// Stands in for an accumulator that every iteration of a grid adds to in the same places. The teams spread their
// atomic additions over several copies, so that few collide, and the copies are doubles, so that long sums do not
// drift.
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
    const Int elements = accumulator_.count();
    Launch launch({elements}, where_);
    launch.shares(magnitude(copies_.size[0]), false);
    launch.run(device::add_copies<T>, device::Span<T, 1>{accumulator_.for_writing().data, {elements}},
               device::Span<double, 2>{copies_.for_reading().data, {copies_.size[0], elements}});
  }

 private:
  Array<T, Rank> accumulator_;
  Array<double, Rank + 1> copies_;
  const char* where_;
};

}  // namespace ks::cuda::detail
