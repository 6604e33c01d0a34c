// What does code cost, in scalar additions?
#pragma once

#include <memory>
#include <optional>

#include "ir/builder.h"

namespace ksc::analysis {

// A formula in the trip counts of loops. It can be worked out for supposed counts, or emitted to be worked out when the
// program runs. A count of kSizeLimit or more is that of a loop which ends on a condition.
class Cost {
 public:
  Cost(double fixed = 0) : fixed_(fixed) {}  // NOLINT(google-explicit-constructor)

  // `each` for every group of that many iterations, whole or not.
  static Cost repeated(ir::Value count, std::int64_t group, Cost each);
  static Cost least(Cost a, Cost b);
  Cost& operator+=(const Cost& other);
  friend Cost operator+(Cost a, const Cost& b) { return a += b; }

  double evaluate(const std::function<double(ir::Value count)>& trips) const;
  // `trips` gives a Float.
  ir::Value emit(ir::Builder& builder, const std::function<ir::Value(ir::Value count)>& trips) const;

 private:
  struct Part;

  double fixed_;
  std::vector<std::shared_ptr<const Part>> parts_;
};

// What a machine charges for an instruction with all inside it, or nothing if the usual.
using Price = std::function<std::optional<Cost>(const ir::Inst&)>;

Cost cost_of(const ir::Inst& inst, const Price& price = {});
Cost cost_of(const ir::Region& region, const Price& price = {});
Cost cost_of_contraction(const ir::Inst& inst, double per_term);

// The same at once, taking a loop of unknown length to run `assumed_trips` times.
double estimate_cost(const ir::Inst& inst, double assumed_trips);
double estimate_cost(const ir::Region& region, double assumed_trips);

// Whether its results are better stored than computed again.
bool is_costly(const ir::Inst& inst);

}  // namespace ksc::analysis
