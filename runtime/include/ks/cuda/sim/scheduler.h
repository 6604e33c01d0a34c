// Runs a simulated grid. The threads of a block are fibers that take turns at barriers. A block runs to its end before
// the next starts, unless the launch is cooperative and it sleeps. Both go in an order shuffled by $KSC_SIM_SEED.
#pragma once

#include "ks/cuda/sim/block.h"

struct dim3 {
  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}  // NOLINT: as CUDA's does.
  unsigned x, y, z;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace ks::cuda::sim {

inline std::size_t volume(dim3 sizes) { return std::size_t{sizes.x} * sizes.y * sizes.z; }

inline bool is_launchable(dim3 grid, dim3 block) {
  return volume(grid) > 0 && grid.x < 1U << 31 && grid.y < 1U << 16 && grid.z < 1U << 16 && volume(block) > 0 &&
         volume(block) <= 1024 && block.z <= 64;
}

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  bool is_cooperative;
};

class Scheduler {
 public:
  template <class Body>
  void run(const Grid& grid, const Body& body) {
    body_ = &body;
    run_body_ = [](const void* self) { (*static_cast<const Body*>(self))(); };
    run_blocks(grid);
  }

  // Those that are running.
  Block& block() const { return *block_; }
  Thread& thread() const { return block_->threads[current_]; }
  unsigned thread_number() const { return current_; }
  unsigned lane() const { return current_ % kWarp; }

  Exchange meet_block(Exchange given) { return meet(Block::kAll, given); }
  Exchange meet_lanes(unsigned mask, Exchange given) {
    require((mask >> lane() & 1) != 0, "a thread is not in the mask that it names");
    require((mask >> given.source & 1) != 0, "a shuffle reads a lane that is not in its mask");
    return meet(mask, given);
  }

  // Lets the other blocks run.
  void sleep() {
    require(is_cooperative_, "a block waits for another, in a launch that is not cooperative");
    is_asleep_ = true;
    suspend();
  }
  // Something has changed that a sleeper may be waiting for.
  void note_progress() { has_progressed_ = true; }

 private:
  static dim3 place_of(std::size_t number, dim3 sizes) {
    return {static_cast<unsigned>(number % sizes.x), static_cast<unsigned>(number / sizes.x % sizes.y),
            static_cast<unsigned>(number / sizes.x / sizes.y)};
  }

  // Fisher and Yates's shuffle, over Knuth's linear congruential generator.
  static void shuffle(std::vector<unsigned>& order, std::size_t count) {
    static std::uint64_t state = setting("KSC_SIM_SEED");
    order.resize(count);
    for (std::size_t k = 0; k < count; ++k) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      const std::size_t other = (state >> 33) % (k + 1);
      order[k] = order[other];
      order[other] = static_cast<unsigned>(k);
    }
  }

  [[gnu::noinline]] void run_blocks(const Grid& grid) {
    gridDim = grid.blocks;
    blockDim = grid.threads;
    is_cooperative_ = grid.is_cooperative;
    std::vector<unsigned> order;
    shuffle(order, volume(gridDim));
    std::vector<Block> blocks(is_cooperative_ ? order.size() : 1);
    for (std::size_t k = 0; k < order.size(); ++k) {
      Block& block = blocks[k % blocks.size()];
      block.start(order[k], static_cast<unsigned>(volume(blockDim)), grid.shared_bytes);
      shuffle(block.order, volume(blockDim));
      advance(block);
    }
    for (bool is_over = !is_cooperative_; !is_over;) {
      is_over = true;
      has_progressed_ = false;
      for (Block& block : blocks) advance(block), is_over &= block.is_over();
      require(is_over || has_progressed_, "blocks wait for each other for ever");
    }
  }

  // Runs it until it ends or sleeps.
  void advance(Block& block) {
    block_ = &block;
    blockIdx = place_of(block.number, gridDim);
    is_asleep_ = false;
    while (block.started < block.threads.size()) home_.switch_to(idle_fiber().context);
    while (!block.is_over() && !is_asleep_) {
      bool has_moved = false;
      for (const unsigned number : block.order) {
        const Thread& thread = block.threads[number];
        if (thread.fiber == nullptr || thread.awaited != 0) continue;
        has_moved = true;
        become(number);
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
      while (block_->started < block_->threads.size()) {
        become(block_->order[block_->started++]);
        thread().fiber = self;
        run_body_(body_);
        thread().fiber = nullptr;
        ++block_->finished;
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
  void suspend() { thread().fiber->context.switch_to(home_); }

  [[gnu::noinline]] Exchange meet(std::uint64_t awaited, Exchange given) {
    note_progress();
    if (!block_->arrive(current_, awaited, given)) suspend();
    return thread().exchange;
  }

  static inline Scheduler* running_ = nullptr;
  const void* body_ = nullptr;
  void (*run_body_)(const void*) = nullptr;
  Context home_;
  Fiber* idle_ = nullptr;
  Block* block_ = nullptr;
  unsigned current_ = 0;
  bool is_cooperative_ = false;
  bool is_asleep_ = false;
  bool has_progressed_ = false;
};

inline Scheduler scheduler;

}  // namespace ks::cuda::sim
