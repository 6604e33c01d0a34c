#include "ad/linear_calls.h"

#include <algorithm>
#include <list>

#include "analysis/cost.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::ad {
namespace {

using namespace ir;

// Ordering a region may take the square of its length.
constexpr double kLargestBody = 2000;

class Linearity {
 public:
  explicit Linearity(FunctionId id) : id_(id) {}

  bool holds(const Region& region, bool may_scale) {
    return std::ranges::all_of(region.insts, [&](const Inst* inst) { return holds(*inst, may_scale); });
  }

 private:
  bool is_dependent(Value value) const { return dependent_.contains(value); }

  bool holds_of_scalar(const Inst& inst, bool may_scale) const {
    if (inst.is(Prim::kAdd) || inst.is(Prim::kSub) || inst.is(Prim::kNeg) || inst.is(Prim::kSelect)) return true;
    const bool scales_first = !is_dependent(inst.operands.back());
    const Value factor = scales_first ? inst.operands.back() : inst.operands.front();
    return (inst.is(Prim::kMul) || (inst.is(Prim::kDiv) && scales_first)) && !is_dependent(factor) &&
           (may_scale || factor.is_constant());
  }

  bool holds(const Inst& inst, bool may_scale) {
    const bool calls = contains(inst, [&](const Inst& inner) { return inner.callee == id_; });
    const bool reads = std::ranges::any_of(free_values(inst), [&](Value value) { return is_dependent(value); });
    if (!calls && !reads) return true;
    if (calls && reads) return false;
    dependent_.insert(inst.results.begin(), inst.results.end());
    if (!std::ranges::all_of(inst.results, [](Value result) { return result.type() == kFloat; })) return false;
    if (inst.op == Op::kScalar) return holds_of_scalar(inst, may_scale);
    if (inst.op == Op::kCall) return calls;
    const bool is_sum = only_sums(inst) && !inst.is_sequential();
    // A region is reversed whole, so one that leads to a call's adjoint may not read that call's result.
    return (inst.op == Op::kIf || is_sum) && written_roots(inst).empty() &&
           std::ranges::all_of(inst.regions, [&](const Region& region) {
             const auto depends = [&](Value yield) { return is_dependent(yield); };
             return holds(region, may_scale && calls) && (!inst.loop || std::ranges::all_of(region.yields, depends));
           });
  }

  FunctionId id_;
  ValueSet dependent_;
};

}  // namespace

bool is_linear_in_its_calls(const Function& function, FunctionId id) {
  const auto is_unusual = [](const Inst& inst) {
    return inst.op == Op::kForward || inst.op == Op::kReverse || inst.op == Op::kBench || inst.op == Op::kCheckpoint;
  };
  return function.is_defined && !function.rules.any() && std::ranges::none_of(function.params, &Type::is_ref) &&
         std::ranges::count(function.results, kFloat) == std::ssize(function.results) &&
         contains(function.body, [&](const Inst& inst) { return inst.callee == id; }) &&
         !contains(function.body, is_unusual) && analysis::estimate_cost(function.body, 1) <= kLargestBody &&
         Linearity(id).holds(function.body, true);
}

void order_by_use(Region& region) {
  ValueSet undefined;
  for (Inst* inst : region.insts) {
    undefined.insert(inst->results.begin(), inst->results.end());
    for (Region& inner : inst->regions) order_by_use(inner);
  }
  std::list<Inst*> waiting;
  const auto is_ready = [&](const Inst* inst) {
    const auto fills_it = [&](const Inst* other) {
      return std::ranges::count(written_roots(*other), inst->operands[0]) > 0;
    };
    return std::ranges::none_of(free_values(*inst), [&](Value value) { return undefined.contains(value); }) &&
           (inst->op != Op::kFreeze || std::ranges::none_of(waiting, fills_it));
  };
  for (Inst* inst : std::exchange(region.insts, {})) {
    waiting.push_back(inst);
    for (auto next = waiting.begin(); (next = std::ranges::find_if(waiting, is_ready)) != waiting.end();
         waiting.erase(next)) {
      region.insts.push_back(*next);
      for (const Value result : (*next)->results) undefined.erase(result);
    }
  }
  expect(waiting.empty(), "a reverse pass needs a value before it can be found");
}

}  // namespace ksc::ad
