// Arithmetic on Floats that carry derivatives.
//
// An operation peels the deepest level off its operands, applies itself to what is left, and puts the level back:
// as a tangent in forward mode, as a node of the tape in reverse mode. Partial derivatives are computed with this same
// arithmetic, so shallower levels differentiate them in turn, and modes nest in any mix.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "interp/context.h"
#include "interp/datum.h"

namespace ksc::interp {

// A Float within the formula of a partial derivative.
struct Term {
  Context& context;
  std::string_view culprit;  // The user's operation, to blame for a NaN.
  Datum value;
};

struct FloatOperation {
  struct Operands {
    double x, y;
    std::int64_t n;  // In place of y, where that is an Integer.
  };
  struct Point {
    Term x, y, result;
    Term d;  // The tangent of one operand, or the adjoint of the result.
  };
  // Nothing, unlike zero, stays nothing when it meets an infinite slope.
  using Contribution = std::optional<Term>;
  using Partial = Contribution (*)(const Point&);

  std::string_view name;
  double (*evaluate)(const Operands&);
  // `d` times the slope. Null where nothing ever flows.
  Partial by_x = nullptr;
  Partial by_y = nullptr;
  bool rounds = true;
};

// The partial derivative of a slope of 1.
inline FloatOperation::Contribution unchanged(const FloatOperation::Point& point) { return point.d; }

// Contributions are summed with these. The second keeps 64 bits, whatever the width of Float.
extern const FloatOperation kAdd, kAccumulate;

Datum compute(Context& context, const FloatOperation& operation, const Datum& x, const Datum& y = {});
Term compute(const FloatOperation& operation, const Term& x, const Datum& y = {});

// Long sums stay in 64 bits, with kAccumulate. This ends one.
Datum round_total(const Context& context, const Datum& total);

}  // namespace ksc::interp
