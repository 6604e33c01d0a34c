// Where a statement stands in a loop nest, and which of the loops its values vary in.
#pragma once

#include <functional>

#include "ir/ir.h"
#include "opt/fusion.h"

namespace ksc::opt {

// One of the regions around a statement.
struct Level {
  const ir::Inst* owner;
  const ir::Region* region;
  const ir::Inst* child;  // The statement, or the instruction that holds it. Null for the region's yields.

  bool is_loop() const { return owner->op == ir::Op::kLoop; }
  bool is_then() const { return region == &owner->body(); }
  std::span<ir::Inst* const> before_child() const;
};

// From the outside in.
using Path = std::vector<Level>;
using Loops = std::vector<const ir::Inst*>;

Loops loops_of(std::span<const Level> path);
// Those that guard the statement.
std::vector<const ir::Inst*> checks_on(std::span<const Level> path);
inline bool is_inside(ir::Value value, const ir::Inst& loop) { return value.depth() >= loop.index().depth(); }

// How many loops deep it goes.
int loop_depth(const ir::Region& region);

// Visits each instruction inside a region of an instruction, and then that region's yields, in the order that they run.
void for_each_statement(const ir::Function& function, const std::function<void(const Path&)>& visit);

// Whether the loops of the path may run in any order and apart: they are parallel, and none bounds another.
bool is_rectangular(std::span<const Level> path, const PlainLoops& plain);

// Whether the Integer is a sum of two of these loops' indices, as the index of a convolution's input is.
bool is_sliding(ir::Value position, const Loops& loops);

// The indices that lead from a tensor to one of its elements.
struct Access {
  ir::Value tensor;
  ir::Values positions;

  // Takes in the rows that `tensor` was picked by, for as long as `is_open` holds of it.
  static Access of(const ir::Inst& index_or_add, const std::function<bool(ir::Value)>& is_open);
};

class Dependence {
 public:
  explicit Dependence(const ir::Function& function);

  // Needs: the loop is around the place where the value is used.
  bool operator()(ir::Value value, const ir::Inst& loop) const {
    return (ir::lookup(depths_, value) & bit(loop.index().depth())) != 0;
  }

 private:
  // Very deep loops share the last bit.
  static std::uint64_t bit(int depth) { return std::uint64_t{1} << std::min(depth, 63); }
  static std::uint64_t up_to(int depth) { return bit(depth) * 2 - 1; }
  std::uint64_t of(ir::ValueSpan values) const;
  void analyze(const ir::Region& region, int depth);
  void analyze_loop(const ir::Inst& loop, int depth);

  ir::ValueMap<std::uint64_t> depths_;
};

}  // namespace ksc::opt
