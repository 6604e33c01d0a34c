#include "types/prune.h"

#include <algorithm>
#include <vector>

namespace ksc::types {
namespace {

// Visits a `let` from its body back to its first binding, so that all uses of a variable come before its binder.
class Pruner {
 public:
  Pruner(Program& program, int variable_count) : program_(program), used_(variable_count) {}

  void visit(ExprId& id) {
    auto& form = program_.exprs[id.index()].form;
    if (const auto* variable = std::get_if<Variable>(&form)) used_[variable->id.index()] = true;
    auto* let = std::get_if<Let>(&form);
    if (let == nullptr) return for_each_child(form, [&](ExprId& child) { visit(child); });
    visit_let(*let);
    if (let->bindings.empty()) id = let->body;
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
