// Questions about what an instruction reads, writes and contains.
#pragma once

#include "ir/ir.h"

namespace ksc::ir {

// The values that the instruction itself reads, its regions aside.
template <class Visit>
void for_each_operand(const Inst& inst, Visit&& visit) {
  for (const Value operand : inst.operands) visit(operand);
  if (!inst.loop) return;
  for (const Output& output : inst.loop->outputs) {
    for (const Value size : output.row_sizes) visit(size);
  }
}

// The instruction and all those inside it, each before its contents.
template <class Visit>
void walk(const Inst& inst, Visit&& visit) {
  visit(inst);
  for (const Region& region : inst.regions) {
    for (const Inst* inner : region.insts) walk(*inner, visit);
  }
}

template <class Visit>
void walk(const Region& region, Visit&& visit) {
  for (const Inst* inst : region.insts) walk(*inst, visit);
}

template <class Tree, class Test>
bool contains(const Tree& tree, Test&& test) {
  bool found = false;
  walk(tree, [&](const Inst& inst) { found = found || test(inst); });
  return found;
}

template <class Tree>
bool contains_op(const Tree& tree, Op op) {
  return contains(tree, [&](const Inst& inst) { return inst.op == op; });
}

// Every use of a value by the instruction or inside it, yields included.
template <class Visit>
void for_each_use(const Inst& inst, Visit&& visit) {
  walk(inst, [&](const Inst& user) {
    for_each_operand(user, visit);
    for (const Region& region : user.regions) {
      for (const Value yield : region.yields) visit(yield);
    }
  });
}

// The values from outside that the instruction uses, constants aside, in order of first use.
Values free_values(const Inst& inst);

// The instructions that use each value, once for each use. A yield is a use by the region's instruction, and by null
// for the function's own.
using Users = ValueMap<std::vector<const Inst*>>;
Users find_users(const Function& function);

// The last instruction, if the region yields exactly its results.
inline const Inst* tail_of(const Region& region) {
  return !region.insts.empty() && region.insts.back()->results == region.yields ? region.insts.back() : nullptr;
}

// The tensor or reference that `view` is a row of, or has the elements of. Null if it is no view.
Value viewed_by(Value view);
// The one under all such views, or itself.
Value root_of(Value view);

// Whether it lies in a kMutable, and so may be read only until that is next written.
bool is_mutable(Value view);

// The references that the instruction itself writes through.
Values written_refs(const Inst& inst);
// The roots from outside that the instruction or its contents write to.
Values written_roots(const Inst& inst);

// Whether it has no effect and cannot trap wherever its operands are defined, and so may be moved or speculated.
bool is_speculatable(const Inst& inst);

// Whether what follows it may rely on it: a check, or a loop that checks the shapes of rows.
bool is_guard(const Inst& inst);

// Whether it is a loop that stacks nothing, and takes no maximum or minimum.
bool only_sums(const Inst& inst);
// Whether it is a loop that reduces nothing.
bool only_stacks(const Inst& inst);

}  // namespace ksc::ir
