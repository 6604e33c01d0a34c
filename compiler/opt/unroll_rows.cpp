// Each row of a Jacobian is the reverse of a function that picks one output. If it may pick any, every adjoint may be
// unused, and each product needs a guard. So where the outputs are a short literal, each row gets its own function:
//
//   g(x, i) { yield (literal a, b)[i] }                  g0(x, i) { yield a }    g1(x, i) { yield b }
//   rows = loop.stack 2 { i: reverse g x, i, 1 }    =>   rows = literal (reverse g0 x, 0, 1), (reverse g1 x, 1, 1)
//
// A few columns are taken one by one too. As an axis of their own they would make each matrix product a thin one.
#include <algorithm>
#include <optional>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

// The parameter that picks its one result from a literal, if it is small enough to copy.
std::optional<std::size_t> picking_parameter(const Function& function) {
  if (!function.is_defined || function.rules.any() || function.body.yields.size() != 1) return std::nullopt;
  const Inst* pick = def_if(function.body.yields[0], Op::kIndex);
  if (pick == nullptr || def_if(pick->operands[0], Op::kLiteral) == nullptr) return std::nullopt;
  std::size_t size = 0;
  const auto is_too_much = [&](const Inst& inst) {
    return ++size > tuning.small.largest_unrolled || inst.loop || has(inst.op, kOpaque);
  };
  const auto found = std::ranges::find(function.body.params, pick->operands[1]);
  if (found == function.body.params.end() || contains(function.body, is_too_much)) return std::nullopt;
  return found - function.body.params.begin();
}

// The instruction of the loop that takes the derivative for its row or column, if it is such a loop.
const Inst* find_row(const Module& module, const Inst& loop) {
  if (!loop.is_parallel() || !only_stacks(loop) || !loop.runs_at_most(tuning.small.most_elements) ||
      loop.runs_at_most(0))
    return nullptr;
  for (const Inst* inst : loop.body().insts) {
    if (inst->op == Op::kForward && loop.count().as_integer() <= tuning.small.most_directions) return inst;
    if (inst->op != Op::kReverse) continue;
    const auto parameter = picking_parameter(module[inst->callee]);
    if (parameter && inst->operands[*parameter] == loop.index()) return inst;
  }
  return nullptr;
}

FunctionId copy_for_row(Module& module, FunctionId id, Value row) {
  const FunctionId copy = module.declare(module[id]);
  replace_body(module, copy, [&](Builder& builder) {
    Values arguments(builder.params().begin(), builder.params().end());
    arguments[*picking_parameter(module[id])] = row;
    return Rewriter(builder).splice(module[id].body, arguments);
  });
  return copy;
}

class RowUnroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void unroll(const Inst& loop, const Inst& derivative) {
    std::vector<Values> stacks(loop.results.size());
    for (std::int64_t row = 0; row < loop.count().as_integer(); ++row) {
      bind(loop.index(), Value::integer(row));
      for (const Inst* inst : loop.body().insts) {
        if (inst != &derivative || inst->op == Op::kForward) {
          rewrite(*inst);
          continue;
        }
        const Attributes own = {.op = Op::kReverse,
                                .callee = copy_for_row(builder.module(), derivative.callee, Value::integer(row))};
        bind_all(derivative.results, builder.emit(own, map_all(derivative.operands), types_of(derivative.results)));
      }
      for (std::size_t k = 0; k < stacks.size(); ++k) stacks[k].push_back(map(loop.body().yields[k]));
    }
    for (std::size_t k = 0; k < stacks.size(); ++k)
      bind(loop.results[k], builder.stack(loop.results[k].type(), stacks[k]));
  }

  void visit(const Inst& inst) override {
    const Inst* derivative = find_row(builder.module(), inst);
    derivative != nullptr ? unroll(inst, *derivative) : copy(inst);
  }
};

}  // namespace

bool unroll_rows(const Unit& unit) {
  return rewrite_where<RowUnroller>(unit, [&](const Inst& inst) { return find_row(unit.module, inst) != nullptr; });
}

}  // namespace ksc::opt
