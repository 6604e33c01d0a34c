// Which tensors are new versions of others, and so can take their memory?
#pragma once

#include "ir/ir.h"

namespace ksc::analysis {

// Note [Updates]
//
// A kSet, or a kThaw with its kFreeze, gives a new tensor like any other operation, so no pass has to mind the order
// of reads and writes. The tensor that it starts from is the result's parent. A loop whose next state descends from
// the current one is a link in such a chain too, and so is a branch whose two sides descend from one tensor:
//
//   t1 = loop n, t0 { i, a:                       m = mutable ...; fill m with t0
//     x = index a, i                              loop.ordered n { i:
//     b = if c { set a, f(x), j } else { a }  =>    x = index (freeze m), i
//     yield b }                                     if c { store m, j, f(x) } }
//                                                 t1 = freeze m
//
// Only `place-updates`, after all optimisation, gives a chain one buffer. Whatever still needs an old version by then
// gets a copy. The reverse pass takes care never to: it stores the elements that it has read, and its adjoints form a
// chain of their own.
class Updates {
 public:
  explicit Updates(const ir::Region& body);

  bool empty() const { return parents_.empty(); }
  // Null if it is no new version.
  ir::Value parent(ir::Value version) const { return ir::lookup(parents_, version); }
  // The versions in regions of that depth or deeper that lead up to it, itself first.
  ir::Values chain(ir::Value version, int depth) const;
  bool is_parent(ir::Value tensor) const { return updated_.contains(tensor); }
  bool is_version(ir::Value tensor) const { return parent(tensor) || is_parent(tensor); }
  // Whether it lies in a version that a loop overwrites.
  bool is_transient(ir::Value view) const;
  // Whether reading it later than the program does may cost a copy.
  bool may_be_overwritten(ir::Value view) const;
  // The kSets and kThaws by which it comes from its parent.
  std::vector<const ir::Inst*> steps(ir::Value version) const;

 private:
  void analyze(const ir::Region& region);
  void link(ir::Value version, ir::Value parent);
  ir::Value origin(ir::Value version, int depth) const;
  ir::Values inner_versions(ir::Value version) const;
  void mark_transient(ir::Value version);

  ir::ValueMap<ir::Value> parents_;
  ir::ValueSet updated_;
  ir::ValueSet transient_;
};

inline bool is_update(const ir::Inst& inst) { return inst.op == ir::Op::kSet || inst.op == ir::Op::kThaw; }

}  // namespace ksc::analysis
