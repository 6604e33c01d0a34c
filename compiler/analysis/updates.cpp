#include "analysis/updates.h"

#include <algorithm>

#include "ir/walk.h"

namespace ksc::analysis {

using namespace ir;

Updates::Updates(const Region& body) {
  if (contains(body, is_update)) analyze(body);
}

Values Updates::chain(Value version, int depth) const {
  Values versions;
  for (; version.depth() >= depth && parent(version); version = parent(version)) versions.push_back(version);
  return versions;
}

Value Updates::origin(Value version, int depth) const {
  const Values versions = chain(version, depth);
  return versions.empty() ? version : parent(versions.back());
}

// Those that lie directly in the regions of the loop or the branch that gives it.
Values Updates::inner_versions(Value version) const {
  const Inst& def = *version.def();
  Values versions;
  for (const Region& region : std::span(def.regions).first(def.loop ? 1 : def.regions.size()))
    append(versions, chain(region.yields[def.position_of(version)], version.depth() + 1));
  return versions;
}

std::vector<const Inst*> Updates::steps(Value version) const {
  const Inst* def = version.def();
  if (def->regions.empty()) return {def->op == Op::kSet ? def : def->operands[0].def()};
  std::vector<const Inst*> all;
  for (const Value inner : inner_versions(version)) std::ranges::copy(steps(inner), std::back_inserter(all));
  return all;
}

bool Updates::may_be_overwritten(Value view) const {
  return is_transient(view) || (view.type().is_tensor() && is_parent(root_of(view)));
}

bool Updates::is_transient(Value view) const {
  return !transient_.empty() && view.type().is_tensor() && transient_.contains(root_of(view));
}

void Updates::link(Value version, Value parent) {
  parents_[version] = parent;
  updated_.insert(parent);
}

void Updates::mark_transient(Value version) {
  transient_.insert(version);
  if (version.def()->op != Op::kIf) return;
  for (const Value inner : inner_versions(version)) mark_transient(inner);
}

void Updates::analyze(const Region& region) {
  for (const Inst* inst : region.insts) {
    for (const Region& inner : inst->regions) analyze(inner);
    if (inst->op == Op::kSet) link(inst->result(), inst->operands[0]);
    if (const Inst* thaw = inst->op == Op::kFreeze ? def_if(inst->operands[0], Op::kThaw) : nullptr)
      link(inst->result(), thaw->operands[0]);
    for (std::size_t k = 0; inst->loop && k < inst->carried_count(); ++k) {
      const Value state = inst->carried()[k];
      if (inst->next()[k] == state || origin(inst->next()[k], state.depth()) != state) continue;
      link(inst->results[k], inst->initial()[k]);
      transient_.insert(state);
      for (const Value inner : inner_versions(inst->results[k])) mark_transient(inner);
    }
    ValueSet taken;
    for (std::size_t k = 0; inst->op == Op::kIf && k < inst->results.size(); ++k) {
      const int depth = inst->results[k].depth() + 1;
      const Value first = origin(inst->regions[0].yields[k], depth);
      if (is_parent(first) && first == origin(inst->regions[1].yields[k], depth) && taken.insert(first).second)
        link(inst->results[k], first);
    }
  }
}

}  // namespace ksc::analysis
