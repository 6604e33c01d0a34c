#include "interp/reverse_pass.h"

#include <utility>

namespace ksc::interp {

void ReversePass::add_adjoint(const Datum& x, const Datum& adjoint) {
  const std::uint32_t node = tape_.node_of(x);
  if (node != Tape::kConstant) accumulate(node, {context_, kAccumulate.name, adjoint});
}

Datum ReversePass::adjoint_of(const Datum& x) const { return round_total(context_, adjoints_[tape_.node_of(x)]); }

std::optional<Tape::RuleCall> ReversePass::sweep() {
  auto& nodes = tape_.nodes_;
  auto& rules = tape_.rules_;
  const std::size_t end = rules.empty() ? 0 : rules.back().nodes_before;
  for (; nodes.size() > end; nodes.pop_back()) {
    const Datum& adjoint = adjoints_[nodes.size() - 1];
    if (nodes.back().operation && adjoint.is_float()) propagate(nodes.back(), adjoint);
  }
  if (rules.empty()) return std::nullopt;
  Tape::RuleCall call = std::move(rules.back().call);
  rules.pop_back();
  return call;
}

void ReversePass::accumulate(std::uint32_t node, const Term& adjoint) {
  Datum& total = adjoints_[node];
  total = total.is_float() ? compute(kAccumulate, adjoint, total).value : adjoint.value;
}

void ReversePass::propagate(const Tape::Node& node, const Datum& adjoint) {
  context_.now.site = node.site;
  const FloatOperation& operation = *node.operation;
  const auto term = [&](const Datum& value) { return Term{context_, operation.name, value}; };
  const FloatOperation::Point point = {term(node.x), term(node.y), term(node.result), term(adjoint)};
  for (const auto& [partial, operand] : {std::pair(operation.by_x, node.x_node), {operation.by_y, node.y_node}}) {
    if (!partial || operand == Tape::kConstant) continue;
    if (const auto contribution = partial(point)) accumulate(operand, *contribution);
  }
}

}  // namespace ksc::interp
