// Chunks that add into one tensor. Each fills a copy and merges it when its turn comes, so the sum has one order for
// any number of threads, and there is only one copy for each thread.
#pragma once

#include <sched.h>

#include "ks/detail/array.h"
#include "ks/detail/scalar.h"
#include "ks/detail/simd.h"
#include "ks/detail/threads.h"

namespace ks::detail {
inline namespace KS_TARGET {

struct Turns {
  alignas(kAlignment) Int next_to_start = 0;
  alignas(kAlignment) Int next_to_merge = 0;
  bool has_failed = false;
};

class Turn {
 public:
  // Chunks start in order, so the one that another waits for is always running.
  explicit Turn(Turns& turns) : chunk(__atomic_fetch_add(&turns.next_to_start, 1, __ATOMIC_RELAXED)), turns_(turns) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    await();
    __atomic_store_n(&turns_.next_to_merge, chunk + 1, __ATOMIC_RELEASE);
  }

  template <class T, int Rank>
  void merge(const Span<T, Rank>& total, const Span<T, Rank>& copy) const {
    if constexpr (AnyArray<T>) {
      for (Int k = 0; k < copy.count(); ++k) merge(total.data[k], copy.data[k]);
    } else if (chunk > 0) {
      merge(total.data, copy.data, copy.count());
    }
  }

  // Whether no earlier chunk has failed, which from now on one has.
  bool is_first_to_fail() const {
    await();
    const bool is_first = !turns_.has_failed;
    turns_.has_failed = true;
    return is_first;
  }

  const Int chunk;

 private:
  void await() const {
    constexpr int kSpins = 1000;
    for (int spins = 0; __atomic_load_n(&turns_.next_to_merge, __ATOMIC_ACQUIRE) != chunk;)
      spins < kSpins ? ++spins : sched_yield();
  }

  template <class T>
  [[gnu::noinline]] void merge(T* total, const T* copy, Int count) const {
    await();
    constexpr int kWidth = kLanes<T>;
    Int k = 0;
    for (; k + kWidth <= count; k += kWidth)
      store(total + k, load<kWidth>(total + k, AllLanes()) + load<kWidth>(copy + k, AllLanes()), AllLanes());
    for (; k < count; ++k) total[k] = (simd<T, kWidth>(total[k]) + simd<T, kWidth>(copy[k]))[0];
  }

  Turns& turns_;
};

template <class Body>
void for_chunks_in_turn(Int chunks, const Body& body) {
  Turns turns;
  for_chunks(chunks, true, [&turns, body](Int) {
    const Turn turn(turns);
    try {
      body(turn.chunk, turn);
    } catch (...) {
      if (turn.is_first_to_fail()) throw;
    }
  });
}

}  // namespace KS_TARGET
}  // namespace ks::detail
