#include "transform/speculate.h"

#include "ir/tensors.h"

namespace ksc::transform {

using namespace ir;

Value speculate(Builder& builder, Value value, const std::function<Value(Value)>& known, Value missing) {
  if (const Value copy = known(value)) return copy;
  const Inst& def = *value.def();
  const auto find = [&](Value part) { return speculate(builder, part, known, missing); };
  if (def.op == Op::kIf) {
    const auto side = [&](std::size_t k) {
      return [&, k] { return find(def.regions[k].yields[def.position_of(value)]); };
    };
    return choose(builder, find(def.operands[0]), side(0), side(1));
  }
  Values operands;
  for (const Value operand : def.operands) operands.push_back(find(operand));
  if (def.op == Op::kScalar) return builder.scalar(def.prim, std::move(operands));
  const auto load = [&] { return builder.index(operands[0], operands[1]); };
  return value.type().is_tensor()
             ? load()
             : choose(builder, is_element(builder, operands[0], operands[1]), load, [&] { return missing; });
}

}  // namespace ksc::transform
