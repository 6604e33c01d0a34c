// In which of the loops around it does a value vary?
#pragma once

#include <algorithm>

#include "analysis/nest.h"

namespace ksc::analysis {

class Variance {
 public:
  // Gives a value that the instruction's result varies with, in place of its operands, or else null.
  using Override = std::function<ir::Value(const ir::Inst&)>;

  explicit Variance(const ir::Function& function) { analyze(function.body, 0); }
  // For that loop and those inside it.
  explicit Variance(const ir::Inst& loop, Override override = {});

  // Needs: the loop is around the place where the value is used.
  bool varies(ir::Value value, const ir::Inst& loop) const {
    return (ir::lookup(depths_, value) & bit(loop.index().depth())) != 0;
  }
  bool varies(ir::ValueSpan values, const ir::Inst& loop) const {
    return (of(values) & bit(loop.index().depth())) != 0;
  }
  // Those that any of the values varies in.
  Loops varying_loops(ir::ValueSpan values, Loops loops) const;

 private:
  // A set of loops has a bit for the depth of each. Very deep loops share the last one.
  static std::uint64_t bit(int depth) { return std::uint64_t{1} << std::min(depth, 63); }
  static std::uint64_t up_to(int depth) { return bit(depth) * 2 - 1; }
  std::uint64_t of(ir::ValueSpan values) const;
  std::uint64_t of_inputs(const ir::Inst& inst, int depth) const;
  void analyze(const ir::Region& region, int depth);
  void analyze_loop(const ir::Inst& loop, int depth);

  Override override_;
  ir::ValueMap<std::uint64_t> depths_;
};

}  // namespace ksc::analysis
