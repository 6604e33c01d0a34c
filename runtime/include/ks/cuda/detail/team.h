// The threads of a kernel. See Note [Kernels] in the compiler's gpu/kernel.h.
#pragma once

#include "ks/cuda/detail/span.h"

namespace ks::cuda::detail::device {

inline constexpr int kWarp = 32;
inline constexpr int kLargestBlock = 256;
inline constexpr int kPackBytes = 16;
// A pack of narrow elements is as long as one of floats, since a kernel may stream both.
template <class T>
inline constexpr int kPackLength = kPackBytes / (sizeof(T) < sizeof(float) ? sizeof(float) : sizeof(T));
inline constexpr unsigned kWholeWarp = ~0U;

// What the host has decided for one launch.
struct Plan {
  Watch watch;
  Int iterations;
  Int packs;  // How many runs of iterations can be loaded and stored whole.
  Int teams;
  int width_bits;  // A team has 2^this threads: part of a warp, or else the whole block.

  char* scratch;  // For each team, its own bytes and then those of each of its threads.
  Int team_bytes;
  Int thread_bytes;

  Int* partials;  // For each reduction, an 8-byte place for each block.
  unsigned* finished_blocks;
};

// A place for one temporary, in the scratch space of each team or of each thread.
template <class T>
struct Slot {
  Int offset;
  Int capacity;  // In elements.
};

// Joins a value from each of `width` neighbouring lanes, in a fixed order. The first lane gets the result.
template <class Total, class T>
KS_DEVICE T join_lanes(T value, unsigned mask, int width) {
  for (int gap = width / 2; gap > 0; gap /= 2) value = Total::join(value, __shfl_down_sync(mask, value, gap, width));
  return value;
}

// The same over a block. Every thread gets the result.
template <class Total, class T>
KS_DEVICE T join_block(T value) {
  __shared__ T of_warps[kLargestBlock / kWarp];
  value = join_lanes<Total>(value, kWholeWarp, kWarp);
  if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = of_warps[0];
  KS_NO_UNROLL
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = Total::join(value, of_warps[warp]);
  __syncthreads();
  return value;
}

// The tag of an iteration that is not part of a pack.
struct Unpacked {};

struct Nothing {
  KS_DEVICE void operator()() const {}
};

// One thread's view of its team, which runs an iteration of the grid together. If not `kIsWide`, it is alone there.
template <bool kIsWide>
class Team {
 public:
  KS_DEVICE explicit Team(const Plan& plan)
      : plan_(plan),
        width_bits_(kIsWide ? plan.width_bits : 0),
        width_(1 << width_bits_),
        rank_(static_cast<int>(threadIdx.x) & (width_ - 1)),
        number_((Int{blockIdx.x} * blockDim.x + threadIdx.x) >> width_bits_) {}

  KS_DEVICE bool leads() const { return rank_ == 0; }
  KS_DEVICE Int number() const { return number_; }

  // Runs this team's share of the grid. These loops call `carry` after each run.
  template <class Body, class Carry = Nothing>
  KS_DEVICE void for_grid(const Body& body, const Carry& carry = {}) {
    stride(0, plan_.iterations, carry, [&](Int position) { body(position_ = position, Unpacked()); });
  }

  // The same, with 16-byte accesses to the streams where the plan allows.
  template <int kLanes, class Body, class Carry, class... Streams>
  KS_DEVICE void for_packed_grid(const Body& body, const Carry& carry, Streams&... streams) {
    stride(0, plan_.packs, carry, [&](Int pack) KS_INLINE_LAMBDA {
      (streams.load(pack), ...);
      KS_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) body(position_ = pack * kLanes + lane, lane);
      (streams.store(pack), ...);
    });
    stride(plan_.packs * kLanes, plan_.iterations, carry,
           [&](Int position) KS_INLINE_LAMBDA { body(position_ = position, Unpacked()); });
  }

  // Shares out a loop among the team's threads. Counting the turns spares the compiler a division by the width.
  template <class Body, class Carry = Nothing>
  KS_DEVICE void for_each(Int count, const Body& body, const Carry& carry = {}) {
    for (step_ = rank_; step_ < count && !has_failed_;) {
      const auto turns = static_cast<int>(min(((count - 1 - step_) >> width_bits_) + 1, Int{kRun}));
      for (int turn = 0; turn < turns && !has_failed_; ++turn, step_ += width_) body(step_);
      if (step_ < count) carry();
    }
    step_ = 0;
  }

  // After this, each thread of the team sees what the others have written.
  KS_DEVICE void sync() const {
    if (width_ > kWarp) {
      __syncthreads();
    } else if (width_ > 1) {
      __syncwarp(mask());
    }
  }

  // Every thread gets the very same bits, so that all take the same branches afterwards.
  template <class Total>
  KS_DEVICE auto reduce(const Total& total) const {
    if (width_ > kWarp) return join_block<Total>(total.value());
    if (width_ == 1) return total.value();
    return __shfl_sync(mask(), join_lanes<Total>(total.value(), mask(), width_), 0, width_);
  }

