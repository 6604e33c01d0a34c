// A simulated block: its threads, its barriers and its shared memory.
#pragma once

#include <vector>

#include "ks/cuda/sim/context.h"
#include "ks/cuda/sim/memory.h"

namespace ks::cuda::sim {

inline constexpr unsigned kWarp = 32;

// It advances at each barrier, fence and launch, so that an access can be placed before or after them.
using Time = std::uint32_t;
inline Time now = 1;

struct Fiber {
  char stack[1 << 18];
  Context context;
  Fiber* next_idle;
};

// What the threads at a barrier give to each other.
struct Exchange {
  std::uint64_t value = 0;
  unsigned source = 0;         // The lane whose value this one wants.
  bool orders_memory = false;  // A shuffle or a vote does not.
  std::uint64_t received = 0;
  bool any = false;  // Whether some value was not zero.
};

struct Thread {
  // The fields of `progress`: an iteration of the grid, a loop or a barrier in that, and a turn of that loop.
  enum Stage : std::uint64_t { kIteration = 1ULL << 44, kStatement = 1 << 22, kTurn = 1 };
  void converge(Stage stage) { progress = (progress / stage + 1) * stage; }

  Fiber* fiber = nullptr;     // From its start to its end.
  std::uint64_t awaited = 0;  // A mask of lanes, or Block::kAll.
  Exchange exchange;
  std::uint64_t progress = 0;  // Lanes that have made the same run in step.
  Time fenced = 0;
  Time met[kWarp] = {};  // When it last passed a __syncwarp with each lane.
};

struct Block {
  static constexpr std::uint64_t kAll = std::uint64_t{1} << kWarp;

  void start(unsigned which, unsigned thread_count, std::size_t shared_bytes) {
    number = which;
    threads.resize(thread_count);
    for (Thread& thread : threads) thread.progress = 0;
    started = finished = at_barrier = 0;
    storage.assign(shared_bytes / sizeof(Aligned) + 1, {{~0ULL, ~0ULL}});  // NaNs.
    if (shared.bytes != shared_bytes) shared.forget_accesses();
    shared.data = reinterpret_cast<char*>(storage.data());
    shared.bytes = shared_bytes;
    barrier = ++now;
  }

  bool is_over() const { return finished == threads.size(); }

  // Gives whether that thread is the last to come, and then lets them all go on.
  bool arrive(unsigned who, std::uint64_t awaited, Exchange given) {
    threads[who].awaited = awaited;
    threads[who].exchange = given;
    threads[who].converge(Thread::kStatement);
    const auto count = static_cast<unsigned>(threads.size());
    if (awaited == kAll && ++at_barrier < count) return false;
    const unsigned first = awaited == kAll ? 0 : who - who % kWarp;
    const unsigned end = awaited == kAll || first + kWarp > count ? count : first + kWarp;
    const auto takes_part = [&](unsigned k) { return awaited == kAll || (awaited >> (k - first) & 1) != 0; };
    bool any = false;
    for (unsigned k = first; k < end; ++k) {
      if (takes_part(k) && threads[k].awaited != awaited) return false;
      any |= takes_part(k) && threads[k].exchange.value != 0;
    }

    if (given.orders_memory) ++now;
    for (unsigned k = first; k < end; ++k) {
      if (!takes_part(k)) continue;
      Thread& thread = threads[k];
      thread.awaited = 0;
      thread.exchange.any = any;
      thread.exchange.received = threads[first + thread.exchange.source].exchange.value;
      if (awaited == kAll && thread.fenced > fenced) fenced = thread.fenced;
      for (unsigned other = first; awaited != kAll && given.orders_memory && other < end; ++other) {
        if (takes_part(other)) thread.met[other - first] = now;
      }
    }
    if (awaited == kAll) at_barrier = 0, barrier = now;
    return true;
  }

  struct alignas(16) Aligned {
    unsigned long long words[2];
  };

  unsigned number = 0;
  std::vector<Thread> threads;
  std::vector<unsigned> order;  // In which they take turns.
  unsigned started = 0;
  unsigned finished = 0;
  unsigned at_barrier = 0;
  Time barrier = 0;  // Its latest __syncthreads, or else its start.
  Time fenced = 0;   // The latest fence of any of its threads before that.
  std::vector<Aligned> storage;
  Extent shared;
};

}  // namespace ks::cuda::sim
