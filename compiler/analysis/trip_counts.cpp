#include "analysis/trip_counts.h"

#include "analysis/affine.h"
#include "ir/tensors.h"
#include "target/tuning.h"

namespace ksc::analysis {

using namespace ir;

const Inst* bounding_loop(Value count) {
  const Loops loops = loops_in(affine(count));
  return loops.empty() ? nullptr : loops.front();
}

Value TripCounts::operator()(Value count) {
  constexpr int kLevels = 32;
  const bool is_open_ended = count.is_constant() && count.as_integer() >= kSizeLimit;
  if (const Value usual = is_open_ended ? Value() : usual_value(count, kLevels))
    return builder_.scalar(Prim::kToFloat, {usual});
  const Inst* outer = bounding_loop(count);
  return outer != nullptr ? builder_.mul((*this)(outer->count()), builder_.number(0.5))
                          : builder_.number(tuning.costs.assumed_trips);
}

Value TripCounts::usual_value(Value value, int levels) {
  if (!is_inside(value, nest_)) return outside_.map(value);
  if (levels == 0 || (value.type() != kInt && value.type() != kBool)) return {};
  if (!usual_.contains(value)) usual_.emplace(value, find_usual_value(value, levels - 1));
  return usual_.at(value);
}

Value TripCounts::find_usual_value(Value value, int levels) {
  if (const Inst* loop = loop_of_index(value)) {
    const Value count = loop->loop->is_conditional ? Value() : usual_value(loop->count(), levels);
    return count ? builder_.div(builder_.sub(count, Value::integer(1)), Value::integer(2)) : Value();
  }
  if (const Inst* size = def_if(value, Op::kSize)) return size_of_middle_row(*size);
  if (const Inst* load = def_if(value, Op::kIndex)) return usual_element(*load, levels);
  const Inst* def = def_if(value, Op::kScalar);
  if (def == nullptr) return {};
  if (const Value gap = def->is(Prim::kSub) ? mean_gap(*def) : Value()) return gap;
  Values operands;
  for (const Value operand : def->operands) operands.push_back(usual_value(operand, levels));
  if (std::ranges::count(operands, Value()) == 0) return builder_.scalar(def->prim, std::move(operands));
  const bool chooses = def->is(Prim::kMin) || def->is(Prim::kSelect);
  return !chooses ? Value() : operands.back() ? operands.back() : operands[operands.size() - 2];
}

// Between neighbours in one vector, as the length of a row is between its offsets. Null for any other difference.
Value TripCounts::mean_gap(const Inst& difference) {
  const Inst* end = def_if(difference.operands[0], Op::kIndex);
  const Inst* start = def_if(difference.operands[1], Op::kIndex);
  if (end == nullptr || start == nullptr || end->operands[0] != start->operands[0] ||
      is_inside(end->operands[0], nest_) || (affine(end->operands[1]) - affine(start->operands[1])).as_constant() != 1)
    return {};
  const Value offsets = outside_.map(end->operands[0]);
  const Value rows = builder_.max(builder_.sub(builder_.size(offsets), Value::integer(1)), Value::integer(1));
  return builder_.div(element_or_zero(builder_, offsets, rows), rows);
}

Value TripCounts::usual_element(const Inst& load, int levels) {
  const Value position = is_inside(load.operands[0], nest_) ? Value() : usual_value(load.operands[1], levels);
  return position ? element_or_zero(builder_, outside_.map(load.operands[0]), position) : Value();
}

Value TripCounts::size_of_middle_row(const Inst& size) {
  const Inst* row = def_if(size.operands[0], Op::kIndex);
  if (row == nullptr || is_inside(row->operands[0], nest_)) return {};
  const Value rows = outside_.map(row->operands[0]);
  const Value middle = builder_.div(builder_.size(rows), Value::integer(2));
  const auto measure = [&] { return builder_.size(builder_.index(rows, middle), size.axis); };
  return choose(builder_, is_element(builder_, rows, middle), measure, [] { return Value::integer(0); });
}

}  // namespace ksc::analysis
