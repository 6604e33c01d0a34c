// May the iterations of a loop run in any order, and does each touch only elements of its own?
#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/access.h"
#include "ir/contraction.h"
#include "ir/walk.h"

namespace ksc::analysis {

// Whether it is a parallel loop of nothing but arithmetic and memory, whose work may be moved among other work. Any
// other kind would lose its SIMD lanes by that, or change what has been printed when an error comes.
bool can_reorder(const ir::Inst& inst);

// Whether runs of its iterations may be taken apart, and their results combined: it is parallel, or a reduction.
inline bool can_regroup(const ir::Inst& loop) {
  return !loop.is_sequential() ||
         (loop.combiner() != nullptr && ir::written_roots(loop).empty() && loop.loop->outputs.empty());
}

// Whether no two iterations of the loop give one value to any two of these Integers, whatever the loops inside it do.
bool are_disjoint(ir::ValueSpan positions, const ir::Inst& loop);
// The same for accesses to one tensor: whether some axis keeps the iterations apart.
bool are_disjoint(std::span<const Access> accesses, const ir::Inst& loop);

// The references from outside the loop that two of its iterations may add to in one place.
ir::Values find_conflicts(const ir::Inst& loop);

// The loop that takes the position once through an axis of that size, in order, if one does.
const ir::Inst* spanning_loop(ir::Value position, ir::Value size);
// The sizes of the corner of its tensor whose elements it reaches just once each, and no others, from either end.
std::optional<ir::Values> find_covered(const Touch& touch);
// Whether it reaches each element of a tensor of these sizes just once.
bool covers(const Touch& touch, ir::ValueSpan sizes);
bool covers(const ir::Contraction& contraction, ir::ValueSpan sizes);

// The analyses of one function, each made when it is first asked for.
class Analyses {
 public:
  explicit Analyses(const ir::Function& analysed) : function(analysed) {}

  const ir::Function& function;

  const Variance& variance() const { return variance_ ? *variance_ : variance_.emplace(function); }
  const ir::Users& users() const { return users_ ? *users_ : users_.emplace(ir::find_users(function)); }
  bool can_reorder(const ir::Inst& inst) const;
  // Whether the loops of the path may run in any order and apart: they are parallel, and none bounds another.
  bool is_permutable(std::span<const Enclosure> path) const;

 private:
  mutable std::optional<Variance> variance_;
  mutable std::optional<ir::Users> users_;
  mutable std::unordered_map<const ir::Inst*, bool> can_reorder_;
};

}  // namespace ksc::analysis
