#include "transform/fuse.h"

namespace ksc::transform {
namespace {

using namespace ir;

// Two loops often yield the same thing, as a forward sweep and its recomputation do.
std::size_t add_once(Iteration& iteration, Value yield, const Output& output) {
  for (std::size_t k = 0; k < iteration.yields.size(); ++k) {
    const Output& other = iteration.outputs[k];
    if (iteration.yields[k] == yield && other.combine == output.combine && other.row_sizes == output.row_sizes)
      return k;
  }
  iteration.add(yield, output);
  return iteration.yields.size() - 1;
}

}  // namespace

void Fuser::fuse(std::span<const Inst* const> loops) {
  const Origin outer = std::exchange(builder.origin, loops.back()->origin);
  std::vector<std::pair<Value, std::size_t>> places;
  const auto body = [&](Value index, ValueSpan) {
    Iteration joint;
    for (const Inst* loop : loops) {
      const Iteration part = iterate(*loop, index, {});
      for (std::size_t k = 0; k < part.yields.size(); ++k) {
        rows_[loop->results[k]] = part.yields[k];
        places.emplace_back(loop->results[k], add_once(joint, part.yields[k], part.outputs[k]));
      }
    }
    return joint;
  };
  const Values results = builder.loop(map(loops.front()->count()), {}, body, form_of(*loops.front()));
  for (const auto& [result, place] : places) {
    rows_.erase(result);
    bind(result, results[place]);
  }
  builder.origin = outer;
}

void Fuser::visit(const Inst& inst) {
  const Value row = inst.op == Op::kIndex ? lookup(rows_, inst.operands[0]) : Value();
  row ? bind(inst.result(), row) : copy(inst);
}

Value inline_row(Builder& builder, Value stack, Value position) {
  const Inst& producer = *stack.def();
  return Rewriter(builder).splice(producer.body(), Values{position})[producer.position_of(stack)];
}

}  // namespace ksc::transform
