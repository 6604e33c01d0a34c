#include "codegen/result_sizes.h"

#include <algorithm>
#include <optional>

#include "ir/rewriter.h"

namespace ksc::codegen {
namespace {

using namespace ir;

// One call of a function. Its body is copied through a builder, which is what tracks sizes.
class Frame {
 public:
  Frame(Module& module, FunctionId id, Frame* caller, ValueSpan arguments, int& budget)
      : copy_(Signature(module[id])),
        builder_(module, copy_),
        results_(Rewriter(builder_).splice(module[id].body, builder_.params())),
        caller_(caller),
        arguments_(arguments),
        budget_(budget) {}

  const Values& results() const { return results_; }

  Formula size(Value tensor, int axis) {
    if (const Inst* rebox = def_if(tensor, Op::kRebox)) return size(rebox->operands[0], axis);
    const Value known = axis < tensor.type().rank() ? builder_.size(tensor, axis) : builder_.known_size(tensor, axis);
    return known ? formula(known) : unknown_size(tensor, axis);
  }

 private:
  Formula formula(Value value) {
    if (--budget_ < 0 || (value.type() != kInt && value.type() != kBool)) return {};
    if (value.is_constant()) return Formula::of_constant(value.as_integer());
    if (const auto k = parameter_of(value))
      return caller_ != nullptr ? caller_->formula(arguments_[*k]) : Formula::of_parameter(*k);
    if (const Inst* size = def_if(value, Op::kSize)) return unknown_size(size->operands[0], size->axis);
    if (const Inst* scalar = def_if(value, Op::kScalar)) {
      std::vector<Formula> parts;
      for (const Value operand : scalar->operands) parts.push_back(formula(operand));
      return Formula::of(scalar->prim, std::move(parts));
    }
    return in_callee(value, [](Frame& callee, Value result) { return callee.formula(result); });
  }

  // One that the builder does not know.
  Formula unknown_size(Value tensor, int axis) {
    if (const auto k = parameter_of(tensor))
      return caller_ != nullptr ? caller_->size(arguments_[*k], axis) : Formula::of_size(*k, axis);
    return in_callee(tensor, [&](Frame& callee, Value result) { return callee.size(result, axis); });
  }

  Formula in_callee(Value value, const std::function<Formula(Frame&, Value)>& ask) {
    const Inst* call = def_if(value, Op::kCall);
    if (call == nullptr || --budget_ < 0) return {};
    Frame callee(builder_.module(), call->callee, this, call->operands, budget_);
    return ask(callee, callee.results_[call->position_of(value)]);
  }

  std::optional<std::size_t> parameter_of(Value value) const {
    const auto found = std::ranges::find(builder_.params(), value);
    if (found == builder_.params().end()) return std::nullopt;
    return found - builder_.params().begin();
  }

  Function copy_;
  Builder builder_;
  Values results_;
  Frame* caller_;
  ValueSpan arguments_;
  int& budget_;  // Of steps, since shared values and recursion could make a formula endless.
};

}  // namespace

std::vector<std::vector<Formula>> result_size_formulas(Module& module, FunctionId function) {
  constexpr int kBudget = 256;
  int budget = 0;
  Frame frame(module, function, nullptr, {}, budget);
  std::vector<std::vector<Formula>> formulas;
  for (const Value result : frame.results()) {
    std::vector<Formula>& axes = formulas.emplace_back();
    for (int axis = 0; axis < result.type().axes; ++axis) {
      budget = kBudget;
      axes.push_back(frame.size(result, axis));
    }
  }
  return formulas;
}

}  // namespace ksc::codegen
