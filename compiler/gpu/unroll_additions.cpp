// An addition whose place follows only a short loop, as over three coordinates, then stays at one address all through
// the loops around. `lift-adds` makes a sum of it.

#include "gpu/passes.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;

bool is_few_additions(const Inst& inst) {
  const auto follows = [&](const Inst& inner) { return inner.op == Op::kAddTo && inner.operands[1] == inst.index(); };
  return inst.is_parallel() && inst.results.empty() && inst.runs_at_most(tuning.kernels.longest_unshared) &&
         !contains_op(inst.body(), Op::kLoop) && contains(inst.body(), follows);
}

bool holds_few_additions(const Inst& inst) { return inst.is_parallel() && contains(inst.body(), is_few_additions); }

class Unroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    if (is_in_parallel_loop_ && is_few_additions(inst)) {
      for (std::int64_t k = 0; k < inst.count().as_integer(); ++k) iterate(inst, Value::integer(k), {});
      return;
    }
    const bool was_in = std::exchange(is_in_parallel_loop_, is_in_parallel_loop_ || inst.is_parallel());
    copy(inst);
    is_in_parallel_loop_ = was_in;
  }

  bool is_in_parallel_loop_ = false;
};

}  // namespace

bool unroll_additions(const Unit& unit) { return rewrite_where<Unroller>(unit, holds_few_additions); }

}  // namespace ksc::gpu
