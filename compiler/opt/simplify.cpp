// Most of the work is the builder's. These are the few rules that need to see a whole loop or branch.
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

class Simplifier : public Rewriter {
 public:
  explicit Simplifier(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  static bool is_unchanging(const Inst& loop, std::size_t k) {
    return loop.next()[k] == loop.carried()[k] || loop.next()[k] == loop.initial()[k];
  }

  Values with_unchanging_state(const Inst& loop, ValueSpan state) {
    Values replaced = to_values(state);
    for (std::size_t k = 0; k < loop.carried_count(); ++k) {
      if (is_unchanging(loop, k)) replaced[k] = map(loop.initial()[k]);
    }
    return replaced;
  }

  void visit_loop(const Inst& loop) {
    const Value count = map(loop.count());
    if (count.is_integer(1) && only_sums(loop) && !loop.is_sequential())
      return bind_all(loop.results, splice(loop.body(), Values{Value::integer(0)}));
    const auto body = [&](Value index, ValueSpan carried) {
      return iterate(loop, index, with_unchanging_state(loop, carried));
    };
    bind_all(loop.results, with_unchanging_state(loop, copy_loop(loop, body)));
  }

  // Reading an element of one of two tensors need not pick the whole tensor, which lanes could not do.
  bool index_each_choice(const Inst& inst) {
    const Value tensor = map(inst.operands[0]);
    const Inst* choice = def_if(tensor, Op::kIf);
    if (choice == nullptr || inst.result().type().is_tensor()) return false;
    const Value first = choice->regions[0].yields[choice->position_of(tensor)];
    const Value second = choice->regions[1].yields[choice->position_of(tensor)];
    if (std::max(first.depth(), second.depth()) > tensor.depth()) return false;
    const auto read = [&](Value source) {
      return [&, source] { return Values{builder.index(source, map(inst.operands[1]))}; };
    };
    bind_all(inst.results, builder.branch(choice->operands[0], read(first), read(second)));
    return true;
  }

  // The maximum of nothing is an error, so programs test for that. But its loop is harmless, and outside the branch it
  // can join others.
  static bool only_tests_for_no_terms(const Inst& choice) {
    const Inst* test = choice.op == Op::kIf ? def_if(choice.operands[0], Prim::kEq) : nullptr;
    if (test == nullptr || !test->operands[1].is_integer(0) || !choice.body().insts.empty()) return false;
    const auto finds_extreme = [&](const Inst* inst) {
      const auto is_extreme = [](const Output& each) {
        return each.combine == Combine::kMax || each.combine == Combine::kMin;
      };
      return analysis::can_reorder(*inst) && inst->count() == test->operands[0] && written_roots(*inst).empty() &&
             std::ranges::all_of(inst->loop->outputs, is_extreme);
    };
    const std::vector<Inst*>& insts = choice.regions[1].insts;
    return std::ranges::none_of(choice.results, &Type::is_counted, &Value::type) &&
           std::ranges::any_of(insts, finds_extreme) && std::ranges::all_of(insts, [&](const Inst* inst) {
             return finds_extreme(inst) || (is_speculatable(*inst) && !analysis::is_costly(*inst));
           });
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (only_tests_for_no_terms(inst)) {
      const Values if_any = splice(inst.regions[1], {});
      for (std::size_t k = 0; k < if_any.size(); ++k)
        bind(inst.results[k], builder.select(map(inst.operands[0]), map(inst.body().yields[k]), if_any[k]));
      return;
    }
    if (inst.op != Op::kIndex || !index_each_choice(inst)) copy(inst);
  }
};

}  // namespace

bool simplify(const Unit& unit) {
  for (const FunctionId id : unit.functions) rewrite_function<Simplifier>(unit.module, id);
  return false;
}

}  // namespace ksc::opt
