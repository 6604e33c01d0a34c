#include "codegen/result_sizes.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "ir/rewriter.h"

namespace ksc::codegen {
namespace {

using namespace ir;

bool are_equal(const Formula& a, const Formula& b) {
  const auto head = [](const Formula& x) { return std::tuple(x.kind, x.constant, x.parameter, x.axis, x.prim); };
  return head(a) == head(b) && std::ranges::equal(a.operands, b.operands, are_equal);
}

// If the condition is unknown, a caller can still tell that the two are equal.
Formula choice(Formula condition, Formula a, Formula b) {
  if (are_equal(a, b)) return a;
  return Formula::of(Prim::kSelect, {std::move(condition), std::move(a), std::move(b)});
}

// Stands for an axis, to ask for an Integer or a Bool itself.
constexpr int kItself = -1;

// One call of a function. Its body is copied through a builder, which tracks the sizes that are plain to see.
class Frame {
 public:
  Frame(Module& module, FunctionId id, Frame* caller, ValueSpan arguments, int& budget)
      : id_(id),
        copy_(Signature(module[id])),
        builder_(module, copy_),
        results_(Rewriter(builder_).splice(module[id].body, builder_.params())),
        caller_(caller),
        arguments_(arguments),
        budget_(budget) {}

  const Values& results() const { return results_; }

  // The size of a tensor along an axis, which all its rows have, or the value of a scalar.
  Formula find(Value value, int axis) {
    if (--budget_ < 0) return {};
    if (axis == kItself) return scalar(value);
    value = without_rebox(value);
    const bool can_ask = value.depth() == 0 && axis < value.type().rank();
    const Value known = can_ask ? builder_.size(value, axis) : builder_.known_size(value, axis);
    return known ? find(known, kItself) : trace(value, axis);
  }

 private:
  Formula scalar(Value value) {
    if (value.type() != kInt && value.type() != kBool) return {};
    if (value.is_constant()) return Formula::of_constant(value.as_integer());
    if (const Inst* size = def_if(value, Op::kSize)) return trace(size->operands[0], size->axis);
    const Inst* operation = def_if(value, Op::kScalar);
    if (operation == nullptr) return trace(value, kItself);
    std::vector<Formula> parts;
    for (const Value operand : operation->operands) parts.push_back(find(operand, kItself));
    return Formula::of(operation->prim, std::move(parts));
  }

  // Follows a value that the builder knows nothing of to where it comes from.
  Formula trace(Value value, int axis) {
    if (const auto k = position_in(builder_.params(), value)) {
      if (caller_ != nullptr) return caller_->find(arguments_[*k], axis);
      return axis == kItself ? Formula::of_parameter(*k) : Formula::of_size(*k, axis);
    }
    if (const Inst* loop = value.binder(); loop != nullptr && loop->op == Op::kLoop) {
      const auto k = position_in(loop->carried(), value);
      return k ? carried(*loop, *k, axis) : Formula();
    }
    const Inst* inst = value.def();
    if (inst == nullptr) return {};
    const std::size_t k = inst->position_of(value);
    if (inst->op == Op::kCall) return in_callee(*inst, k, axis);
    if (inst->op == Op::kIf) return in_branches(*inst, k, axis);
    if (inst->op == Op::kCheckpoint) return find(inst->body().yields[k], axis);
    if (inst->op == Op::kLoop && k < inst->carried_count()) return carried(*inst, k, axis);
    if (axis == kItself) return {};
    if (inst->op == Op::kIndex) return find(inst->operands[0], axis + 1);
    if (inst->op == Op::kSet) return updated(*inst, axis);
    const Value row = stacked_yield(value);
    return row && axis > 0 ? find(row, axis - 1) : Formula();
  }

  // By induction: if a step that starts with the initial size ends with it, then all do.
  Formula carried(const Inst& loop, std::size_t k, int axis) {
    const std::pair key(loop.carried()[k].id(), axis);
    if (const auto found = assumed_.find(key); found != assumed_.end()) {
      budget_ -= found->second.cost;
      return budget_ < 0 ? Formula() : found->second.formula;
    }
    const int before = budget_;
    Formula initial = find(loop.initial()[k], axis);
    assumed_[key] = {initial, before - budget_};
    Formula next = find(loop.next()[k], axis);
    assumed_.erase(key);
    return choice({}, std::move(initial), std::move(next));
  }

  Formula in_branches(const Inst& branch, std::size_t k, int axis) {
    Formula otherwise = find(branch.regions.back().yields[k], axis);
    // A library gives what the loops beside it do.
    if (def_if(branch.operands[0], Prim::kIsLarge) != nullptr) return otherwise;
    Formula then = find(branch.regions.front().yields[k], axis);
    return choice(find(branch.operands[0], kItself), std::move(then), std::move(otherwise));
  }

  Formula updated(const Inst& set, int axis) {
    const auto count = static_cast<int>(positions_of(set).size());
    Formula old = find(set.operands[0], axis);
    return axis < count ? old : choice({}, std::move(old), find(set.operands[1], axis - count));
  }

  Formula in_callee(const Inst& call, std::size_t k, int axis) {
    for (const Frame* frame = this; frame != nullptr; frame = frame->caller_) {
      if (frame->id_ == call.callee) return {};
    }
    std::unique_ptr<Frame>& callee = callees_[call.result()];
    if (!callee) callee = std::make_unique<Frame>(builder_.module(), call.callee, this, call.operands, budget_);
    return callee->find(callee->results_[k], axis);
  }

  static std::optional<std::size_t> position_in(ValueSpan values, Value value) {
    const auto found = std::ranges::find(values, value);
    if (found == values.end()) return std::nullopt;
    return found - values.begin();
  }

  struct Assumption {
    Formula formula;
    int cost = 0;
  };

  FunctionId id_;
  Function copy_;
  Builder builder_;
  Values results_;
  Frame* caller_;
  ValueSpan arguments_;
  int& budget_;  // Of steps, since shared values could make a formula endless.
  std::map<std::pair<std::uint64_t, int>, Assumption> assumed_;  // By carried value and axis.
  ValueMap<std::unique_ptr<Frame>> callees_;                     // By the first result of the call.
};

}  // namespace

std::vector<std::vector<Formula>> result_size_formulas(Module& module, FunctionId function) {
  constexpr int kBudget = 1024;
  int budget = 0;
  Frame frame(module, function, nullptr, {}, budget);
  std::vector<std::vector<Formula>> formulas;
  for (const Value result : frame.results()) {
    std::vector<Formula>& axes = formulas.emplace_back();
    for (int axis = 0; axis < result.type().axes; ++axis) {
      budget = kBudget;
      axes.push_back(frame.find(result, axis));
    }
  }
  return formulas;
}

}  // namespace ksc::codegen
