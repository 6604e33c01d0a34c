// Inner loops stay loops, over vectors, and a branch that the lanes may not agree on becomes a mask.
#include "cpu/vector_body.h"

#include <algorithm>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "analysis/nest.h"
#include "cpu/lane_builder.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "target/tuning.h"
#include "transform/peel.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using analysis::estimate_cost;
using transform::Range;

// Uniform values and private tensors go through `map`.
class BodyVectorizer : public Rewriter {
 public:
  BodyVectorizer(Builder& target, Rewriter& outside, const Inst& loop, const LaneAnalysis& analysis, int registers)
      : Rewriter(target), loop_(loop), analysis_(analysis), simd_(target, registers) {
    for (const Value value : free_values(loop)) bind(value, outside.map(value));
  }

  // What the iterations from `first` yield, joined across the registers.
  Iteration run(Value first, Value mask) {
    lanes_[loop_.index()] = {.base = first, .stride = Value::integer(1)};
    simd_.mask.assign(simd_.count(), mask);
    run_insts(loop_.body());
    Iteration iteration;
    for (std::size_t k = 0; const Output& output : loop_.loop->outputs) {
      iteration.add(simd_.join(output.combine, simd_.masked(output.combine, registers(loop_.output_yields()[k++]))),
                    output);
    }
    return iteration;
  }

 private:
  Lanes lanes(Value old) { return analysis_.is_uniform(old) ? uniform(map(old)) : lanes_.at(old); }

  Registers registers(Value old) { return simd_.registers(lanes(old)); }

  bool is_small(Value old) {
    if (old.type() != kInt || analysis_[old] == Variation::kVarying) return false;
    return builder.facts().is_small(old.depth() < loop_.index().depth() ? map(old) : old);
  }

  // Whether the part of the loop that is being copied settles it.
  bool try_settled(const Inst& inst) {
    const Interior::Outcome* outcome = analysis_.part().outcome(inst.result());
    const Value value = outcome != nullptr ? outcome->value : analysis_.part().chosen(inst);
    if (!value) return false;
    if (analysis_.is_uniform(value)) return bind(inst.result(), map(value)), true;
    lanes_[inst.result()] = outcome != nullptr && outcome->less
                                ? simd_.arithmetic(Prim::kSub, lanes(value), lanes(outcome->less))
                                : lanes(value);
    return true;
  }

  void visit_scalar(const Inst& inst) {
    if (try_settled(inst)) return;
    if (analysis_.is_uniform(inst.result())) return copy(inst);
    std::vector<Lanes> operands;
    for (const Value operand : inst.operands) operands.push_back(lanes(operand));
    Lanes& result = lanes_[inst.result()];
    const Prim prim = inst.is(Prim::kTileStart) ? Prim::kMul : inst.prim;
    if (inst.is(Prim::kLt) || inst.is(Prim::kLe) || inst.is(Prim::kInRange)) {
      result = simd_.compare(prim, operands[0], operands[1], is_small(inst.operands[0]) && is_small(inst.operands[1]));
    } else if (analysis_[inst.result()] == Variation::kVarying) {
      result = simd_.apply(prim, operands);
    } else {
      result = inst.is(Prim::kNeg) ? simd_.arithmetic(Prim::kSub, uniform(Value::integer(0)), operands[0])
                                   : simd_.arithmetic(prim, operands[0], operands[1]);
    }
  }

  // Of each count, in the lanes that are at work.
  Values largest(ValueSpan counts) {
    Values all;
    for (const Value count : counts) {
      all.push_back(analysis_.is_uniform(count)
                        ? map(count)
                        : builder.scalar(Prim::kMaxLanes,
                                         {simd_.join(Combine::kMax, simd_.masked(Combine::kSum, registers(count)))}));
    }
    return all;
  }

  // Memory.

  View view(Value old) {
    if (const auto found = views_.find(old); found != views_.end()) return found->second;
    if (analysis_.is_uniform(old)) return {map(old), uniform(Value::integer(0))};
    return {map(old), uniform(Value::integer(0)), 0, true};
  }

  Value private_copy(Value old) {
    const View source = view(old);
    const Values sizes = builder.sizes(source.tensor);
    const Value own = simd_.private_tensor(Op::kAllocate, old.type(), {sizes.begin() + source.skipped, sizes.end()});
    simd_.copy_rows({own, uniform(Value::integer(0)), 0, true}, source);
    return builder.freeze(own);
  }

