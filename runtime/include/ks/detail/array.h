// The tensors of generated code: contiguous and row-major, of scalars or of other arrays.
#pragma once

#include "ks/detail/memory.h"

namespace ks {

// The element of a tensor of empty tuples.
struct Unit {
  friend bool operator==(Unit, Unit) { return true; }
};

}  // namespace ks

namespace ks::detail {

// Borrows its elements. It knows their block, if they have one, so that an Array can be made of it.
template <class T, int Rank>
struct Span {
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
    Span<T, Rank - 1> part{data + static_cast<Int>(offset), block};
    for (int axis = 1; axis < Rank; ++axis) part.size[axis - 1] = size[axis];
    return part;
  }
};

// Shares the ownership of its elements, unless they are the caller's or an arena's.
template <class T, int Rank>
struct Array : Span<T, Rank> {
  Array() = default;
  Array(const Span<T, Rank>& span) : Span<T, Rank>(span) { retain(this->block); }  // NOLINT: converts by design.
  Array(const Array& other) : Span<T, Rank>(other) { retain(this->block); }
  Array(Array&& other) noexcept : Span<T, Rank>(other) { other.block = nullptr; }
  Array& operator=(Array other) noexcept {
    Block* old = this->block;
    static_cast<Span<T, Rank>&>(*this) = other;
    other.block = old;
    return *this;
  }
  ~Array() { release(this->block); }
};

template <class T>
inline constexpr bool kIsArray = false;
template <class T, int Rank>
inline constexpr bool kIsArray<Array<T, Rank>> = true;

template <class T>
inline constexpr std::size_t kStoredBytes = __is_empty(T) ? 0 : sizeof(T);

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

template <class T, int Rank>
Array<T, Rank> zeros_like(const Span<T, Rank>& model, const char* where) {
  Array<T, Rank> zeros = allocate<T, Rank>(model.size, where);
  clear(zeros);
  if constexpr (kIsArray<T>) {
    for (Int k = 0; k < model.count(); ++k) zeros.data[k] = zeros_like(model.data[k], where);
  }
  return zeros;
}

// The same scalars as an array of type `To`, which boxes more of its axes.
template <class To>
struct Rebox;

template <class Element, int Leading>
struct Rebox<Array<Element, Leading>> {
  template <class T, int Rank>
  static Array<Element, Leading> from(const Span<T, Rank>& source, const char* where) {
    if constexpr (Rank == Leading && __is_same(T, Element)) {
      return source;
    } else {
      Int sizes[Leading];
      for (int axis = 0; axis < Leading; ++axis) sizes[axis] = source.size[axis];
      Array<Element, Leading> boxes = allocate<Element, Leading>(sizes, where);
      for (Int k = 0; k < boxes.count(); ++k) boxes.data[k] = Rebox<Element>::from(part(source, k), where);
      return boxes;
    }
  }

  template <class T, int Rank>
  static auto part(const Span<T, Rank>& source, Int k) {
    if constexpr (Rank == Leading) {
      return source.data[k];
    } else {
      Span<T, Rank - Leading> rest{source.data + k * source.count(Leading), source.block};
      for (int axis = Leading; axis < Rank; ++axis) rest.size[axis - Leading] = source.size[axis];
      return rest;
    }
  }
};

}  // namespace ks::detail
