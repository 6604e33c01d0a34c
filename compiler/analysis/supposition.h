// What does code come to, supposing that some of its values are certain constants?
#pragma once

#include <functional>

#include "ir/ir.h"

namespace ksc::analysis {

// It follows conditions, and the zeros and infinities that stand for what a mask leaves out.
class Supposition {
 public:
  // Gives the constant that a value is supposed to be, or null.
  using Given = std::function<ir::Value(ir::Value)>;
  using IsHarmless = std::function<bool(const ir::Inst& write)>;

  explicit Supposition(Given given) : given_(std::move(given)) {}

  // Null unless the value is then a constant.
  ir::Value constant(ir::Value value) { return constant(value, kLevels); }
  // Whether an iteration of the parallel loop then changes none of its totals, and nothing outside it.
  bool is_idle(const ir::Inst& loop, const IsHarmless& is_harmless = {});

 private:
  static constexpr int kLevels = 10;

  ir::Value constant(ir::Value value, int levels);
  ir::Value fold(const ir::Inst& scalar, int levels);
  bool is_zero(ir::Value value, int levels = kLevels);
  // Those that may run.
  std::span<const ir::Region> open_regions(const ir::Inst& inst, int levels = kLevels);
  bool has_effect(const ir::Region& region, const ir::Inst& loop, const IsHarmless& is_harmless);

  Given given_;
  ir::ValueMap<ir::Value> found_;
};

}  // namespace ksc::analysis
