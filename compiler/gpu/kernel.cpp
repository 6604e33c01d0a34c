#include "gpu/kernel.h"

#include <algorithm>

#include "gpu/accesses.h"
#include "gpu/obstacles.h"
#include "ir/linear.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using Home = Kernel::Temporary::Home;

constexpr double kMostElementsInRegisters = 32;

bool is_threaded(const Inst* inst) { return inst->loop && inst->loop->is_threaded; }

class Analysis {
 public:
  Analysis(Kernel& result, const Inst& kernel, int host_depth)
      : result_(result), kernel_(kernel), host_depth_(host_depth), accesses_(find_accesses(kernel, host_depth)) {}

  void find_loops() {
    const Region* body = &kernel_.body();
    while (std::ssize(result_.grid) < kernel_.number) {
      const auto loop = std::ranges::find_if(body->insts, is_threaded);
      if (loop == body->insts.end()) break;
      body = &result_.grid.emplace_back(*loop)->body();
    }
    walk(*body, [&](const Inst& inst) {
      if (!is_threaded(&inst)) return;
      result_.shared_trips.push_back(bound_trips(inst, host_depth_).value_or(Bound::of(kAssumedTrips)));
      for (const Value tensor : find_temporaries(inst)) of_one_thread_.insert(tensor);
    });
  }

  void place_temporaries() {
    for (const Value tensor : find_temporaries(kernel_)) {
      const std::optional<Bound> elements = bound_elements(tensor, host_depth_);
      expect(elements.has_value(), "a kernel's temporary has no bound");
      const bool is_private = of_one_thread_.contains(tensor);
      const bool is_filled_together = !is_private && std::ranges::any_of(accesses_, [&](const Access& access) {
        return access.base == tensor && access.writes() && shared_loop(access) != nullptr;
      });
      // A product adds atomically, which registers do not allow.
      const bool takes_products = std::ranges::any_of(
          accesses_, [&](const Access& access) { return access.base == tensor && access.is_product(); });
      const bool is_small =
          !takes_products && elements->as_constant() && *elements->as_constant() <= kMostElementsInRegisters;
      const Home home = is_small && !is_filled_together ? Home::kRegisters : is_private ? Home::kThread : Home::kTeam;
      result_.temporaries.push_back({tensor, *elements, tensor.type().is_ref ? 1 : 2, home});
    }
  }

  void find_unchanging() {
    for (const Access& access : accesses_) {
      const Type type = access.base.type();
      if (is_given(access.base) && !type.is_ref && type.scalar != Scalar::kBool) result_.unchanging.insert(access.base);
    }
  }

  void classify_accumulators() {
    std::vector<Variation> axes;
    for (const Inst* loop : result_.grid) axes.emplace_back(*loop);
    ValueSet seen;
    for (const Access& addition : accesses_) {
      const Value base = addition.base;
      const Kernel::Temporary* temporary = result_.find_temporary(base);
      const bool is_private = temporary != nullptr && temporary->home != Home::kTeam;
      if (!addition.adds() || is_private || !seen.insert(base).second || !may_collide(accesses_, base)) continue;
      result_.contended.insert(base);
      const auto stays_put = [&](const Access& access) {
        return access.base == base &&
               std::ranges::any_of(axes, [&](const Variation& axis) { return !axis.moves(access); });
      };
      if (base.type().scalar == Scalar::kFloat && is_only_added_to(base) && std::ranges::any_of(accesses_, stays_put))
        result_.reduced.push_back(base);
    }
  }

  // An access is coalesced if its last index follows the loop that neighbouring threads divide between them.
  void weigh_coalescing() {
    if (result_.grid.empty()) return;
    const Inst& innermost = *result_.grid.back();
    const Variation variation(innermost);
    int lead_of_teams = 0;
    for (const Access& access : accesses_) {
      const Inst* shared = shared_loop(access);
      if (shared == nullptr || !variation.moves(access)) continue;
      const Linear column = Linear::of(access.indices.back());
      lead_of_teams += column.factor(innermost.index()) != 0 ? -1 : column.factor(shared->index()) != 0 ? 1 : 0;
    }
    result_.walks_rows = lead_of_teams > 0;
  }

  void find_streams() {
    if (result_.grid.empty() || contains_op(result_.grid.back()->body(), Op::kLoop)) return;
    for (const Access& access : accesses_) {
      if (!is_own_element(access) || (access.writes() && !can_write_whole_packs(access.base))) continue;
      auto stream = std::ranges::find(result_.streams, access.base, &Kernel::Stream::tensor);
      if (stream == result_.streams.end())
        stream = result_.streams.insert(stream, {access.base, access.inst->op != Op::kStore, access.writes()});
      result_.stream_of_access[access.inst] = static_cast<std::size_t>(stream - result_.streams.begin());
    }
  }

 private:
  const Inst* shared_loop(const Access& access) const {
    return access.loops.size() > result_.grid.size() ? access.loops.back() : nullptr;
  }

  bool is_given(Value tensor) const { return !tensor.is_constant() && tensor.depth() <= host_depth_; }

  bool is_only_added_to(Value base) const {
    return is_given(base) && !contains(kernel_, [&](const Inst& inst) {
             return (inst.op == Op::kStore || inst.op == Op::kFreeze) && base_of(inst.operands[0], host_depth_) == base;
           });
  }

  bool is_own_element(const Access& access) const {
    return is_given(access.base) && access.base.type().scalar == Scalar::kFloat &&
           std::ranges::equal(access.indices, result_.grid, {}, {}, &Inst::index);
  }

  // A pack goes back to memory whole and late, so nothing else may touch its elements, and none may be left unset.
  bool can_write_whole_packs(Value base) const {
    const bool adds = is_only_added_to(base);
    return !result_.contended.contains(base) && std::ranges::all_of(accesses_, [&](const Access& access) {
      if (access.base != base) return root_of(access.base) != root_of(base) && !is_frozen_from(access.base, base);
      return is_own_element(access) &&
             (adds || (access.inst->op == Op::kStore && access.depth == result_.grid.back()->index().depth()));
    });
  }
  static bool is_frozen_from(Value tensor, Value ref) {
    const Inst* freeze = def_if(root_of(tensor), Op::kFreeze);
    return freeze != nullptr && root_of(freeze->operands[0]) == root_of(ref);
  }

  Kernel& result_;
  const Inst& kernel_;
  const int host_depth_;
  const std::vector<Access> accesses_;
  ValueSet of_one_thread_;  // The temporaries inside shared loops.
};

}  // namespace

Kernel::Kernel(const Inst& kernel, int host_depth) {
  Analysis analysis(*this, kernel, host_depth);
  analysis.find_loops();
  analysis.place_temporaries();
  analysis.find_unchanging();
  analysis.classify_accumulators();
  analysis.weigh_coalescing();
  analysis.find_streams();
}

const Kernel::Temporary* Kernel::find_temporary(Value tensor) const {
  const auto found = std::ranges::find(temporaries, tensor, &Temporary::tensor);
  return found == temporaries.end() ? nullptr : &*found;
}

}  // namespace ksc::gpu
