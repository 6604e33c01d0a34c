#include "analysis/cost.h"

#include <algorithm>
#include <cmath>

#include "ir/contraction.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// Without what is inside it.
double own_cost(const Inst& inst) {
  if (inst.op == Op::kScalar) return info(inst.prim).cost;
  return inst.callee || inst.op == Op::kExternal ? tuning.costs.call : 1;
}

// A combiner runs too seldom to count.
std::span<const Region> regions_that_count(const Inst& inst) {
  return std::span(inst.regions).first(inst.loop ? 1 : inst.regions.size());
}

}  // namespace

// `first` repeated, or without a count the lesser of the two.
struct Cost::Part {
  Value count;
  std::int64_t group;
  Cost first;
  Cost second;
};

Cost Cost::repeated(Value count, std::int64_t group, Cost each) {
  Cost cost;
  cost.parts_ = {std::make_shared<const Part>(Part{count, group, std::move(each), {}})};
  return cost;
}

Cost Cost::least(Cost a, Cost b) {
  Cost cost;
  cost.parts_ = {std::make_shared<const Part>(Part{{}, 0, std::move(a), std::move(b)})};
  return cost;
}

Cost& Cost::operator+=(const Cost& other) {
  fixed_ += other.fixed_;
  parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
  return *this;
}

double Cost::evaluate(const std::function<double(Value)>& trips) const {
  double total = fixed_;
  for (const auto& part : parts_) {
    const double first = part->first.evaluate(trips);
    total += part->count ? first * std::ceil(trips(part->count) / static_cast<double>(part->group))
                         : std::min(first, part->second.evaluate(trips));
  }
  return total;
}

Value Cost::emit(Builder& builder, const std::function<Value(Value)>& trips) const {
  Value total = builder.number(fixed_);
  const auto include = [&](Value more) { total = total.is_number(0) ? more : builder.add(total, more); };
  for (const auto& part : parts_) {
    const Value first = part->first.emit(builder, trips);
    if (!part->count) {
      include(builder.min(first, part->second.emit(builder, trips)));
      continue;
    }
    const auto group = static_cast<double>(part->group);
    Value times = trips(part->count);
    if (group > 1)
      times = builder.scalar(Prim::kFloor,
                             {builder.div(builder.add(times, builder.number(group - 1)), builder.number(group))});
    include(builder.mul(first, times));
  }
  return total;
}

Cost cost_of_contraction(const Inst& inst, double per_term) {
  Cost cost = per_term;
  for (const Contraction::Axis& axis : Contraction::of(inst.operands).axes) cost = Cost::repeated(axis.count, 1, cost);
  return cost;
}

Cost cost_of(const Inst& inst, const Price& price) {
  if (const std::optional<Cost> charged = price ? price(inst) : std::nullopt) return *charged;
  if (inst.op == Op::kContract) return cost_of_contraction(inst, tuning.costs.product_term);
  Cost once = own_cost(inst);
  for (const Region& region : regions_that_count(inst)) once += cost_of(region, price);
  if (!inst.loop) return once;
  return Cost::repeated(inst.loop->is_conditional ? Value::integer(kSizeLimit) : inst.count(), 1, once);
}

Cost cost_of(const Region& region, const Price& price) {
  Cost cost;
  for (const Inst* inst : region.insts) cost += cost_of(*inst, price);
  return cost;
}

double estimate_cost(const Inst& inst, double assumed_trips) {
  if (inst.regions.empty() && inst.op != Op::kContract) return own_cost(inst);
  return cost_of(inst).evaluate([&](Value count) {
    const bool is_known = count.is_constant() && count.as_integer() < kSizeLimit;
    return is_known ? static_cast<double>(count.as_integer()) : assumed_trips;
  });
}

double estimate_cost(const Region& region, double assumed_trips) {
  double cost = 0;
  for (const Inst* inst : region.insts) cost += estimate_cost(*inst, assumed_trips);
  return cost;
}

bool is_costly(const Inst& inst) {
  return inst.op == Op::kFreeze || contains_op(inst, Op::kLoop) || estimate_cost(inst, 1) > tuning.costs.rematerialised;
}

}  // namespace ksc::analysis
