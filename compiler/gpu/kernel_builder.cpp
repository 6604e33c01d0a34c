#include "gpu/kernel_builder.h"

#include <algorithm>
#include <ranges>

#include "analysis/cost.h"
#include "analysis/ranges.h"
#include "gpu/loops.h"
#include "gpu/obstacles.h"
#include "ir/contraction.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::gpu {

using namespace ir;
using namespace analysis;

bool KernelBuilder::is_at_hand(Value old) const {
  return std::ranges::any_of(at_hand_, [&](const ValueSet& fetched) { return fetched.contains(old); });
}

bool KernelBuilder::uses_deferred(const Inst& inst) const {
  return std::ranges::any_of(free_values(inst), [&](Value value) { return is_deferred(value); });
}

Value KernelBuilder::map(Value old) {
  if (!is_deferred(old)) return Rewriter::map(old);
  if (const Value cell = deferred_.at(old).cell) {
    bind(old, builder.index(cell, Value::integer(0)));
    at_hand_.back().insert(old);
  } else {
    const bool copied_plainly = std::exchange(copies_plainly_, true);
    rewrite(*old.def());
    copies_plainly_ = copied_plainly;
    at_hand_.back().insert(old.def()->results.begin(), old.def()->results.end());
  }
  return Rewriter::map(old);
}

Values KernelBuilder::scoped(const Builder::MakeRegion& make) {
  at_hand_.emplace_back();
  Values values = make();
  at_hand_.pop_back();
  return values;
}

void KernelBuilder::place_all(const Region& region) {
  ++host_depth_;
  for (const Inst* inst : region.insts) rewrite(*inst);
  if (!copies_plainly_) flush();
  --host_depth_;
}

Values KernelBuilder::splice(const Region& region, ValueSpan arguments) {
  return scoped([&] {
    bind_all(region.params, arguments);
    place_all(region);
    return map_all(region.yields);
  });
}

void KernelBuilder::visit(const Inst& inst) {
  if (!copies_plainly_) return place(inst);
  if (inst.op == Op::kContract) return split_contraction(inst);
  const auto level = levels_.find(&inst);
  if (level == levels_.end()) return copy(inst);
  const Inst* along = level->second == Level::kTeam ? find_loop_along_rows(inst, launch_depth_) : nullptr;
  if (along == nullptr) return bind_all(inst.results, spread(inst, level->second));
  // Threads go along the rows unless that would leave fewer of them busy.
  const Value shortest = builder.max(map(inst.count()), Value::integer(tuning.kernels.shortest_shared_row));
  const auto inside = [&] { return scoped([&] { return share_loops_inside(inst); }); };
  const auto outside = [&] { return scoped([&] { return spread(inst, Level::kTeam); }); };
  bind_all(inst.results, builder.branch(builder.le(shortest, map(along->count())), inside, outside));
}

Values KernelBuilder::spread(const Inst& loop, Level level) {
  const auto body = [&](Value index, ValueSpan) { return iterate(loop, index, {}); };
  is_in_team_loop_ = level == Level::kTeam;
  const Values results = builder.loop(map(loop.count()), {}, body, {.level = level});
  is_in_team_loop_ = false;
  return results;
}

Values KernelBuilder::share_loops_inside(const Inst& loop) {
  std::set<const Inst*> shared;
  for (const Inst* inner : loop.body().insts) find_team_loops(*inner, shared);
  for (const Inst* inner : shared) levels_[inner] = Level::kTeam;
  const Values results = spread(loop, Level::kSequential);
  for (const Inst* inner : shared) levels_.erase(inner);
  return results;
}

// Into one product of a row and a column for each point of the other axes, so that a team can share them.
void KernelBuilder::split_contraction(const Inst& inst) {
  const Contraction whole = Contraction::of(map_all(inst.operands));
  if (whole.tensors[Contraction::kTotal].is_constant()) return;
  const std::span axes = std::span(whole.axes).first(whole.axes.size() - 1);
  const auto body = [&](Value point, ValueSpan) {
    const Contraction::Axis single{Value::integer(1), {Value::integer(0), Value::integer(0), Value::integer(0)}};
    Contraction part{whole.tensors, whole.offsets, {single, single, whole.axes.back()}};
    for (const Contraction::Axis& axis : std::views::reverse(axes)) {
      const Value index = builder.scalar(Prim::kMod, {point, axis.count});
      point = builder.div(point, axis.count);
      for (std::size_t k = 0; k < part.offsets.size(); ++k)
        part.offsets[k] = builder.add(part.offsets[k], builder.mul(axis.strides[k], index));
    }
    builder.emit(inst, part.operands(), std::span<Type>());
    return Iteration();
  };
  Value points = Value::integer(1);
  for (const Contraction::Axis& axis : axes) points = builder.mul(points, axis.count);
  builder.when(builder.is_positive(whole.axes.back().count), [&] {
    builder.loop(points, {}, body, {.level = is_in_team_loop_ ? Level::kSequential : Level::kTeam});
  });
}

