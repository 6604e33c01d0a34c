// What code costs, as a formula in the trip counts of its loops. It can be worked out for supposed counts, or emitted
// to be worked out when the program runs.
#pragma once

#include <memory>

#include "ir/builder.h"

namespace ksc::cpu {

class Cost {
 public:
  Cost(double fixed = 0) : fixed_(fixed) {}  // NOLINT(google-explicit-constructor)

  // `each` for every group of that many iterations, whole or not.
  static Cost repeated(ir::Value count, std::int64_t group, Cost each);
  static Cost least(Cost a, Cost b);
  Cost& operator+=(const Cost& other);
  friend Cost operator+(Cost a, const Cost& b) { return a += b; }

  double evaluate(const std::function<double(ir::Value count)>& trips) const;
  // `trips` gives an Integer.
  ir::Value emit(ir::Builder& builder, const std::function<ir::Value(ir::Value count)>& trips) const;

 private:
  struct Part;

  double fixed_;
  std::vector<std::shared_ptr<const Part>> parts_;
};

// The loop whose index a count goes by, as in a triangular nest, or null.
const ir::Inst* bounding_loop(ir::Value count);

}  // namespace ksc::cpu
