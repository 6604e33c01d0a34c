// How large the Integers inside a kernel can be, in terms of what the host knows before the launch.
#pragma once

#include <optional>

#include "ir/ir.h"

namespace ksc::gpu {

// A polynomial with positive factors in the magnitudes of its atoms.
struct Bound {
  // An Integer, or the size of a tensor along an axis.
  struct Atom {
    ir::Value value;
    int axis = 0;

    friend bool operator==(const Atom&, const Atom&) = default;
  };
  struct Term {
    double factor = 1;
    std::vector<Atom> atoms{};
  };

  std::vector<Term> terms;

  static Bound of(double number) { return {{{number}}}; }
  std::optional<double> as_constant() const;
  Bound operator+(const Bound& other) const;
  Bound operator*(const Bound& other) const;
};

// For a loop whose length has no bound.
inline constexpr double kAssumedTrips = 32;

// Each gives nothing if the answer depends on data. The host knows the values up to `host_depth`.
std::optional<Bound> bound_trips(const ir::Inst& loop, int host_depth);
std::optional<Bound> bound_elements(ir::Value tensor, int host_depth);

// The operations of one pass over the region.
Bound estimate_work(const ir::Region& region, int host_depth);

}  // namespace ksc::gpu
