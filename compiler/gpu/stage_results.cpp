// A row of a result that several loops of an iteration write to or read is built in shared memory, and goes out once.
// See Note [Staged rows].
#include <map>

#include "analysis/aliasing.h"
#include "gpu/passes.h"
#include "gpu/site.h"
#include "ir/tensors.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

struct Staging {
  Value row;
  bool is_filled;  // Its first loop stores all of it.
};
struct Around {
  std::vector<Staging> starts;
  Values ends;
};
// By the instructions of an iteration that first and last write to each row.
using Plan = std::map<const Inst*, Around>;

// Whether the row is this iteration's own, and is only ever written an element at a time, or frozen.
bool can_stage(const Touch& write, const Site& site) {
  const Value row = write.inst->operands[0];
  const auto is_other_view = [&](const Touch& other) {
    return other.writes() && other.inst->operands[0] != row && may_overlap(other.tensor, write.tensor);
  };
  const auto is_other_use = [&](const Inst& inst) {
    return !touches_element(inst) && inst.op != Op::kFreeze && std::ranges::count(inst.operands, row) > 0;
  };
  return touches_element(*write.inst) && site.is_given(write.tensor) && write.tensor.type().scalar == Scalar::kFloat &&
         row.depth() == site.grid.back()->index().depth() &&
         std::ranges::equal(ValueSpan(write.positions).first(write.positions.size() - 1), site.grid, {}, {},
                            &Inst::index) &&
         std::ranges::none_of(site.touches, is_other_view) && !contains(site.kernel, is_other_use);
}

bool fills_row(const Touch& write, const Site& site) {
  const Value row = write.inst->operands[0];
  const Inst& maker =
      def_if(row, Op::kSegment) != nullptr || write.tensor.def() == nullptr ? *row.def() : *write.tensor.def();
  const Inst& loop = *write.loops.back();
  return write.inst->op == Op::kStore && !write.is_conditional && write.loops.size() == site.grid.size() + 1 &&
         write.inst->operands[1] == loop.index() && !loop.loop->is_conditional &&
         (maker.op == Op::kAllocate || maker.op == Op::kSegment) && maker.operands.back() == loop.count();
}

void plan_results(const Site& site, Plan& plan) {
  ValueSet seen;
  for (const Touch& write : site.touches) {
    const Value row = write.inst->operands[0];
    if (site.grid.empty() || !write.writes() || !seen.insert(row).second || !can_stage(write, site)) continue;
    const auto writes_row = [&](const Inst& inst) { return touches_element(inst) && inst.operands[0] == row; };
    std::vector<const Inst*> writers;
    std::ranges::copy_if(site.iteration().insts, std::back_inserter(writers),
                         [&](const Inst* inst) { return contains(*inst, writes_row); });
    const auto is_shared = [&](const Inst* writer) {
      return contains(*writer,
                      [&](const Inst& inst) { return inst.is_at(Level::kTeam) && contains(inst, writes_row); });
    };
    const bool is_read = std::ranges::any_of(site.touches, [&](const Touch& touch) {
      return !touch.writes() && unfrozen(touch.inst->operands[0]) == row && team_loop_of(touch) != nullptr;
    });
    if (std::ranges::count_if(writers, is_shared) < (is_read ? 1 : 2)) continue;
    plan[writers.front()].starts.push_back({row, fills_row(write, site)});
    plan[writers.back()].ends.push_back(row);
  }
}

class ResultStager : public Rewriter {
 public:
  ResultStager(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void visit(const Inst& inst) override {
    const auto found = plan_.find(&inst);
    if (found == plan_.end()) return copy(inst);
    for (const auto& [old, is_filled] : found->second.starts) {
      const Value row = map(old);
      const Value length = builder.size(row);
      const Value count = builder.select(exists(builder, row), length, Value::integer(0));
      const Value most = def_if(row, Op::kSegment) != nullptr ? Value::integer(tuning.kernels.longest_staged) : length;
      const Value staged = builder.emit({.op = Op::kStage, .flags = is_filled ? kOverwrites : 0U},
                                        {row, Value::integer(0), count, most}, row.type());
      unstagings_[old] = {row, staged, Value::integer(0), count};
      bind(old, staged);
    }
    copy(inst);
    for (const Value old : found->second.ends)
      builder.emit({.op = Op::kUnstage}, unstagings_.at(old), std::span<Type>());
  }

  const Plan& plan_;
  ValueMap<Values> unstagings_;
};

}  // namespace

bool stage_results(const Unit& unit) { return rewrite_kernels<ResultStager>(unit, plan_results); }

}  // namespace ksc::gpu
