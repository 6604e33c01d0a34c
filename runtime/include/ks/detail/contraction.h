// A contraction, as a batch of matrix products.
#pragma once

#include <initializer_list>

#include "ks/detail/failure.h"

namespace ks::detail {

// One for each tensor: the total, the left and the right.
struct Offsets {
  Int total;
  Int left;
  Int right;

  Offsets operator*(Int steps) const { return {total * steps, left * steps, right * steps}; }
  Offsets operator+(Offsets other) const { return {total + other.total, left + other.left, right + other.right}; }
  bool operator==(const Offsets&) const = default;
};

struct Axis {
  Int count;
  Offsets strides;
};

// The last three axes are the rows, the columns and the terms of a matrix product. Any other joins one of those if it
// goes on in all three tensors from where that one left off, and else repeats the product.
class Contraction {
 public:
  Contraction(const Axis* axes, std::size_t count)
      : rows(axes[count - 3]), columns(axes[count - 2]), terms(axes[count - 1]), batch_(axes) {
    for (std::size_t k = count - 3; k-- > 0;) {
      if (!join(rows, batch_[k]) && !join(columns, batch_[k]) && !join(terms, batch_[k]))
        repeats_ |= std::uint64_t{1} << k;
    }
  }

  // Leaves to the caller the innermost axis that repeats the product, with those that go on from it.
  Axis take_batch() {
    Axis taken{1, {}};
    for (int k = 63; k >= 0; --k) {
      if ((repeats_ >> k & 1) == 0 || (taken.count != 1 && !join(taken, batch_[k]))) continue;
      if (taken.count == 1) taken = batch_[k];
      repeats_ ^= std::uint64_t{1} << k;
    }
    return taken;
  }

  template <class Multiply>
  void for_each_product(const Multiply& multiply) const {
    repeat(repeats_, {}, multiply);
  }

  Axis rows;
  Axis columns;
  Axis terms;

 private:
  static bool join(Axis& inner, const Axis& outer) {
    const bool goes_on = outer.strides == inner.strides * inner.count;
    if (goes_on) inner.count *= outer.count;
    return goes_on;
  }

  template <class Multiply>
  void repeat(std::uint64_t axes, Offsets start, const Multiply& multiply) const {
    if (axes == 0) return multiply(start);
    const Axis& outermost = batch_[__builtin_ctzll(axes)];
    for (Int k = 0; k < outermost.count; ++k) repeat(axes & (axes - 1), start + outermost.strides * k, multiply);
  }

  const Axis* batch_;
  std::uint64_t repeats_ = 0;  // A bit for each axis that has joined none.
};

}  // namespace ks::detail
