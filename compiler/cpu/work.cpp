#include "cpu/work.h"

#include <algorithm>

#include "cpu/cost.h"
#include "ir/product.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

constexpr double kVectorSpeedUp = 8;
constexpr double kProductSpeedUp = 32;
constexpr double kAssumedTrips = 16;
constexpr int kDeepestArithmetic = 32;
constexpr double kElementsPerBox = 256;  // As many as take the time of its allocation.
constexpr std::int64_t kSampledRows = 256;

Value to_float(Builder& builder, Value integer) { return builder.scalar(Prim::kToFloat, {integer}); }

class WorkEstimator {
 public:
  WorkEstimator(Builder& builder, Rewriter& outside, const Inst& loop)
      : builder_(builder), outside_(outside), depth_(loop.index().depth()) {}

  Value of_loop(const Inst& loop, double scale) {
    const Value once = of_region(loop.body(), loop.loop->registers > 0 ? 1 / kVectorSpeedUp : scale);
    return builder_.mul(once, loop.loop->is_conditional ? builder_.number(kAssumedTrips) : trips(loop.count()));
  }

 private:
  Value of_region(const Region& region, double scale) {
    double fixed = 1;
    Value total = builder_.number(0);
    for (const Inst* inst : region.insts) {
      if (inst->op == Op::kAddProduct) {
        const Product product = Product::of(*inst);
        Value work = builder_.number(1 / kProductSpeedUp);
        for (const Value size : {product.rows, product.columns, product.inner}) work = builder_.mul(work, trips(size));
        total = builder_.add(total, work);
      } else if (inst->loop) {
        total = builder_.add(total, of_loop(*inst, scale));
      } else if (contains_op(*inst, Op::kLoop) || contains_op(*inst, Op::kAddProduct)) {
        total = builder_.add(total, of_branches(*inst, scale));
      } else {
        fixed += estimate_cost(*inst, 1);
      }
    }
    return builder_.add(total, builder_.number(fixed * scale));
  }

  Value of_branches(const Inst& inst, double scale) {
    Value total = builder_.number(0);
    for (const Region& region : inst.regions) total = builder_.add(total, of_region(region, scale));
    return total;
  }

  Value trips(Value count) {
    if (const Value usual = usual_value(count, kDeepestArithmetic)) return to_float(builder_, usual);
    const Inst* outer = bounding_loop(count);
    return outer != nullptr ? builder_.mul(trips(outer->count()), builder_.number(0.5))
                            : builder_.number(kAssumedTrips);
  }

  // With each loop half way through. Null if it turns on more than sizes and indices.
  Value usual_value(Value value, int levels) {
    if (value.depth() < depth_) return outside_.map(value);
    if (levels == 0 || (value.type() != kInt && value.type() != kBool)) return {};
    if (!usual_.contains(value)) usual_.emplace(value, find_usual_value(value, levels - 1));
    return usual_.at(value);
  }

  Value find_usual_value(Value value, int levels) {
    if (const Inst* loop = loop_of_index(value)) {
      const Value count = loop->loop->is_conditional ? Value() : usual_value(loop->count(), levels);
      return count ? builder_.div(builder_.sub(count, Value::integer(1)), Value::integer(2)) : Value();
    }
    if (const Inst* size = def_if(value, Op::kSize)) return size_of_middle_row(*size);
    const Inst* def = def_if(value, Op::kScalar);
    if (def == nullptr) return {};
    Values operands;
    for (const Value operand : def->operands) operands.push_back(usual_value(operand, levels));
    if (std::ranges::count(operands, Value()) == 0) return builder_.scalar(def->prim, std::move(operands));
    const bool chooses = def->is(Prim::kMin) || def->is(Prim::kSelect);
    return !chooses ? Value() : operands.back() ? operands.back() : operands[operands.size() - 2];
  }

  Value size_of_middle_row(const Inst& size) {
    const Inst* row = def_if(size.operands[0], Op::kIndex);
    if (row == nullptr || row->operands[0].depth() >= depth_) return {};
    const Value rows = outside_.map(row->operands[0]);
    const Value middle = builder_.div(builder_.size(rows), Value::integer(2));
    const auto measure = [&] { return Values{builder_.size(builder_.index(rows, middle), size.number)}; };
    const auto none = [] { return Values{Value::integer(0)}; };
    return builder_.branch(is_element(builder_, rows, middle), measure, none).front();
  }

  Builder& builder_;
  Rewriter& outside_;
  int depth_;
  ValueMap<Value> usual_;
};

}  // namespace

Value estimate_work(Builder& builder, Rewriter& outside, const Inst& loop) {
  return WorkEstimator(builder, outside, loop).of_loop(loop, 1);
}

Value estimate_elements(Builder& builder, Value tensor) {
  if (tensor.type().is_dense()) {
    Value elements = builder.number(1);
    for (const Value size : builder.sizes(tensor)) elements = builder.mul(elements, to_float(builder, size));
    return elements;
  }
  const Value count = builder.select(exists(builder, tensor), builder.size(tensor), Value::integer(0));
  const Value step = builder.add(builder.div(count, Value::integer(kSampledRows)), Value::integer(1));
  const Value sample = reduce(builder, Combine::kSum, ceiling(builder, count, step), [&](Value k) {
    const Value row = builder.index(tensor, builder.mul(k, step));
    return builder.add(estimate_elements(builder, row), builder.number(kElementsPerBox));
  });
  return builder.mul(sample, to_float(builder, step));
}

}  // namespace ksc::cpu
