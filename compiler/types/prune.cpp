#include "types/prune.h"

#include <algorithm>
#include <vector>

#include "support/overloaded.h"

namespace ksc::types {
namespace {

// Visits a `let` from its body back to its first binding, so that all uses of a variable come before its binder.
class Pruner {
 public:
  Pruner(Program& program, int variable_count) : program_(program), used_(variable_count) {}

  void visit(ExprId& id) {
    std::visit(Overloaded{
                   [](Literal&) {},
                   [](Dummy&) {},
                   [&](Variable& variable) { used_[variable.id.index()] = true; },
                   [&](MakeTuple& tuple) {
                     for (ExprId& part : tuple.parts) visit(part);
                   },
                   [&](Let& let) {
                     visit_let(let);
                     if (let.bindings.empty()) id = let.body;
                   },
                   [&](If& branch) {
                     visit(branch.condition);
                     visit(branch.then);
                     visit(branch.otherwise);
                   },
                   [&](Assert& assertion) {
                     visit(assertion.condition);
                     visit(assertion.body);
                   },
                   [&](Lambda& lambda) { visit(lambda.body); },
                   [&](Call& call) { visit(call.argument); },
                   [&](PrimitiveCall& call) { visit(call.argument); },
               },
               program_.exprs[id.index()].form);
  }

 private:
  void visit_let(Let& let) {
    visit(let.body);
    for (auto binding = let.bindings.rbegin(); binding != let.bindings.rend(); ++binding) {
      if (is_used(*binding)) visit(binding->value);
    }
    std::erase_if(let.bindings, [&](const Binding& binding) { return !is_used(binding); });
  }

  bool is_used(const Binding& binding) const {
    return std::any_of(binding.variables.begin(), binding.variables.end(),
                       [&](VariableId id) { return used_[id.index()]; });
  }

  Program& program_;
  std::vector<bool> used_;
};

}  // namespace

void remove_unused_bindings(Program& program, Defined& function) {
  Pruner(program, function.variable_count).visit(function.body);
}

}  // namespace ksc::types