  // Between a row and its private tensor. The row may be out of range in lanes whose checks are yet to come.
  void transfer(const Inst& index, Value own) {
    const View row = simd_.step_into(view(index.operands[0]), lanes(index.operands[1]));
    const Lanes is_there = simd_.compare(Prim::kInRange, lanes(index.operands[1]), uniform(builder.size(row.tensor)),
                                         is_small(index.operands[1]));
    const Registers in_range = simd_.narrowed(is_there.registers);
    const Value length = builder.select(exists(builder, row.tensor), builder.size(own), Value::integer(0));
    simd_.stage(index.result().type().is_ref ? Op::kAddRows : Op::kLoadRows,
                simd_.step_into(row, uniform(Value::integer(0))), in_range, length, own);
  }

  Value pack_row(const Inst& index) {
    const Type type = index.result().type();
    Value length = builder.size(map(index.operands[0]), 1);
    if (analysis_.packing(index).is_prefix) length = builder.min(length, analysis_.packing(index).length);
    const Value own = simd_.private_tensor(type.is_ref ? Op::kZeros : Op::kAllocate, kFloat.stacked(true), {length});
    if (type.is_ref) return own;
    transfer(index, own);
    return builder.freeze(own);
  }

  void run_insts(const Region& region) {
    for (const Inst* inst : region.insts) rewrite(*inst);
    for (const Inst* inst : region.insts) {
      if (inst->op == Op::kIndex && analysis_.is_packed(*inst) && inst->result().type().is_ref)
        transfer(*inst, builder.freeze(map(inst->result())));
    }
  }

  void visit_staged_access(const Inst& inst, Value buffer) {
    const View place = simd_.step_into({buffer, uniform(Value::integer(0)), 0, true}, uniform(step_));
    const Registers outer = std::exchange(simd_.mask, Registers(simd_.count(), Value::boolean(true)));
    if (inst.op == Op::kIndex) lanes_[inst.result()] = {simd_.access(Op::kLoadLanes, place, {})};
    if (inst.op != Op::kIndex) simd_.access(Op::kStoreLanes, place, registers(inst.operands[2]));
    simd_.mask = outer;
  }

  void visit_access(const Inst& inst) {
    if (const auto staged = buffers_.find(&inst); staged != buffers_.end())
      return visit_staged_access(inst, staged->second);
    const Variation address = analysis_.address(inst);
    if (address == Variation::kUniform && inst.op == Op::kAddTo) {
      // One negation of the total is cheaper than one of each register.
      const Inst* negation = analysis_.is_uniform(inst.operands[2]) ? nullptr : def_if(inst.operands[2], Prim::kNeg);
      const Registers terms = registers(negation != nullptr ? negation->operands[0] : inst.operands[2]);
      const Value total =
          builder.scalar(Prim::kSumLanes, {simd_.join(Combine::kSum, simd_.masked(Combine::kSum, terms))});
      return builder.add_to(map(inst.operands[0]), map(inst.operands[1]),
                            negation != nullptr ? builder.scalar(Prim::kNeg, {total}) : total);
    }
    if (address == Variation::kUniform) return copy(inst);
    const bool is_row = inst.op == Op::kIndex && inst.result().type().is_tensor();
    if (is_row && address == Variation::kPrivate) return copy(inst);
    if (is_row && analysis_.is_packed(inst)) return bind(inst.result(), pack_row(inst));
    const View place = simd_.step_into(view(inst.operands[0]), lanes(inst.operands[1]));
    if (inst.op != Op::kIndex) {
      simd_.access(inst.op == Op::kStore ? Op::kStoreLanes : Op::kAddLanes, place, registers(inst.operands[2]));
    } else if (!is_row) {
      lanes_[inst.result()] = {simd_.access(Op::kLoadLanes, place, {})};
    } else {
      views_[inst.result()] = place;
    }
  }

  void visit_prefetch(const Inst& inst) {
    for (std::size_t r = 0; r < simd_.count() && simd_.mask[r].is_constant(); ++r)
      builder.emit(inst, {map(inst.operands[0]), simd_.base_of(lanes(inst.operands[1]), r)}, std::span<Type>());
  }

  // Control.

