#include "gpu/kernel.h"

#include <algorithm>

#include "analysis/access.h"
#include "gpu/loops.h"
#include "gpu/obstacles.h"
#include "ir/walk.h"
#include "support/error.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

class Analysis {
 public:
  Analysis(Kernel& result, const Inst& kernel, int host_depth)
      : result_(result), kernel_(kernel), host_depth_(host_depth), accesses_(find_touches(kernel, host_depth)) {}

  void find_loops() {
    walk(kernel_, [&](const Inst& inst) {
      if (inst.is_at(Level::kGrid)) result_.grid.push_back(&inst);
      if (!inst.is_at(Level::kTeam)) return;
      const std::optional<Bound> trips = bound_magnitude(inst.count(), host_depth_);
      result_.team_trips.push_back(trips.value_or(Bound::constant(tuning.costs.assumed_trips)));
    });
    if (!result_.grid.empty()) variance_.emplace(*result_.grid.front());
  }

  void bound_temporaries() {
    for (const Value tensor : find_temporaries(kernel_)) {
      const std::optional<Bound> elements = bound_elements(tensor, host_depth_);
      expect(elements.has_value(), "a kernel's temporary has no bound");
      result_.temporaries.push_back({tensor, *elements, tensor.type().is_ref ? 1 : 2, space_of(tensor)});
    }
  }

  void find_unchanging() {
    for (const Touch& access : accesses_) {
      const Type type = access.tensor.type();
      if (is_given(access.tensor) && !type.is_ref && type.scalar != Scalar::kBool)
        result_.unchanging.insert(access.tensor);
    }
  }

  void find_reduced() {
    for (const Touch& addition : accesses_) {
      const Value base = addition.tensor;
      if (!addition.inst->has(kAtomic) || !contended_.insert(base).second) continue;
      const auto stays_put = [&](const Touch& access) {
        return access.tensor == base &&
               std::ranges::any_of(result_.grid, [&](const Inst* axis) { return !moves(access, *axis); });
      };
      if (base.type().scalar == Scalar::kFloat && is_only_added_to(base) && std::ranges::any_of(accesses_, stays_put))
        result_.reduced.push_back(base);
    }
  }

  // An access is coalesced if its last index follows the loop that neighbouring threads divide between them.
  void weigh_coalescing() {
    if (result_.grid.empty()) return;
    const Inst& innermost = *result_.grid.back();
    int lead_of_teams = 0;
    for (const Touch& access : accesses_) {
      const Inst* shared = team_loop_among(access.loops);
      if (shared == nullptr || access.positions.empty() || !moves(access, innermost)) continue;
      const Affine column = affine(access.positions.back());
      lead_of_teams += constant_step(column, innermost) != 0 ? -1 : constant_step(column, *shared) != 0 ? 1 : 0;
    }
    result_.walks_rows = lead_of_teams > 0;
  }

  void find_streams() {
    if (result_.grid.empty() || contains_op(result_.grid.back()->body(), Op::kLoop)) return;
    for (const Touch& access : accesses_) {
      if (!is_own_element(access) || (access.writes() && !can_write_whole_packs(access.tensor))) continue;
      auto stream = std::ranges::find(result_.streams, access.tensor, &Kernel::Stream::tensor);
      if (stream == result_.streams.end())
        stream = result_.streams.insert(stream, {access.tensor, access.inst->op != Op::kStore, access.writes()});
      result_.stream_of_access[access.inst] = static_cast<std::size_t>(stream - result_.streams.begin());
    }
  }

 private:
  bool moves(const Touch& access, const Inst& axis) const {
    const bool has_own_offset = access.inst->op == Op::kContract && variance_->varies(access.inst->operands[3], axis);
    return has_own_offset || access.stride(axis, *variance_) != Stride::kNone;
  }

  bool is_given(Value tensor) const { return !tensor.is_constant() && tensor.depth() <= host_depth_; }

  bool is_only_added_to(Value base) const {
    return is_given(base) && !contains(kernel_, [&](const Inst& inst) {
             const auto is_view = [&](Value view) { return !is_given(view); };
             return (inst.op == Op::kStore || inst.op == Op::kFreeze) &&
                    analysis::Access::of(inst.operands[0], is_view).tensor == base;
           });
  }

  bool is_own_element(const Touch& access) const {
    return touches_element(*access.inst) && is_given(access.tensor) && access.tensor.type().holds_floats() &&
           access.positions.size() == access.tensor.type().axes &&
           std::ranges::equal(access.positions, result_.grid, {}, {}, &Inst::index);
  }

  // A pack goes back to memory whole and late, so nothing else may touch its elements, and none may be left unset.
  bool can_write_whole_packs(Value base) const {
    const bool only_adds = is_only_added_to(base);
    return !contended_.contains(base) && std::ranges::all_of(accesses_, [&](const Touch& access) {
      if (access.tensor != base) return root_of(access.tensor) != root_of(base) && !is_frozen_from(access.tensor, base);
      return is_own_element(access) &&
             (only_adds || (access.inst->op == Op::kStore &&
                            std::ranges::count(result_.grid.back()->body().insts, access.inst) > 0));
    });
  }
  static bool is_frozen_from(Value tensor, Value ref) {
    const Inst* freeze = def_if(root_of(tensor), Op::kFreeze);
    return freeze != nullptr && root_of(freeze->operands[0]) == root_of(ref);
  }

  Kernel& result_;
  const Inst& kernel_;
  const int host_depth_;
  const std::vector<Touch> accesses_;
  ValueSet contended_;                // The accumulators that take atomic additions.
  std::optional<Variance> variance_;  // In the grid.
};

}  // namespace

Kernel::Kernel(const Inst& kernel, int host_depth) {
  Analysis analysis(*this, kernel, host_depth);
  analysis.find_loops();
  analysis.bound_temporaries();
  analysis.find_unchanging();
  analysis.find_reduced();
  analysis.weigh_coalescing();
  analysis.find_streams();
}

const Kernel::Temporary* Kernel::find_temporary(Value tensor) const {
  const auto found = std::ranges::find(temporaries, tensor, &Temporary::tensor);
  return found == temporaries.end() ? nullptr : &*found;
}

}  // namespace ksc::gpu
