#include "gpu/kernel.h"

#include <algorithm>

#include "gpu/atomics.h"
#include "gpu/obstacles.h"
#include "support/error.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

bool can_fail(const Inst& inst) { return inst.op == Op::kCheck || inst.op == Op::kMissing || inst.op == Op::kExternal; }

class Analysis {
 public:
  Analysis(Kernel& result, const Site& site) : result_(result), site_(site) {
    if (!site.grid.empty()) variance_.emplace(*site.grid.front());
  }

  void find_rooms() {
    std::map<int, std::size_t> shared;
    for (const Value tensor : find_temporaries(site_.kernel)) {
      const std::optional<Bound> elements = bound_elements(tensor, site_.host_depth);
      expect(elements.has_value(), "a kernel's temporary has no bound");
      const Inst* def = tensor.def();
      std::size_t number = result_.rooms.size();
      if (def != nullptr && def->room != 0) number = shared.try_emplace(def->room, number).first->second;
      if (number == result_.rooms.size())
        result_.rooms.push_back({tensor, *elements, def != nullptr ? 1 : 2, space_of(tensor), true});
      result_.rooms[number].is_staged &= def_if(tensor, Op::kStage) != nullptr;
      result_.room_of_temporary[tensor] = number;
    }
  }

  void find_streams() {
    for (const Touch& touch : site_.touches) {
      if (!touch.inst->has(kPacked)) continue;
      const Inst* shared = team_loop_of(touch);
      const Run run = shared != nullptr ? *Run::of(*touch.inst, *shared) : Run{touch.tensor, Value::integer(0)};
      std::vector<Kernel::Stream>& streams = result_.streams[shared != nullptr ? shared : site_.grid.back()];
      auto stream = std::ranges::find(streams, run, &Kernel::Stream::run);
      // A store under a branch must leave the rest of its pack as it was.
      const bool is_always_stored =
          touch.inst->op == Op::kStore && std::ranges::count(touch.loops.back()->body().insts, touch.inst) > 0;
      if (stream == streams.end()) stream = streams.insert(stream, {run, !is_always_stored, touch.writes()});
      result_.stream_of_access[touch.inst] = static_cast<std::size_t>(stream - streams.begin());
    }
  }

  void find_shares() {
    bool stages = false;
    walk(site_.kernel, [&](const Inst& inst) {
      stages |= inst.op == Op::kStage;
      result_.exchanges |= inst.op == Op::kBarrier;
      if (inst.op == Op::kMerge) result_.merges.push_back(&inst);
      result_.is_light &= !inst.is_at(Level::kSequential) && inst.op != Op::kContract;
      if (!inst.is_at(Level::kTeam)) return;
      result_.exchanges |= !inst.results.empty() || contains(inst, can_fail);
      const std::optional<Bound> trips = bound_count(inst.count(), site_.host_depth);
      result_.shares.push_back(
          {trips.value_or(Bound::constant(tuning.costs.assumed_trips)), result_.streams.contains(&inst)});
    });
    if (!stages || result_.has_teams()) return;
    result_.shares.push_back({Bound::constant(tuning.kernels.staging_threads), false});
    result_.walk = Kernel::Walk::kRows;
  }

  bool is_written(Value tensor) const {
    const Value buffer = root_of(unfrozen(root_of(tensor)));
    return is_mutable(tensor) && std::ranges::any_of(site_.touches, [&](const Touch& touch) {
             return touch.writes() && root_of(touch.tensor) == buffer;
           });
  }

  void find_unchanging() {
    for (const Touch& access : site_.touches) {
      const Type type = access.tensor.type();
      if (site_.is_given(access.tensor) && !type.is_ref && type.scalar != Scalar::kBool && !is_written(access.tensor))
        result_.unchanging.insert(access.tensor);
    }
  }

  void find_reduced() {
    ValueSet seen;
    for (const Touch& addition : site_.touches) {
      const Value base = addition.tensor;
      if (!addition.inst->has(kAtomic) || !seen.insert(base).second) continue;
      const auto stays_put = [&](const Touch& access) {
        return access.tensor == base &&
               std::ranges::any_of(site_.grid, [&](const Inst* axis) { return !moves(access, *axis); });
      };
      result_.is_binned |= addition.inst->has(kBinned);
      if (addition.inst->has(kBinned) || (base.type().scalar == Scalar::kFloat && is_only_added_to(base, site_) &&
                                          std::ranges::any_of(site_.touches, stays_put)))
        result_.reduced.push_back(base);
    }
  }

  // An access is coalesced if its last index follows the loop that neighbouring threads divide between them.
  void weigh_coalescing() {
    int lead_of_teams = 0;
    for (const Touch& access : site_.touches) {
      const Inst* shared = team_loop_of(access);
      if (shared == nullptr || site_.grid.empty() || access.positions.empty() || !moves(access, *site_.grid.back()))
        continue;
      const Affine column = affine(access.positions.back());
      const bool is_along = constant_step(column, *shared) == 1 || constant_step(column, *site_.grid.back()) == 0;
      lead_of_teams += !is_along ? -1 : constant_step(column, *shared) != 0 ? 1 : 0;
    }
    if (lead_of_teams != 0) result_.walk = lead_of_teams > 0 ? Kernel::Walk::kRows : Kernel::Walk::kColumns;
  }

 private:
  bool moves(const Touch& access, const Inst& axis) const {
    const bool has_own_offset = access.inst->op == Op::kContract && variance_->varies(access.inst->operands[3], axis);
    return has_own_offset || access.stride(axis, *variance_) != Stride::kNone;
  }

  Kernel& result_;
  const Site& site_;
  std::optional<Variance> variance_;  // In the grid.
};

}  // namespace

Kernel::Kernel(const Site& site) : grid(site.grid) {
  Analysis analysis(*this, site);
  analysis.find_rooms();
  analysis.find_streams();
  analysis.find_shares();
  analysis.find_unchanging();
  analysis.find_reduced();
  analysis.weigh_coalescing();
}

const Kernel::Room* Kernel::room_of(Value temporary) const {
  const auto found = room_of_temporary.find(temporary);
  return found == room_of_temporary.end() ? nullptr : &rooms[found->second];
}

bool Kernel::is_sliced(Value tensor) const {
  const Room* room = room_of(unfrozen(tensor));
  return room != nullptr && room->space == Space::kSliced;
}

}  // namespace ksc::gpu
