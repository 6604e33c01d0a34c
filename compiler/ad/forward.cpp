// Forward mode: each instruction is copied, and makes the tangents of its active results beside them.
#include "ad/forward.h"

#include <algorithm>

#include "ad/activity.h"
#include "ad/partials.h"
#include "ad/tracing.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

class ForwardMode : public ir::Rewriter {
 public:
  ForwardMode(Builder& target, Derivatives& derivatives, const Activity& is_active, Tracing tracing)
      : Rewriter(target), derivatives_(derivatives), is_active_(is_active), tracing_(tracing) {}

  void bind_tangents(ValueSpan old, ValueSpan tangents) {
    for (std::size_t k = 0; k < old.size(); ++k) tangents_[old[k]] = tangents[k];
  }

  // The region's yields, then the tangents of those in the mask.
  Values splice_with_tangents(const Region& region, ValueSpan arguments, const std::vector<bool>& mask) {
    Values yields = splice(region, arguments);
    ir::append(yields, tangents(select(region.yields, mask)));
    return yields;
  }

 private:
  ir::Type tangent_type_of(Value value) const { return tangent_type(value.type(), tracing_); }
  Value zero_tangent(Value value) {
    const ir::Type type = tangent_type_of(value);
    return builder.convert(ir::fill_like(builder, value, Value::zero({type.scalar})), type);
  }
  Value tangent(Value old) {
    const Value known = ir::lookup(tangents_, old);
    return known ? known : zero_tangent(map(old));
  }
  Values tangents(ValueSpan old) {
    Values all;
    for (const Value value : old) all.push_back(tangent(value));
    return all;
  }
  Values active(ValueSpan old) const { return select(old, is_active_.mask(old)); }

  // From the results of a new instruction: those of the old one, then the tangents of the active ones.
  void bind_results(const Inst& inst, ValueSpan results) {
    bind_all(inst.results, results);
    bind_tangents(active(inst.results), results.subspan(inst.results.size()));
  }

  Value scalar_tangent(const Inst& inst) {
    if (inst.is(Prim::kSelect))
      return builder.select(map(inst.operands[0]), tangent(inst.operands[1]), tangent(inst.operands[2]));
    if (tracing_ != Tracing::kNone) {
      Values nodes;
      for (const Value operand : inst.operands)
        nodes.push_back(has_slope(inst.prim, nodes.size()) ? tangent(operand) : Value::zero(ir::kRecord));
      return trace_scalar(builder, inst.prim, nodes, tracing_);
    }
    const Primal primal = [&](int position) {
      return map(position == kResult ? inst.result() : inst.operands[static_cast<std::size_t>(position)]);
    };
    Value total;
    for (std::size_t k = 0; k < inst.operands.size(); ++k) {
      if (!is_active_(inst.operands[k]) || !has_slope(inst.prim, k)) continue;
      const Value part =
          apply_slope(builder, inst.prim, k, primal, {tangent(inst.operands[k]), is_guard_operand(inst.prim, k)}).value;
      total = total ? builder.add(total, part) : part;
    }
    return total;
  }

  void visit_loop(const Inst& loop) {
    const std::vector<bool> carried_mask = is_active_.mask(loop.carried());
    const std::vector<bool> output_mask = is_active_.mask(loop.output_results());
    const std::size_t carried_count = loop.carried_count();
    Values initial = in_types_of(loop.initial(), map_all(loop.initial()));
    ir::append(initial,
               in_types_of(select(loop.initial(), carried_mask), tangents(select(loop.initial(), carried_mask))));
    ir::LoopForm form = form_of(loop);
    for (const std::uint64_t axes : select(loop.loop->invariant_axes, carried_mask))
      form.invariant_axes.push_back(axes);

    const auto body = [&](Value index, ValueSpan carried) {
      bind_tangents(select(loop.carried(), carried_mask), carried.subspan(carried_count));
      ir::Iteration iteration = iterate(loop, index, carried.first(carried_count));
      ir::append(iteration.next, tangents(select(loop.next(), carried_mask)));
      for (std::size_t k = 0; k < output_mask.size(); ++k) {
        if (output_mask[k]) iteration.add(tangent(loop.output_yields()[k]), iteration.outputs[k]);
      }
      return iteration;
    };
    const Values results = builder.loop(map(loop.count()), initial, body, std::move(form));
    const ValueSpan finals = ValueSpan(loop.results).first(carried_count);
    const ValueSpan outputs = ValueSpan(results).subspan(initial.size());
    bind_all(finals, results);
    bind_tangents(select(finals, carried_mask), ValueSpan(results).subspan(carried_count));
    bind_all(loop.output_results(), outputs);
    bind_tangents(select(loop.output_results(), output_mask), outputs.subspan(output_mask.size()));
  }

