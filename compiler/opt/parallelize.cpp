// A loop that is written with `set`, `add_at` and `accumulate` carries what it changes, and so seems sequential. This
// frees it of each state that does not really tie a step to the one before:
//
//   a counter                                     becomes a function of the index,
//   a total                                       a summed output,
//   a tensor of which each step has its slice     a stacked output, as transform/slice_state.h shows,
//   a tensor that is only added to                an accumulator.
//
// An outer loop goes first, since freeing an inner one would hide from it what becomes of the state. The states stay
// behind, unused, for the removal of dead code.
#include <algorithm>
#include <deque>

#include "analysis/state_uses.h"
#include "ir/tensors.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/slice_state.h"

namespace ksc::opt {
namespace {

using namespace ir;
using analysis::OwnSlices;
using analysis::StateUses;

struct Plan {
  struct Counter {
    std::size_t state;
    analysis::Affine increment;
  };
  struct Tensor {
    std::size_t state;
    StateUses uses;
    std::optional<OwnSlices> slices;  // If there are none, it is only added to.
  };

  std::vector<Counter> counters;
  std::vector<std::size_t> totals;
  std::vector<Tensor> tensors;

  std::size_t size() const { return counters.size() + totals.size() + tensors.size(); }
};

// Rebuilds one loop by its plan.
class StateRemover : public Rewriter {
 public:
  StateRemover(Rewriter& outer, const Inst& loop, const Plan& plan)
      : Rewriter(outer.builder), outer_(outer), loop_(loop), plan_(plan), initial_(outer.initial_values(loop)) {}

  Values run() {
    Values initial = initial_;
    for (const Plan::Tensor& tensor : plan_.tensors) {
      Freed& freed = freed_.emplace_back(Freed{.plan = tensor, .start = initial_[tensor.state]});
      if (tensor.slices) {
        append(initial, freed.sliced.emplace(*this, loop_, tensor.state, *tensor.slices).initial());
      } else {
        freed.ref = is_all_zero(freed.start) ? builder.zeros_like(freed.start) : builder.thaw(freed.start);
      }
    }
    LoopForm form = form_of(loop_);
    form.is_staging |= std::ranges::any_of(plan_.tensors, [&](const auto& tensor) { return checks_slice(tensor); });
    const auto body = [&](Value index, ValueSpan carried) { return step(index, carried); };
    const Values results = builder.loop(map(loop_.count()), initial, body, form);
    return finish(results, ValueSpan(results).subspan(initial.size()));
  }

  Value map(Value old) override {
    if (old.depth() < loop_.index().depth()) return outer_.map(old);
    const Freed* freed = owner_of(old);
    return freed != nullptr && freed->ref ? freed->start : Rewriter::map(old);
  }

 private:
  struct Freed {
    const Plan::Tensor& plan;
    Value start;
    Value ref{};
    std::optional<transform::SlicedState> sliced{};
  };

  Freed* owner_of(Value version) {
    const auto found =
        std::ranges::find_if(freed_, [&](const Freed& each) { return each.plan.uses.versions.contains(version); });
    return found == freed_.end() ? nullptr : &*found;
  }

  // Fused into its reader, the loop would skip the steps whose slices are out of range, and so their errors.
  bool checks_slice(const Plan::Tensor& tensor) const {
    if (!tensor.slices) return false;
    const analysis::Affine own = analysis::affine(tensor.uses.writes.front().positions[tensor.slices->axis]);
    return contains(loop_, [&](const Inst& inst) {
      return inst.op == Op::kCheck && inst.failure == Failure::kIndex && analysis::affine(inst.operands[1]) == own;
    });
  }

  Value counted(const Plan::Counter& counter, Value steps) {
    const Value increment = analysis::emit(*this, counter.increment);
    return builder.add(initial_[counter.state], builder.mul(steps, increment));
  }

  Iteration step(Value index, ValueSpan carried) {
    Values state = to_values(carried.first(initial_.size()));
    ValueSpan behind = carried.subspan(initial_.size());
    for (const Plan::Counter& counter : plan_.counters) state[counter.state] = counted(counter, index);
    for (const std::size_t total : plan_.totals) state[total] = Value::zero(state[total].type());
    for (Freed& freed : freed_) {
      if (!freed.sliced) continue;
      state[freed.plan.state] = freed.sliced->begin_step(index, behind);
      behind = behind.subspan(static_cast<std::size_t>(freed.plan.slices->lag));
    }
    Iteration iteration = iterate(loop_, index, state);
    const auto take = [&](std::size_t k) { return std::exchange(iteration.next[k], carried[k]); };
    for (const Plan::Counter& counter : plan_.counters) take(counter.state);
    for (const std::size_t total : plan_.totals) iteration.add(take(total), {Combine::kSum});
    for (const Freed& freed : freed_) {
      const Value last = take(freed.plan.state);
      if (freed.sliced) freed.sliced->end_step(last, iteration);
    }
    return iteration;
  }

  Values finish(ValueSpan all, ValueSpan outputs) {
    Values results = to_values(all.first(initial_.size()));
    append(results, outputs.first(loop_.loop->outputs.size()));
    auto added = outputs.begin() + std::ssize(loop_.loop->outputs);
    for (const Plan::Counter& counter : plan_.counters)
      results[counter.state] = counted(counter, builder.max(map(loop_.count()), Value::integer(0)));
    for (const std::size_t total : plan_.totals) results[total] = accumulate(builder, initial_[total], *added++);
    const bool has_lag =
        std::ranges::any_of(plan_.tensors, [](const auto& each) { return each.slices && each.slices->lag > 0; });
    builder.origin.only_copies = has_lag || plan_.size() < initial_.size() || loop_.loop->is_conditional;
    if (!builder.origin.only_copies)
      builder.remark(builder.origin, "no step needs the one before, so it is a parallel loop");
    for (Freed& freed : freed_)
      results[freed.plan.state] = freed.sliced ? freed.sliced->finish(*added++) : builder.freeze(freed.ref);
    return results;
  }

