// A literal shares rows that exist already, in boxes, which no kernel can read. Outside all loops a copy costs little.
#include <algorithm>

#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;

bool is_boxed_literal(const Inst& inst) { return inst.op == Op::kLiteral && !inst.result().type().is_dense(); }

class LiteralCopier : public Rewriter {
 public:
  using Rewriter::Rewriter;

  // An empty tensor would keep its boxes to a branch that gives it or the literal.
  Value map(Value old) override {
    return old.is_constant() && old.type().is_tensor() ? Value::zero(old.type().as_dense()) : Rewriter::map(old);
  }

 private:
  void visit(const Inst& inst) override {
    Values rows = is_boxed_literal(inst) && loops_around_ == 0 ? map_all(inst.operands) : Values();
    std::ranges::transform(rows, rows.begin(), without_rebox);
    const auto is_like_first = [&](Value row) {
      return row.type().is_dense() && builder.sizes(row) == builder.sizes(rows.front());
    };
    if (!rows.empty() && rows.front().type().is_dense() && std::ranges::all_of(rows, is_like_first))
      return bind(inst.result(), builder.emit(inst, rows, inst.result().type().as_dense()));
    loops_around_ += inst.op == Op::kLoop;
    copy(inst);
    loops_around_ -= inst.op == Op::kLoop;
  }

  int loops_around_ = 0;
};

}  // namespace

bool copy_literals(const Unit& unit) { return rewrite_where<LiteralCopier>(unit, is_boxed_literal); }

}  // namespace ksc::gpu
