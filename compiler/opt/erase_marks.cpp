#include <algorithm>

#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

class MarkEraser : public Rewriter {
 public:
  using Rewriter::Rewriter;

  // A checkpoint with tensors stays, to free them and to keep its recomputation from being shared with the first run.
  static bool is_mark(const Inst& inst) {
    const auto makes_tensor = [](const Inst& inner) {
      return inner.op != Op::kIndex && std::ranges::any_of(inner.results, &Type::is_counted, &Value::type);
    };
    return inst.op == Op::kStopGradient || inst.is(Prim::kSurrogate) || inst.is(Prim::kCover) ||
           (inst.op == Op::kCheckpoint && !contains(inst.body(), makes_tensor));
  }

 private:
  void visit(const Inst& inst) override {
    if (!is_mark(inst)) return copy(inst);
    bind_all(inst.results, inst.op == Op::kCheckpoint ? splice(inst.body(), {}) : map_all(inst.operands));
  }
};

}  // namespace

bool erase_derivative_marks(const Unit& unit) {
  rewrite_where<MarkEraser>(unit, MarkEraser::is_mark);
  return false;
}

}  // namespace ksc::opt
