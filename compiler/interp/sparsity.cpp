#include "interp/sparsity.h"

#include <algorithm>

#include "interp/float_operations.h"

namespace ksc::interp {

Sparsity::Nodes Sparsity::reach(Nodes pending) {
  Nodes reached;
  ++searches_;
  while (!pending.empty()) {
    const std::uint32_t at = pending.back();
    pending.pop_back();
    if (at == Tape::kConstant || std::exchange(visits_[at], searches_) == searches_) continue;
    reached.push_back(at);
    const Tape::Node& node = tape_.nodes_[at];
    if (node.operation != nullptr && node.operation->by_x != nullptr) pending.push_back(node.x_node);
    if (node.operation != nullptr && node.operation->by_y != nullptr) pending.push_back(node.y_node);
  }
  return reached;
}

Sparsity::Nodes Sparsity::inputs_of(Nodes roots) {
  Nodes inputs = reach(std::move(roots));
  std::erase_if(inputs, [&](std::uint32_t at) { return tape_.nodes_[at].operation != nullptr; });
  return inputs;
}

void Sparsity::connect(const Nodes& first, const Nodes& second) {
  if (std::ranges::count(second, Tape::kConstant) == std::ssize(second)) return;
  const Nodes columns = inputs_of(second);
  for (const std::uint32_t row : inputs_of(first)) {
    for (const std::uint32_t column : columns) entries_.insert({{row, column}, {column, row}});
  }
}

Datum Sparsity::entries() const {
  std::vector<Datum> rows, columns;
  for (const auto& [row, column] : entries_) {
    rows.push_back(Datum::integer(row));
    columns.push_back(Datum::integer(column));
  }
  return Datum::pair(Datum::vec(std::move(rows)), Datum::vec(std::move(columns)));
}

Datum Sparsity::of_jacobian(const Datum& outputs) {
  for (std::uint32_t row = 0; row < outputs.items().size(); ++row) {
    for (const std::uint32_t column : inputs_of({tape_.node_of(outputs[row])})) entries_.emplace(row, column);
  }
  return entries();
}

Datum Sparsity::of_hessian(const Datum& output) {
  const FloatOperation* const linear[] = {nullptr, &kAdd, &kAccumulate, &kSub,   &kNeg,  &kAbs,
                                          &kMin,   &kMax, &kMod,        &kFloor, &kCover};
  for (const std::uint32_t at : reach({tape_.node_of(output)})) {
    const Tape::Node& node = tape_.nodes_[at];
    if (std::ranges::count(linear, node.operation) > 0) continue;
    const bool is_product = node.operation == &kMul || node.operation == &kGuardedMul;
    const Nodes both = {node.x_node, node.y_node};
    connect(is_product ? Nodes{node.x_node} : both, is_product || node.operation == &kDiv ? Nodes{node.y_node} : both);
  }
  return entries();
}

}  // namespace ksc::interp
