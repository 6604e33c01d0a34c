#include "types/reach.h"

#include "support/overloaded.h"

namespace ksc::types {

Reach reach_from(const Program& program, FunctionId root) {
  Reach reached;
  std::vector<ExprId> pending;
  const auto reach = [&](FunctionId function) {
    while (function && reached.functions.insert(function).second) {
      const auto& definition = program[function].definition;
      if (const auto* defined = std::get_if<Defined>(&definition)) pending.push_back(defined->body);
      function = std::holds_alternative<Derived>(definition) ? std::get<Derived>(definition).of : FunctionId();
    }
  };
  const Overloaded look_inside{
      [&](const MakeTuple& tuple) { pending.insert(pending.end(), tuple.parts.begin(), tuple.parts.end()); },
      [&](const Let& let) {
        for (const Binding& binding : let.bindings) pending.push_back(binding.value);
        pending.push_back(let.body);
      },
      [&](const If& choice) {
        pending.insert(pending.end(), {choice.condition, choice.then, choice.otherwise});
      },
      [&](const Assert& assertion) {
        pending.insert(pending.end(), {assertion.condition, assertion.body});
      },
      [&](const Lambda& lambda) { pending.push_back(lambda.body); },
      [&](const PrimitiveCall& call) {
        pending.push_back(call.argument);
        reached.prints |= call.primitive == Primitive::kPrint || call.primitive == Primitive::kTrace;
      },
      [&](const Call& call) {
        pending.push_back(call.argument);
        reach(call.callee);
      },
      [](const Literal&) {},
      [](const Variable&) {},
      [](const Dummy&) {},
  };
  for (reach(root); !pending.empty();) {
    const ExprId expr = pending.back();
    pending.pop_back();
    std::visit(look_inside, program[expr].form);
  }
  return reached;
}

}  // namespace ksc::types
