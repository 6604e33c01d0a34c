// How a thread moves several elements at once. See Note [Packs] in the compiler's gpu/packs.h.
#pragma once

#include "ks/cuda/detail/device/access.h"
#include "ks/cuda/detail/plan.h"

namespace ks::cuda::detail::device {

template <class T>
struct alignas(kPackLength<T> * sizeof(T)) Pack {
  T lanes[kPackLength<T>];
};

template <class T>
KS_DEVICE Pack<T> load_pack(const Pack<T>& pack) {
  KS_SIMULATED(note_load(pack.lanes, kPackLength<T>));
  return pack;
}
template <class T>
KS_DEVICE void store_pack(Pack<T>& pack, const Pack<T>& value) {
  KS_SIMULATED(note_store(pack.lanes, kPackLength<T>));
  pack = value;
}

// The iterations of a loop that one thread takes: in each turn a pack's worth, of which the first is at `first(turn)`.
template <int kLanes>
struct Share {
  Int count;
  int start;  // It may lie before the loop does.
  int gap;
  int stride;

  KS_DEVICE Int first(Int turn) const { return start + turn * stride; }

  // A turn is whole if its iterations are neighbours, and all lie within the loop. Those that are come one after
  // another.
  KS_DEVICE int first_whole_turn() const { return gap != 1 || start >= 0 ? 0 : start + stride >= 0 ? 1 : 2; }
  KS_DEVICE Int end_of_whole_turns() const { return gap == 1 ? count - kLanes + 1 : start; }

  // Calls `visit(turn, lane)` for each iteration of the other turns, given the one after the last that is whole.
  template <class Visit>
  KS_DEVICE void for_the_rest(Int after, const Visit& visit) const {
    const int before = first_whole_turn();
    KS_SIMULATED(end_loop());
    KS_NO_UNROLL
    for (Int turn = before > 0 ? 0 : after; first(turn) < count; turn = turn + 1 == before ? after : turn + 1) {
      KS_NO_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        if (in_range(first(turn) + lane * gap, count)) visit(turn, lane);
        KS_SIMULATED(end_turn());
      }
    }
    KS_SIMULATED(end_loop());
  }
};

// Where the elements of one thread's share lie.
template <class T>
struct Cursor {
  T* start;
  int gap;
  int stride;
  bool is_surely_aligned = false;

  KS_DEVICE T& at(Int turn, int lane) const { return start[turn * stride + lane * gap]; }

  // Of a whole turn.
  KS_DEVICE Pack<T> load_turn(Int turn) const {
    T* const first = start + turn * stride;
    if (is_aligned()) return load_pack(pack_of(turn));
    Pack<T> pack;
    KS_UNROLL
    for (int lane = 0; lane < kPackLength<T>; ++lane) pack.lanes[lane] = load(first[lane]);
    return pack;
  }
  KS_DEVICE void store_turn(Int turn, const Pack<T>& pack) const {
    T* const first = start + turn * stride;
    if (is_aligned()) return store_pack(pack_of(turn), pack);
    KS_UNROLL
    for (int lane = 0; lane < kPackLength<T>; ++lane) store(first[lane], pack.lanes[lane]);
  }

  // The arithmetic is in packs, or nvcc would forget the alignment and split the store.
  KS_DEVICE Pack<T>& pack_of(Int turn) const {
    return reinterpret_cast<Pack<T>*>(start)[turn * (stride / kPackLength<T>)];
  }
  KS_DEVICE bool is_aligned() const {
    return is_surely_aligned || reinterpret_cast<std::uintptr_t>(start) % sizeof(Pack<T>) == 0;
  }
};

// A row in memory, whose element `offset + k` goes with iteration k.
template <class T>
struct Run {
  using Element = T;
  Span<T, 1> row;
  Int offset;

  // How many elements of its sector come before it.
  KS_DEVICE int phase() const {
    const std::uintptr_t address =
        reinterpret_cast<std::uintptr_t>(row.data) + static_cast<std::uintptr_t>(offset) * sizeof(T);
    return static_cast<int>(address % (2 * sizeof(Pack<T>)) / sizeof(T));
  }

  KS_DEVICE Cursor<T> cursor(const Share<kPackLength<T>>& share) const {
    KS_SIMULATED(check_run(offset, share.count, row.size[0]));
    return {row.data + offset + share.start, share.gap, share.stride};
  }
};

template <class T>
KS_DEVICE Run<T> run_of(const Span<T, 1>& row, Int offset = 0) {
  return {row, offset};
}

// This thread's elements of a vector that its team divides: a pack for each turn, side by side with the other threads'.
template <class T>
struct Slice {
  using Element = T;
  Pack<T>* packs;
  Int turns;
  Int size[1];

  KS_DEVICE Cursor<T> cursor([[maybe_unused]] const Share<kPackLength<T>>& share) const {
    KS_SIMULATED(require(share.count <= 0 || share.first(turns) >= share.count, "a slice is too short"));
    return {packs->lanes, 1, static_cast<int>(blockDim.x) * kPackLength<T>, true};
  }
};

// Holds the elements of a run or of a slice while a loop's body works on them.
template <bool kReads, bool kWrites, class Source>
struct Stream {
  Source source;
  Cursor<typename Source::Element> cursor{};
  Pack<typename Source::Element> held{};

  KS_DEVICE void load_turn(Int turn) {
    if constexpr (kReads) held = cursor.load_turn(turn);
  }
  KS_DEVICE void store_turn(Int turn) const {
    if constexpr (kWrites) cursor.store_turn(turn, held);
  }
  // An element that goes alone is held in the first lane.
  KS_DEVICE void load_one(Int turn, int lane) {
    if constexpr (kReads) held.lanes[0] = load(cursor.at(turn, lane));
  }
  KS_DEVICE void store_one(Int turn, int lane) const {
    if constexpr (kWrites) store(cursor.at(turn, lane), held.lanes[0]);
  }
  KS_DEVICE auto& operator[](int lane) { return held.lanes[lane]; }
};

template <bool kReads, bool kWrites, class Source>
KS_DEVICE Stream<kReads, kWrites, Source> stream_of(const Source& source) {
  return {source};
}

// The tag of an iteration that is not part of a pack.
struct Unpacked {};

// A tensor of which iteration k of a grid touches only element k, so that neighbouring iterations can share an access.
template <class T, bool kReads, bool kWrites>
class GridStream {
 public:
  KS_DEVICE explicit GridStream(T* data) : packs_(reinterpret_cast<Pack<T>*>(data)) {}

  KS_DEVICE void load(Int pack) {
    if constexpr (kReads) held_ = load_pack(packs_[pack]);
  }
  KS_DEVICE void store(Int pack) const {
    if constexpr (kWrites) store_pack(packs_[pack], held_);
  }

  KS_DEVICE T& at(int lane, const Span<T, 1>&, Int) { return held_.lanes[lane]; }
  KS_DEVICE T& at(Unpacked, const Span<T, 1>& row, Int index) { return row[index]; }

 private:
  Pack<T>* packs_;
  Pack<T> held_{};
};

}  // namespace ks::cuda::detail::device
