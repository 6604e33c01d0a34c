// A row's accumulator that a loop goes along is not known to be filled unless it has the loop's count. To clear each
// row would keep the nest from being perfect, so the rows become one accumulator, which `clear_only_gaps` can then
// spare:
//
//   t = loop.stack n { i: r = zeros k                 t = zeros n, k
//     loop m { j: add_to r, j, f(i, j) }       =>     loop n { i: loop m { j: add_to t[i], j, f(i, j) } }
//     yield freeze r }
#include <algorithm>

#include "analysis/dependence.h"
#include "gpu/passes.h"
#include "ir/rewriter.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// The accumulator of that output's rows, if it is such a one. Else null.
Value find_row(const Inst& loop, std::size_t output, const Users& users) {
  const Inst* freeze = def_if(loop.output_yields()[output], Op::kFreeze);
  const Inst* zeros = freeze != nullptr ? def_if(freeze->operands[0], Op::kZeros) : nullptr;
  if (zeros == nullptr || loop.loop->outputs[output].combine != Combine::kStack || !is_inside(zeros->result(), loop) ||
      zeros->operands != loop.loop->outputs[output].row_sizes || lookup(users, freeze->result()).size() != 1)
    return {};
  std::vector<Touch> writes = find_touches(loop);
  std::erase_if(writes, [&](const Touch& touch) { return touch.tensor != zeros->result(); });
  if (writes.size() != 1 || writes.front().inst->op != Op::kAddTo) return {};
  writes.front().loops.erase(writes.front().loops.begin());
  const std::optional<Values> counts = find_covered(writes.front());
  const auto is_known = [&](Value count) { return !is_inside(count, loop); };
  return counts && *counts != zeros->operands && std::ranges::all_of(*counts, is_known) ? zeros->result() : Value();
}

class RowJoiner : public Rewriter {
 public:
  RowJoiner(Builder& target, const Function& function) : Rewriter(target), users_(find_users(function)) {}

 private:
  void visit(const Inst& inst) override {
    if (inst.op == Op::kZeros && wholes_.contains(inst.result()))
      return bind(inst.result(), builder.index(wholes_.at(inst.result()), map(outer_->index())));
    if (!inst.is_parallel() || inst.index().depth() > 1) return copy(inst);
    outer_ = &inst;
    Values rows;
    while (rows.size() < inst.results.size()) {
      const Value row = rows.emplace_back(find_row(inst, rows.size(), users_));
      if (!row) continue;
      Values sizes = {inst.count()};
      append(sizes, row.def()->operands);
      wholes_[row] = builder.zeros(row.type().scalar, map_all(sizes));
    }
    copy(inst);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (rows[k]) bind(inst.results[k], builder.freeze(wholes_.at(rows[k])));
    }
  }

  const Users users_;
  const Inst* outer_ = nullptr;
  ValueMap<Value> wholes_;
};

}  // namespace

bool join_rows(const Unit& unit) {
  for (const FunctionId id : unit.functions) rewrite_function<RowJoiner>(unit.module, id, unit.module[id]);
  return true;
}

}  // namespace ksc::gpu
