#include "interp/tape.h"

#include <utility>

namespace ksc::interp {

Datum Tape::source(const Datum& primal) {
  Node node;
  node.result = primal;
  return append(std::move(node));
}

Datum Tape::record(const FloatOperation& operation, const Datum& x, const Datum& y, const Datum& result) {
  return append(
      {&operation, primal_at(level(), x), primal_at(level(), y), result, node_of(x), node_of(y), context_.now.site});
}

void Tape::record(RuleCall call) { rules_.push_back({nodes_.size(), std::move(call)}); }

std::uint32_t Tape::node_of(const Datum& x) const {
  return level_of(x).depth == depth_ ? x.as<Tracked>().node : kConstant;
}

Datum Tape::append(Node node) {
  Datum tracked = Datum::make(Tracked{level(), node.result, {}, static_cast<std::uint32_t>(nodes_.size())});
  nodes_.push_back(std::move(node));
  return tracked;
}

}  // namespace ksc::interp