  Values in_types_of(ValueSpan old, Values values) {
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = builder.convert(values[k], old[k].type().with_scalar(values[k].type().scalar));
    return values;
  }

  void visit_regions(const Inst& inst) {
    const std::vector<bool> mask = is_active_.mask(inst.results);
    const auto region = [&](std::size_t k) { return splice_with_tangents(inst.regions[k], {}, mask); };
    if (inst.op == Op::kIf)
      return bind_results(inst, builder.branch(
                                    map(inst.operands[0]), [&] { return region(0); }, [&] { return region(1); }));
    Inst& checkpoint = builder.enclose(inst, {});
    const Values yields = builder.add_region(checkpoint, {}, [&](ValueSpan) { return region(0); });
    bind_results(inst, builder.finish(checkpoint, ir::types_of(yields)));
  }

  void visit_call(const Inst& call) {
    const Pattern pattern{is_active_.mask(call.operands), is_active_.mask(call.results), tracing_};
    const bool has_input =
        std::ranges::any_of(call.operands, [&](Value value) { return !value.type().is_ref && is_active_(value); });
    if (!has_input) return copy(call);
    const Values arguments = map_all(call.operands);
    bind_results(call,
                 call_forward(derivatives_, builder, call.callee, pattern, arguments, tangents(active(call.operands))));
  }

  // For the instructions that are copied as they are: the tangents of their results, in order.
  Values tangents_beside(const Inst& inst) {
    switch (inst.op) {
      case Op::kScalar: return {scalar_tangent(inst)};
      case Op::kIndex: return {builder.index(tangent(inst.operands[0]), map(inst.operands[1]))};
      case Op::kLiteral: return {builder.stack(tangent_type_of(map(inst.result())), tangents(inst.operands))};
      case Op::kSet: {
        const Value tensor = builder.convert(tangent(inst.operands[0]),
                                             tangent(inst.operands[0]).type().join(map(inst.result()).type()));
        return {builder.set(tensor, map_all(ir::positions_of(inst)), tangent(inst.operands[1]), inst.flags)};
      }
      case Op::kThaw: return {builder.thaw(tangent(inst.operands[0]))};
      case Op::kRebox: return {tangent(inst.operands[0])};
      case Op::kZeros: return {builder.zeros(tangent_type_of(inst.result()).scalar, map_all(inst.operands))};
      case Op::kZerosLike: {
        const Value model = map(inst.operands[0]);
        return {builder.zeros_like(tracing_ == Tracing::kNone ? model : zero_tangent(model))};
      }
      case Op::kAddTo:
        return builder.add_to(tangent(inst.operands[0]), map(inst.operands[1]), tangent(inst.operands[2])), Values();
      case Op::kFreeze: return {builder.freeze(tangent(inst.operands[0]))};
      case Op::kPack: {
        const Values fields = differentiable(inst.operands);
        return {builder.emit({.op = Op::kPack, .flags = ir::kTangents}, in_types_of(fields, tangents(fields)),
                             ir::kRecord)};
      }
      case Op::kUnpack: {
        const Values fields = differentiable(inst.results);
        std::vector<ir::Type> types;
        for (const Value field : fields) types.push_back(tangent_type_of(field));
        const Values all = unpack_tangents(builder, tangent(inst.operands[0]), types, [&] { return tangents(fields); });
        return select(all, is_active_.mask(fields));
      }
      case Op::kExternal:
      case Op::kMissing: {
        if (tracing_ != Tracing::kNone)
          return trace_densely(builder, tangents(active(ir::free_values(inst))), map_all(active(inst.results)),
                               tracing_);
        Values inputs = map_all(active(ir::free_values(inst)));
        ir::append(inputs, tangents(active(ir::free_values(inst))));
        return missing_derivative(builder, inst, "forward", std::move(inputs), ir::types_of(active(inst.results)));
      }
      case Op::kIf:
      case Op::kLoop:
      case Op::kCheckpoint:
      case Op::kCall:
      case Op::kSize:
      case Op::kStopGradient:
      case Op::kBench:
      case Op::kSparsity:
      case Op::kCheck:
      case Op::kPrint:
      KSC_CASES_NEVER_DIFFERENTIATED:
        break;
    }
    never_differentiated();
  }

