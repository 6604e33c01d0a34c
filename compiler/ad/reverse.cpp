// Reverse mode: a copy of the function, its forward sweep, and then each of its instructions in reverse.
#include "ad/reverse.h"

#include <algorithm>
#include <ranges>

#include "ad/adjoints.h"
#include "ad/forward_sweep.h"
#include "ad/linear_calls.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

using Tangents = std::vector<Tangent>;

bool is_present(const Tangent& tangent) { return static_cast<bool>(tangent.value); }

// The outer scalars that some regions add to, each with a place among their yields.
class OuterScalars {
 public:
  Values place(const std::vector<std::pair<Value, Tangent>>& added) {
    Values yields;
    for (const auto& [value, adjoint] : added) {
      const auto [entry, is_new] = places_.try_emplace(value, values.size());
      if (is_new) values.push_back(value);
      yields.resize(values.size());
      yields[entry->second] = adjoint.value;
      if (!adjoint.may_be_unused) ++uses_[value];
    }
    return yields;
  }
  void pad(Values& yields) const {
    yields.resize(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!yields[k]) yields[k] = Value::zero(values[k].type());
    }
  }
  // In how many of the regions it is certainly used.
  std::size_t uses(Value value) const { return ir::lookup(uses_, value); }

  Values values;

 private:
  ir::ValueMap<std::size_t> places_;
  ir::ValueMap<std::size_t> uses_;
};

class ReverseSweep {
 public:
  ReverseSweep(Derivatives& derivatives, Builder& forward, Builder& reverse, const Region& body, const Pattern& pattern,
               const ir::ValueMap<Value>& replaced)
      : is_active(body, pattern),
        updates(body),
        primals(derivatives, updates, forward, reverse),
        adjoints(reverse, primals, is_active, updates),
        replaced_(replaced),
        derivatives_(derivatives),
        builder_(reverse) {}

  // Needs: the region has been entered.
  void sweep(const Region& region, ValueSpan yields, const Tangents& seeds) {
    for (std::size_t k = 0; k < seeds.size(); ++k) adjoints.add(yields[k], seeds[k]);
    for (Inst* inst : std::views::reverse(region.insts)) {
      builder_.origin = {inst->origin.location, true};
      if (is_active.touches(*inst)) reverse(*inst);
      primals.settle(*inst);
    }
  }

  const Activity is_active;
  const analysis::Updates updates;
  Primals primals;
  Adjoints adjoints;

 private:
  Tangents take_all(ValueSpan values) {
    Tangents taken;
    for (const Value value : values) taken.push_back(adjoints.take(value));
    return taken;
  }

  // In the value's own type, as a record or a loop needs it.
  Value take_exactly(Value value) { return builder_.convert(adjoints.take_or_zero(value).value, value.type()); }

  void enter(Inst& owner, std::size_t region, Value index = {}) {
    primals.enter(owner, region, index);
    adjoints.enter();
  }

  Values leave(OuterScalars& outer) {
    primals.leave();
    return outer.place(adjoints.leave());
  }

  // The region's own yields, if the reverse of its instruction has to give them too. Needs: it has just been entered.
  Values values_to_supply(const Inst& inst, const Region& region) {
    return primals.is_supplied(inst) ? primals.all(region.yields) : Values();
  }

  // Takes those from the end of the results.
  void supply(const Inst& inst, Values& results) {
    if (!primals.is_supplied(inst)) return;
    primals.supply(inst, ValueSpan(results).last(inst.results.size()));
    results.resize(results.size() - inst.results.size());
  }

  // Half a square is common, and so is the root of a sum of them.
  Value doubled(Value adjoint) {
    const Inst* product = ir::def_if(adjoint, Prim::kMul);
    return product != nullptr && product->operands[1].is_number(0.5) ? product->operands[0]
                                                                     : builder_.add(adjoint, adjoint);
  }

  void reverse_scalar(const Inst& inst) {
    Tangent adjoint = adjoints.take(inst.result());
    // Doubling the adjoint of a square, rather than its product, is work that can often leave the loop.
    const bool is_square = inst.is(Prim::kMul) && inst.operands[0] == inst.operands[1];
    if (is_square && adjoint.value) adjoint.value = doubled(adjoint.value);
    const Primal primal = [&](int position) {
      return primals(position == kResult ? inst.result() : inst.operands[static_cast<std::size_t>(position)]);
    };
    for (std::size_t k = is_square ? 1 : 0; k < inst.operands.size() && adjoint.value; ++k) {
      if (is_active(inst.operands[k]) && has_slope(inst.prim, k))
        adjoints.add(inst.operands[k], apply_slope(builder_, inst.prim, k, primal, adjoint));
    }
  }

