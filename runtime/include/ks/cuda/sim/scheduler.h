// Runs a simulated grid. Blocks run one at a time, and the threads of a block are fibers that take turns at barriers.
// Both go in an order shuffled by $KSC_SIM_SEED.
#pragma once

#include "ks/cuda/sim/context.h"
#include "ks/cuda/sim/memory.h"

struct dim3 {
  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}  // NOLINT: as CUDA's does.
  unsigned x, y, z;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace ks::cuda::sim {

inline std::size_t volume(dim3 sizes) { return std::size_t{sizes.x} * sizes.y * sizes.z; }

inline constexpr unsigned kMostThreads = 1024;
inline constexpr unsigned kWarp = 32;

inline bool is_launchable(dim3 grid, dim3 block) {
  return volume(grid) > 0 && grid.x < 1U << 31 && grid.y < 1U << 16 && grid.z < 1U << 16 && volume(block) > 0 &&
         volume(block) <= kMostThreads && block.z <= 64;
}

// What the threads at a barrier give to each other.
struct Exchange {
  std::uint64_t value = 0;
  unsigned source = 0;  // The lane whose value this one wants.
  std::uint64_t received = 0;
  bool any = false;  // Whether some value was not zero.
};

class Scheduler {
 public:
  template <class Body>
  void run_grid(dim3 grid, dim3 block, const Body& body) {
    body_ = &body;
    run_body_ = [](const void* self) { (*static_cast<const Body*>(self))(); };
    run_blocks(grid, block);
  }

  Exchange meet_block(Exchange given) { return meet(kBlock, given); }
  Exchange meet_lanes(unsigned mask, Exchange given) {
    require((mask >> lane() & 1) != 0, "a thread is not in the mask that it names");
    require((mask >> given.source & 1) != 0, "a shuffle reads a lane that is not in its mask");
    return meet(mask, given);
  }
  unsigned lane() const { return current_ % kWarp; }

  // Lets the other threads run. Doing so a few times finds a race as well as doing so always, at far less cost.
  void give_way() {
    constexpr int kMostTimes = 4;
    if (threads_[current_].times_given_way++ < kMostTimes) suspend();
  }

  bool is_on_stack(const void* address) const { return threads_[current_].fiber->context.is_on_stack(address); }

 private:
  static constexpr std::uint64_t kBlock = std::uint64_t{1} << kWarp;

  struct Fiber {
    char stack[1 << 18];
    Context context;
    Fiber* next_idle;
  };
  struct Thread {
    Fiber* fiber = nullptr;     // From its start to its end.
    std::uint64_t awaited = 0;  // A mask of lanes, or kBlock.
    Exchange exchange;
    int times_given_way = 0;
  };

  static dim3 place_of(std::size_t number, dim3 sizes) {
    return {static_cast<unsigned>(number % sizes.x), static_cast<unsigned>(number / sizes.x % sizes.y),
            static_cast<unsigned>(number / sizes.x / sizes.y)};
  }

  // Fisher and Yates's shuffle, over Knuth's linear congruential generator.
  void shuffle(unsigned* order, std::size_t count) {
    static std::uint64_t state = setting("KSC_SIM_SEED");
    for (std::size_t k = 0; k < count; ++k) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      const std::size_t other = (state >> 33) % (k + 1);
      if (other != k) order[k] = order[other];
      order[other] = static_cast<unsigned>(k);
    }
  }

  [[gnu::noinline]] void run_blocks(dim3 grid, dim3 block) {
    gridDim = grid;
    blockDim = block;
    count_ = static_cast<unsigned>(volume(block));
    auto* order = new unsigned[volume(grid)];
    shuffle(order, volume(grid));
    for (std::size_t k = 0; k < volume(grid); ++k) {
      blockIdx = place_of(order[k], grid);
      run_block();
    }
    delete[] order;
  }

  void run_block() {
    shuffle(order_, count_);
    for (unsigned k = 0; k < count_; ++k) threads_[k] = {};
    started_ = finished_ = at_barrier_ = 0;
    while (started_ < count_) home_.switch_to(idle_fiber().context);
    while (finished_ < count_) {
      bool has_moved = false;
      for (unsigned k = 0; k < count_; ++k) {
        const Thread& thread = threads_[order_[k]];
        if (thread.fiber == nullptr || thread.awaited != 0) continue;
        has_moved = true;
        become(order_[k]);
        home_.switch_to(thread.fiber->context);
      }
      require(has_moved, "some threads wait at a barrier or a shuffle that others never reach");
    }
  }

  Fiber& idle_fiber() {
    if (idle_ == nullptr) {
      idle_ = new Fiber;
      idle_->next_idle = nullptr;
      running_ = this;
      idle_->context.prepare(idle_->stack, sizeof idle_->stack, [] { running_->serve(); });
    }
    return *idle_;
  }

  // The life of a fiber. It runs one thread after another, so a kernel without barriers hardly ever switches.
  [[noreturn]] void serve() {
    for (Fiber* const self = idle_;;) {
      idle_ = self->next_idle;
      while (started_ < count_) {
        become(order_[started_++]);
        threads_[current_].fiber = self;
        run_body_(body_);
        threads_[current_].fiber = nullptr;
        ++finished_;
      }
      self->next_idle = idle_;
      idle_ = self;
      self->context.switch_to(home_);
    }
  }

  void become(unsigned thread) {
    current_ = thread;
    threadIdx = place_of(thread, blockDim);
  }
  void suspend() { threads_[current_].fiber->context.switch_to(home_); }

  [[gnu::noinline]] Exchange meet(std::uint64_t awaited, Exchange given) {
    Thread& self = threads_[current_];
    self.awaited = awaited;
    self.exchange = given;
    const unsigned first = awaited == kBlock ? 0 : current_ - lane();
    const unsigned end = awaited == kBlock || first + kWarp > count_ ? count_ : first + kWarp;
    const auto takes_part = [&](unsigned k) { return awaited == kBlock || (awaited >> (k - first) & 1) != 0; };

    bool is_complete = awaited != kBlock || ++at_barrier_ == count_;
    bool any = false;
    for (unsigned k = first; is_complete && k < end; ++k) {
      is_complete = !takes_part(k) || threads_[k].awaited == awaited;
      any |= takes_part(k) && threads_[k].exchange.value != 0;
    }
    for (unsigned k = first; is_complete && k < end; ++k) {
      if (!takes_part(k)) continue;
      threads_[k].awaited = 0;
      threads_[k].exchange.any = any;
      threads_[k].exchange.received = threads_[first + threads_[k].exchange.source].exchange.value;
    }
    if (!is_complete) suspend();
    if (is_complete && awaited == kBlock) at_barrier_ = 0;
    return self.exchange;
  }

  static inline Scheduler* running_ = nullptr;
  const void* body_ = nullptr;
  void (*run_body_)(const void*) = nullptr;
  Context home_;
  Fiber* idle_ = nullptr;
  Thread threads_[kMostThreads];
  unsigned order_[kMostThreads] = {};
  unsigned count_ = 0;
  unsigned current_ = 0;
  unsigned started_ = 0;
  unsigned finished_ = 0;
  unsigned at_barrier_ = 0;
};

inline Scheduler scheduler;

// The checks that ksc's kernels ask for on each access, which are finer than guard pages.
template <class T>
void check_access(const T* data, std::int64_t position, std::int64_t count) {
  require(position >= 0 && position < count, "a kernel's access is out of range");
  const T* element = data + position;
  require(reinterpret_cast<std::uintptr_t>(element) % alignof(T) == 0, "a kernel's access is misaligned");
  require(scheduler.is_on_stack(element) || memory.holds(element, sizeof(T)),
          "a kernel's access is outside device memory");
}

// Between the load and the store of an addition that is not atomic: if it should have been, an update is lost.
inline void invite_race() { scheduler.give_way(); }

}  // namespace ks::cuda::sim
