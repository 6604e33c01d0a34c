#include "types/reach.h"

namespace ksc::types {

Reach reach_from(const Program& program, FunctionId root) {
  Reach reached;
  for (std::vector pending = {root}; !pending.empty();) {
    const FunctionId function = pending.back();
    pending.pop_back();
    if (!reached.functions.insert(function).second) continue;
    const auto& definition = program[function].definition;
    if (const auto* derived = std::get_if<Derived>(&definition)) pending.push_back(derived->of);
    if (!std::holds_alternative<Defined>(definition)) continue;
    walk(program, std::get<Defined>(definition).body, [&](const Expr& expr) {
      if (const auto* call = std::get_if<Call>(&expr.form)) pending.push_back(call->callee);
      if (const auto* call = std::get_if<PrimitiveCall>(&expr.form))
        reached.prints |= call->primitive == Primitive::kPrint || call->primitive == Primitive::kTrace;
    });
  }
  return reached;
}

}  // namespace ksc::types