  // An `if` or a checkpoint.
  void reverse_regions(Inst& inst) {
    const Tangents seeds = take_all(inst.results);
    OuterScalars outer;
    std::vector<Values> supplied;
    Values updated;
    for (std::size_t k = 0; k < seeds.size(); ++k) {
      const Value parent = updates.parent(inst.results[k]);
      if (parent && is_present(seeds[k]) && is_active(parent)) updated.push_back(parent);
    }
    const auto region = [&](std::size_t k) {
      enter(inst, k);
      for (const Value tensor : updated) adjoints.borrow(tensor);
      const Values values = values_to_supply(inst, inst.regions[k]);
      sweep(inst.regions[k], Values(inst.regions[k].yields), seeds);
      Values& last = supplied.emplace_back();
      for (const Value tensor : updated) last.push_back(adjoints.give_back(tensor));
      ir::append(last, values);
      return leave(outer);
    };
    Values sums;
    if (inst.op == Op::kIf) {
      const Value condition = primals(inst.operands[0]);
      Region then = builder_.branch_region(condition, true, [&] { return region(0); });
      Region otherwise = builder_.branch_region(condition, false, [&] { return region(1); });
      outer.pad(then.yields);
      outer.pad(otherwise.yields);
      ir::append(then.yields, supplied[0]);
      ir::append(otherwise.yields, supplied[1]);
      sums = builder_.join_branches(condition, std::move(then), std::move(otherwise));
      supply(inst, sums);
      for (const Value tensor : std::views::reverse(updated))
        adjoints.add(tensor, {sums.back(), true}), sums.pop_back();
    } else {
      Inst& checkpoint = builder_.enclose(inst, {});
      const Values yields = builder_.add_region(checkpoint, {}, [&](ValueSpan) { return region(0); });
      sums = builder_.finish(checkpoint, ir::types_of(yields));
    }
    for (std::size_t k = 0; k < sums.size(); ++k)
      adjoints.add(outer.values[k], {sums[k], outer.uses(outer.values[k]) < inst.regions.size()});
  }

  // When just one element of a parallel loop was read, as by `max`, only that iteration is reversed.
  bool reverse_one_iteration(Inst& loop) {
    Values used = loop.results;
    std::erase_if(used, [&](Value result) { return adjoints.is_zero(result); });
    const auto point = used.size() == 1 ? adjoints.only_point(used.front()) : std::nullopt;
    if (!point || loop.is_sequential() || !ir::written_roots(loop).empty()) return false;
    OuterScalars outer;
    const Values sums = builder_.loop(Value::integer(1), {}, [&](Value, ValueSpan) {
      primals.enter_iteration(loop, point->index);
      adjoints.enter();
      sweep(loop.body(), Values{ir::stacked_yield(used.front())}, {point->adjoint});
      ir::Iteration iteration;
      for (const Value sum : leave(outer)) iteration.add(sum, {ir::Combine::kSum, {}});
      return iteration;
    });
    for (std::size_t k = 0; k < sums.size(); ++k)
      adjoints.add(outer.values[k], {sums[k], outer.uses(outer.values[k]) == 0});
    return true;
  }

