// How a team fills its temporaries, and stages rows in them. See Note [Staged rows] in the compiler's
// gpu/stage_rows.cpp.
#pragma once

#include "ks/cuda/detail/device/team.h"

namespace ks::cuda::detail::device {

// The threads of a team share the work, or one thread does it for itself.
struct Alone {
  template <class Body>
  KS_DEVICE void for_each(Int count, const Body& body) const {
    for (Int k = 0; k < count; ++k) body(k);
  }
};
template <class Workers, class T, int Rank>
KS_DEVICE void clear(Workers&& workers, const Span<T, Rank>& target) {
  if constexpr (kStoredBytes<T> > 0) workers.for_each(target.count(), [&](Int k) { store(target[k], T()); });
}
template <class Workers, class T, int Rank>
KS_DEVICE void copy(Workers&& workers, const Span<T, Rank>& target, const Span<T, Rank>& source) {
  if constexpr (kStoredBytes<T> > 0)
    workers.for_each(target.count(), [&](Int k) { store(target[k], load(source[k])); });
}

template <class Workers, class T>
KS_DEVICE void clear(Workers&&, const Slice<T>& slice) {
  KS_NO_UNROLL
  for (Int turn = 0; turn < slice.turns; ++turn) store_pack(slice.packs[turn * blockDim.x], {});
}

// Several loads are under way before the first store waits for one.
template <int kLanes, class Target, class Source>
KS_DEVICE void copy_packs(const Share<kLanes>& share, const Target& target, const Source& source) {
  constexpr int kUnderWay = 4;
  const auto to = target.cursor(share);
  const auto from = source.cursor(share);
  Int turn = share.first_whole_turn();
  KS_NO_UNROLL
  for (Int left = share.end_of_whole_turns() - share.first(turn); left > 0; left -= kUnderWay * share.stride) {
    const int reach = static_cast<int>(min(left, Int{kUnderWay} * share.stride));
    Pack<typename Source::Element> packs[kUnderWay] = {};
    KS_UNROLL
    for (int k = 0; k < kUnderWay; ++k) {
      if (k * share.stride < reach) packs[k] = from.load_turn(turn + k);
      KS_SIMULATED(end_turn());
    }
    KS_UNROLL
    for (int k = 0; k < kUnderWay; ++k) {
      if (k * share.stride < reach) to.store_turn(turn++, packs[k]);
      KS_SIMULATED(end_turn());
    }
  }
  share.for_the_rest(
      turn, [&](Int other, int lane) KS_INLINE_LAMBDA { store(to.at(other, lane), load(from.at(other, lane))); });
}

// A run that has been copied into a slice, or else has had to stay where it is.
template <class T>
struct StagedSlice {
  using Element = T;
  Slice<T> slice;
  Run<T> original;
  bool is_copied;

  KS_DEVICE Cursor<T> cursor(const Share<kPackLength<T>>& share) const {
    return is_copied ? slice.cursor(share) : original.cursor(share);
  }
};

template <class T>
KS_DEVICE StagedSlice<T> stage_slice(Team<true>& team, const Place& place, const Span<T, 1>& row, Int first, Int count,
                                     Int most) {
  const StagedSlice<T> staged{
      team.slice<T>(place, count),
      {row, first},
      place.capacity > 0 && count == most && count > 0 && first >= 0 && count <= row.size[0] - first};
  if (staged.is_copied) copy_packs(team.share_of_slices<T>(count), staged.slice, staged.original);
  return staged;
}

// What of a run lies within its row.
struct Stretch {
  template <class T>
  KS_DEVICE Stretch(const Span<T, 1>& row, Int start, Int length)
      : first(max(start, Int{0})),
        count(length <= 0 || start > row.size[0] ? 0 : min(add(start, length), row.size[0]) - first) {}

  Int first;
  Int count;
};

// Whole sectors go in packs, and the parts at the two ends an element to a thread.
template <class T>
KS_DEVICE void copy_stretch(Team<true>& team, const Span<T, 1>& target, const Span<T, 1>& source, Stretch stretch,
                            int phase) {
  constexpr Int kSector = 2 * kPackLength<T>;
  const Int head = min((kSector - phase) % kSector, stretch.count);
  const Int middle = (stretch.count - head) / kSector * kSector;
  const Int start = stretch.first + head;
  copy_packs(team.share<kPackLength<T>>(middle, 0, false), run_of(target, start), run_of(source, start));
  team.for_each(stretch.count - middle, [&](Int k) {
    const Int position = stretch.first + (k < head ? k : k + middle);
    store(target[position], load(source[position]));
  });
}

// Gives a row that has those elements at the same positions. If there is no room, that is the row itself.
template <bool kLoads, class T>
KS_DEVICE Span<T, 1> stage(Team<true>& team, const Place& place, const Span<T, 1>& row, Int first, Int count) {
  const Stretch stretch(row, first, count);
  if (stretch.count <= 0 || stretch.count > place.capacity - kStagingSlack) return row;
  const int phase = run_of(row, stretch.first).phase();
  const Span<T, 1> staged{team.of_team<T>(place, {place.capacity}).data + phase - stretch.first, {row.size[0]}};
  if constexpr (kLoads) copy_stretch(team, staged, row, stretch, phase);
  return staged;
}

template <class T>
KS_DEVICE void unstage(Team<true>& team, const Span<T, 1>& row, const Span<T, 1>& staged, Int first, Int count) {
  const Stretch stretch(row, first, count);
  if (staged.data != row.data) copy_stretch(team, row, staged, stretch, run_of(row, stretch.first).phase());
}

// Leaves this team's part of a total in its row of that place, which an empty grid is not given.
template <class T>
KS_DEVICE void hand_in(Team<true>& team, const Place& place, const Slice<T>& total) {
  if (team.is_needed() && place.capacity > 0)
    copy_packs(team.share_of_slices<T>(total.size[0]), run_of(team.of_team<T>(place, total.size)), total);
}

}  // namespace ks::cuda::detail::device
