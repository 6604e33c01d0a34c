// A sum of `delta`s or `deltaVec`s is how the original Knossos says "add this here". All but one step add zeros:
//
//   loop n { j: add_to acc, j, (j == k ? x : 0) }     =>     if 0 <= k < n { add_to acc, k, x }
#include <algorithm>

#include "analysis/guards.h"
#include "analysis/nest.h"
#include "ir/rewriter.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// The index of the one step that does anything, if the loop has such a one.
Value only_step(const Inst& loop) {
  const auto compares_index = [&](const Inst* test) {
    return (test->is(Prim::kEq) || test->is(Prim::kNe)) && std::ranges::count(test->operands, loop.index()) == 1;
  };
  if (!loop.loop || std::ranges::none_of(loop.body().insts, compares_index)) return {};
  for (const auto& [test, truth] : analysis::find_guards(loop)) {
    const Inst* equal = def_if(test, truth ? Prim::kEq : Prim::kNe);
    if (equal == nullptr || !compares_index(equal)) continue;
    const Value step = equal->operands[equal->operands[0] == loop.index() ? 1 : 0];
    if (!analysis::is_inside(step, loop)) return step;
  }
  return {};
}

class Collapser : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    const Value step = only_step(inst);
    if (!step) return copy(inst);
    builder.remark(inst.origin, "cut to the one step that adds anything");
    const Value runs = builder.in_range(map(step), map(inst.count()));
    Values zeros;
    for (const Value result : inst.results) zeros.push_back(Value::zero(result.type()));
    const auto run = [&] {
      Values sums = iterate(inst, map(step), {}).yields;
      // A sum is never a negative zero.
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = builder.add(sums[k], zeros[k]);
      return sums;
    };
    bind_all(inst.results, builder.branch(runs, run, [&] { return zeros; }));
  }
};

}  // namespace

bool collapse_deltas(const Unit& unit) {
  return rewrite_where<Collapser>(unit, [](const Inst& inst) { return static_cast<bool>(only_step(inst)); });
}

}  // namespace ksc::opt
