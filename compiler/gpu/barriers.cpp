// Goes through what a team runs, with the uses of memory that no barrier has yet settled. One goes before an
// instruction that could race with any of them.
#include <algorithm>

#include "analysis/aliasing.h"
#include "gpu/kernel.h"
#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;

struct Use {
  enum Kind : std::uint8_t { kLoad, kStore, kAddition, kAtomicAddition };

  Value home;  // What the memory was allocated as.
  Kind kind;
  bool is_by_leader = false;
  Value own_row{};  // If set, a loop that is not packed touches element j of this in iteration j.

  friend bool operator==(const Use&, const Use&) = default;
};
using Uses = std::vector<Use>;

void add(Uses& uses, std::span<const Use> more) {
  for (const Use& use : more) {
    if (std::ranges::count(uses, use) == 0) uses.push_back(use);
  }
}

class BarrierPlacer {
 public:
  BarrierPlacer(Function& function, const Site& site, const Kernel& kernel)
      : function_(function), site_(site), kernel_(kernel) {}

  void run(Inst& kernel) {
    Region* region = &kernel.body();
    for (const Inst* axis : site_.grid) region = &(*std::ranges::find(region->insts, axis))->body();
    Pending pending;
    place(*region, pending);
    // The next iteration has the same temporaries, but its own part of all else.
    std::erase_if(pending.latest, [&](const Use& use) { return site_.is_given(use.home); });
    if (!site_.grid.empty() && may_race(pending.latest, pending.earliest))
      insert_barrier(*region, region->insts.size(), pending);
  }

 private:
  struct Pending {
    Uses latest;    // Since the last barrier.
    Uses earliest;  // Of this region, before the first.
    bool has_barrier = false;
  };

  void find_homes(Value tensor, ValueSet& seen, Values& homes) const {
    const Value root = root_of(tensor);
    if (root.is_constant() || !seen.insert(root).second) return;
    if (site_.is_given(root)) return root.type().is_ref || is_mutable(root) ? homes.push_back(unfrozen(root)) : void();
    const Kernel::Room* room = kernel_.room_of(root);
    if (room != nullptr && room->space == Space::kPerTeam) homes.push_back(room->first_tenant);
    const Inst* def = root.def();
    if (def != nullptr && (def->op == Op::kFreeze || def->op == Op::kStage)) find_homes(def->operands[0], seen, homes);
    if (def != nullptr && def->loop) find_homes(def->carried()[def->position_of(root)], seen, homes);
    for (const Value choice : analysis::choices_of(root)) find_homes(choice, seen, homes);
  }

  void note(Uses& uses, Value tensor, Use use) const {
    ValueSet seen;
    Values homes;
    find_homes(tensor, seen, homes);
    for (const Value home : homes) use.home = home, add(uses, {&use, 1});
  }
  // For a tensor that is written where it was allocated, and nowhere that it might otherwise stand for.
  void note_own_room(Uses& uses, Value tensor) const {
    const Kernel::Room* room = kernel_.room_of(tensor);
    if (room != nullptr && room->space == Space::kPerTeam) uses.push_back({room->first_tenant, Use::kStore});
  }

  // At the end of each iteration, carried tensors are copied to their own rooms.
  void note_carrying(Uses& uses, const Inst& loop) const {
    for (std::size_t k = 0; k < loop.carried_count(); ++k) {
      if (kernel_.room_of(loop.carried()[k]) == nullptr) continue;
      note(uses, loop.next()[k], {{}, Use::kLoad});
      note_own_room(uses, loop.carried()[k]);
    }
  }