  void reverse_loop(Inst& loop) {
    if (reverse_one_iteration(loop)) return;
    const std::vector<bool> mask = is_active.mask(loop.carried());
    const Values states = select(loop.carried(), mask);
    Values initial;
    for (const Value last : select(loop.results, mask)) initial.push_back(take_exactly(last));
    const Tangents outputs = take_all(loop.output_results());
    Values yields = select(loop.next(), mask);
    ir::append(yields, loop.output_yields());
    const Value count = primals(loop.count());

    OuterScalars outer;
    const auto body = [&](Value step, ValueSpan carried) {
      const Value index = states.empty() ? step : builder_.sub(builder_.sub(count, Value::integer(1)), step);
      Tangents seeds;
      for (const Value adjoint : carried) seeds.push_back({adjoint, true});
      for (const Tangent& output : outputs) {
        const bool is_stack = output.value && output.value.type().is_tensor();
        seeds.push_back({is_stack ? builder_.index(output.value, index) : output.value, output.may_be_unused});
      }
      enter(loop, 0, index);
      const Values supplied = values_to_supply(loop, loop.body());
      sweep(loop.body(), yields, seeds);
      ir::Iteration iteration;
      for (const Value state : states) iteration.next.push_back(adjoints.take_or_zero(state).value);
      for (const Value sum : leave(outer)) iteration.add(sum, {ir::Combine::kSum, {}});
      for (const Value term : supplied) iteration.add(term, {ir::Combine::kSum, {}});
      return iteration;
    };
    Values results = builder_.loop(count, initial, body, {.invariant_axes = select(loop.loop->invariant_axes, mask)});
    supply(loop, results);

    Values inputs = select(loop.initial(), mask);
    ir::append(inputs, outer.values);
    const bool surely_runs = builder_.is_positive(count).is_boolean(true);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      adjoints.add(inputs[k], {results[k], k < states.size() || !surely_runs || outer.uses(inputs[k]) == 0});
    }
  }

  void reverse_call(Inst& call) {
    const Tangents seeds = take_all(call.results);
    Pattern pattern;
    Values tensors;
    Values scalars;
    bool has_output = std::ranges::any_of(seeds, is_present);
    const bool has_input =
        std::ranges::any_of(call.operands, [&](Value value) { return !value.type().is_ref && is_active(value); });
    for (const Value ref : ir::written_refs(call)) has_output |= is_present(adjoints.of_ref(ref));
    if (!has_input || !has_output) return;
    if (builder_.module()[call.callee].rules.reverse_pass) return reverse_by_rule(call, seeds);

    for (const Value operand : call.operands) {
      const Value finished = operand.type().is_ref ? adjoints.of_ref(operand).value : Value();
      pattern.params.push_back(operand.type().is_ref ? static_cast<bool>(finished) : is_active(operand));
      if (!pattern.params.back()) continue;
      if (operand.type().is_tensor()) tensors.push_back(finished ? finished : adjoints.accumulator(operand));
      if (!operand.type().is_tensor()) scalars.push_back(operand);
    }
    std::ranges::transform(seeds, std::back_inserter(pattern.results), is_present);
    const Passes passes = derivatives_.passes(call.callee, pattern);
    Values arguments = call.operands;
    std::erase_if(arguments, [](Value operand) { return operand.type().is_ref; });
    if (!passes.has_no_tape) arguments.push_back(primals.add_result(call, ir::kRecord));
    arguments = primals.all(arguments);
    for (const Tangent& seed : select(seeds, pattern.results)) arguments.push_back(seed.value);
    ir::append(arguments, tensors);
    call.callee = passes.forward;
    Values results = builder_.call(passes.reverse, arguments);
    supply(call, results);
    for (std::size_t k = 0; k < scalars.size(); ++k) adjoints.add(scalars[k], {results[k], true});
  }

  void reverse_by_rule(Inst& call, const Tangents& seeds) {
    const ir::Rules rules = builder_.module()[call.callee].rules;
    call.callee = rules.forward_pass;
    Values arguments = call.operands;
    for (const ir::Type type : builder_.module()[call.callee].results | std::views::drop(seeds.size()))
      arguments.push_back(primals.add_result(call, type));
    arguments = primals.all(arguments);
    Value is_unused = Value::boolean(true);
    for (std::size_t k = 0; k < seeds.size(); ++k) {
      if (!call.results[k].type().is_differentiable()) continue;
      const Tangent seed = is_present(seeds[k]) ? seeds[k] : adjoints.take_or_zero(call.results[k]);
      arguments.push_back(seed.value);
      if (!is_present(seeds[k])) continue;
      const bool may_vanish = seed.may_be_unused && !seed.value.type().is_tensor();
      is_unused =
          builder_.both(is_unused, may_vanish ? builder_.eq(seed.value, builder_.number(0)) : Value::boolean(false));
    }
    const Values results = builder_.call(rules.reverse_pass, arguments);
    const Values inputs = differentiable(call.operands);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!is_active(inputs[k])) continue;
      // The rule multiplies without guards. Only its NaNs are dropped, as a zero may have a tangent of its own.
      const auto drop_nan = [&](ValueSpan x) {
        return builder_.select(builder_.both(is_unused, builder_.ne(x[0], x[0])), builder_.number(0), x[0]);
      };
      adjoints.add(
          inputs[k],
          {is_unused.is_boolean(false) ? results[k] : ir::zip_scalars(builder_, {&results[k], 1}, drop_nan), true});
    }
  }

  void reverse_opaque(const Inst& inst) {
    Values reasons;
    for (const Tangent& seed : take_all(inst.results)) {
      if (is_present(seed)) reasons.push_back(seed.value);
    }
    if (reasons.empty()) return;
    const Values free = ir::free_values(inst);
    const Values inputs = select(free, is_active.mask(free));
    ir::append(reasons, primals.all(inputs));
    const Values results = missing_derivative(builder_, inst, "reverse", std::move(reasons), ir::types_of(inputs));
    for (std::size_t k = 0; k < inputs.size(); ++k) adjoints.add(inputs[k], {results[k], true});
  }

  // An element that was overwritten has no adjoint from here on.
  void reverse_set(const Inst& set) {
    const Value after = adjoints.take(set.result()).value;
    if (!after) return;
    const Values positions = primals.all(ir::positions_of(set));
    const Value element = ir::index_all(builder_, after, positions);
    if (set.has(ir::kAdds)) {
      adjoints.add(set.operands[0], {after, true});
    } else if (is_active(set.operands[0])) {
      const Value old = ir::lookup(replaced_, set.result());
      const Value zero = old ? builder_.freeze(primals.zeros_for(old)) : ir::zero_like(builder_, element);
      adjoints.add(set.operands[0],
                   {builder_.set(old ? builder_.convert(after, set.result().type()) : after, positions, zero), true});
    }
    adjoints.add(set.operands[1], {element, true});
  }

  void reverse_pack(const Inst& pack) {
    const Value record = adjoints.take(pack.result()).value;
    if (!record) return;
    const Values fields = differentiable(pack.operands);
    const Values parts = unpack_tangents(builder_, record, ir::types_of(fields), [&] {
      Values zeros;
      for (const Value field : fields)
        zeros.push_back(field.type().is_tensor() ? builder_.freeze(primals.zeros_for(field))
                                                 : Value::zero(field.type()));
      return zeros;
    });
    for (std::size_t k = 0; k < fields.size(); ++k) adjoints.add(fields[k], {parts[k], true});
  }

  void reverse_unpack(const Inst& unpack) {
    Values parts;
    for (const Value field : differentiable(unpack.results)) parts.push_back(take_exactly(field));
    adjoints.add(unpack.operands[0],
                 {builder_.emit({.op = Op::kPack, .flags = ir::kTangents}, std::move(parts), ir::kRecord), true});
  }

  void reverse(Inst& inst) {
    switch (inst.op) {
      case Op::kScalar: return reverse_scalar(inst);
      case Op::kIndex:
        if (inst.result().type().is_tensor()) return;
        if (const Tangent adjoint = adjoints.take(inst.result()); adjoint.value) adjoints.add_element(inst, adjoint);
        return;
      case Op::kLiteral:
        if (const Tangent rows = adjoints.take(inst.result()); rows.value) {
          for (std::int64_t k = 0; const Value row : inst.operands)
            adjoints.add(row, {builder_.index(rows.value, Value::integer(k++)), rows.may_be_unused});
        }
        return;
      case Op::kIf:
      case Op::kCheckpoint: return reverse_regions(inst);
      case Op::kLoop: return reverse_loop(inst);
      case Op::kCall: return reverse_call(inst);
      case Op::kExternal:
      case Op::kMissing: return reverse_opaque(inst);
      case Op::kAddTo:
        if (const Tangent row = adjoints.of_ref(inst.operands[0]); row.value && is_active(inst.operands[2])) {
          adjoints.add(inst.operands[2], {builder_.index(row.value, primals(inst.operands[1])), row.may_be_unused});
        }
        return;
      case Op::kFreeze: return adjoints.set_for_ref(inst.operands[0], adjoints.take(inst.result()));
      case Op::kThaw: return adjoints.add(inst.operands[0], adjoints.of_ref(inst.result()));
      case Op::kSet: return reverse_set(inst);
      case Op::kPack: return reverse_pack(inst);
      case Op::kUnpack: return reverse_unpack(inst);
      case Op::kRebox:
      case Op::kSize:
      case Op::kStopGradient:
      case Op::kBench:
      case Op::kSparsity:
      case Op::kCheck:
      case Op::kPrint:
      case Op::kZeros:
      case Op::kZerosLike:
        return;
      KSC_CASES_NEVER_DIFFERENTIATED:
        never_differentiated();
    }
  }

  const ir::ValueMap<Value>& replaced_;
  Derivatives& derivatives_;
  Builder& builder_;
};

}  // namespace

