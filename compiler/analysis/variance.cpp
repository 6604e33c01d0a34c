#include "analysis/variance.h"

#include <utility>

#include "ir/walk.h"

namespace ksc::analysis {

using namespace ir;

Variance::Variance(const Inst& loop, Override override) : override_(std::move(override)) {
  analyze_loop(loop, loop.index().depth() - 1);
}

Loops Variance::varying_loops(ValueSpan values, Loops loops) const {
  std::erase_if(loops, [&](const Inst* loop) { return !varies(values, *loop); });
  return loops;
}

std::uint64_t Variance::of(ValueSpan values) const {
  std::uint64_t bits = 0;
  for (const Value value : values) bits |= lookup(depths_, value);
  return bits;
}

std::uint64_t Variance::of_inputs(const Inst& inst, int depth) const {
  if (const Value input = override_ ? override_(inst) : Value()) return lookup(depths_, input);
  // What goes into a reference is not traced, and may be anything in reach.
  if (has(inst.op, kAllocates)) return up_to(depth);
  const bool passes_yields_on = inst.op == Op::kIf || inst.op == Op::kCheckpoint;
  return inst.regions.empty() || passes_yields_on ? of(inst.operands) : of(free_values(inst));
}

void Variance::analyze_loop(const Inst& loop, int depth) {
  const Values ends = {loop.count(), loop.loop->is_conditional ? loop.body().yields.back() : loop.count()};
  // The state varies with those too, as it stops changing at a step that does.
  const auto spread = [&](ValueSpan sources) {
    bool changed = false;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      const std::uint64_t bits = of(Values{sources[k], loop.carried()[k]}) | of(ends) | bit(depth + 1);
      changed |= std::exchange(depths_[loop.carried()[k]], bits) != bits;
    }
    return changed;
  };
  depths_[loop.index()] = bit(depth + 1);
  spread(loop.initial());
  do analyze(loop.body(), depth + 1);
  while (spread(loop.next()));
  const std::uint64_t steps = of(ends);
  for (std::size_t k = 0; k < loop.results.size(); ++k) {
    const bool is_state = k < loop.carried_count();
    const std::uint64_t sizes = is_state ? 0 : of(loop.loop->outputs[k - loop.carried_count()].row_sizes);
    depths_[loop.results[k]] =
        (steps | sizes | lookup(depths_, is_state ? loop.carried()[k] : loop.body().yields[k])) & up_to(depth);
  }
}

void Variance::analyze(const Region& region, int depth) {
  for (const Inst* inst : region.insts) {
    if (inst->loop) {
      analyze_loop(*inst, depth);
      continue;
    }
    for (const Region& inner : inst->regions) analyze(inner, depth + 1);
    const std::uint64_t inputs = inst->results.empty() ? 0 : of_inputs(*inst, depth);
    for (std::size_t k = 0; k < inst->results.size(); ++k) {
      std::uint64_t bits = inputs;
      if (inst->op == Op::kIf || inst->op == Op::kCheckpoint) {
        for (const Region& inner : inst->regions) bits |= lookup(depths_, inner.yields[k]);
      }
      if ((bits &= up_to(depth)) != 0) depths_[inst->results[k]] = bits;
    }
  }
}

}  // namespace ksc::analysis
