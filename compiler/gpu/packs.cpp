#include "gpu/packs.h"

#include <map>

#include "analysis/aliasing.h"
#include "analysis/cost.h"
#include "gpu/passes.h"
#include "gpu/site.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

using Touches = std::vector<const Touch*>;

bool is_sliced(const Touch& touch) {
  const Inst* def = unfrozen(touch.inst->operands[0]).def();
  return def != nullptr && def->space == Space::kSliced;
}

// Whether every iteration makes the access, so that it may be made early or late.
bool is_certain(const Touch& touch, const Inst& loop) {
  for (const Inst* inst : loop.body().insts) {
    if (inst == touch.inst) return true;
    if (inst->op == Op::kCheck || inst->op == Op::kMissing) return false;
  }
  return false;
}

// A pack goes back to memory whole and late, so nothing else may add to its elements, and none may be left unset.
bool can_write_packs(const Touch& write, const Inst& loop, const Touches& all,
                     const std::function<bool(const Touch&)>& is_alike) {
  return is_certain(write, loop) && !write.inst->has(kAtomic) && std::ranges::all_of(all, [&](const Touch* other) {
           const bool meets =
               other->writes() && (write.adds() || other->adds()) && may_overlap(other->tensor, write.tensor);
           return is_alike(*other) ? is_certain(*other, loop) : !meets;
         });
}

void pack_grid(const Site& site) {
  const Inst& innermost = *site.grid.back();
  const auto is_own_element = [&](const Touch& touch) {
    return touches_element(*touch.inst) && site.is_given(touch.tensor) && touch.tensor.type().holds_floats() &&
           touch.positions.size() == touch.tensor.type().axes &&
           std::ranges::equal(touch.positions, site.grid, {}, {}, &Inst::index);
  };
  Touches all;
  for (const Touch& touch : site.touches) all.push_back(&touch);
  for (const Touch& touch : site.touches) {
    const auto is_alike = [&](const Touch& other) { return other.tensor == touch.tensor && is_own_element(other); };
    // A row of a matrix is only an address, and only an access that is made shows that it is there.
    const auto is_made = [&](const Touch* other) { return is_alike(*other) && !other->is_conditional; };
    const bool is_there = def_if(touch.tensor, Op::kIndex) == nullptr || std::ranges::any_of(all, is_made);
    if (is_own_element(touch) && (touch.writes() ? can_write_packs(touch, innermost, all, is_alike) : is_there))
      touch.inst->flags |= kPacked;
  }
}

// Gives whether the kernel has to be interleaved.
bool pack_team_loop(const Site& site, const Inst& loop, const Touches& touches) {
  const Variance variance(loop);
  Touches packed;
  ValueSet offsets;  // In global memory.
  bool has_strays = false;
  for (const Touch* touch : touches) {
    const std::optional<Run> run = Run::of(*touch->inst, loop);
    const auto is_alike = [&](const Touch& other) { return Run::of(*other.inst, loop) == run; };
    const auto is_always_made = [&](const Touch* other) { return is_alike(*other) && is_certain(*other, loop); };
    const bool is_global = site.is_given(root_of(unfrozen(touch->tensor)));
    const Inst* allocation = unfrozen(touch->tensor).def();
    const bool is_in_memory = is_global || (allocation != nullptr && allocation->space == Space::kPerTeam);
    const bool can_stream = run && is_in_memory && touch->tensor.type().holds_floats() &&
                            (touch->writes() ? can_write_packs(*touch, loop, touches, is_alike)
                                             : std::ranges::any_of(touches, is_always_made));
    if (can_stream || is_sliced(*touch)) packed.push_back(touch);
    if (can_stream && is_global)
      offsets.insert(def_if(run->row, Op::kSegment) != nullptr ? run->row.def()->operands[2] : run->offset);
    has_strays |= is_global && !can_stream && touch->stride(loop, variance) == Stride::kUnit;
  }
  const bool has_slices = std::ranges::any_of(touches, [](const Touch* touch) { return is_sliced(*touch); });
  if (!has_slices && (has_strays || offsets.size() > 1)) return false;
  for (const Touch* touch : packed) touch->inst->flags |= kPacked;
  offsets.erase(Value::integer(0));
  return has_slices && (has_strays || !offsets.empty());
}

void pack_kernel(Inst& kernel, const Site& site) {
  if (!site.grid.empty() && !contains_op(site.iteration(), Op::kLoop)) return pack_grid(site);
  std::map<const Inst*, Touches> by_loop;
  for (const Touch& touch : site.touches) by_loop[team_loop_of(touch)].push_back(&touch);
  bool is_interleaved = contains(kernel, [](const Inst& inst) {
    return inst.op == Op::kStage && inst.space == Space::kSliced && !inst.operands[1].is_integer(0);
  });
  for (const auto& [loop, touches] : by_loop) {
    if (loop != nullptr && can_pack(*loop)) is_interleaved |= pack_team_loop(site, *loop, touches);
  }
  if (is_interleaved) kernel.flags |= kInterleaved;
}

}  // namespace

std::optional<Run> Run::of(const Inst& access, const Inst& loop) {
  if (!touches_element(access) || is_inside(access.operands[0], loop)) return std::nullopt;
  const Value position = access.operands[1];
  if (position == loop.index()) return Run{access.operands[0], Value::integer(0)};
  const Inst* sum = def_if(position, Prim::kAdd);
  for (std::size_t k = 0; sum != nullptr && k < 2; ++k) {
    if (sum->operands[k] == loop.index() && !is_inside(sum->operands[1 - k], loop))
      return Run{access.operands[0], sum->operands[1 - k]};
  }
  return std::nullopt;
}

bool can_pack(const Inst& loop) {
  const auto is_bulky = [](const Inst& inst) {
    return inst.loop || has(inst.op, kAllocates) || inst.op == Op::kContract || inst.op == Op::kExternal;
  };
  return !contains(loop.body(), is_bulky) && estimate_cost(loop.body(), 1) <= tuning.kernels.largest_packed_body;
}

bool pack_accesses(const Unit& unit) { return annotate_kernels(unit, pack_kernel); }

}  // namespace ksc::gpu
