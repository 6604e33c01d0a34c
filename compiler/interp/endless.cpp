#include "interp/endless.h"

#include <set>
#include <vector>

#include "types/reach.h"

namespace ksc::interp {
namespace {

// Looks for a branch that ends in anything but a call of a function with a body.
bool has_way_out(const types::Program& program, types::FunctionId start) {
  std::set<types::FunctionId> entered;
  std::vector<types::ExprId> tails;
  const auto enter = [&](types::FunctionId id) {
    const auto* defined = std::get_if<types::Defined>(&program[id].definition);
    // In reverse mode a hand-written forward pass runs in place of the body.
    if (defined == nullptr || program[id].rules.forward_pass) return false;
    if (entered.insert(id).second) tails.push_back(defined->body);
    return true;
  };
  if (!enter(start)) return true;
  while (!tails.empty()) {
    const auto& form = program[tails.back()].form;
    tails.pop_back();
    if (const auto* let = std::get_if<types::Let>(&form)) {
      tails.push_back(let->body);
    } else if (const auto* assertion = std::get_if<types::Assert>(&form)) {
      tails.push_back(assertion->body);
    } else if (const auto* branch = std::get_if<types::If>(&form)) {
      tails.insert(tails.end(), {branch->then, branch->otherwise});
    } else if (const auto* call = std::get_if<types::Call>(&form); call == nullptr || !enter(call->callee)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool is_endless(const types::Program& program, types::FunctionId function) {
  return !has_way_out(program, function) && !types::reach_from(program, function).prints;
}

}  // namespace ksc::interp
