// The record of one reverse derivative, with a node for each Float that depends on its argument.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "interp/context.h"
#include "interp/datum.h"

namespace ksc::interp {

struct FloatOperation;

class Tape {
 public:
  // A call that the reverse pass hands to a hand-written rule.
  struct RuleCall {
    types::FunctionId callee;
    types::ExprId site;
    Datum argument;  // Its Floats take the rule's adjoints.
    Datum result;    // Its Floats are sources.
    Datum record;    // From a hand-written forward pass.
  };

  // One that traces is for a sparsity pattern, and has no reverse pass.
  Tape(const Context& context, int depth, bool traces = false) : context_(context), depth_(depth), traces_(traces) {}
  Tape(const Tape&) = delete;

  bool traces() const { return traces_; }
  Level level() { return {depth_, this}; }

  // A Float that no operation on this tape made.
  Datum source(const Datum& primal);
  Datum record(const FloatOperation& operation, const Datum& x, const Datum& y, const Datum& result);
  void record(RuleCall call);

 private:
  friend class ReversePass;
  friend class Sparsity;

  static constexpr std::uint32_t kConstant = UINT32_MAX;

  // Slopes wait for the reverse pass, so that an unused result costs nothing there and makes no NaN.
  struct Node {
    const FloatOperation* operation = nullptr;
    Datum x, y, result;
    std::uint32_t x_node = kConstant, y_node = kConstant;
    types::ExprId site;
  };
  struct PendingRule {
    std::size_t nodes_before;
    RuleCall call;
  };

  std::uint32_t node_of(const Datum& x) const;
  Datum append(Node node);

  const Context& context_;
  int depth_;
  bool traces_;
  std::deque<Node> nodes_;
  std::vector<PendingRule> rules_;
};

}  // namespace ksc::interp
