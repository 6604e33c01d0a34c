// Takes adjoints back along a finished tape, and consumes it.
#pragma once

#include <optional>
#include <vector>

#include "interp/arithmetic.h"
#include "interp/tape.h"

namespace ksc::interp {

class ReversePass {
 public:
  ReversePass(Context& context, Tape& tape) : context_(context), tape_(tape), adjoints_(tape.nodes_.size()) {}

  // Does nothing if x is not on the tape.
  void add_adjoint(const Datum& x, const Datum& adjoint);
  // The empty tuple if nothing has reached x.
  Datum adjoint_of(const Datum& x) const;

  // Runs as far as the next rule call, or to the end.
  std::optional<Tape::RuleCall> sweep();

 private:
  void accumulate(std::uint32_t node, const Term& adjoint);
  void propagate(const Tape::Node& node, const Datum& adjoint);

  Context& context_;
  Tape& tape_;
  std::vector<Datum> adjoints_;  // By node.
};

}  // namespace ksc::interp