void define_reverse(Derivatives& derivatives, FunctionId source, const Pattern& pattern, FunctionId target) {
  const ir::Function& function = derivatives.module()[source];
  Builder builder(derivatives.module(), derivatives.module()[target]);
  const ValueSpan params = ValueSpan(builder.params()).first(function.params.size());
  Region body;
  ir::ValueMap<Value> replaced;
  if (function.rules.reverse_pass) {
    body = {ir::to_values(params), {}, builder.call(source, params)};
    body.insts = builder.insts();
  } else {
    body = copy_forward_sweep(builder, function.body, pattern, derivatives.checkpointing(), replaced);
  }

  const Values yields = select(body.yields, pattern.results);
  const std::vector<ir::Type> declared = select(function.results, pattern.results);
  Tangents seeds;
  for (const Value seed : ValueSpan(builder.params()).subspan(params.size())) {
    ir::check_same_shape(builder, declared[seeds.size()], seed, yields[seeds.size()], ir::Failure::kTangent);
    seeds.push_back({seed});
  }
  ReverseSweep sweep(derivatives, builder, builder, body, pattern, replaced);
  sweep.primals.enter_shared(body);
  sweep.adjoints.enter();
  sweep.sweep(body, yields, seeds);
  Values results = body.yields;
  for (const Value param : select(params, pattern.params)) results.push_back(sweep.adjoints.take_or_zero(param).value);
  builder.finish(results);
}

