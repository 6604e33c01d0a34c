// Each memory operation, in a loop of every length up to 70 as generated code runs it.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ks/detail/narrow_lanes.h"
#include "ks/detail/simd.h"
#include "ks/detail/staging.h"
#include "runtime/simd_checks.h"

namespace ks::test::KS_TEST_SET {
namespace {

using namespace detail;
using Int = std::int64_t;

constexpr Int kLongest = 70;
constexpr Int kStride = 3;

// AddressSanitizer watches the heap, but cannot see into every masked instruction. A protected page can.
enum class Place { kUnalignedHeap, kAfterGuardPage, kBeforeGuardPage };
constexpr Place kPlaces[] = {Place::kUnalignedHeap, Place::kAfterGuardPage, Place::kBeforeGuardPage};

class Block {
 public:
  [[gnu::noinline]] Block(Place place, Int count, Int element_size) : on_heap_(place == Place::kUnalignedHeap) {
    if (on_heap_) {
      start_ = static_cast<char*>(calloc(count + 1, element_size));
      data_ = start_ + element_size;
    } else {
      start_ = static_cast<char*>(mmap(nullptr, 3 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      expect(mprotect(start_ + page_, page_, PROT_READ | PROT_WRITE) == 0, "mprotect");
      data_ = start_ + (place == Place::kAfterGuardPage ? page_ : 2 * page_ - count * element_size);
    }
  }
  Block(const Block&) = delete;
  [[gnu::noinline]] ~Block() {
    if (on_heap_) {
      free(start_);
    } else {
      munmap(start_, 3 * page_);
    }
  }

  void* data() const { return data_; }

 private:
  const Int page_ = sysconf(_SC_PAGESIZE);
  bool on_heap_;
  char* start_;
  char* data_;
};

template <class T>
T element(Int index) {
  if constexpr (Narrow<T>) {
    return {static_cast<std::uint16_t>(0x3000 + index)};
  } else {
    return static_cast<T>(native::Boolean<T> ? index * index % 7 < 2 : index + 1);
  }
}

// Whole vectors run unmasked, unless `sparse` masks off every third element; then comes a masked tail.
template <int N, class Body>
void for_each_vector(Int length, bool sparse, Body body) {
  for (Int i = 0; i <= length; i += N) {
    const mask<N> kept = map_lanes([=](Int k) { return !sparse || k % 3 != 1; }, iota<N>(i));
    if (i + N <= length && !sparse) {
      body(i, AllLanes{});
    } else {
      body(i, first_lanes<N>(length - i) & kept);
    }
  }
}

// An access pattern puts element k of a loop at position(k), in memory that ends with the furthest element.
template <int N>
struct Contiguous {
  Int length;
  Int size() const { return length; }
  Int position(Int k) const { return k; }
  auto read(const auto* data, Int i, auto m) const { return load<N>(data + i, m); }
  void write(auto* data, Int i, auto v, auto m) const { store(data + i, v, m); }
};

template <int N>
struct Reversed {
  Int length;
  Int size() const { return length; }
  Int position(Int k) const { return length - 1 - k; }
  auto read(const auto* data, Int i, auto m) const { return load_reversed<N>(data + position(i), m); }
  void write(auto* data, Int i, auto v, auto m) const { store_reversed(data + position(i), v, m); }
};

template <int N>
struct Strided {
  Int length;
  Int size() const { return length == 0 ? 0 : position(length - 1) + 1; }
  Int position(Int k) const { return k * kStride; }
  auto read(const auto* data, Int i, auto m) const { return load_strided<N>(data + position(i), kStride, m); }
  void write(auto* data, Int i, auto v, auto m) const { store_strided(data + position(i), kStride, v, m); }
};

// A permutation, since 73 is a prime above every length. Lanes past the end point far outside the memory.
template <int N>
struct Scattered {
  Int length;
  Int size() const { return length; }
  Int position(Int k) const { return k < length ? k * 73 % length : k << 40 | 1ll << 39; }
  [[gnu::noinline]] simd<Int, N> offsets(Int i) const {
    return map_lanes([this](Int k) { return position(k); }, iota<N>(i));
  }
  auto read(const auto* data, Int i, auto m) const { return gather(data, offsets(i), m); }
  void write(auto* data, Int i, auto v, auto m) const { scatter(data, offsets(i), v, m); }
};

// Copies through vectors: the active elements must arrive in the right lanes and places, and nothing else may change.
template <class T, int N, class Pattern>
[[gnu::noinline]] bool copies_correctly(Pattern pattern, Place place, bool sparse) {
  const Block source_block(place, pattern.size(), sizeof(T)), target_block(place, pattern.size(), sizeof(T));
  T* source = static_cast<T*>(source_block.data());
  T* target = static_cast<T*>(target_block.data());
  T expected[kLongest * kStride];
  for (Int at = 0; at < pattern.size(); ++at) {
    source[at] = element<T>(at);
    target[at] = expected[at] = element<T>(at + 1000);
  }
  const auto is_active = [&](Int k) { return k < pattern.length && (!sparse || k % 3 != 1); };

  bool correct = true;
  for_each_vector<N>(pattern.length, sparse, [&](Int i, auto m) {
    const auto v = pattern.read(source, i, m);
    pattern.write(target, i, v, m);
    for (Int k = i; k < i + N; ++k) {
      correct &= same<decltype(v[0])>(v[k - i], is_active(k) ? source[pattern.position(k)] : T{});
      if (is_active(k)) expected[pattern.position(k)] = source[pattern.position(k)];
    }
  });
  return correct && __builtin_memcmp(target, expected, pattern.size() * sizeof(T)) == 0;
}

template <class T, int N, class Pattern>
void check_pattern() {
  bool correct = true;
  for (Int length = 0; length <= kLongest; ++length) {
    for (const Place place : kPlaces) {
      correct &= copies_correctly<T, N>(Pattern{length}, place, false);
      correct &= copies_correctly<T, N>(Pattern{length}, place, true);
    }
  }
  expect(correct, "copy", __PRETTY_FUNCTION__);
}

// The terms differ so much in size that a float total depends on their order.
template <class T, int N>
void check_repeated_offsets() {
  const auto term = [](Int k) { return static_cast<T>(k % 4 == 0 ? (k % 8 - 2) * (1ll << 58) : k); };
  for (Int length = 0; length <= kLongest; ++length) {
    T totals[3] = {}, expected_totals[3] = {}, latest[3] = {}, expected_latest[3] = {};
    for_each_vector<N>(length, false, [&](Int i, auto m) {
      const auto offsets = map_lanes([](Int k) { return k / 2 % 3; }, iota<N>(i));
      const auto terms = map_lanes(term, iota<N>(i));
      scatter_add(totals, offsets, terms, m);
      scatter(latest, offsets, terms, m);
    });
    for (Int k = 0; k < length; ++k) expected_totals[k / 2 % 3] += expected_latest[k / 2 % 3] = term(k);
    expect(__builtin_memcmp(totals, expected_totals, sizeof totals) == 0, "scatter_add", __PRETTY_FUNCTION__);
    expect(__builtin_memcmp(latest, expected_latest, sizeof latest) == 0, "scatter", __PRETTY_FUNCTION__);
  }
}

// Moves the first rows to a buffer and back.
template <class T>
[[gnu::noinline]] bool stages_correctly(Int length, Int stride, Int rows) {
  constexpr int kWidth = kLanes<float>;
  const Int size = (rows - 1) * stride + length;
  const Block source_block(Place::kBeforeGuardPage, size, sizeof(T)),
      target_block(Place::kUnalignedHeap, size, sizeof(T));
  T* source = static_cast<T*>(source_block.data());
  T* target = static_cast<T*>(target_block.data());
  for (Int at = 0; at < size; ++at) source[at] = element<T>(at);
  float buffer[kLongest * kWidth];
  move_rows<Move::kLoad>(source, stride, length, buffer, kWidth, first_lanes<kWidth>(rows));
  move_rows<Move::kStore>(target, stride, length, buffer, kWidth, first_lanes<kWidth>(rows));
  bool correct = true;
  for (Int at = 0; at < size; ++at) {
    const Int row = at / stride, column = at % stride;
    correct &=
        column < length ? buffer[column * kWidth + row] == source[at] && target[at] == source[at] : target[at] == 0;
  }
  return correct;
}

template <class T>
void check_staging() {
  bool correct = true;
  for (Int length = 1; length <= kLongest / 2; ++length) {
    for (Int stride = length; stride < length + 2; ++stride)
      correct &=
          stages_correctly<T>(length, stride, kLanes<float>) && stages_correctly<T>(length, stride, kLanes<float> - 1);
  }
  expect(correct, "move_rows", __PRETTY_FUNCTION__);
}

template <int N, class... T>
void check_elements() {
  (check_pattern<T, N, Contiguous<N>>(), ...);
  (check_pattern<T, N, Reversed<N>>(), ...);
  (check_pattern<T, N, Strided<N>>(), ...);
  (check_pattern<T, N, Scattered<N>>(), ...);
}

template <class F, int N = kLanes<F>>
void check_width() {
  check_elements<N, F, Int, bool>();
  check_repeated_offsets<F, N>();
  check_repeated_offsets<Int, N>();
}

}  // namespace

void check_memory() {
  check_width<float>();
  check_width<double>();
  check_staging<float>();
  check_elements<kLanes<float>, Float16, BFloat16>();
  check_staging<Float16>();
  check_staging<BFloat16>();
}

}  // namespace ks::test::KS_TEST_SET
