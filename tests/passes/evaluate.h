// The meaning of unscheduled IR, for comparing a function before and after a pass.
#pragma once

#include <cmath>
#include <iosfwd>
#include <memory>
#include <vector>

#include "ir/ir.h"

namespace ksc::test {

struct Datum;
using Data = std::vector<Datum>;

// A scalar of any type is a double, so Integers do not wrap. A tensor is its rows, so one with none has all sizes 0.
struct Datum {
  Datum(double scalar = NAN) : number(scalar) {}  // NaN also stands for an element that nothing has stored.
  explicit Datum(Data items) : rows(std::make_shared<Data>(std::move(items))) {}

  double number = NAN;
  std::shared_ptr<Data> rows;  // Shared, so that a row of a reference is a reference.
};

// Equal but for rounding to 32 bits, or the order of a sum.
bool operator==(const Datum& a, const Datum& b);
std::ostream& operator<<(std::ostream& out, const Datum& datum);

// The results of the first entry, or none if a check fails. Throws std::logic_error for an access out of range, and for
// an operation that it does not know.
Data evaluate(const ir::Module& module, const Data& arguments);

}  // namespace ksc::test
