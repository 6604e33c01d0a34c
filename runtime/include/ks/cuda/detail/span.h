// Tensors and running totals, as a kernel sees them.
#pragma once

#include "ks/cuda/detail/status.h"
#include "ks/detail/array.h"

#define KS_DEVICE __device__ __forceinline__

// Only the simulator acts on these.
#ifdef KS_CUDA_SIM
#define KS_SIMULATED(statement) ::ks::cuda::sim::statement
#define KS_UNROLL
#define KS_NO_UNROLL
#else
#define KS_SIMULATED(statement)
#define KS_UNROLL _Pragma("unroll")
#define KS_NO_UNROLL _Pragma("unroll 1")
#endif

namespace ks::cuda::detail::device {

// Contiguous, row-major elements in memory that a kernel can reach.
template <class T, int Rank>
struct Span {
  T* data = nullptr;
  Int size[Rank] = {};

  __host__ KS_DEVICE Int count(int first_axis = 0) const {
    Int product = 1;
    for (int axis = first_axis; axis < Rank; ++axis) product *= size[axis];
    return product;
  }

  // The row may be taken before the index is checked, so the offset wraps.
  KS_DEVICE auto row(Int index) const {
    Span<T, Rank - 1> rest{data + mul(index, count(1))};
    for (int axis = 1; axis < Rank; ++axis) rest.size[axis - 1] = size[axis];
    return rest;
  }

  template <int PartRank>
  KS_DEVICE Span<T, PartRank> part(Int first, const Int (&sizes)[PartRank]) const {
    Span<T, PartRank> run{data + first};
    for (int axis = 0; axis < PartRank; ++axis) run.size[axis] = sizes[axis];
    return run;
  }

  // In row-major order.
  KS_DEVICE T& operator[](Int position) const {
    KS_SIMULATED(check_access(data, position, count()));
    return data[position];
  }
};

// Nothing in a kernel owns memory, so the statements that move owners about only copy.
template <class T, int Rank>
using Array = Span<T, Rank>;
template <class T>
KS_DEVICE T take(T value) {
  return value;
}

template <class T, int Rank>
KS_DEVICE Span<T, Rank> make_span(T* data, const Int (&sizes)[Rank]) {
  Span<T, Rank> span{data};
  for (int axis = 0; axis < Rank; ++axis) span.size[axis] = max(sizes[axis], Int{0});
  return span;
}

// Of an element that the kernel never writes, so that the load may pass its stores.
template <class T>
KS_DEVICE T load_unchanging(const T& element) {
  if constexpr (Narrow<T>) {
    return {__ldg(&element.bits)};
  } else {
    return __ldg(&element);
  }
}

// To an element that no other thread adds to.
template <class T, class Term>
KS_DEVICE void add_alone(T& element, Term term) {
  const T before = element;
  KS_SIMULATED(invite_race());
  if constexpr (Real<T>) {
    element = before + term;
  } else {
    element = add(before, term);
  }
}

KS_DEVICE void add_atomically(float& element, float term) { atomicAdd(&element, term); }
KS_DEVICE void add_atomically(double& element, double term) { atomicAdd(&element, term); }
KS_DEVICE void add_atomically(Int& element, Int term) {
  atomicAdd(reinterpret_cast<unsigned long long*>(&element), static_cast<unsigned long long>(term));
}

// The three kinds of running total. `join` combines the values of two.
template <class T>
struct Sum {
  using Value = T;
  T total;

  KS_DEVICE explicit Sum(T zero) : total(zero) {}
  KS_DEVICE static T join(T a, T b) {
    if constexpr (Real<T>) {
      return a + b;
    } else {
      return add(a, b);
    }
  }
  KS_DEVICE void include(T term) { total = join(total, term); }
  KS_DEVICE T value() const { return total; }
};

// A long sum of floats would drift, and most GPUs are slow at doubles. So its loop goes in runs, and between two of
// them it carries the float into a double.
inline constexpr int kRun = 256;

struct LongSum : Sum<float> {
  double earlier = 0;
  bool is_long = false;

  using Sum::Sum;
  KS_DEVICE void carry() {
    earlier += total;
    total = 0;
    is_long = true;
  }
  KS_DEVICE float value() const { return is_long ? static_cast<float>(earlier + total) : total; }
};

template <class... Sums>
KS_DEVICE void carry_if(bool goes_on, Sums&... sums) {
  if (goes_on) (sums.carry(), ...);
}

template <class T, bool kIsLargest>
struct Extreme {
  using Value = T;
  T best;

  KS_DEVICE explicit Extreme(T worst) : best(worst) {}
  // As `max` and `min`, but with no branch, which would keep a loop's next load from starting early.
  KS_DEVICE static T join(T a, T b) { return (int{kIsLargest ? b > a : b < a} | int{b != b}) != 0 ? b : a; }
  KS_DEVICE void include(T term) { best = join(best, term); }
  KS_DEVICE T value() const { return best; }
};
template <class T>
using Largest = Extreme<T, true>;
template <class T>
using Least = Extreme<T, false>;

}  // namespace ks::cuda::detail::device
