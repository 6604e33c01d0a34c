// Inner loops stay loops, over vectors. A lane that is masked off computes rubbish, but touches no memory.
#include "cpu/vector_body.h"

#include <algorithm>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "analysis/nest.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "target/tuning.h"
#include "transform/peel.h"
#include "transform/stage.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using analysis::estimate_cost;
using transform::Range;

// A value for each register. For a mask, plain `true` stands for all lanes.
using Registers = Values;

// What stands for a value that differs between lanes.
struct Lanes {
  Registers registers{};  // If it is varying.
  Value base{};           // Else its value in the first lane,
  Value stride{};         // and the step to the next.
};

// A tensor that differs between lanes: where each lane's starts in `tensor`, which has `skipped` more axes.
struct View {
  Value tensor;
  Lanes offset;
  int skipped = 0;
  bool is_private = false;  // The last axis of `tensor` is the lanes.
};

// Uniform values and private tensors go through `map`.
class BodyVectorizer : public Rewriter {
 public:
  BodyVectorizer(Builder& target, Rewriter& outside, const Inst& loop, const LaneAnalysis& analysis, int registers)
      : Rewriter(target),
        loop_(loop),
        analysis_(analysis),
        count_(static_cast<std::size_t>(registers)),
        width_(target.scalar(Prim::kLanes, {})) {
    for (const Value value : free_values(loop)) bind(value, outside.map(value));
  }

  // What the iterations from `first` yield, joined across the registers.
  Iteration run(Value first, Value mask) {
    lanes_[loop_.index()] = {.base = first, .stride = Value::integer(1)};
    mask_.assign(count_, mask);
    run_insts(loop_.body());
    Iteration iteration;
    for (std::size_t k = 0; const Output& output : loop_.loop->outputs) {
      iteration.add(join(output.combine, masked(output.combine, registers(loop_.output_yields()[k++]))), output);
    }
    return iteration;
  }

 private:
  template <class Make>
  Registers each(Make make) {
    Registers all;
    for (std::size_t r = 0; r < count_; ++r) all.push_back(make(r));
    return all;
  }

  Value broadcast(Value value) { return builder.scalar(Prim::kBroadcast, {value}); }
  Value lanes_before(std::size_t r) { return builder.mul(width_, Value::integer(static_cast<std::int64_t>(r))); }
  Value base_of(const Lanes& lanes, std::size_t r) {
    return builder.add(lanes.base, builder.mul(lanes.stride, lanes_before(r)));
  }

  Lanes lanes(Value old) {
    return analysis_.is_uniform(old) ? Lanes{.base = map(old), .stride = Value::integer(0)} : lanes_.at(old);
  }

  Registers registers(const Lanes& lanes) {
    if (!lanes.base) return lanes.registers;
    return each([&](std::size_t r) {
      if (lanes.stride.is_integer(0)) return broadcast(lanes.base);
      if (lanes.stride.is_integer(1)) return builder.scalar(Prim::kIota, {base_of(lanes, r)});
      const Value steps = builder.mul(builder.scalar(Prim::kIota, {Value::integer(0)}), broadcast(lanes.stride));
      return builder.add(steps, broadcast(base_of(lanes, r)));
    });
  }
  Registers registers(Value old) { return registers(lanes(old)); }

  Lanes apply(Prim prim, const std::vector<Lanes>& operands) {
    std::vector<Registers> inputs;
    for (const Lanes& operand : operands) inputs.push_back(registers(operand));
    return {each([&](std::size_t r) {
      Values values;
      for (const Registers& input : inputs) values.push_back(input[r]);
      return builder.scalar(prim, std::move(values));
    })};
  }

  // Integer sums, and products with a uniform value, stay a base and a stride.
  Lanes arithmetic(Prim prim, const Lanes& a, const Lanes& b) {
    if (!a.base || !b.base) return apply(prim, {a, b});
    const Value base = builder.scalar(prim, {a.base, b.base});
    if (prim != Prim::kMul) return {.base = base, .stride = builder.scalar(prim, {a.stride, b.stride})};
    return {.base = base,
            .stride = b.stride.is_integer(0) ? builder.mul(a.stride, b.base) : builder.mul(b.stride, a.base)};
  }
  static Lanes uniform(Value value) { return {.base = value, .stride = Value::integer(0)}; }

  bool is_small(Value old) {
    if (old.type() != kInt || analysis_[old] == Variation::kVarying) return false;
    return builder.facts().is_small(old.depth() < loop_.index().depth() ? map(old) : old);
  }

