// A nest that treats every scalar of a ragged tensor alike has no need of its rows:
//
//   loop n { i:                                        loop offsets[n] { k:
//     x = segment xs, i, offsets[i], length      =>      store ys, k, f(xs[k]) }
//     y = segment ys, i, offsets[i], length
//     loop length { j: store y, j, f(x[j]) } }
//
// It then fills its SIMD lanes however short the rows are, and has no branch that turns on their lengths.
#include <algorithm>

#include "analysis/access.h"
#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The only loop in the body, if all else there just finds rows, and the outer loop goes on with its reductions.
const Inst* loop_along_rows(const Inst& outer) {
  const auto does_work = [](const Inst* inst) {
    return !is_speculatable(*inst) && inst->op != Op::kIndex && inst->op != Op::kFreeze;
  };
  const std::vector<Inst*>& insts = outer.body().insts;
  if (outer.is_sequential() || std::ranges::count_if(insts, does_work) != 1) return nullptr;
  const Inst* inner = *std::ranges::find_if(insts, does_work);
  return inner->is_parallel() && analysis::continues_reductions(outer, *inner) ? inner : nullptr;
}

// The table of offsets, if the inner loop goes along this segment, and the outer one through the table. Else null.
Value offsets_of(Value row, const Inst& outer, const Inst& inner) {
  const Inst* segment = def_if(row, Op::kSegment);
  if (segment == nullptr || row.type().axes != 1 || segment->operands.back() != inner.count()) return {};
  const Inst* start = def_if(segment->operands[2], Op::kIndex);
  const bool fits = start != nullptr && start->operands[1] == outer.index() &&
                    !analysis::is_inside(start->operands[0], outer) &&
                    !analysis::is_inside(segment->operands[0], outer);
  return fits ? start->operands[0] : Value();
}

// The one table of all the rows, if the inner loop sees nothing of the two indices but the scalars that they pick.
Value common_offsets(const Inst& outer, const Inst& inner) {
  const auto is_of_outer = [&](Value value) { return value.depth() == outer.index().depth(); };
  Values tables;
  walk(inner, [&](const Inst& inst) {
    if (analysis::touches_element(inst) && is_of_outer(inst.operands[0]) && inst.operands[1] == inner.index())
      tables.push_back(offsets_of(inst.operands[0], outer, inner));
  });
  std::size_t uses = 0;
  for_each_use(inner, [&](Value value) { uses += is_of_outer(value) || value == inner.index() ? 1 : 0; });
  const bool has_other_uses = uses != 2 * tables.size() + 1;  // The last is the count.
  return tables.empty() || has_other_uses || std::ranges::count(tables, tables.front()) != std::ssize(tables)
             ? Value()
             : tables.front();
}

class Coalescer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    const Inst* inner = inst.loop ? loop_along_rows(inst) : nullptr;
    const Value offsets = inner != nullptr ? common_offsets(inst, *inner) : Value();
    if (!offsets) return copy(inst);
    for (const Inst* row : inst.body().insts) {
      if (row->op == Op::kSegment) bind(row->result(), map(row->operands[0]));
    }
    builder.remark(inst.origin, "one loop over the scalars of all its rows");
    builder.origin = inner->origin;
    const Value total = element_or_zero(builder, map(offsets), map(inst.count()));
    bind_all(inst.results,
             builder.loop(total, {}, [&](Value position, ValueSpan) { return iterate(*inner, position, {}); }));
  }
};

}  // namespace

bool coalesce_rows(const Unit& unit) {
  return rewrite_where<Coalescer>(unit, [](const Inst& inst) { return inst.op == Op::kSegment; });
}

}  // namespace ksc::cpu
