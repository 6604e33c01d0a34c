// Where each iteration of a grid runs a light recurrence along its own rows, neighbouring threads would be a row apart.
// Instead a few threads take each iteration, and move its rows through shared memory a tile of steps at a time. They
// all take every step, which costs nothing while the device has more threads than rows. See Note [Staged rows].
#include <map>

#include "analysis/aliasing.h"
#include "analysis/cost.h"
#include "gpu/atomics.h"
#include "gpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"
#include "transform/split.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// For each loop, one access to each of the rows that it is to stage.
using Plan = std::map<const Inst*, std::vector<const Inst*>>;

bool is_light_recurrence(const Inst& loop) {
  const auto is_bulky = [](const Inst& inst) {
    const auto is_tensor = [](Value value) { return value.type().is_tensor(); };
    return inst.loop || inst.op == Op::kContract || std::ranges::any_of(inst.results, is_tensor);
  };
  return loop.is_sequential() && !loop.loop->is_conditional && !contains(loop.body(), is_bulky) &&
         std::ranges::none_of(loop.carried(), &Type::is_tensor, &Value::type) &&
         !loop.runs_at_most(kGpuTarget.stack_elements) &&
         estimate_cost(loop.body(), 1) <= tuning.kernels.heaviest_staged_step;
}

bool can_stage(const Touch& touch, const Inst& loop, const Site& site) {
  const Value row = touch.inst->operands[0];
  const Affine position = affine(touch.inst->operands[1]);
  const std::int64_t step = constant_step(position, loop);
  const bool is_shared_by_grid = !site.is_in_grid(row) && without(position, loop).all_atoms([&](const Atom& atom) {
    return atom.depth() <= site.host_depth;
  });
  if ((step != 1 && step != -1) || !is_invariant(without(position, loop), loop) || is_shared_by_grid ||
      !(row.type().holds_floats() || row.type().scalar == Scalar::kInt))
    return false;
  // All of a tile is copied back, so each step must write its element, and nothing else may.
  const auto is_in_the_way = [&](const Touch& other) {
    if (other.inst == touch.inst || other.loops.empty() || other.loops.back() != &loop) return false;
    return touch.writes() ? other.writes() && may_overlap(other.tensor, touch.tensor)
                          : other.inst->operands[0] == row && other.inst->operands[1] != touch.inst->operands[1];
  };
  const bool can_write =
      std::ranges::count(loop.body().insts, touch.inst) > 0 && !(touch.adds() && may_collide(touch.tensor, site));
  return std::ranges::none_of(site.touches, is_in_the_way) && (!touch.writes() || can_write);
}

void plan_steps(const Site& site, Plan& plan) {
  Plan candidates;
  for (const Touch& touch : site.touches) {
    if (site.grid.empty() || touch.loops.size() <= site.grid.size() || team_loop_of(touch) != nullptr) continue;
    const Inst& loop = *touch.loops.back();
    if (!touches_element(*touch.inst) || !is_light_recurrence(loop) || !can_stage(touch, loop, site)) continue;
    std::vector<const Inst*>& accesses = candidates[&loop];
    const auto has_row = [&](const Inst* access) { return access->operands[0] == touch.inst->operands[0]; };
    if (std::ranges::none_of(accesses, has_row)) accesses.push_back(touch.inst);
  }
  // A tape alone is not worth the threads.
  const auto is_of_given = [&](const Inst* access) { return site.is_given(root_of(access->operands[0])); };
  if (std::ranges::any_of(candidates,
                          [&](const auto& entry) { return std::ranges::any_of(entry.second, is_of_given); }))
    plan.merge(candidates);
}

class StepStager : public Rewriter {
 public:
  StepStager(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void visit(const Inst& inst) override {
    const auto found = plan_.find(&inst);
    if (found == plan_.end()) return copy(inst);
    transform::Pieces pieces(*this, inst);
    const auto run_tile = [&](transform::Range tile, ValueSpan state) {
      std::vector<Values> stagings;
      for (const Inst* access : found->second) stagings.push_back(stage(*access, inst, tile));
      const Values results = pieces.run(tile, state);
      for (auto staging = stagings.begin(); const Inst* access : found->second) {
        bind(access->operands[0], staging->front());
        if (access->op != Op::kIndex) builder.emit({.op = Op::kUnstage}, *staging, std::span<Type>());
        ++staging;
      }
      return pieces.pass_on(results);
    };
    pieces.finish(transform::for_each_tile(builder, pieces.count(), Value::integer(tuning.kernels.staged_steps),
                                           pieces.initial(), run_tile));
  }

  // Binds the row to its staged copy, and gives the operands of a kUnstage.
  Values stage(const Inst& access, const Inst& loop, transform::Range tile) {
    const Value row = map(access.operands[0]);
    const Affine position = affine(access.operands[1]);
    const Value last = builder.sub(builder.add(tile.first, tile.count), Value::integer(1));
    const Value lowest = constant_step(position, loop) > 0 ? tile.first : last;
    const Value first = emit(builder, position, [&](Value atom) { return atom == loop.index() ? lowest : map(atom); });
    const Value count = builder.select(exists(builder, row), tile.count, Value::integer(0));
    const Value staged = builder.emit({.op = Op::kStage, .flags = access.op == Op::kStore ? kOverwrites : 0U},
                                      {row, first, count, Value::integer(tuning.kernels.staged_steps)}, row.type());
    bind(access.operands[0], staged);
    return {row, staged, first, count};
  }

  const Plan& plan_;
};

}  // namespace

bool stage_steps(const Unit& unit) { return rewrite_kernels<StepStager>(unit, plan_steps); }

}  // namespace ksc::gpu