  // Consecutive Integers pass a bound at one lane, which scalars can find.
  Lanes compare(Prim prim, const Lanes& a, const Lanes& b, bool cannot_wrap) {
    const auto rises = [&](const Lanes& x, const Lanes& bound) {
      return x.stride.is_integer(1) && bound.stride.is_integer(0);
    };
    if (!cannot_wrap || !(rises(a, b) || (rises(b, a) && prim != Prim::kInRange))) return apply(prim, {a, b});
    return {each([&](std::size_t r) {
      const auto below = [&](const Lanes& x, Value bound, bool or_equal) {
        return builder.scalar(Prim::kFirstLanes,
                              {builder.add(builder.sub(bound, base_of(x, r)), Value::integer(or_equal ? 1 : 0))});
      };
      if (rises(b, a)) return builder.negate(below(b, a.base, prim == Prim::kLt));
      const Value is_below = below(a, b.base, prim == Prim::kLe);
      return prim == Prim::kInRange ? builder.both(is_below, builder.negate(below(a, Value::integer(0), false)))
                                    : is_below;
    })};
  }

  // Whether the part of the loop that is being copied settles it.
  bool try_settled(const Inst& inst) {
    const Interior::Outcome* outcome = analysis_.part().outcome(inst.result());
    const Value value = outcome != nullptr ? outcome->value : analysis_.part().chosen(inst);
    if (!value) return false;
    if (analysis_.is_uniform(value)) return bind(inst.result(), map(value)), true;
    lanes_[inst.result()] =
        outcome != nullptr && outcome->less ? arithmetic(Prim::kSub, lanes(value), lanes(outcome->less)) : lanes(value);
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
      result = compare(prim, operands[0], operands[1], is_small(inst.operands[0]) && is_small(inst.operands[1]));
    } else if (analysis_[inst.result()] == Variation::kVarying) {
      result = apply(prim, operands);
    } else {
      result = inst.is(Prim::kNeg) ? arithmetic(Prim::kSub, uniform(Value::integer(0)), operands[0])
                                   : arithmetic(prim, operands[0], operands[1]);
    }
  }

  Registers narrowed(const Registers& condition) {
    return each(
        [&](std::size_t r) { return mask_[r].is_constant() ? condition[r] : builder.both(mask_[r], condition[r]); });
  }
  Registers masked(Combine combine, const Registers& terms) {
    return each([&](std::size_t r) {
      if (mask_[r].is_constant()) return terms[r];
      return builder.select(mask_[r], terms[r], broadcast(identity_of(combine, terms[r].type().as_varying(false))));
    });
  }
  Value join(Prim prim, const Registers& terms) {
    Value total = terms.front();
    for (std::size_t r = 1; r < count_; ++r) total = builder.scalar(prim, {total, terms[r]});
    return total;
  }
  Value join(Combine combine, const Registers& terms) { return join(prim_of(combine), terms); }
  Value any(const Registers& mask) { return builder.scalar(Prim::kAnyLane, {join(Prim::kOr, mask)}); }

  // Of each count, in the lanes that are at work.
  Values largest(ValueSpan counts) {
    Values all;
    for (const Value count : counts) {
      all.push_back(
          analysis_.is_uniform(count)
              ? map(count)
              : builder.scalar(Prim::kMaxLanes, {join(Combine::kMax, masked(Combine::kSum, registers(count)))}));
    }
    return all;
  }

  // Memory.

  View view(Value old) {
    if (const auto found = views_.find(old); found != views_.end()) return found->second;
    if (analysis_.is_uniform(old)) return {map(old), uniform(Value::integer(0))};
    return {map(old), uniform(Value::integer(0)), 0, true};
  }

  // Offsets count rows of the axis reached so far, until the last axis makes them elements.
  View step_into(View tensor, const Lanes& index) {
    if (tensor.skipped > 0)
      tensor.offset = arithmetic(Prim::kMul, tensor.offset, uniform(builder.size(tensor.tensor, tensor.skipped)));
    tensor.offset = arithmetic(Prim::kAdd, tensor.offset, index);
    ++tensor.skipped;
    return tensor;
  }

  Values access(Op op, View element, const Registers& values) {
    if (element.is_private) element = step_into(element, {.base = Value::integer(0), .stride = Value::integer(1)});
    const Lanes& offset = element.offset;
    const Type loaded = Type{element.tensor.type().scalar}.loaded().as_varying();
    Values results;
    for (std::size_t r = 0; r < count_; ++r) {
      // Where one lane can reach a private element all can, and only those that are live in the tensor need a mask.
      const bool is_safe = element.is_private && offset.stride && offset.stride.is_integer(1);
      Values operands = {element.tensor, is_safe ? Value::boolean(true) : mask_[r],
                         offset.base ? base_of(offset, r) : offset.registers[r],
                         offset.base ? offset.stride : Value::integer(0)};
      if (op != Op::kLoadLanes) operands.push_back(values[r]);
      const bool blends = is_safe && op != Op::kLoadLanes && !mask_[r].is_constant() &&
                          mask_ != birth_masks_.at(root_of(element.tensor));
      // Adding zeros is much cheaper than a masked store.
      if (blends && op == Op::kAddLanes) operands.back() = masked(Combine::kSum, values)[r];
      if (blends && op == Op::kStoreLanes) operands[1] = mask_[r];
      append(results, builder.emit({.op = op}, std::move(operands), std::span(&loaded, op == Op::kLoadLanes ? 1 : 0)));
    }
    return results;
  }

  Value private_tensor(Op op, Type type, Values sizes) {
    sizes.push_back(lanes_before(count_));
    const Value ref = op == Op::kZeros ? builder.zeros(type.scalar, std::move(sizes))
                                       : builder.allocate(type.stacked(true), std::move(sizes), op);
    birth_masks_[ref] = mask_;
    return ref;
  }

  void copy_rows(const View& target, const View& source) {
    if (source.skipped == source.tensor.type().axes)
      return void(access(Op::kStoreLanes, target, access(Op::kLoadLanes, source, {})));
    for_each(builder, builder.size(source.tensor, source.skipped),
             [&](Value index) { copy_rows(step_into(target, uniform(index)), step_into(source, uniform(index))); });
  }

  Value private_copy(Value old) {
    const View source = view(old);
    const Values sizes = builder.sizes(source.tensor);
    const Value own = private_tensor(Op::kAllocate, old.type(), {sizes.begin() + source.skipped, sizes.end()});
    copy_rows({own, uniform(Value::integer(0)), 0, true}, source);
    return builder.freeze(own);
  }

  // See Note [Staging].
  void stage(Op move, const View& start, const Registers& mask, Value length, Value buffer) {
    const Lanes& offset = start.offset;
    std::vector<transform::LaneRows> rows;
    for (std::size_t r = 0; r < count_; ++r)
      rows.push_back({start.tensor, mask[r], offset.base ? base_of(offset, r) : offset.registers[r], offset.stride});
    transform::stage(builder, move, rows, length, buffer);
  }

  // Between a row and its private tensor. The row may be out of range in lanes whose checks are yet to come.
  void transfer(const Inst& index, Value own) {
    const View row = step_into(view(index.operands[0]), lanes(index.operands[1]));
    const Registers in_range = narrowed(compare(Prim::kInRange, lanes(index.operands[1]),
                                                uniform(builder.size(row.tensor)), is_small(index.operands[1]))
                                            .registers);
    const Value length = builder.select(exists(builder, row.tensor), builder.size(own), Value::integer(0));
    stage(index.result().type().is_ref ? Op::kAddRows : Op::kLoadRows, step_into(row, uniform(Value::integer(0))),
          in_range, length, own);
  }

  Value pack_row(const Inst& index) {
    const Type type = index.result().type();
    Value length = builder.size(map(index.operands[0]), 1);
    if (analysis_.packing(index).is_prefix) length = builder.min(length, analysis_.packing(index).length);
    const Value own = private_tensor(type.is_ref ? Op::kZeros : Op::kAllocate, kFloat.stacked(true), {length});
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
    const View place = step_into({buffer, uniform(Value::integer(0)), 0, true}, uniform(step_));
    const Registers outer = std::exchange(mask_, Registers(count_, Value::boolean(true)));
    if (inst.op == Op::kIndex) lanes_[inst.result()] = {access(Op::kLoadLanes, place, {})};
    if (inst.op != Op::kIndex) access(Op::kStoreLanes, place, registers(inst.operands[2]));
    mask_ = outer;
  }

  void visit_access(const Inst& inst) {
    if (const auto staged = buffers_.find(&inst); staged != buffers_.end())
      return visit_staged_access(inst, staged->second);
    const Variation address = analysis_.address(inst);
    if (address == Variation::kUniform && inst.op == Op::kAddTo) {
      // One negation of the total is cheaper than one of each register.
      const Inst* negation = analysis_.is_uniform(inst.operands[2]) ? nullptr : def_if(inst.operands[2], Prim::kNeg);
      const Registers terms = registers(negation != nullptr ? negation->operands[0] : inst.operands[2]);
      const Value total = builder.scalar(Prim::kSumLanes, {join(Combine::kSum, masked(Combine::kSum, terms))});
      return builder.add_to(map(inst.operands[0]), map(inst.operands[1]),
                            negation != nullptr ? builder.scalar(Prim::kNeg, {total}) : total);
    }
    if (address == Variation::kUniform) return copy(inst);
    const bool is_row = inst.op == Op::kIndex && inst.result().type().is_tensor();
    if (is_row && address == Variation::kPrivate) return copy(inst);
    if (is_row && analysis_.is_packed(inst)) return bind(inst.result(), pack_row(inst));
    const View place = step_into(view(inst.operands[0]), lanes(inst.operands[1]));
    if (inst.op != Op::kIndex) {
      access(inst.op == Op::kStore ? Op::kStoreLanes : Op::kAddLanes, place, registers(inst.operands[2]));
    } else if (!is_row) {
      lanes_[inst.result()] = {access(Op::kLoadLanes, place, {})};
    } else {
      views_[inst.result()] = place;
    }
  }

  void visit_prefetch(const Inst& inst) {
    for (std::size_t r = 0; r < count_ && mask_[r].is_constant(); ++r)
      builder.emit(inst, {map(inst.operands[0]), base_of(lanes(inst.operands[1]), r)}, std::span<Type>());
  }

  // Control.

  void visit_check(const Inst& check) {
    if (std::ranges::all_of(check.operands, [&](Value operand) { return analysis_.is_uniform(operand); }))
      return copy(check);
    const Registers holds = registers(check.operands[0]);
    for (std::size_t r = 0; r < count_; ++r) {
      const Value condition = mask_[r].is_constant() ? holds[r] : builder.either(holds[r], builder.negate(mask_[r]));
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
      const std::size_t count = takes_registers(target) ? count_ : 1;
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
    const Registers outer = std::exchange(mask_, narrowed(condition));
    Values unset;
    const auto run = [&] {
      const Values yields = run_region(inst, region);
      for (const Value yield : yields) unset.push_back(Value::zero(yield.type().as_varying(false)));
      return yields;
    };
    const auto skip = [&] {
      for (Value& zero : unset) zero = broadcast(zero);
      return unset;
    };
    const Values yields = needs_a_lane(region) ? builder.branch(any(mask_), run, skip) : run();
    mask_ = outer;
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
    const Values others = run_masked(inst, inst.regions[1], apply(Prim::kNot, {lanes(condition)}).registers);
    for (std::size_t k = 0; k < results.size(); ++k)
      results[k] = builder.select(taken[k % count_], results[k], others[k]);
    unflatten(inst.results, results);
  }

  void keep_idle_states(Values& next, ValueSpan carried) {
    for (std::size_t k = 0; k < next.size(); ++k) next[k] = builder.select(mask_[k % count_], next[k], carried[k]);
  }

  // Some iterations of an inner loop. If lanes diverge, those whose own count is spent are masked off.
  Values run_loop(const Inst& loop, Range range, ValueSpan initial, bool lanes_diverge) {
    return builder.loop(range.count, initial, [&](Value step, ValueSpan carried) {
      const Registers outer = mask_;
      const Value index = builder.add(range.first, step);
      if (lanes_diverge)
        mask_ = narrowed(compare(Prim::kLt, uniform(index), lanes(loop.count()), is_small(loop.count())).registers);
      bind(loop.index(), index);
      step_ = step;
      unflatten(loop.carried(), carried);
      run_insts(loop.body());
      Iteration iteration{flatten(loop.carried(), loop.next())};
      if (lanes_diverge) keep_idle_states(iteration.next, carried);
      for (std::size_t k = 0; const Output& output : loop.loop->outputs) {
        const Values terms = flatten(loop.output_results().subspan(k, 1), loop.output_yields().subspan(k));
        for (const Value term : lanes_diverge ? masked(output.combine, terms) : terms) iteration.add(term, output);
        ++k;
      }
      mask_ = outer;
      return iteration;
    });
  }

  // A loop that ends on a condition goes on while any lane does. It carries the mask of those.
  Values run_conditional(const Inst& loop, Values initial) {
    const Value goes_on = loop.body().yields.back();
    const Registers outer = mask_;
    const bool has_own_count = !analysis_.is_uniform(loop.count());
    const bool lanes_diverge = has_own_count || !analysis_.is_uniform(goes_on);
    const Value count = largest(Values{loop.count()}).front();
    const std::size_t states = initial.size();
    if (lanes_diverge) append(initial, narrowed(registers(Value::boolean(true))));
    const Values results = builder.loop(count, initial, [&](Value index, ValueSpan carried) {
      if (lanes_diverge) mask_ = to_values(carried.subspan(states));
      if (has_own_count) mask_ = narrowed(apply(Prim::kLt, {uniform(index), lanes(loop.count())}).registers);
      bind(loop.index(), index);
      unflatten(loop.carried(), carried);
      run_insts(loop.body());
      Iteration iteration{flatten(loop.carried(), loop.next())};
      if (!lanes_diverge) return iteration.proceed = map(goes_on), iteration;
      keep_idle_states(iteration.next, carried);
      const Registers still = narrowed(registers(goes_on));
      append(iteration.next, still);
      iteration.proceed = any(still);
      return iteration;
    });
    mask_ = outer;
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
    const View start = step_into(view(access.operands[0]), lanes(access.operands[1]));
    if (analysis_.is_uniform(loop.count())) return stage(move, start, mask_, tile.count, buffer);
    const Value step = Value::integer(analysis::constant_step(analysis::affine(access.operands[1]), loop));
    const Registers offsets = registers(start.offset);
    const Registers lengths =
        masked(Combine::kSum, registers(arithmetic(Prim::kSub, lanes(loop.count()), uniform(tile.first))));
    for (std::size_t r = 0; r < count_; ++r) {
      builder.emit({.op = move},
                   {start.tensor, Value::boolean(true), offsets[r], step, lengths[r], buffer, lanes_before(r)},
                   std::span<Type>());
    }
  }

  Values run_staged(const Inst& loop, const std::vector<const Inst*>& staged, ValueSpan initial) {
    const Value length = Value::integer(tuning.lanes.staged_block);
    const Value longest = largest(Values{loop.count()}).front();
    return transform::for_each_tile(builder, longest, length, initial, [&](Range block, ValueSpan carried) {
      for (const Inst* access : staged) {
        Value& buffer = buffers_[access] = private_tensor(Op::kAllocate, kFloat.stacked(true), {length});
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
      totals.insert(totals.end(), takes_registers(loop.output_results()[k++]) ? count_ : 1, output);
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
    const Registers counts = masked(Combine::kSum, registers(loop.count()));
    const Value longest = builder.scalar(Prim::kMaxLanes, {join(Combine::kMax, counts)});
    if (!mask_.front().is_constant() || analysis_[loop.count()] != Variation::kConsecutive ||
        estimate_cost(loop.body(), 1) > tuning.lanes.largest_peeled_body)
      return unflatten(loop.results, run_loop(loop, {zero, longest}, initial, true));

    // The lanes of a triangle go most of the way together.
    const Value shortest = builder.max(builder.scalar(Prim::kMinLanes, {join(Combine::kMin, counts)}), zero);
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
      return bind(inst.result(), private_tensor(inst.op, inst.result().type().as_ref(false), largest(inst.operands)));
    if (inst.op == Op::kSegment && !analysis_.is_uniform(inst.result()))
      return void(views_[inst.result()] = {map(inst.operands[0]), lanes(inst.operands[2])});
    if (inst.operands.empty() || !views_.contains(inst.operands[0])) return copy(inst);
    View tensor = views_.at(inst.operands[0]);
    if (inst.op == Op::kSize) return bind(inst.result(), builder.size(tensor.tensor, tensor.skipped + inst.axis));
    views_[inst.result()] = tensor;
  }

  const Inst& loop_;
  const LaneAnalysis& analysis_;
  std::size_t count_;
  Value width_;
  Registers mask_;
  ValueMap<Lanes> lanes_;
  ValueMap<View> views_;
  std::unordered_map<const Inst*, Value> buffers_;  // For the staged accesses of the current loop,
  Value step_;                                      // and how far it is into its block.
  ValueMap<Registers> birth_masks_;                 // For private tensors.
};

}  // namespace

Iteration copy_in_lanes(Builder& builder, Rewriter& outside, const Inst& loop, const LaneAnalysis& analysis,
                        LaneGroup group) {
  return BodyVectorizer(builder, outside, loop, analysis, group.registers).run(group.first, group.mask);
}

}  // namespace ksc::cpu
