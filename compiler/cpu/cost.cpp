#include "cpu/cost.h"

#include <algorithm>
#include <cmath>

#include "ir/tensors.h"

namespace ksc::cpu {

using namespace ir;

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
  for (const auto& part : parts_) {
    const Value first = part->first.emit(builder, trips);
    const Value times = part->count ? ceiling(builder, trips(part->count), Value::integer(part->group)) : Value();
    total = builder.add(total, times ? builder.mul(first, builder.scalar(Prim::kToFloat, {times}))
                                     : builder.min(first, part->second.emit(builder, trips)));
  }
  return total;
}

const Inst* bounding_loop(Value count) {
  for (const auto& [atom, factor] : Linear::of(count).terms) {
    if (const Inst* loop = loop_of_index(atom)) return loop;
  }
  return nullptr;
}

}  // namespace ksc::cpu
