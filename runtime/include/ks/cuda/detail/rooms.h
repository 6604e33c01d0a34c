// Where a kernel's temporaries go: in shared memory while it lasts, and else in scratch space.
#pragma once

#include <initializer_list>

#include "ks/cuda/detail/gpu.h"
#include "ks/cuda/detail/plan.h"

namespace ks::cuda::detail {

inline Int ceiling(Int dividend, Int divisor) { return (dividend + divisor - 1) / divisor; }
inline Int round_up(Int count, Int unit) { return ceiling(count, unit) * unit; }

// Memory that a kernel asks for. The kernel gets it as a Place.
struct Room {
  enum Owner : unsigned char {
    kSlices,  // A team, each of whose threads keeps its own elements.
    kTeam,
    kThread,
    kResult,  // A team, which leaves it for the next kernel.
  };

  operator device::Place() const { return place; }  // NOLINT(google-explicit-constructor)

  // The packs that each thread keeps of a slice. A row of an odd length may start anywhere in its first.
  Int turns(Int width) const {
    const Int lanes = device::kPackBytes / max(Int{element_bytes}, Int{sizeof(float)});
    const auto length = static_cast<Int>(elements);
    return ceiling(length + (length % lanes == 0 ? 0 : lanes - 1), lanes * width);
  }

  Owner owner;
  double elements;  // At most.
  int element_bytes;
  int buffers;
  bool is_staged;  // If so, it is of use only in shared memory.

  device::Place place{};
  Room* next = nullptr;
};

// Those of one launch, whose teams have `width` threads and whose blocks have `block`.
class Rooms {
 public:
  Rooms() = default;
  Rooms(const Rooms&) = delete;
  Rooms& operator=(const Rooms&) = delete;

  void add(Room& room) {
    *last_ = &room;
    last_ = &room.next;
  }

  Int slice_bytes_per_thread(Int width) const {
    Int bytes = 0;
    for (const Room* room = first_; room != nullptr; room = room->next)
      bytes += room->owner == Room::kSlices ? room->turns(width) * device::kPackBytes : 0;
    return bytes;
  }
  double own_bytes_per_thread() const {
    double bytes = 0;
    for (const Room* room = first_; room != nullptr; room = room->next)
      bytes += room->owner == Room::kThread ? room->elements * room->element_bytes * room->buffers : 0;
    return bytes;
  }

  // Gives each its capacity and its stride, and shared memory to those that fit. Gives how much a block then needs.
  Int place_in_shared_memory(const Gpu& gpu, Int width, Int block) {
    Int used = device::kExchangeBytes;
    const auto place = [&](Room& room, Int capacity, Int bytes, Int stride, Int owners, Int limit) {
      const bool fits = used + stride * owners <= limit;
      const Int unit = room.owner == Room::kResult ? 1 : room.owner == Room::kThread ? 8 : device::kSectorBytes;
      room.place = fits             ? device::Place{used, stride, capacity, true}
                   : room.is_staged ? device::Place{}
                                    : device::Place{0, round_up(bytes, unit), capacity, false};
      if (fits) used += stride * owners;
    };
    for (Room* room = first_; room != nullptr; room = room->next) {
      if (room->owner != Room::kSlices) continue;
      const Int bytes = room->turns(width) * block * device::kPackBytes;
      place(*room, room->turns(width), bytes, bytes, 1, gpu.most_shared_bytes);
    }
    // The others are not worth leaving a processor with fewer than two whole blocks.
    const Int limit = gpu.most_shared_bytes / 2 * block / device::kLargestBlock;
    // A staged copy goes first, as it is of no use anywhere else.
    for (const bool is_staged : {true, false}) {
      for (Room* room = first_; room != nullptr; room = room->next) {
        if (room->owner == Room::kSlices || room->is_staged != is_staged) continue;
        const Int capacity = static_cast<Int>(room->elements) + (is_staged ? device::kStagingSlack : 0);
        const Int bytes = capacity * room->buffers * room->element_bytes;
        // An odd number of packs keeps the teams of a warp to different banks.
        const Int stride = round_up(bytes, 2 * device::kPackBytes) + device::kPackBytes;
        place(*room, capacity, bytes, stride, block / width, room->owner == Room::kTeam && width <= block ? limit : -1);
      }
    }
    return used;
  }

  // Gives the rest their offsets, from `used` on, and gives where they end.
  Int place_in_scratch(Int used, Int teams, Int width, Int blocks) {
    for (Room* room = first_; room != nullptr; room = room->next) {
      if (room->place.is_shared || room->is_staged) continue;
      const Int owners = room->owner == Room::kSlices ? blocks : room->owner == Room::kThread ? teams * width : teams;
      room->place.offset = used = round_up(used, device::kSectorBytes);
      used += room->place.stride * owners;
    }
    return used;
  }

 private:
  Room* first_ = nullptr;
  Room** last_ = &first_;
};

}  // namespace ks::cuda::detail
