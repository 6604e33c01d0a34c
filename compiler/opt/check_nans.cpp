#include <fmt/core.h>

#include "ir/rewriter.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// As the language calls it.
std::string_view name_of(const Inst& inst) {
  if (inst.op == Op::kLoop) return "sum";
  if (inst.is(Prim::kGuardedMul) || inst.is(Prim::kGuardedMulBoth)) return "mul";
  if (inst.is(Prim::kGuardedDiv)) return "div";
  return inst.is(Prim::kPowInt) ? "pow" : inst.is(Prim::kPolygamma) ? "digamma" : info(inst.prim).name;
}

class NanChecker : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value is_nan(Value number) { return builder.ne(number, number); }

  void check(const Inst& inst, Value result, Value had_nan) {
    const std::string message =
        fmt::format("`{}` gave NaN in the {} pass", name_of(inst), inst.origin.in_reverse_pass ? "reverse" : "forward");
    builder.check(builder.either(had_nan, builder.negate(is_nan(result))), Failure::kOther, {}, Value::string(message));
  }

  // Infinities of both signs sum to NaN. Each sum gets a second that counts the NaNs among its terms.
  void visit_loop(const Inst& loop) {
    std::vector<std::size_t> sums;
    const auto body = [&](Value index, ValueSpan carried) {
      Iteration iteration = iterate(loop, index, carried);
      for (std::size_t k = 0; k < loop.loop->outputs.size(); ++k) {
        if (iteration.outputs[k].combine != Combine::kSum || iteration.yields[k].type() != kFloat) continue;
        sums.push_back(loop.carried_count() + k);
        iteration.add(builder.select(is_nan(iteration.yields[k]), Value::integer(1), Value::integer(0)),
                      {Combine::kSum, {}});
      }
      return iteration;
    };
    const Values results = copy_loop(loop, body);
    bind_all(loop.results, results);
    for (std::size_t k = 0; k < sums.size(); ++k)
      check(loop, results[sums[k]], builder.is_positive(results[loop.results.size() + k]));
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    copy(inst);
    if (inst.op != Op::kScalar || inst.result().type() != kFloat) return;
    Value had_nan = Value::boolean(false);
    for (const Value operand : map_all(inst.operands)) {
      if (operand.type() == kFloat) had_nan = builder.either(had_nan, is_nan(operand));
    }
    check(inst, map(inst.result()), had_nan);
  }
};

}  // namespace

bool check_nans(const Unit& unit) {
  for (const FunctionId id : unit.functions) rewrite_function<NanChecker>(unit.module, id);
  return false;
}

}  // namespace ksc::opt
