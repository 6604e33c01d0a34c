// Finds two accesses to one element, by two threads of a kernel, that no barrier orders and that are not both loads or
// both atomic. It goes by what CUDA promises, so it finds a race whichever thread happens to run first.
#pragma once

#include "ks/cuda/sim/scheduler.h"

namespace ks::cuda::sim {

enum class Access : std::uint8_t { kLoad, kStore, kAtomic };

class Races {
 public:
  void start_kernel() {
    kernel_start_ = ++now;
    fences_.clear();
  }

  // Another block that fences later is taken to see all that this one did before its last barrier.
  void fence() {
    const Block& block = scheduler.block();
    if (fences_.size() <= block.number) fences_.resize(block.number + 1);
    fences_[block.number].push_back({scheduler.thread().fenced = ++now, block.barrier, scheduler.thread_number()});
  }

  void check(Extent& extent, const char* element, std::size_t bytes, Access access, bool is_shared) const {
    // The record takes six times the room.
    constexpr std::size_t kMostWatched = 1 << 26;
    if (extent.bytes > kMostWatched) return;
    const std::size_t granule = bytes < 4 ? 1 : 4;
    void*& all = extent.accesses[granule / 4];
    if (all == nullptr) all = std::calloc(extent.bytes / granule + 1, sizeof(History));
    History& history = static_cast<History*>(all)[static_cast<std::size_t>(element - extent.data) / granule];

    const auto precedes = [&](Stamp stamp) { return is_before(stamp, is_shared); };
    const char* fault = is_shared ? "two threads race on shared memory" : "two threads race on global memory";
    const Stamp own{now, scheduler.block().number & kBlockMask, scheduler.thread_number() & kThreadMask,
                    access == Access::kAtomic};
    require(precedes(history.store), fault);
    for (const Stamp other : history.others)
      require((access != Access::kStore && other.is_atomic == own.is_atomic) || precedes(other), fault);
    // Keeping two that are not ordered means that a later store is unordered with at least one.
    (access == Access::kStore ? history.store : history.others[precedes(history.others[0]) ? 0 : 1]) = own;
  }

 private:
  static constexpr unsigned kBlockMask = (1U << 21) - 1;
  static constexpr unsigned kThreadMask = (1U << 10) - 1;

  struct Stamp {
    Time time;
    unsigned block : 21;
    unsigned thread : 10;
    unsigned is_atomic : 1;
  };
  struct History {
    Stamp store;
    Stamp others[2];
  };
  struct Fence {
    Time time;
    Time barrier;
    unsigned thread;
  };

  // Whether that access is sure to come before what the running thread does now.
  bool is_before(Stamp stamp, bool is_shared) const {
    const Block& block = scheduler.block();
    const Thread& thread = scheduler.thread();
    const unsigned own = scheduler.thread_number();
    if (stamp.time < kernel_start_) return true;
    if (is_shared || stamp.block == (block.number & kBlockMask)) {
      return stamp.time < block.barrier || stamp.thread == own ||
             (stamp.thread / kWarp == own / kWarp && stamp.time < thread.met[stamp.thread % kWarp]);
    }
    if (stamp.block >= fences_.size()) return false;
    for (const Fence& fence : fences_[stamp.block]) {
      if (stamp.time < (fence.thread == stamp.thread ? fence.time : fence.barrier))
        return fence.time < thread.fenced || fence.time < block.fenced;
    }
    return false;
  }

  Time kernel_start_ = 0;
  std::vector<std::vector<Fence>> fences_;  // Of each block.
};

// Kernels may run during exit, so it is never destroyed.
inline Races& races() {
  static auto* const only = new Races;
  return *only;
}

}  // namespace ks::cuda::sim
