// How many threads a kernel gets.
#pragma once

#include "ks/cuda/detail/buffer.h"
#include "ks/cuda/detail/kernel.h"
#include "ks/cuda/detail/rooms.h"

namespace ks::cuda::detail {

// Bounds on sizes are sums of products of these. A double cannot wrap, and is exact for any size that fits in memory.
inline double magnitude(Int value) { return value < 0 ? -static_cast<double>(value) : static_cast<double>(value); }

// What neighbouring threads touch when a team shares out a kernel's loops.
enum class Walk : unsigned char { kRows, kColumns, kNeither };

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
  // The threads of a team wait for each other.
  void exchanges() { exchanges_ = true; }
  void interleaves() { plan_.is_interleaved = true; }
  void has_lone_threads() { has_lone_threads_ = true; }
  void has_lone_team() { has_lone_team_ = true; }
  // Each team leaves a row of totals to be read again, and so is to take at least that many iterations.
  void keeps_totals(Int fewest) { plan_.keeps_totals = true, fewest_per_team_ = fewest; }

  // Teams share out loops of up to that many iterations, of which a thread takes `lanes` at a time.
  void shares(double trips, int lanes, Walk walk) {
    // A short row with an odd length would be mostly parts of packs.
    constexpr double kShortRow = 80;
    if (lanes > 1 && trips < kShortRow && static_cast<int>(trips) % lanes != 0) interleaves(), lanes = 1;
    turns_ = max(turns_, trips / lanes);
    walk_ = walk;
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

  // The room must outlive the launch's run.
  void needs(Room& room) {
    constexpr double kMostElements = 0x1p40;
    if (plan_.iterations == 0) return;
    if (!(room.elements <= kMostElements)) check(cudaErrorMemoryAllocation, where_);
    rooms_.add(room);
  }

  template <class Function, class... Arguments>
  void run(const Kernel<Function>& kernel, const Arguments&... arguments) {
    if (plan_.iterations == 0 && reductions_ == 0) return;  // A grid of no blocks is an error.
    kernel_ = kernel.address;
    const cudaLaunchConfig_t configuration = configure();
    check(kernel.start(configuration, plan_, arguments...), where_);
  }

  // What the teams have left in a room for results, a row for each.
  template <class T>
  device::Span<T, 2> results(const Room& room) const {
    return {reinterpret_cast<T*>(plan_.scratch + room.place.offset), {plan_.teams, room.place.capacity}};
  }

 private:
  static constexpr int kBlock = device::kLargestBlock;
  // Beyond this, fewer teams run at once.
  static constexpr Int kScratchBytes = Int{1} << 30;
  // Blocks that take turns even out the processors' loads, but each one costs a reduction a part and a team its space.
  static constexpr Int kWaves = 32;
  // A team's totals would drift if it added more iterations.
  static constexpr Int kMostPerTotal = 1024;

  Int width() const { return Int{1} << plan_.width_bits; }
  Int blocks_per_team() const { return ceiling(width(), kBlock); }
  Int most_teams() const {
    return plan_.packs > 0 ? plan_.packs
                           : max(plan_.iterations / fewest_per_team_, min(max(plan_.iterations, Int{1}), Int{4}));
  }

  Int slice_bytes_per_block() const { return rooms_.slice_bytes_per_thread(width()) * kBlock; }

  void allow_all_shared_memory() const {
    check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, gpu_.most_shared_bytes), where_);
  }

  // How many whole blocks run at once.
  Int resident_blocks(Int shared_bytes) const {
    int blocks = 0;
    allow_all_shared_memory();
    const auto bytes = static_cast<std::size_t>(min(shared_bytes, Int{gpu_.most_shared_bytes}));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_, kBlock, bytes), where_);
    return Int{blocks} * gpu_.processors;
  }

  void choose_width() {
    const auto turns = [&] { return turns_ / static_cast<double>(width()); };
    const auto is_idle = [&] { return most_teams() * width() < gpu_.capacity(); };
    // With more than this, fewer than three blocks fit on a processor.
    const auto is_crowded = [&] { return turns() >= 2 && slice_bytes_per_block() > gpu_.most_shared_bytes / 3; };
    const auto widen = [&](Int most, const auto& pays) {
      while (width() < most && pays()) ++plan_.width_bits;
    };
    if (walk_ == Walk::kRows) widen(device::kWarp, [&] { return turns() > 1; });
    if (walk_ == Walk::kRows) widen(kBlock, [&] { return turns() >= 8; });
    // Across columns, a wider team wastes more of each sector.
    widen(kBlock, [&] { return is_crowded() || (is_idle() && turns() > (walk_ == Walk::kColumns ? 8 : 1)); });
    if (width() < kBlock || (exchanges_ && !gpu_.blocks_can_cooperate)) return;

    // A meeting of blocks takes as long as a dozen turns.
    widen(gpu_.capacity(), [&] { return is_crowded() || (is_idle() && turns() >= (exchanges_ ? 16 : 2)); });
    const auto shared_bytes = [&] { return device::kExchangeBytes + slice_bytes_per_block(); };
    while (exchanges_ && width() > kBlock && resident_blocks(shared_bytes()) < blocks_per_team()) --plan_.width_bits;
  }

  void choose_teams(Int shared_bytes) {
    const Int bytes_per_team = rooms_.place_in_scratch(0, 1, width(), blocks_per_team());
    const Int waves = reductions_ > 0 || bytes_per_team > 0 ? 1 : kWaves;
    Int teams = min(most_teams(), waves * gpu_.capacity() / width());
    if (plan_.keeps_totals) teams = max(teams, plan_.iterations / kMostPerTotal);
    if (bytes_per_team > 0) teams = min(teams, kScratchBytes / bytes_per_team);
    if (cooperates()) teams = min(teams, resident_blocks(shared_bytes) / blocks_per_team());
    // Then all the rows that a team takes start at the same point of a pack.
    if (plan_.keeps_totals && teams > 4) teams -= teams % 4;
    plan_.teams = has_lone_team_ ? 1 : max(teams, Int{1});
  }

  bool cooperates() const { return exchanges_ && width() > kBlock; }

  [[gnu::noinline]] cudaLaunchConfig_t configure() {
    if (!has_lone_threads_) choose_width();
    while (width() > 1 && rooms_.own_bytes_per_thread() * static_cast<double>(width()) > kScratchBytes)
      --plan_.width_bits;
    // A small grid takes small blocks, so as to reach more processors.
    const Int warps =
        min(ceiling(most_teams() * width(), Int{gpu_.processors} * device::kWarp), kBlock / device::kWarp);
    const Int block = width() > device::kWarp ? min(width(), kBlock) : warps * device::kWarp;
    const Int shared_bytes = rooms_.place_in_shared_memory(gpu_, width(), block);
    if (shared_bytes > gpu_.usual_shared_bytes) allow_all_shared_memory();
    choose_teams(shared_bytes);
    const Int blocks = ceiling(plan_.teams * width(), block);

    const Int places = (reductions_ + (cooperates() ? 3 : 0)) * blocks;
    const Int bytes = rooms_.place_in_scratch(places * Int{sizeof(Int)}, plan_.teams, width(), blocks);
    memory_ = queue().allocate(static_cast<std::size_t>(bytes), where_);
    plan_.scratch = static_cast<char*>(memory_.data());
    plan_.partials = static_cast<Int*>(memory_.data());
    if (reductions_ > 0) plan_.finished_blocks = &queue().status()->finished_blocks;
    plan_.watch = queue().watch(report_);

    cudaLaunchConfig_t configuration = configuration_of(blocks, block, shared_bytes);
    if (cooperates()) make_cooperative(configuration, blocks);
    return configuration;
  }

  void make_cooperative(cudaLaunchConfig_t& configuration, Int blocks) {
    plan_.parts = plan_.partials + reductions_ * blocks;
    plan_.arrivals = reinterpret_cast<unsigned*>(plan_.parts + 2 * blocks);
    const std::size_t bytes = static_cast<std::size_t>(plan_.teams) * sizeof(unsigned);
    check(cudaMemsetAsync(plan_.arrivals, 0, bytes, configuration.stream), where_);
    cooperative_.id = cudaLaunchAttributeCooperative;
    cooperative_.val.cooperative = 1;
    configuration.attrs = &cooperative_;
    configuration.numAttrs = 1;
  }

  const char* where_;
  const Gpu& gpu_ = queue().gpu;
  device::Plan plan_{};
  Report report_ = nullptr;
  int reductions_ = 0;
  bool exchanges_ = false;
  bool has_lone_threads_ = false;
  bool has_lone_team_ = false;
  Int fewest_per_team_ = 1;
  double turns_ = 0;  // That the longest shared loop would take one thread.
  Walk walk_ = Walk::kNeither;
  Rooms rooms_;
  const void* kernel_ = nullptr;
  cudaLaunchAttribute cooperative_{};
  DeviceMemory memory_;
};

}  // namespace ks::cuda::detail
