// Do two instructions with regions compute the same? The builder already shares equal instructions without them.
#pragma once

#include <map>
#include <set>

#include "ir/ir.h"

namespace ksc::analysis {

// Gives two values one number only if they are equal, at equal steps of the loops around them.
class ValueNumbering {
 public:
  using Number = std::uint64_t;
  using Numbers = std::vector<Number>;

  // Numbers the results of a loop or of an instruction that has some, and all inside it. What it takes from outside
  // equals only itself. Gives a number for all that it does besides: whatever can fail, trap or write.
  Number add(const ir::Inst& root);

  Number operator()(ir::Value value) const;

 private:
  Number intern(Numbers key) { return interned_.try_emplace(std::move(key), ~interned_.size()).first->second; }
  std::set<Number> number(const ir::Inst& inst);
  std::set<Number> number(const ir::Region& region);
  Number number_result(const ir::Inst& inst, Number whole, std::size_t k);
  Number input(ir::Value value) const;

  std::map<Numbers, Number> interned_;
  ir::ValueMap<Number> numbers_;
  int depth_ = 0;      // Of the root.
  Number memory_ = 0;  // Stands for all that the root has allocated and written so far.
};

}  // namespace ksc::analysis
