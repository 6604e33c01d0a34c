// Where a kernel keeps its temporaries.
#include <algorithm>
#include <unordered_set>

#include "analysis/ranges.h"
#include "gpu/obstacles.h"
#include "gpu/packs.h"
#include "gpu/passes.h"
#include "gpu/site.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

bool is_staged(Value tensor) { return def_if(tensor, Op::kStage) != nullptr; }

// Of an allocated or staged vector.
Value length_of(Value vector) { return vector.def()->operands.back(); }

// The vectors that only packed loops of their own length touch, each iteration its own element.
ValueSet find_sliceable(const Site& site) {
  ValueSet sliceable;
  std::unordered_set<const Inst*> own_accesses;
  for (const Touch& touch : site.touches) {
    const Value vector = unfrozen(touch.inst->operands[0]);
    const Inst* loop = team_loop_of(touch);
    if (loop == nullptr || site.is_given(vector) || vector.def() == nullptr || !has(vector.def()->op, kAllocates) ||
        vector.type().axes != 1 || !vector.type().holds_floats() || (is_staged(vector) && vector.type().is_ref))
      continue;
    const std::optional<Run> run = Run::of(*touch.inst, *loop);
    if (run && run->offset == (is_staged(vector) ? vector.def()->operands[1] : Value::integer(0)) &&
        loop->count() == length_of(vector) && loop->count().depth() <= site.host_depth && can_pack(*loop)) {
      // A run that could not be copied is read where it is, a pack at a time, so all of it has to be there.
      if (!is_staged(vector) || std::ranges::count(loop->body().insts, touch.inst) > 0) sliceable.insert(vector);
      own_accesses.insert(touch.inst);
    }
  }
  walk(site.kernel, [&](const Inst& inst) {
    const bool is_allowed = own_accesses.contains(&inst) || inst.op == Op::kFreeze || inst.op == Op::kMerge;
    for (const Value operand : is_allowed ? Values() : inst.operands) sliceable.erase(unfrozen(operand));
    for (const Region& region : inst.regions) {
      for (const Value yield : region.yields) sliceable.erase(unfrozen(yield));
    }
  });
  return sliceable;
}

// When each vector first and last matters, in steps of the kernel. All of a team's loop is one step.
class Lifetimes {
 public:
  struct Interval {
    int first = -1;
    int last = -1;
  };

  explicit Lifetimes(const Inst& kernel) { trace(kernel.body()); }
  Interval of(Value vector) const { return lookup(intervals_, vector); }

 private:
  void trace(const Region& region) {
    for (const Inst* inst : region.insts) {
      const int start = ++clock_;
      if (!inst->is_at(Level::kTeam)) {
        for (const Region& inner : inst->regions) trace(inner);
      }
      // What a loop uses from outside itself lasts for all its iterations.
      const int end = inst->regions.empty() || inst->is_at(Level::kTeam) ? start : ++clock_;
      for (const Value used : inst->op == Op::kFreeze ? Values() : free_values(*inst)) note(unfrozen(used), start, end);
      if (inst->op == Op::kZeros || inst->op == Op::kStage) note(inst->result(), start, end);
    }
  }
  void note(Value vector, int start, int end) {
    Interval& interval = intervals_[vector];
    interval = {interval.first < 0 ? start : std::min(interval.first, start), std::max(interval.last, end)};
  }

  ValueMap<Interval> intervals_;
  int clock_ = 0;
};

// A slice may be made in the very loop that last reads another, as a turn loads its packs before it stores any.
void share_rooms(const Inst& kernel, Values vectors) {
  const Lifetimes lifetimes(kernel);
  std::ranges::stable_sort(vectors, {}, [&](Value vector) { return lifetimes.of(vector).first; });
  Values tenants;
  for (const Value vector : vectors) {
    const auto has_left = [&](Value tenant) {
      const int overlap = space_of(vector) == Space::kSliced && def_if(vector, Op::kAllocate) != nullptr ? 1 : 0;
      return space_of(tenant) == space_of(vector) && tenant.type().scalar == vector.type().scalar &&
             length_of(tenant) == length_of(vector) && lifetimes.of(tenant).last < lifetimes.of(vector).first + overlap;
    };
    auto room = std::ranges::find_if(tenants, has_left);
    if (room == tenants.end()) room = tenants.emplace(room);
    *room = vector;
    vector.def()->room = static_cast<int>(room - tenants.begin()) + 1;
  }
}

void place_temporaries_of(Inst& kernel, const Site& site) {
  const ValueSet sliceable = find_sliceable(site);
  ValueSet of_one_thread;
  walk(kernel, [&](const Inst& inst) {
    for (const Value tensor : inst.is_at(Level::kTeam) ? find_temporaries(inst) : Values())
      of_one_thread.insert(tensor);
  });
  Values tenants;
  for (const Value tensor : find_temporaries(kernel)) {
    const bool is_private = of_one_thread.contains(tensor);
    // Registers hold nothing that several threads fill, and take no atomic addition, as a product makes.
    const bool needs_memory = is_staged(tensor) || std::ranges::any_of(site.touches, [&](const Touch& touch) {
                                const bool fills_together =
                                    !is_private && touch.writes() && team_loop_of(touch) != nullptr;
                                return touch.tensor == tensor && (fills_together || touch.inst->op == Op::kContract);
                              });
    const std::optional<double> elements = bound_elements(tensor, site.host_depth)->as_constant();
    space_of(tensor) = !needs_memory && elements && *elements <= kGpuTarget.stack_elements ? Space::kLocal
                       : is_private                                                        ? Space::kPerThread
                       : sliceable.contains(tensor)                                        ? Space::kSliced
                                                                                           : Space::kPerTeam;
    if (is_staged(tensor) || space_of(tensor) == Space::kSliced) tenants.push_back(tensor);
  }
  share_rooms(kernel, std::move(tenants));
}

}  // namespace

bool place_temporaries(const Unit& unit) { return annotate_kernels(unit, place_temporaries_of); }

}  // namespace ksc::gpu
