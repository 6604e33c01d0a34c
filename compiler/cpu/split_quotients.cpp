// A reshape, and much hand-written indexing, divides the index by the length of a row. Cut at that length, the loop
// divides nothing and goes along rows:
//
//   loop n { i: store t, i, v[i / m][i % m] }     =>     loop ceil(n / m) { q: loop min(m, n - q m) { r:
//                                                          store t, q m + r, v[q][r] } }
#include <algorithm>

#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "transform/split.h"

namespace ksc::cpu {
namespace {

using namespace ir;

constexpr std::int64_t kShortestRow = 8;

bool divides_index(const Inst& inst, const Inst& loop) {
  return (inst.is(Prim::kDiv) || inst.is(Prim::kMod)) && inst.operands[0] == loop.index() &&
         inst.operands[1].depth() < loop.index().depth();
}

// Null unless the loop's index is divided to find an element.
Value row_length(const Inst& loop) {
  if (!loop.loop || loop.is_sequential() || is_guard(loop)) return {};
  Value length;
  walk(loop.body(), [&](const Inst& access) {
    if (length || (access.op != Op::kIndex && access.op != Op::kAddTo)) return;
    for (const auto& [atom, factor] : Linear::of(access.operands[1]).terms) {
      if (atom.def() == nullptr || !divides_index(*atom.def(), loop)) continue;
      const Value divisor = atom.def()->operands[1];
      if (!divisor.is_constant() || divisor.as_integer() >= kShortestRow) length = divisor;
    }
  });
  return length;
}

class QuotientSplitter : public Rewriter {
 public:
  explicit QuotientSplitter(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  Iteration iterate_row(const Inst& loop, Value divisor, Value length, Value row) {
    const auto piece = transform::cut(builder, map(loop.count()), length, row);
    const Value is_negative = builder.lt(map(divisor), Value::integer(0));
    const Value quotient = builder.select(is_negative, builder.scalar(Prim::kNeg, {row}), row);
    const auto body = [&](Value remainder, ValueSpan) {
      walk(loop.body(), [&](const Inst& inst) {
        if (divides_index(inst, loop) && inst.operands[1] == divisor)
          known_[inst.result()] = inst.is(Prim::kDiv) ? quotient : remainder;
      });
      return iterate(loop, builder.add(piece.first, remainder), {});
    };
    return {{}, builder.loop(piece.count, {}, body), loop.loop->outputs};
  }

  void split(const Inst& loop, Value divisor) {
    builder.remark(loop.origin, "cut into rows, so that its index need not be divided");
    // No loop is as long as the limit, and a division by zero is never used.
    const Value limit = Value::integer(kSizeLimit);
    const Value bounded = builder.max(builder.min(map(divisor), limit), Value::integer(-kSizeLimit));
    const Value length = builder.max(builder.scalar(Prim::kAbs, {bounded}), Value::integer(1));
    const auto rows = [&](Value row, ValueSpan) { return iterate_row(loop, divisor, length, row); };
    bind_all(loop.results, builder.loop(ceiling(builder, map(loop.count()), length), {}, rows));
  }

  void visit(const Inst& inst) override {
    if (const Value known = inst.op == Op::kScalar ? lookup(known_, inst.result()) : Value())
      return bind(inst.result(), known);
    const Value divisor = row_length(inst);
    divisor ? split(inst, divisor) : copy(inst);
  }

  ValueMap<Value> known_;
};

}  // namespace

bool split_quotients(const Unit& unit) {
  bool changed = false;
  const auto is_site = [](const Inst& inst) { return static_cast<bool>(row_length(inst)); };
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, is_site)) continue;
    rewrite_function<QuotientSplitter>(unit.module, id);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::cpu
