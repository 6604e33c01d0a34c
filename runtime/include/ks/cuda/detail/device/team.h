// The threads of a kernel. See Note [Kernels] in the compiler's gpu/kernel.h.
#pragma once

#include "ks/cuda/detail/device/exchange.h"
#include "ks/cuda/detail/device/failures.h"
#include "ks/cuda/detail/device/packs.h"
#include "ks/cuda/detail/device/totals.h"

namespace ks::cuda::detail::device {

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
        rank_(static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) & static_cast<unsigned>(width_ - 1))),
        number_((Int{blockIdx.x} * blockDim.x + threadIdx.x) >> width_bits_) {
    refuse_fast_math();
  }

  KS_DEVICE bool leads() const { return rank_ == 0; }
  KS_DEVICE Int number() const { return number_; }
  // The last block may have more teams than there is work or scratch space for.
  KS_DEVICE bool is_needed() const { return number_ < plan_.teams; }

  // Runs this team's share of the grid. These loops call `carry` after each run.
  template <class Body, class Carry = Nothing>
  KS_DEVICE void for_grid(const Body& body, const Carry& carry = {}) {
    stride(0, plan_.iterations, carry, [&](Int position) KS_INLINE_LAMBDA { body(position_ = position, Unpacked()); });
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
      for (int turn = 0; turn < turns && !has_failed_; ++turn, step_ += width_) {
        body(step_);
        KS_SIMULATED(end_turn());
      }
      if (step_ < count) carry();
    }
    step_ = 0;
    KS_SIMULATED(end_loop());
  }

  // This thread's share of a loop over packs, which start `phase` elements before the loop does.
  template <int kLanes>
  KS_DEVICE Share<kLanes> share(Int count, int phase, bool is_interleaved) const {
    return {count, (is_interleaved ? rank_ : rank_ * kLanes) - phase, is_interleaved ? width_ : 1, width_ * kLanes};
  }
  // One that lines up with the first of these runs. It is interleaved unless the others then line up too.
  template <class T, class... Others>
  KS_DEVICE auto share_along(Int count, const Run<T>& run, const Others&... others) const {
    const bool is_interleaved = plan_.is_interleaved || (... || ((others.phase() - run.phase()) % kPackLength<T> != 0));
    return share<kPackLength<T>>(count, is_interleaved && width_ < kWarp ? 0 : run.phase(), is_interleaved);
  }
  // One that lines up with the rows of a matrix that has one for each iteration of the grid. Slices are divided in this
  // way.
  template <class T>
  KS_DEVICE auto share_of_slices(Int count) const {
    const Int row = plan_.keeps_totals ? number_ : position_;
    const Int phase = plan_.is_interleaved ? 0 : mul(row, count) & (kPackLength<T> - 1);
    return share<kPackLength<T>>(count, static_cast<int>(phase), plan_.is_interleaved);
  }

  template <int kLanes, class Body, class Carry, class... Streams>
  KS_DEVICE void for_packs(const Share<kLanes>& share, const Body& body, const Carry& carry, Streams&... streams) {
    ((streams.cursor = streams.source.cursor(share)), ...);
    const Int end = share.end_of_whole_turns();
    Int turn = share.first_whole_turn();
    KS_NO_UNROLL
    for (Int first = share.first(turn); first < end && !has_failed_; first += share.stride) {
      (streams.load_turn(turn), ...);
      KS_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        if (!has_failed_) body(step_ = first + lane, lane);
      }
      (streams.store_turn(turn), ...);
      if (++turn % (kRun / kLanes) == 0) carry();
      KS_SIMULATED(end_turn());
    }
    share.for_the_rest(turn, [&](Int other, int lane) KS_INLINE_LAMBDA {
      if (has_failed_) return;
      (streams.load_one(other, lane), ...);
      body(step_ = share.first(other) + lane * share.gap, 0);
      (streams.store_one(other, lane), ...);
      if (lane == 0 && (other + 1) % (kRun / kLanes) == 0) carry();
    });
    step_ = 0;
  }

  // After this, each thread of the team sees what the others have written.
  KS_DEVICE void sync() {
    if (width_ > kLargestBlock) {
      exchange_.meet_blocks(plan_, blocks());
    } else if (width_ > kWarp) {
      __syncthreads();
    } else if (width_ > 1) {
      __syncwarp(mask());
    }
  }

  // Every thread gets the very same bits, so that all take the same branches afterwards.
  template <class Total>
  KS_DEVICE auto reduce(const Total& total) {
    if (width_ == 1) return total.value();
    if (width_ <= kWarp) return __shfl_sync(mask(), join_lanes<Total>(total.value(), mask(), width_), 0, width_);
    const auto part = exchange_.join_block<Total>(total.value());
    return width_ > kLargestBlock ? exchange_.join_blocks<Total>(plan_, blocks(), part) : part;
  }

  // Reductions over the grid take three steps. Each block publishes its part of each total; the last block to do so
  // goes on, and joins the parts in order.
  template <class Total>
  KS_DEVICE void publish(int reduction, const Total& total) {
    const auto part = exchange_.join_block<Total>(leads() ? total.value() : Total::identity());
    if (threadIdx.x == 0) Exchange::part<typename Total::Value>(partials(reduction)[blockIdx.x]) = part;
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
  KS_DEVICE auto collect(int reduction, const Total&) {
    return exchange_.join_parts<Total>(partials(reduction), gridDim.x, Total::identity());
  }

  // Temporaries. `half` picks one of the two buffers of a carried tensor.
  template <class T, int Rank>
  KS_DEVICE Span<T, Rank> of_team(const Place& place, const Int (&sizes)[Rank], Int half = 0) const {
    return span_at<T>(place, find(place, threadIdx.x >> width_bits_, number_), sizes, half);
  }
  template <class T, int Rank>
  KS_DEVICE Span<T, Rank> of_thread(const Place& place, const Int (&sizes)[Rank], Int half = 0) const {
    return span_at<T>(place, find(place, threadIdx.x, (number_ << width_bits_) + rank_), sizes, half);
  }
  template <class T>
  KS_DEVICE Slice<T> slice(const Place& place, Int size) const {
    return {reinterpret_cast<Pack<T>*>(find(place, 0, blockIdx.x)) + threadIdx.x, place.capacity, {size}};
  }

  // Records that a check has failed. The caller then leaves its iteration, and the thread starts no other.
  KS_DEVICE void fail(int check, Int a = 0, Int b = 0, Int c = 0) { record({plan_.watch.report, check, {a, b, c}, 0}); }
  KS_DEVICE void fail_with_number(int check, double number) { record({plan_.watch.report, check, {}, number}); }

  // After a loop that it divides, the whole team must give up if one thread has.
  KS_DEVICE bool has_failed() {
    if (width_ <= kWarp) return has_failed_ = width_ > 1 ? __any_sync(mask(), has_failed_) != 0 : has_failed_;
    const Int in_block = __syncthreads_or(has_failed_);
    return has_failed_ =
               (width_ > kLargestBlock ? exchange_.join_blocks<Sum<Int>>(plan_, blocks(), in_block) : in_block) != 0;
  }

 private:
  template <class Carry, class Body>
  KS_DEVICE void stride(Int first, Int end, const Carry& carry, const Body& body) {
    if (!is_needed()) return;
    unsigned turns = 0;
    KS_NO_UNROLL
    for (Int k = first + number_; k < end && !has_failed_; k += plan_.teams) {
      body(k);
      if (++turns % kRun == 0) carry();
      KS_SIMULATED(end_iteration());
    }
  }

  KS_DEVICE unsigned mask() const { return kWholeWarp >> (kWarp - width_) << (threadIdx.x % kWarp - rank_); }
  KS_DEVICE unsigned blocks() const { return static_cast<unsigned>(width_) / kLargestBlock; }
  KS_DEVICE Int* partials(int reduction) const { return plan_.partials + Int{reduction} * gridDim.x; }

  KS_DEVICE char* find(const Place& place, Int owner_in_block, Int owner) const {
    return place.offset +
           (place.is_shared ? shared_memory() + owner_in_block * place.stride : plan_.scratch + owner * place.stride);
  }

  template <class T, int Rank>
  KS_DEVICE static Span<T, Rank> span_at(const Place& place, char* start, const Int (&sizes)[Rank], Int half) {
    const Span<T, Rank> span = make_span(reinterpret_cast<T*>(start) + half * place.capacity, sizes);
    KS_SIMULATED(require(span.count() <= place.capacity, "a temporary is larger than its scratch space"));
    return span;
  }

  // The failure that a CPU would have met first has the highest priority.
  KS_DEVICE void record(const Failure& failure) {
    constexpr Int kLastStep = 0x7FFF;
    has_failed_ = true;
    record_failure(plan_.watch,
                   ~static_cast<unsigned long long>(add(mul(position_, kLastStep + 1), min(step_, kLastStep))),
                   failure);
  }

  const Plan& plan_;
  const int width_bits_;
  const int width_;
  const int rank_;
  const Int number_;
  Exchange exchange_;
  Int position_ = 0;  // In the grid.
  Int step_ = 0;      // In a loop that the team divides.
  bool has_failed_ = false;
};

}  // namespace ks::cuda::detail::device