  // Those of the instruction itself, inside that loop of the team or none.
  void note_uses(Uses& uses, const Inst& inst, const Inst* shared) const {
    const Values& x = inst.operands;
    if (analysis::touches_element(inst)) {
      const Use::Kind kind = inst.op == Op::kIndex   ? Use::kLoad
                             : inst.op == Op::kStore ? Use::kStore
                             : inst.has(kAtomic)     ? Use::kAtomicAddition
                                                     : Use::kAddition;
      const bool is_own = shared != nullptr && x[1] == shared->index() && !kernel_.streams.contains(shared);
      note(uses, x[0], {{}, kind, shared == nullptr && kind != Use::kLoad, is_own ? unfrozen(x[0]) : Value()});
    } else if (inst.op == Op::kContract) {
      note(uses, x[0], {{}, Use::kAtomicAddition});
      for (const Value operand : {x[1], x[2]}) note(uses, operand, {{}, Use::kLoad});
    } else if (inst.op == Op::kStage || inst.op == Op::kZeros) {
      if (inst.op == Op::kStage) note(uses, x[0], {{}, Use::kLoad});
      note_own_room(uses, inst.result());
    } else if (inst.op == Op::kUnstage) {
      note(uses, x[1], {{}, Use::kLoad});
      note(uses, x[0], {{}, Use::kStore});
    } else if (inst.loop && shared != nullptr) {
      note_carrying(uses, inst);
    }
  }

  bool may_race(const Use& a, const Use& b) const {
    const bool are_given = site_.is_given(a.home) && site_.is_given(b.home);
    if (are_given ? !analysis::may_overlap(a.home, b.home) : a.home != b.home) return false;
    const bool is_stored_once = are_given && !is_mutable(a.home);
    if (a.kind == b.kind && a.kind != Use::kAddition && (a.kind != Use::kStore || is_stored_once)) return false;
    return !(a.is_by_leader && b.is_by_leader) && !(a.own_row && a.own_row == b.own_row);
  }
  bool may_race(const Uses& earlier, const Uses& later) const {
    return std::ranges::any_of(earlier, [&](const Use& a) {
      return std::ranges::any_of(later, [&](const Use& b) { return may_race(a, b); });
    });
  }

  void insert_barrier(Region& region, std::size_t position, Pending& pending) {
    Inst& barrier = function_.new_inst({.op = Op::kBarrier}, site_.kernel.origin);
    region.insts.insert(region.insts.begin() + static_cast<std::ptrdiff_t>(position), &barrier);
    pending.latest.clear();
    pending.has_barrier = true;
  }

  // For uses that come at that position. Gives whether a barrier now stands there.
  bool take(Region& region, std::size_t position, const Uses& uses, Pending& pending) {
    const bool needs_barrier = may_race(pending.latest, uses);
    if (needs_barrier) insert_barrier(region, position, pending);
    add(pending.latest, uses);
    if (!pending.has_barrier) add(pending.earliest, uses);
    return needs_barrier;
  }

  void place_inside(Inst& inst, Pending& pending) {
    const Uses before = pending.latest;
    for (Region& region : inst.regions) {
      if (&region == inst.combiner() && inst.loop) break;
      Pending inner{before, {}};
      place(region, inner);
      if (inst.loop) {
        Uses carrying;
        note_carrying(carrying, inst);
        take(region, region.insts.size(), carrying, inner);
        // The copies come last, so the barrier for the next iteration has to stand at its start.
        if (may_race(inner.latest, inner.earliest)) {
          Pending unused;
          insert_barrier(region, 0, unused);
        }
      }
      add(pending.latest, inner.latest);
      if (!pending.has_barrier) add(pending.earliest, inner.earliest);
    }
  }

  void place(Region& region, Pending& pending) {
    for (std::size_t k = 0; k < region.insts.size(); ++k) {
      Inst& inst = *region.insts[k];
      if (!inst.regions.empty() && !inst.is_at(Level::kTeam)) {
        place_inside(inst, pending);
        continue;
      }
      Uses uses;
      walk(inst, [&](const Inst& inner) { note_uses(uses, inner, inst.loop ? &inst : nullptr); });
      if (take(region, k, uses, pending)) ++k;
    }
  }

  Function& function_;
  const Site& site_;
  const Kernel& kernel_;
};

}  // namespace

bool place_barriers(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    for_each_kernel(unit.module[id], [&](Inst& inst, const Site& site) {
      const Kernel kernel(site);
      if (kernel.has_teams()) BarrierPlacer(unit.module[id], site, kernel).run(inst);
    });
  }
  return false;
}

}  // namespace ksc::gpu