bool KernelBuilder::try_defer(const Inst& inst) {
  double cost = estimate_cost(inst, 1);
  for (const Value value : free_values(inst)) cost += is_deferred(value) ? deferred_.at(value).cost : 0;
  if (cost > tuning.kernels.rematerialised) return false;
  for (const Value result : inst.results) deferred_[result] = {.cost = cost};
  return true;
}

void KernelBuilder::enqueue(const Inst& inst) {
  for (const Value result : inst.results) deferred_[result] = {};
  queued_.push_back(&inst);
  if (queued_.size() == tuning.kernels.most_queued) flush();
}

void KernelBuilder::flush() {
  if (!queued_.empty()) run(std::exchange(queued_, {}));
}

void KernelBuilder::launch(const Inst& inst, const std::vector<const Inst*>& grid) {
  flush();
  // The host needs the sizes.
  for (const Inst* axis : grid) map(axis->count());
  for (const Value tensor : find_temporaries(inst)) {
    const std::optional<Bound> elements = bound_elements(tensor, host_depth());
    for (const Bound::Term& term : elements->terms) {
      for (const Atom& atom : term.atoms) map(atom.value);
    }
  }
  std::set<const Inst*> shared;
  if (grid.empty()) find_team_loops(inst, shared);
  for (const Inst* inner : grid.empty() ? std::span<Inst* const>() : std::span(grid.back()->body().insts))
    find_team_loops(*inner, shared);
  for (const Inst* axis : grid) levels_[axis] = Level::kGrid;
  for (const Inst* loop : shared) levels_[loop] = Level::kTeam;
  launch_depth_ = host_depth();
  run(std::array{&inst});
  levels_.clear();
}

void KernelBuilder::make_kernel(const std::function<void()>& body) {
  Inst& kernel = builder.enclose({.op = Op::kKernel}, {});
  copies_plainly_ = true;
  builder.add_region(kernel, {}, [&](ValueSpan) { return scoped([&] { return body(), Values(); }); });
  copies_plainly_ = false;
  builder.finish(kernel, {});
}

void KernelBuilder::copy_into(Value ref, Value tensor) {
  const auto body = [&](Value index, ValueSpan) {
    store_row(builder, ref, index, builder.index(tensor, index));
    return Iteration();
  };
  builder.loop(builder.size(ref), {}, body, {.level = Level::kTeam});
}

// Each result leaves the kernel in memory that the host has allocated.
void KernelBuilder::run(std::span<const Inst* const> insts) {
  const Origin outer = std::exchange(builder.origin, insts.front()->origin);
  Values results;
  Values refs;
  for (const Inst* inst : insts) {
    for (std::size_t k = 0; const Value result : inst->results) {
      results.push_back(result);
      refs.push_back(result.type().is_tensor() ? builder.allocate(result.type(), builder.sizes(map(inst->initial()[k])))
                                               : builder.allocate(result.type().stacked(true), {Value::integer(1)}));
      ++k;
    }
  }
  make_kernel([&] {
    for (const Inst* inst : insts) {
      map_all(free_values(*inst));  // Once, before any loop.
      rewrite(*inst);
      at_hand_.back().insert(inst->results.begin(), inst->results.end());
    }
    for (std::size_t k = 0; k < refs.size(); ++k) {
      results[k].type().is_tensor() ? copy_into(refs[k], map(results[k]))
                                    : store_row(builder, refs[k], Value::integer(0), map(results[k]));
    }
  });
  for (std::size_t k = 0; k < refs.size(); ++k) {
    const Value tensor = builder.freeze(refs[k]);
    results[k].type().is_tensor() ? bind(results[k], tensor) : void(deferred_[results[k]] = {tensor});
  }
  builder.origin = outer;
}

Values KernelBuilder::fill_cells(std::span<const Type> types, const Builder::MakeRegion& compute) {
  flush();
  Values cells;
  for (const Type type : types) cells.push_back(builder.allocate(type.stacked(true), {Value::integer(1)}));
  if (cells.empty()) return cells;
  make_kernel([&] {
    for (std::size_t k = 0; const Value value : compute()) builder.store(cells[k++], Value::integer(0), value);
  });
  for (Value& cell : cells) cell = builder.freeze(cell);
  return cells;
}

Values KernelBuilder::hold(ValueSpan old) {
  flush();
  const auto cell_of = [&](Value value) { return lookup(deferred_, value).cell; };
  Values loose;
  std::ranges::copy_if(old, std::back_inserter(loose),
                       [&](Value value) { return value.type() == kFloat && !cell_of(value); });
  const Values cells = fill_cells(types_of(loose), [&] { return map_all(loose); });
  Values held;
  for (auto next = cells.begin(); const Value value : old)
    held.push_back(value.type() != kFloat ? map(value) : cell_of(value) ? cell_of(value) : *next++);
  return held;
}

void KernelBuilder::bind_held(ValueSpan old, ValueSpan held) {
  for (std::size_t k = 0; k < old.size(); ++k) {
    deferred_.erase(old[k]);
    old[k].type() == kFloat ? void(deferred_[old[k]] = {held[k]}) : bind(old[k], held[k]);
  }
}

}  // namespace ksc::gpu
