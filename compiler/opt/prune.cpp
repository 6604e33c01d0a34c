#include <algorithm>

#include "analysis/liveness.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

template <class T>
void keep(std::vector<T>& items, const std::vector<bool>& mask, std::size_t first = 0) {
  std::size_t kept = first;
  for (std::size_t k = first; k < items.size(); ++k) {
    if (k - first >= mask.size() || mask[k - first]) std::swap(items[kept++], items[k]);
  }
  items.resize(kept);
}

// Sweeps away, in place, what is not live.
class Pruner {
 public:
  Pruner(const Unit& unit, const std::set<FunctionId>& flexible) : unit_(unit), liveness_(unit, flexible) {
    for (const FunctionId id : flexible) live_params_[id] = mask(unit.module[id].body.params);
  }

  bool run() {
    for (const FunctionId id : unit_.functions) sweep(unit_.module[id].body);
    for (const auto& [id, params] : live_params_) sweep_signature(id);
    return changed_;
  }

 private:
  std::vector<bool> mask(ValueSpan values) const {
    std::vector<bool> live;
    for (const Value value : values) live.push_back(liveness_.is_live(value));
    return live;
  }

  void sweep_results(Inst& inst) {
    std::vector<bool> live = liveness_.calls_flexible(inst) ? liveness_.live_results(inst.callee) : mask(inst.results);
    if (inst.op == Op::kLoop) {
      const std::vector<bool> carried = mask(inst.carried());
      std::copy(carried.begin(), carried.end(), live.begin());
      keep(inst.loop->outputs, mask(inst.output_results()));
      keep(inst.loop->invariant_axes, carried);
      keep(inst.body().params, carried, 1);
      keep(inst.operands, carried, 1);
    }
    if (liveness_.calls_flexible(inst)) keep(inst.operands, live_params_[inst.callee]);
    changed_ |= std::ranges::count(live, false) > 0;
    keep(inst.results, live);
    for (Region& region : inst.regions) keep(region.yields, live);
  }

  void sweep(Region& region) {
    changed_ |= std::erase_if(region.insts, [&](const Inst* inst) { return !liveness_.is_live(*inst); }) > 0;
    for (Inst* inst : region.insts) {
      if (inst->op == Op::kIf || inst->op == Op::kCheckpoint || inst->op == Op::kLoop ||
          liveness_.calls_flexible(*inst))
        sweep_results(*inst);
      for (Region& inner : inst->regions) sweep(inner);
    }
  }

  void sweep_signature(FunctionId id) {
    Function& function = unit_.module[id];
    keep(function.body.params, live_params_[id]);
    keep(function.body.yields, liveness_.live_results(id));
    function.params = types_of(function.body.params);
    function.results = types_of(function.body.yields);
  }

  const Unit& unit_;
  const analysis::Liveness liveness_;
  std::map<FunctionId, std::vector<bool>> live_params_;  // Of the functions whose signatures may change.
  bool changed_ = false;
};

}  // namespace

bool remove_dead_code(const Unit& unit) { return Pruner(unit, {}).run(); }

bool prune_signatures(const Unit& unit) {
  std::set<FunctionId> flexible(unit.functions.begin(), unit.functions.end());
  for (const FunctionId id : unit.functions) {
    const Function& function = unit.module[id];
    if (unit.graph.is_entry(id) || function.rules.any()) flexible.erase(id);
    for (const FunctionId rule : {function.rules.forward, function.rules.forward_pass, function.rules.reverse_pass})
      flexible.erase(rule);
    walk(function.body, [&](const Inst& inst) {
      if (inst.op == Op::kForward || inst.op == Op::kReverse) flexible.erase(inst.callee);
    });
  }
  return Pruner(unit, flexible).run();
}

}  // namespace ksc::opt