  void visit_check(const Inst& check) {
    if (std::ranges::all_of(check.operands, [&](Value operand) { return analysis_.is_uniform(operand); }))
      return copy(check);
    const Registers holds = registers(check.operands[0]);
    for (std::size_t r = 0; r < simd_.count(); ++r) {
      const Value condition =
          simd_.mask[r].is_constant() ? holds[r] : builder.either(holds[r], builder.negate(simd_.mask[r]));
      if (is_broadcast_of(condition, Value::boolean(true))) continue;
      Values details;
      for (const Value detail : ValueSpan(check.operands).subspan(1)) details.push_back(registers(detail)[r]);
      builder.check(condition, check.failure, std::move(details), check.text);
    }
  }

  bool takes_registers(Value old) const { return analysis_[old] == Variation::kVarying; }

  // The new values that stand for `sources`, in the form that `targets` have.
  Values flatten(ValueSpan targets, ValueSpan sources) {
    Values flat;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const bool is_copied =
          analysis_[targets[k]] == Variation::kPrivate && analysis_[sources[k]] != Variation::kPrivate;
      append(flat, takes_registers(targets[k]) ? registers(sources[k])
                   : is_copied                 ? Values{private_copy(sources[k])}
                                               : Values{map(sources[k])});
    }
    return flat;
  }

  void unflatten(ValueSpan targets, ValueSpan flat) {
    for (const Value target : targets) {
      const std::size_t count = takes_registers(target) ? simd_.count() : 1;
      takes_registers(target) ? void(lanes_[target] = {to_values(flat.first(count))}) : bind(target, flat.front());
      flat = flat.subspan(count);
    }
  }

  Values run_region(const Inst& inst, const Region& region) {
    run_insts(region);
    return flatten(inst.results, region.yields);
  }

  // Uniform code in a branch may rely on some lane taking it. Other branches are skipped only if they are costly.
  bool needs_a_lane(const Region& region) const {
    const auto is_risky = [&](const Inst& inst) {
      const bool is_masked_access = (inst.op == Op::kIndex || inst.op == Op::kAddTo || inst.op == Op::kStore) &&
                                    analysis_.address(inst) != Variation::kUniform &&
                                    analysis_.address(inst) != Variation::kPrivate;
      return !is_speculatable(inst) && inst.op != Op::kIf && !is_masked_access;
    };
    const auto packs_row = [&](const Inst& inst) { return inst.op == Op::kIndex && analysis_.is_packed(inst); };
    return contains(region, is_risky) || contains(region, packs_row) ||
           estimate_cost(region, 1) > tuning.lanes.cheap_branch;
  }

  Values run_masked(const Inst& inst, const Region& region, const Registers& condition) {
    const Registers outer = std::exchange(simd_.mask, simd_.narrowed(condition));
    Values unset;
    const auto run = [&] {
      const Values yields = run_region(inst, region);
      for (const Value yield : yields) unset.push_back(Value::zero(yield.type().as_varying(false)));
      return yields;
    };
    const auto skip = [&] {
      for (Value& zero : unset) zero = simd_.broadcast(zero);
      return unset;
    };
    const Values yields = needs_a_lane(region) ? builder.branch(simd_.any(simd_.mask), run, skip) : run();
    simd_.mask = outer;
    return yields;
  }

  void visit_branches(const Inst& inst) {
    if (inst.op == Op::kCheckpoint) return unflatten(inst.results, run_region(inst, inst.body()));
    const Value condition = inst.operands[0];
    if (analysis_.is_uniform(condition)) {
      return unflatten(inst.results, builder.branch(
                                         map(condition), [&] { return run_region(inst, inst.regions[0]); },
                                         [&] { return run_region(inst, inst.regions[1]); }));
    }
    const Registers taken = registers(condition);
    Values results = run_masked(inst, inst.regions[0], taken);
    const Values others = run_masked(inst, inst.regions[1], simd_.apply(Prim::kNot, {lanes(condition)}).registers);
    for (std::size_t k = 0; k < results.size(); ++k)
      results[k] = builder.select(taken[k % simd_.count()], results[k], others[k]);
    unflatten(inst.results, results);
  }

  // Some iterations of an inner loop. If lanes diverge, those whose own count is spent are masked off.
  Values run_loop(const Inst& loop, Range range, ValueSpan initial, bool lanes_diverge) {
    return builder.loop(range.count, initial, [&](Value step, ValueSpan carried) {
      const Registers outer = simd_.mask;
      const Value index = builder.add(range.first, step);
      if (lanes_diverge)
        simd_.mask = simd_.narrowed(
            simd_.compare(Prim::kLt, uniform(index), lanes(loop.count()), is_small(loop.count())).registers);
      bind(loop.index(), index);
      step_ = step;
      unflatten(loop.carried(), carried);
      run_insts(loop.body());
      Iteration iteration{flatten(loop.carried(), loop.next())};
      if (lanes_diverge) simd_.keep_idle_states(iteration.next, carried);
      for (std::size_t k = 0; const Output& output : loop.loop->outputs) {
        const Values terms = flatten(loop.output_results().subspan(k, 1), loop.output_yields().subspan(k));
        for (const Value term : lanes_diverge ? simd_.masked(output.combine, terms) : terms)
          iteration.add(term, output);
        ++k;
      }
      simd_.mask = outer;
      return iteration;
    });
  }

  // A loop that ends on a condition goes on while any lane does. It carries the mask of those.
  Values run_conditional(const Inst& loop, Values initial) {
    const Value goes_on = loop.body().yields.back();
    const Registers outer = simd_.mask;
    const bool has_own_count = !analysis_.is_uniform(loop.count());
    const bool lanes_diverge = has_own_count || !analysis_.is_uniform(goes_on);
    const Value count = largest(Values{loop.count()}).front();
    const std::size_t states = initial.size();
    if (lanes_diverge) append(initial, simd_.narrowed(registers(Value::boolean(true))));
    const Values results = builder.loop(count, initial, [&](Value index, ValueSpan carried) {
      if (lanes_diverge) simd_.mask = to_values(carried.subspan(states));
      if (has_own_count)
        simd_.mask = simd_.narrowed(simd_.apply(Prim::kLt, {uniform(index), lanes(loop.count())}).registers);
      bind(loop.index(), index);
      unflatten(loop.carried(), carried);
      run_insts(loop.body());
      Iteration iteration{flatten(loop.carried(), loop.next())};
      if (!lanes_diverge) return iteration.proceed = map(goes_on), iteration;
      simd_.keep_idle_states(iteration.next, carried);
      const Registers still = simd_.narrowed(registers(goes_on));
      append(iteration.next, still);
      iteration.proceed = simd_.any(still);
      return iteration;
    });
    simd_.mask = outer;
    return to_values(ValueSpan(results).first(states));
  }

  // Finds an Integer of an inner loop, which is only arithmetic on its index, ahead of that loop.
  void compute_ahead(Value old, const Inst& loop) {
    if (!analysis::is_inside(old, loop) || old == loop.index()) return;
    for (const Value operand : old.def()->operands) compute_ahead(operand, loop);
    rewrite(*old.def());
  }

  void stage_tile(const Inst& access, const Inst& loop, Range tile, Value buffer) {
    bind(loop.index(), tile.first);
    compute_ahead(access.operands[1], loop);
    const Op move = access.op == Op::kIndex ? Op::kLoadRows : access.op == Op::kStore ? Op::kStoreRows : Op::kAddRows;
    const View start = simd_.step_into(view(access.operands[0]), lanes(access.operands[1]));
    if (analysis_.is_uniform(loop.count())) return simd_.stage(move, start, simd_.mask, tile.count, buffer);
    const Value step = Value::integer(analysis::constant_step(analysis::affine(access.operands[1]), loop));
    const Registers offsets = simd_.registers(start.offset);
    const Registers lengths = simd_.masked(
        Combine::kSum, simd_.registers(simd_.arithmetic(Prim::kSub, lanes(loop.count()), uniform(tile.first))));
    for (std::size_t r = 0; r < simd_.count(); ++r) {
      builder.emit({.op = move},
                   {start.tensor, Value::boolean(true), offsets[r], step, lengths[r], buffer, simd_.lanes_before(r)},
                   std::span<Type>());
    }
  }

  Values run_staged(const Inst& loop, const std::vector<const Inst*>& staged, ValueSpan initial) {
    const Value length = Value::integer(tuning.lanes.staged_block);
    const Value longest = largest(Values{loop.count()}).front();
    return transform::for_each_tile(builder, longest, length, initial, [&](Range block, ValueSpan carried) {
      for (const Inst* access : staged) {
        Value& buffer = buffers_[access] = simd_.private_tensor(Op::kAllocate, kFloat.stacked(true), {length});
        if (access->op != Op::kIndex) continue;
        stage_tile(*access, loop, block, buffer);
        buffer = builder.freeze(buffer);
      }
      const Values results = run_loop(loop, block, carried, !analysis_.is_uniform(loop.count()));
      for (const Inst* access : staged) {
        const Value buffer = buffers_.extract(access).mapped();
        if (access->op != Op::kIndex) stage_tile(*access, loop, block, builder.freeze(buffer));
      }
      return Iteration{to_values(ValueSpan(results).first(carried.size())),
                       to_values(ValueSpan(results).subspan(carried.size())), totals_of(loop)};
    });
  }

  // How each register of the loop's outputs is reduced.
  std::vector<Output> totals_of(const Inst& loop) const {
    std::vector<Output> totals;
    for (std::size_t k = 0; const Output& output : loop.loop->outputs)
      totals.insert(totals.end(), takes_registers(loop.output_results()[k++]) ? simd_.count() : 1, output);
    return totals;
  }

  void visit_loop(const Inst& loop) {
    const Value zero = Value::integer(0);
    const Values initial = flatten(loop.carried(), loop.initial());
    if (loop.loop->is_conditional) return unflatten(loop.results, run_conditional(loop, initial));
    const std::vector<const Inst*> staged = analysis_.staged_accesses(loop);
    if (!staged.empty()) return unflatten(loop.results, run_staged(loop, staged, initial));
    if (analysis_.is_uniform(loop.count()))
      return unflatten(loop.results, run_loop(loop, {zero, map(loop.count())}, initial, false));
    const Registers counts = simd_.masked(Combine::kSum, registers(loop.count()));
    const Value longest = builder.scalar(Prim::kMaxLanes, {simd_.join(Combine::kMax, counts)});
    if (!simd_.mask.front().is_constant() || analysis_[loop.count()] != Variation::kConsecutive ||
        estimate_cost(loop.body(), 1) > tuning.lanes.largest_peeled_body)
      return unflatten(loop.results, run_loop(loop, {zero, longest}, initial, true));

    // The lanes of a triangle go most of the way together.
    const Value shortest = builder.max(builder.scalar(Prim::kMinLanes, {simd_.join(Combine::kMin, counts)}), zero);
    const auto part = [&](bool lanes_diverge) {
      return [&, lanes_diverge](Range range, ValueSpan state) { return run_loop(loop, range, state, lanes_diverge); };
    };
    unflatten(loop.results,
              transform::peel(builder, longest, shortest, initial, totals_of(loop), part(false), part(true)));
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kIndex || inst.op == Op::kAddTo || inst.op == Op::kStore) return visit_access(inst);
    if (inst.op == Op::kPrefetch) return visit_prefetch(inst);
    if (inst.op == Op::kCheck) return visit_check(inst);
    if (inst.op == Op::kIf || inst.op == Op::kCheckpoint) return visit_branches(inst);
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kScalar) return visit_scalar(inst);
    if (has(inst.op, kAllocates))
      return bind(inst.result(),
                  simd_.private_tensor(inst.op, inst.result().type().as_ref(false), largest(inst.operands)));
    if (inst.op == Op::kSegment && !analysis_.is_uniform(inst.result()))
      return void(views_[inst.result()] = {map(inst.operands[0]), lanes(inst.operands[2])});
    if (inst.operands.empty() || !views_.contains(inst.operands[0])) return copy(inst);
    View tensor = views_.at(inst.operands[0]);
    if (inst.op == Op::kSize) return bind(inst.result(), builder.size(tensor.tensor, tensor.skipped + inst.axis));
    views_[inst.result()] = tensor;
  }

  const Inst& loop_;
  const LaneAnalysis& analysis_;
  LaneBuilder simd_;
  ValueMap<Lanes> lanes_;
  ValueMap<View> views_;
  std::unordered_map<const Inst*, Value> buffers_;  // For the staged accesses of the current loop,
  Value step_;                                      // and how far it is into its block.
};

}  // namespace

Iteration copy_in_lanes(Builder& builder, Rewriter& outside, const Inst& loop, const LaneAnalysis& analysis,
                        LaneGroup group) {
  return BodyVectorizer(builder, outside, loop, analysis, group.registers).run(group.first, group.mask);
}

}  // namespace ksc::cpu