  void visit(const Inst& inst) override {
    if (is_opaque_ || !is_active_.touches(inst)) return copy(inst);
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIf || inst.op == Op::kCheckpoint) return visit_regions(inst);
    if (inst.op == Op::kCall) return visit_call(inst);
    is_opaque_ = true;
    copy(inst);
    is_opaque_ = false;
    bind_tangents(active(inst.results), tangents_beside(inst));
  }

  Derivatives& derivatives_;
  const Activity& is_active_;
  const Tracing tracing_;
  ir::ValueMap<Value> tangents_;
  bool is_opaque_ = false;  // Inside a lambda that C++ calls.
};

Values call_forward_rule(Builder& builder, FunctionId callee, const Pattern& pattern, ValueSpan arguments,
                         ValueSpan tangents) {
  const ir::Function& function = builder.module()[callee];
  Values results = builder.call(callee, arguments);
  Values operands = ir::to_values(arguments);
  auto given = tangents.begin();
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k].type().is_differentiable())
      operands.push_back(pattern.params[k] ? *given++ : ir::zero_like(builder, arguments[k]));
  }
  const Values all = builder.call(function.rules.forward, operands);
  auto next = all.begin();
  for (std::size_t k = 0; k < function.results.size(); ++k) {
    if (!function.results[k].is_differentiable()) continue;
    const Value tangent = *next++;
    if (!pattern.results[k]) continue;
    ir::check_same_shape(builder, function.results[k], tangent, results[k], ir::Failure::kTangent);
    results.push_back(tangent);
  }
  return results;
}

}  // namespace

Values call_forward(Derivatives& derivatives, Builder& builder, FunctionId callee, const Pattern& pattern,
                    ValueSpan arguments, ValueSpan tangents) {
  if (pattern.tracing != Tracing::kNone && builder.module()[callee].rules.any()) {
    Values results = builder.call(callee, arguments);
    ir::append(results, trace_densely(builder, tangents, select(results, pattern.results), pattern.tracing));
    return results;
  }
  if (builder.module()[callee].rules.forward) return call_forward_rule(builder, callee, pattern, arguments, tangents);
  Values operands = ir::to_values(arguments);
  ir::append(operands, tangents);
  return builder.call(derivatives.forward(callee, pattern), operands);
}

void define_forward(Derivatives& derivatives, FunctionId source, const Pattern& pattern, FunctionId target) {
  const Region& body = derivatives.module()[source].body;
  const Activity activity(body, pattern);
  Builder builder(derivatives.module(), derivatives.module()[target]);
  ForwardMode mode(builder, derivatives, activity, pattern.tracing);
  const ValueSpan params = builder.params();
  mode.bind_tangents(select(body.params, pattern.params), params.subspan(body.params.size()));
  builder.finish(mode.splice_with_tangents(body, params, pattern.results));
}

}  // namespace ksc::ad
