// The tensors of generated code: contiguous and row-major, of scalars or of other arrays.
#pragma once

#include "ks/detail/memory.h"

namespace ks::detail {

// Note [Memory spaces]
//
// The public tensor types, and all that moves tensors in and out of a function, are written once for any space: the
// host's here, and a GPU's in ks/cuda/detail. A space is a struct like HostSpace. Its arrays have the members of Span
// but `data` and `block`, and their own `clear`, the functions that follow it below, and those of detail/views.h.
struct HostSpace;

// Borrows its elements. It knows their block, if they have one, so that an Array can be made of it.
template <class T, int Rank>
struct Span {
  using Space = HostSpace;
  using Element = T;
  static constexpr int kRank = Rank;

  T* data = nullptr;
  Block* block = nullptr;
  Int size[Rank] = {};

  Int count(int first_axis = 0) const {
    Int product = 1;
    for (int axis = first_axis; axis < Rank; ++axis) product *= size[axis];
    return product;
  }

  // For speed the row may be taken before the index is checked, so the address is found in unsigned arithmetic.
  Span<T, Rank - 1> row(Int index) const
    requires(Rank > 1)
  {
    const std::uintptr_t offset = static_cast<std::uintptr_t>(index) * static_cast<std::uintptr_t>(count(1));
    Span<T, Rank - 1> rest{reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(data) + offset * sizeof(T)), block};
    for (int axis = 1; axis < Rank; ++axis) rest.size[axis - 1] = size[axis];
    return rest;
  }

  // The elements from `first` on, as a tensor of these sizes.
  template <int PartRank>
  Span<T, PartRank> part(Int first, const Int (&sizes)[PartRank]) const {
    Span<T, PartRank> run{data + first, block};
    for (int axis = 0; axis < PartRank; ++axis) run.size[axis] = sizes[axis];
    return run;
  }

  // In row-major order.
  const T& at(Int position) const { return data[position]; }
  T* write() const { return data; }
};

// Shares the ownership of its elements, unless they are the caller's or an arena's.
template <class T, int Rank>
struct Array : Span<T, Rank> {
  Array() = default;
  // Field by field: GCC would load two at once, and wait for the stores that have just set them.
  Array(const Span<T, Rank>& span) : Span<T, Rank>{span.data, span.block} {  // NOLINT: converts by design.
    for (int axis = 0; axis < Rank; ++axis) this->size[axis] = span.size[axis];
    retain(this->block);
  }
  Array(const Array& other) : Array(static_cast<const Span<T, Rank>&>(other)) {}
  Array(Array&& other) noexcept : Span<T, Rank>(other) { other.block = nullptr; }
  Array& operator=(Array other) noexcept {
    Block* old = this->block;
    static_cast<Span<T, Rank>&>(*this) = other;
    other.block = old;
    return *this;
  }
  ~Array() { release(this->block); }
};

// Of any space.
template <class T>
concept AnyArray = requires { T::kRank; };

// Gives the span these sizes, and returns how many elements they make. A negative size is yet to fail its check.
template <class T, int Rank>
std::size_t set_sizes(Span<T, Rank>& span, const Int* sizes, const char* where) {
  constexpr std::size_t kMostElements = std::size_t{1} << 48;
  std::size_t count = 1;
  bool is_empty = false;
  bool overflows = false;
  for (int axis = 0; axis < Rank; ++axis) {
    span.size[axis] = sizes[axis] < 0 ? 0 : sizes[axis];
    is_empty |= sizes[axis] <= 0;
    overflows |= __builtin_mul_overflow(count, static_cast<std::size_t>(span.size[axis]), &count);
  }
  if (!is_empty && (overflows || count > kMostElements)) fail_memory(where);
  return is_empty ? 0 : count;
}

template <class T>
T* elements_of(Block* block) {
  return reinterpret_cast<T*>(reinterpret_cast<char*>(block) + kAlignment);
}

// Scalars are left unset.
template <class T, int Rank>
Array<T, Rank> allocate(const Int (&sizes)[Rank], const char* where) {
  Array<T, Rank> array;
  const std::size_t count = set_sizes(array, sizes, where);
  array.block = Memory::local().new_block(kAlignment + count * kStoredBytes<T>, where);
  array.block->count = count;
  array.data = elements_of<T>(array.block);
  if constexpr (!__is_trivially_copyable(T)) {
    for (std::size_t k = 0; k < count; ++k) new (array.data + k) T();
    array.block->destroy = [](Block* block) {
      for (std::size_t k = 0; k < block->count; ++k) elements_of<T>(block)[k].~T();
    };
  }
  return array;
}

template <class T, int Rank>
Span<T, Rank> allocate(ArenaScope& arena, const Int (&sizes)[Rank], const char* where) {
  Span<T, Rank> span;
  span.data = static_cast<T*>(arena.memory.bump(set_sizes(span, sizes, where) * kStoredBytes<T>, where));
  return span;
}

inline constexpr const char* kInCpp = "ks";

struct HostSpace {
  template <class T, int Rank>
  using Array = detail::Array<T, Rank>;
  static constexpr const char* kName = kInCpp;

  // The host's work is in no queue.
  struct Stream {};
  struct Call {
    explicit Call(Stream) {}
  };
  static Stream stream() { return {}; }

  template <class T, int Rank>
  static Array<T, Rank> allocate(const Int (&sizes)[Rank], const char* where) {
    return detail::allocate<T, Rank>(sizes, where);
  }
  // One of the host's arrays, which is only ever read, as one of this space.
  template <class T, int Rank>
  static Span<T, Rank> mirror(const Span<T, Rank>& array) {
    return array;
  }
};

template <class T, int Rank>
void clear(const Span<T, Rank>& span) {
  if constexpr (__is_trivially_copyable(T)) {
    const auto bytes = static_cast<std::size_t>(span.count()) * kStoredBytes<T>;
    if (bytes > 0) __builtin_memset(static_cast<void*>(span.data), 0, bytes);
#ifdef KS_COUNT_OPERATIONS
    counters.operations += span.count();
#endif
  }
}

// As many as the source has.
template <class T, int TargetRank, int Rank>
void copy_elements(const Span<T, TargetRank>& target, const Span<T, Rank>& source) {
  const auto bytes = static_cast<std::size_t>(source.count()) * kStoredBytes<T>;
  if (bytes > 0) __builtin_memcpy(static_cast<void*>(target.data), source.data, bytes);
}

// Whether its memory lasts as long as an array refers to it.
template <class T, int Rank>
bool is_owned(const Span<T, Rank>& span) {
  return span.block != nullptr;
}

// Whether it is all of its memory, and nothing else refers to that.
template <class T, int Rank>
bool is_sole_owner(const Span<T, Rank>& span) {
  return is_owned(span) && is_unique(span.block) && span.block->count == static_cast<std::size_t>(span.count());
}

// The same elements for a function to fill, which are not `is_owned`, so that no other result comes to share them.
template <class T, int Rank>
Span<T, Rank> lend(Span<T, Rank> span) {
  span.block = nullptr;
  return span;
}

// The same elements for one call to read, which then shares no state with calls on other threads.
template <class T, int Rank>
Span<T, Rank> borrow(const Span<T, Rank>& span) {
  return lend(span);
}

// The first element, in the array's own space.
template <class T, int Rank>
T* address_of(const Span<T, Rank>& span, bool /*writes*/ = false) {
  return span.data;
}

template <class T, int Rank>
Span<T, Rank> on_host(const Span<T, Rank>& span) {
  return span;
}

}  // namespace ks::detail