  // Reductions over the grid take three steps. Each block publishes its part of each total; the last block to do so
  // goes on, and joins the parts in order.
  template <class Total>
  KS_DEVICE void publish(int reduction, const Total& total, typename Total::Value identity) const {
    const auto part = join_block<Total>(leads() ? total.value() : identity);
    if (threadIdx.x == 0) partial<Total>(reduction, blockIdx.x) = part;
  }
  KS_DEVICE bool is_in_last_block() const {
    bool is_last = false;
    if (threadIdx.x == 0) {
      __threadfence();
      is_last = atomicInc(plan_.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    return __syncthreads_or(is_last) != 0;
  }
  template <class Total>
  KS_DEVICE auto collect(int reduction, const Total&, typename Total::Value identity) const {
    Total total(identity);
    for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
      total.include(partial<Total>(reduction, block));
    return join_block<Total>(total.value());
  }

  // Temporaries, in global memory. `half` picks one of the two buffers of a carried tensor.
  template <class T, int Rank>
  KS_DEVICE Span<T, Rank> team_scratch(Slot<T> slot, const Int (&sizes)[Rank], Int half = 0) const {
    return place(0, slot, sizes, half);
  }
  template <class T, int Rank>
  KS_DEVICE Span<T, Rank> thread_scratch(Slot<T> slot, const Int (&sizes)[Rank], Int half = 0) const {
    return place(plan_.team_bytes + rank_ * plan_.thread_bytes, slot, sizes, half);
  }

  // Records that a check has failed. The caller then leaves its iteration, and the thread starts no other.
  KS_DEVICE void fail(int check, Int a = 0, Int b = 0, Int c = 0) { record({plan_.watch.report, check, {a, b, c}, 0}); }
  KS_DEVICE void fail_with_number(int check, double number) { record({plan_.watch.report, check, {}, number}); }

  // After a loop that it divides, the whole team must give up if one thread has.
  KS_DEVICE bool has_failed() {
    if (width_ > kWarp) return has_failed_ = __syncthreads_or(has_failed_) != 0;
    return has_failed_ = width_ > 1 ? __any_sync(mask(), has_failed_) != 0 : has_failed_;
  }

 private:
  // The last block may have more teams than there is work or scratch space for.
  template <class Carry, class Body>
  KS_DEVICE void stride(Int first, Int end, const Carry& carry, const Body& body) {
    if (number_ >= plan_.teams) return;
    unsigned turns = 0;
    KS_NO_UNROLL
    for (Int k = first + number_; k < end && !has_failed_; k += plan_.teams) {
      body(k);
      if (++turns % kRun == 0) carry();
    }
  }

  KS_DEVICE unsigned mask() const { return kWholeWarp >> (kWarp - width_) << (threadIdx.x % kWarp - rank_); }

  // Volatile, so that no block reads another's from its cache.
  template <class Total, class T = typename Total::Value>
  KS_DEVICE volatile T& partial(int reduction, unsigned block) const {
    return *reinterpret_cast<volatile T*>(plan_.partials + Int{reduction} * gridDim.x + block);
  }

  template <class T, int Rank>
  KS_DEVICE Span<T, Rank> place(Int start, Slot<T> slot, const Int (&sizes)[Rank], Int half) const {
    char* const mine = plan_.scratch + number_ * (plan_.team_bytes + width_ * plan_.thread_bytes) + start;
    const Span<T, Rank> span = make_span(reinterpret_cast<T*>(mine + slot.offset) + half * slot.capacity, sizes);
    KS_SIMULATED(require(span.count() <= slot.capacity, "a temporary is larger than its scratch space"));
    return span;
  }

  // The failure that a CPU would have met first has the highest priority.
  KS_DEVICE void record(const Failure& failure) {
    constexpr Int kLastStep = 0x7FFF;
    has_failed_ = true;
    plan_.watch.record(~static_cast<unsigned long long>(add(mul(position_, kLastStep + 1), min(step_, kLastStep))),
                       failure);
  }

  const Plan& plan_;
  const int width_bits_;
  const int width_;
  const int rank_;
  const Int number_;
  Int position_ = 0;  // In the grid.
  Int step_ = 0;      // In a loop that the team divides.
  bool has_failed_ = false;
};

// Fills a temporary. The threads of a team share the work, or one thread does it for itself.
struct Alone {
  template <class Body>
  KS_DEVICE void for_each(Int count, const Body& body) const {
    for (Int k = 0; k < count; ++k) body(k);
  }
};
template <class Workers, class T, int Rank>
KS_DEVICE void clear(Workers&& workers, const Span<T, Rank>& target) {
  if constexpr (kStoredBytes<T> > 0) workers.for_each(target.count(), [&](Int k) { target[k] = T(); });
}
template <class Workers, class T, int Rank>
KS_DEVICE void copy(Workers&& workers, const Span<T, Rank>& target, const Span<T, Rank>& source) {
  if constexpr (kStoredBytes<T> > 0) workers.for_each(target.count(), [&](Int k) { target[k] = source[k]; });
}

// A tensor of which iteration k touches only element k, so that neighbouring iterations can share one wide access.
template <class T, bool kReads, bool kWrites>
class Stream {
 public:
  KS_DEVICE explicit Stream(T* data) : packs_(reinterpret_cast<Pack*>(data)) {}

  KS_DEVICE void load(Int pack) {
    KS_SIMULATED(check_access(packs_, pack, pack + 1));
    if constexpr (kReads) held_ = packs_[pack];
  }
  KS_DEVICE void store(Int pack) const {
    if constexpr (kWrites) packs_[pack] = held_;
  }

  KS_DEVICE T& at(int lane, const Span<T, 1>&, Int) { return held_.lanes[lane]; }
  KS_DEVICE T& at(Unpacked, const Span<T, 1>& row, Int index) { return row[index]; }

 private:
  struct alignas(kPackLength<T> * sizeof(T)) Pack {
    T lanes[kPackLength<T>];
  };

  Pack* packs_;
  Pack held_{};
};

}  // namespace ks::cuda::detail::device
