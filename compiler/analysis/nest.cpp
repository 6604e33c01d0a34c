#include "analysis/nest.h"

#include <algorithm>

namespace ksc::analysis {
namespace {

using namespace ir;

void visit_inside(const Inst& owner, Path& path, const std::function<void(const Path&)>& visit) {
  for (const Region& region : owner.regions) {
    path.push_back({&owner, &region, nullptr});
    for (Inst* inst : region.insts) {
      path.back().child = inst;
      visit(path);
      visit_inside(*inst, path, visit);
    }
    path.back().child = nullptr;
    visit(path);
    path.pop_back();
  }
}

}  // namespace

std::span<Inst* const> Enclosure::before_child() const {
  return {region->insts.begin(), std::ranges::find(region->insts, child)};
}

Loops loops_of(std::span<const Enclosure> path) {
  Loops loops;
  for (const Enclosure& level : path) {
    if (level.is_loop()) loops.push_back(level.owner);
  }
  return loops;
}

std::vector<const Inst*> checks_on(std::span<const Enclosure> path) {
  std::vector<const Inst*> checks;
  for (const Enclosure& level : path) {
    for (const Inst* inst : level.before_child()) {
      if (inst->op == Op::kCheck) checks.push_back(inst);
    }
  }
  return checks;
}

bool continues_reductions(const Inst& outer, const Inst& inner) {
  return outer.body().yields == inner.results &&
         std::ranges::equal(outer.loop->outputs, inner.loop->outputs, {}, &Output::combine, &Output::combine);
}

int loop_depth(const Region& region) {
  int deepest = 0;
  for (const Inst* inst : region.insts) {
    for (const Region& inner : inst->regions) deepest = std::max(deepest, loop_depth(inner) + (inst->loop ? 1 : 0));
  }
  return deepest;
}

void for_each_statement(const Inst& root, const std::function<void(const Path&)>& visit) {
  Path path;
  visit_inside(root, path, visit);
}

void for_each_statement(const Function& function, const std::function<void(const Path&)>& visit) {
  for (const Inst* inst : function.body.insts) for_each_statement(*inst, visit);
}

}  // namespace ksc::analysis
