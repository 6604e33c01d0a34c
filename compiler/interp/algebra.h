// Operations that work part by part on values of any type.
#pragma once

#include "interp/context.h"
#include "interp/datum.h"
#include "types/type.h"

namespace ksc::interp {

Datum dummy(types::Type type);
Datum zero_like(const Datum& x);
Datum zero_tangent(const Datum& x);
// The zero of the type, with the sizes of a value that has an empty tuple for each scalar.
Datum zero_with_sizes_of(types::Type type, const Datum& pattern);
Datum shape(types::Type type, const Datum& x);
Datum without_derivatives(const Datum& x);
bool equal(const Datum& a, const Datum& b);

Datum add_tangent(Context& context, const Datum& x, const Datum& dx);
Datum scale(Context& context, const Datum& factor, const Datum& x);
Datum negate(Context& context, const Datum& x);
// Either side may be a value and the other a tangent; then only Floats match.
Datum dot(Context& context, const Datum& a, const Datum& b);

// The value, which a sparsity pattern traces to the matching Floats of `other` too. They may differ in size.
Datum cover(Context& context, const Datum& value, const Datum& other);

// Adds Floats, in 64 bits, and Integers. `round_totals` ends a run of these.
Datum accumulate(Context& context, const Datum& total, const Datum& term);
Datum round_totals(const Context& context, const Datum& total);

// The sum of the terms so far, which takes its sizes from the first.
class Sum {
 public:
  explicit Sum(Context& context) : context_(context) {}

  void add(const Datum& term);
  Datum total(types::Type type) const;

 private:
  Context& context_;
  Datum total_;
  bool empty_ = true;
};

}  // namespace ksc::interp