void define_passes(Derivatives& derivatives, FunctionId source, const Pattern& pattern, Passes targets) {
  ir::Module& module = derivatives.module();
  ir::Function unused{ir::Signature(module[source])};
  Builder forward(module, targets.has_no_tape ? unused : module[targets.forward]);
  Builder reverse(module, module[targets.reverse]);
  ir::ValueMap<Value> replaced;
  const Region body = copy_forward_sweep(forward, module[source].body, pattern, derivatives.checkpointing(), replaced);
  ReverseSweep sweep(derivatives, forward, reverse, body, pattern, replaced);

  auto param = reverse.params().begin() +
               std::ranges::count(body.params, false, [](Value value) { return value.type().is_ref; });
  const auto recurses = [&](const Inst& inst) {
    return ir::contains(inst, [&](const Inst& inner) { return inner.callee == source; });
  };
  targets.has_no_tape ? sweep.primals.enter_function(body, reverse.params(), recurses)
                      : sweep.primals.enter_function(body, reverse.params(), *param++);
  const Values supplied = targets.has_no_tape ? sweep.primals.all(body.yields) : Values();
  sweep.adjoints.enter();
  const Values yields = select(body.yields, pattern.results);
  Tangents seeds;
  while (seeds.size() < yields.size()) seeds.push_back({*param++, true});
  Values scalars;
  for (const Value input : select(body.params, pattern.params)) {
    if (input.type().is_ref) {
      sweep.adjoints.set_for_ref(input, {*param++, true});
    } else if (input.type().is_tensor()) {
      sweep.adjoints.set_accumulator(input, *param++);
    } else {
      scalars.push_back(input);
    }
  }
  sweep.sweep(body, yields, seeds);
  for (Value& scalar : scalars) scalar = sweep.adjoints.take_or_zero(scalar).value;
  sweep.primals.leave();
  ir::append(scalars, supplied);
  reverse.finish(scalars);
  if (targets.has_no_tape) {
    reverse.remark({module[source].location}, "it is linear in its recursive calls, so its reverse pass keeps no tape");
    return order_by_use(module[targets.reverse].body);
  }

  const Values& fields = sweep.primals.record_fields();
  Values results = body.yields;
  results.push_back(fields.empty() ? Value::zero(ir::kRecord) : forward.emit({.op = Op::kPack}, fields, ir::kRecord));
  forward.finish(results);
}

}  // namespace ksc::ad
