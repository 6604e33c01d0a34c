#include "ir/rewriter.h"

namespace ksc::ir {

Value Rewriter::map(Value old) {
  const auto found = copies_.find(old);
  return found == copies_.end() ? old : builder.facts().canonical(found->second);
}

Values Rewriter::map_all(ValueSpan old) {
  Values copies;
  copies.reserve(old.size());
  for (const Value value : old) copies.push_back(map(value));
  return copies;
}

void Rewriter::bind_all(ValueSpan old, ValueSpan copies) {
  for (std::size_t k = 0; k < old.size(); ++k) bind(old[k], copies[k]);
}

Values Rewriter::splice(const Region& region, ValueSpan arguments) {
  bind_all(region.params, arguments);
  for (const Inst* inst : region.insts) rewrite(*inst);
  return map_all(region.yields);
}

void Rewriter::rewrite(const Inst& inst) {
  const Origin outer = std::exchange(builder.origin, inst.origin);
  visit(inst);
  builder.origin = outer;
}

void Rewriter::copy(const Inst& inst) { bind_all(inst.results, copy_results(inst)); }

Values Rewriter::copy_loop(const Inst& loop, const Builder::MakeIteration& body) {
  const Value count = map(loop.count());
  return builder.loop(count, initial_values(loop), body, form_of(loop));
}

Values Rewriter::initial_values(const Inst& loop) {
  Values initial = map_all(loop.initial());
  for (std::size_t k = 0; k < initial.size(); ++k) {
    if (!initial[k].type().is_tensor()) continue;
    // A carried tensor becomes dense once it both starts so and is made so.
    initial[k] =
        builder.convert(initial[k], without_rebox(initial[k]).type().join(without_rebox(loop.next()[k]).type()));
  }
  return initial;
}

LoopForm Rewriter::form_of(const Inst& loop) {
  LoopForm form = *loop.loop;
  form.outputs.clear();
  return form;
}

Iteration Rewriter::iterate(const Inst& loop, Value index, ValueSpan carried) {
  Iteration iteration;
  iteration.outputs = loop.loop->outputs;
  for (Output& output : iteration.outputs) output.row_sizes = map_all(output.row_sizes);
  Values arguments = {index};
  append(arguments, carried);
  const Values yields = splice(loop.body(), arguments);
  iteration.next = to_values(ValueSpan(yields).first(loop.carried_count()));
  iteration.yields = to_values(ValueSpan(yields).subspan(loop.carried_count(), iteration.outputs.size()));
  if (loop.loop->is_conditional) iteration.proceed = yields.back();
  if (const Region* combiner = loop.combiner())
    iteration.combiner = [this, combiner](ValueSpan states) { return splice(*combiner, states); };
  return iteration;
}

Values Rewriter::copy_enclosed(const Inst& inst) {
  Values operands = map_all(inst.operands);
  for (std::size_t k = 0; k < operands.size(); ++k) operands[k] = builder.convert(operands[k], inst.operands[k].type());
  if (inst.regions.empty()) return builder.emit(inst, std::move(operands), types_of(inst.results));
  Inst& copy = builder.enclose(inst, std::move(operands));
  for (const Region& region : inst.regions) {
    builder.add_region(copy, types_of(region.params), [&](ValueSpan params) {
      Values yields = splice(region, params);
      if (inst.op != Op::kExternal) return yields;
      for (std::size_t k = 0; k < yields.size(); ++k) yields[k] = builder.convert(yields[k], region.yields[k].type());
      return yields;
    });
  }
  return builder.finish(copy, types_of(inst.op == Op::kCheckpoint ? copy.body().yields : inst.results));
}

Values Rewriter::copy_results(const Inst& inst) {
  const auto operand = [&](std::size_t position) { return map(inst.operands[position]); };
  switch (inst.op) {
    case Op::kScalar: return {builder.scalar(inst.prim, map_all(inst.operands))};
    case Op::kSize: return {builder.size(operand(0), inst.axis)};
    case Op::kIndex: return {builder.index(operand(0), operand(1))};
    case Op::kLiteral: {
      Values rows = map_all(inst.operands);
      Type row = without_rebox(rows.front()).type();
      for (const Value other : rows) row = row.join(without_rebox(other).type());
      const Value literal = builder.literal(row, rows);
      if (literal.type().rank() >= inst.result().type().rank()) return {literal};
      // What was dense stays so, even if the sizes no longer show why.
      return {builder.stack(inst.result().type(), std::move(rows))};
    }
    case Op::kSet: {
      // A new row may differ in size from the others, so its box stays.
      const Value tensor =
          inst.operands[1].type().is_tensor() ? builder.convert(operand(0), inst.result().type()) : operand(0);
      return {builder.set(tensor, map_all(positions_of(inst)), operand(1), inst.flags)};
    }
    // Each use that needs the boxes asks for them again.
    case Op::kRebox: return {operand(0)};
    case Op::kStopGradient: return {builder.emit(inst, {operand(0)}, operand(0).type())};
    case Op::kIf:
      return builder.branch(
          operand(0), [&] { return splice(inst.regions[0], {}); }, [&] { return splice(inst.regions[1], {}); });
    case Op::kLoop:
      return copy_loop(inst, [&](Value index, ValueSpan carried) { return iterate(inst, index, carried); });
    case Op::kCall: return builder.call(inst.callee, map_all(inst.operands));
    case Op::kCheck:
      builder.check(operand(0), inst.failure, map_all(ValueSpan(inst.operands).subspan(1)), inst.text);
      return {};
    case Op::kZeros: return {builder.zeros(inst.result().type().scalar, map_all(inst.operands))};
    case Op::kZerosLike: return {builder.zeros_like(operand(0))};
    case Op::kThaw: return {builder.thaw(operand(0))};
    case Op::kMutable:
    case Op::kAllocate: return {builder.allocate(inst.result().type(), map_all(inst.operands), inst.op)};
    case Op::kAddTo: builder.add_to(operand(0), operand(1), operand(2)); return {};
    case Op::kStore: builder.store(operand(0), operand(1), operand(2)); return {};
    case Op::kFreeze: return {builder.freeze(operand(0))};
    case Op::kCheckpoint:
    case Op::kForward:
    case Op::kReverse:
    case Op::kExternal:
    case Op::kBench:
    case Op::kSparsity:
    case Op::kMissing:
    case Op::kPrint:
    case Op::kPack:
    case Op::kUnpack:
    case Op::kKernel:
    case Op::kClear:
    case Op::kBarrier:
    case Op::kStage:
    case Op::kUnstage:
    case Op::kPrefetch:
    case Op::kLoadRows:
    case Op::kStoreRows:
    case Op::kAddRows:
    case Op::kMerge:
    case Op::kSegment:
    case Op::kRagged:
    case Op::kLoadLanes:
    case Op::kStoreLanes:
    case Op::kAddLanes: return copy_enclosed(inst);
    case Op::kContract: return operand(0).is_constant() ? Values() : copy_enclosed(inst);
  }
  return {};
}

}  // namespace ksc::ir