  void visit_set(const Inst& set, Freed& freed) {
    if (freed.sliced) return bind(set.result(), freed.sliced->write(set));
    add_at(builder, freed.ref, map_all(positions_of(set)), map(set.operands[1]));
  }

  void visit_index(const Inst& index) {
    for (Freed& freed : freed_) {
      const auto view = freed.plan.uses.views.find(index.result());
      if (view == freed.plan.uses.views.end() || !freed.sliced) continue;
      if (const Value part = freed.sliced->read(index, view->second)) return bind(index.result(), part);
    }
    copy(index);
  }

  // It may now carry a slice, which has fewer axes.
  void visit_loop(const Inst& inner) {
    Values initial;
    LoopForm form = form_of(inner);
    for (std::size_t k = 0; k < inner.carried_count(); ++k) {
      const Value value = map(inner.initial()[k]);
      const bool is_version = owner_of(inner.carried()[k]) != nullptr;
      initial.push_back(is_version ? value : builder.convert(value, inner.initial()[k].type()));
      if (is_version) form.invariant_axes[k] = (std::uint64_t{1} << value.type().axes) - 1;
    }
    const auto body = [&](Value index, ValueSpan carried) { return iterate(inner, index, carried); };
    bind_all(inner.results, builder.loop(map(inner.count()), initial, body, form));
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIndex) return visit_index(inst);
    Freed* freed = inst.op == Op::kSet || inst.op == Op::kSize ? owner_of(inst.operands[0]) : nullptr;
    if (freed == nullptr) return copy(inst);
    inst.op == Op::kSet ? visit_set(inst, *freed) : bind(inst.result(), builder.size(freed->start, inst.axis));
  }

  Rewriter& outer_;
  const Inst& loop_;
  const Plan& plan_;
  const Values initial_;
  std::deque<Freed> freed_;
};

class Parallelizer : public Rewriter {
 public:
  Parallelizer(Builder& target, const Function& function, bool& changed)
      : Rewriter(target), updates_(function.body), users_(find_users(function)), changed_(changed) {
    builder.hoists = true;
  }

 private:
  // Whether the write goes along all of the axis, but for a border.
  bool sweeps(const analysis::Access& write, std::size_t axis, Value size, const Inst& loop) {
    const auto covers = [&](Value count) {
      return builder.facts().proves_at_most(size, count, -tuning.small.most_elements);
    };
    if (axis >= write.positions.size() || covers(Value::integer(0))) return true;
    return std::ranges::any_of(analysis::loops_in(analysis::affine(write.positions[axis])), [&](const Inst* along) {
      return analysis::is_inside(along->index(), loop) && !analysis::is_inside(along->count(), loop) &&
             covers(map(along->count()));
    });
  }

  // Putting the slices together touches every element. That is no dearer than making the tensor was, unless a loop
  // around this one makes it once and updates it many times.
  bool pays(const Inst& loop, std::size_t state, const StateUses& uses, const OwnSlices& slices) {
    if (!updates_.is_transient(loop.results[state]) && !loop.count().is_constant()) return true;
    const Values sizes = builder.sizes(map(loop.initial()[state]));
    return std::ranges::any_of(uses.writes, [&](const analysis::Access& write) {
      for (std::size_t axis = slices.prefix.size(); axis < sizes.size(); ++axis) {
        if (!sweeps(write, axis, sizes[axis], loop)) return false;
      }
      return true;
    });
  }

  Plan make_plan(const Inst& loop) {
    Plan plan;
    const bool has_outputs = !loop.loop->is_conditional;
    for (std::size_t k = 0; k < loop.carried_count() && loop.combiner() == nullptr; ++k) {
      if (std::optional<StateUses> uses = StateUses::of(loop, k, updates_)) {
        std::optional<OwnSlices> slices = has_outputs ? OwnSlices::of(loop, *uses) : std::nullopt;
        if (slices && !pays(loop, k, *uses, *slices)) slices.reset();
        if (slices || (uses->only_adds() && !builder.module().arithmetic.strict))
          plan.tensors.push_back({k, std::move(*uses), std::move(slices)});
      } else if (!has_outputs) {
        continue;
      } else if (const std::optional<analysis::Affine> increment = analysis::find_increment(loop, k)) {
        plan.counters.push_back({k, *increment});
      } else if (analysis::is_total(loop, k, users_)) {
        plan.totals.push_back(k);
      }
    }
    return plan;
  }

  void visit(const Inst& inst) override {
    const Plan plan = inst.op == Op::kLoop ? make_plan(inst) : Plan();
    if (plan.size() == 0) return copy(inst);
    bind_all(inst.results, StateRemover(*this, inst, plan).run());
    changed_ = true;
  }

  const analysis::Updates updates_;
  const Users users_;
  bool& changed_;
};

bool may_free_state(const Inst& inst) {
  for (std::size_t k = 0; inst.loop && !inst.loop->is_conditional && k < inst.carried_count(); ++k) {
    if (analysis::find_increment(inst, k)) return true;
  }
  return inst.op == Op::kSet || inst.is(Prim::kAccumulate);
}

}  // namespace

bool parallelize(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (contains(unit.module[id].body, may_free_state))
      rewrite_function<Parallelizer>(unit.module, id, unit.module[id], changed);
  }
  return changed;
}

}  // namespace ksc::opt
