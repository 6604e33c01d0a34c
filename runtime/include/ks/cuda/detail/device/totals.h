// Running totals, as a kernel keeps them.
#pragma once

#include "ks/cuda/detail/status.h"

namespace ks::cuda::detail::device {

// The three kinds of running total. `join` combines the values of two.
template <class T>
struct Sum {
  using Value = T;
  T total = 0;

  KS_DEVICE static T identity() { return 0; }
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
  T best = identity();

  KS_DEVICE static T identity() {
    if constexpr (Real<T>) {
      return static_cast<T>(kIsLargest ? -__builtin_huge_val() : __builtin_huge_val());
    } else {
      return kIsLargest ? INT64_MIN : INT64_MAX;
    }
  }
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
