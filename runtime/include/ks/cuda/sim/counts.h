// What decides a program's speed on a device, counted under `--count-operations`.
#pragma once

#include "ks/cuda/sim/races.h"

#ifdef KS_COUNT_OPERATIONS
#include <algorithm>
#include <map>
#endif

namespace ks::cuda::sim {

struct Counts {
  std::size_t global_bytes;
  std::size_t atomics;
  std::size_t launches;
  std::size_t waits;
};
inline Counts counts;

#ifdef KS_COUNT_OPERATIONS
inline constexpr bool kCounts = true;

// Finds the sectors of global memory that each access of a warp touches. Its lanes run one by one here, so we take the
// k-th load or store that each makes of a tensor, since they last came together, to be one access.
class Traffic {
 public:
  static void add(const Extent& tensor, const char* first, std::size_t bytes, Access access) {
    const std::uint64_t block = scheduler.block().number;
    const std::uint64_t progress = scheduler.thread().progress;
    Use& use = uses_[tensor.data];
    use.bytes = tensor.bytes;
    use.is_written |= access != Access::kLoad;
    Turn& turn = use.turns[(block << 10 | scheduler.thread_number()) << 2 | static_cast<unsigned>(access)];
    if (turn.progress != progress) turn = {progress, 0};
    const auto offset = static_cast<std::uint64_t>(first - tensor.data);
    const std::uint64_t warp = block << 5 | scheduler.thread_number() / kWarp;
    const std::uint64_t which = mix(mix(mix(warp << 2 | static_cast<unsigned>(access)) + progress) + turn.made++);
    for (std::uint64_t sector = offset / kSector; sector * kSector < offset + bytes; ++sector)
      use.sectors.push_back(mix(which + sector));
  }

  static void end_kernel() {
    constexpr std::size_t kStaysInCache = 64 << 10;
    for (auto& [tensor, use] : uses_) {
      std::ranges::sort(use.sectors);
      const std::size_t moved = kSector * (use.sectors.size() - std::ranges::unique(use.sectors).size());
      const std::size_t once = (use.bytes + kSector - 1) / kSector * kSector;
      counts.global_bytes += use.bytes < kStaysInCache && !use.is_written ? std::min(moved, once) : moved;
    }
    uses_.clear();
  }

 private:
  static constexpr std::size_t kSector = 32;

  struct Turn {
    std::uint64_t progress = 0;
    unsigned made = 0;
  };
  struct Use {
    std::size_t bytes = 0;
    bool is_written = false;
    std::map<std::uint64_t, Turn> turns;  // For each thread and kind of access.
    std::vector<std::uint64_t> sectors;   // A hash of each, with the access that touched it.
  };

  // The last steps of SplitMix64.
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U + 1;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
  }

  static inline std::map<const char*, Use> uses_;
};
#else
inline constexpr bool kCounts = false;

struct Traffic {
  static void add(const Extent&, const char*, std::size_t, Access) {}
  static void end_kernel() {}
};
#endif

}  // namespace ks::cuda::sim
