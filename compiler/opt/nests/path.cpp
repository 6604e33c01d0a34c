#include "opt/nests/path.h"

#include <algorithm>
#include <cstdlib>

#include "ir/linear.h"

namespace ksc::opt {
namespace {

using namespace ir;

void visit_inside(const Inst& owner, Path& path, const std::function<void(const Path&)>& visit) {
  for (const Region& region : owner.regions) {
    path.push_back({&owner, &region, nullptr});
    for (const Inst* inst : region.insts) {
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

std::span<Inst* const> Level::before_child() const {
  return {region->insts.begin(), std::ranges::find(region->insts, child)};
}

Loops loops_of(std::span<const Level> path) {
  Loops loops;
  for (const Level& level : path) {
    if (level.is_loop()) loops.push_back(level.owner);
  }
  return loops;
}

std::vector<const Inst*> checks_on(std::span<const Level> path) {
  std::vector<const Inst*> checks;
  for (const Level& level : path) {
    for (const Inst* inst : level.before_child()) {
      if (inst->op == Op::kCheck) checks.push_back(inst);
    }
  }
  return checks;
}

int loop_depth(const Region& region) {
  int deepest = 0;
  for (const Inst* inst : region.insts) {
    for (const Region& inner : inst->regions) deepest = std::max(deepest, loop_depth(inner) + (inst->loop ? 1 : 0));
  }
  return deepest;
}

void for_each_statement(const Function& function, const std::function<void(const Path&)>& visit) {
  Path path;
  for (const Inst* inst : function.body.insts) visit_inside(*inst, path, visit);
}

bool is_rectangular(std::span<const Level> path, const PlainLoops& plain) {
  const Inst& outermost = *path.front().owner;
  const auto fits = [&](const Level& level) {
    return level.is_loop() ? !level.owner->is_sequential() && !is_inside(level.owner->count(), outermost)
                           : level.owner->op == Op::kIf;
  };
  return path.front().is_loop() && std::ranges::all_of(path, fits) && plain.contains(outermost);
}

bool is_sliding(Value position, const Loops& loops) {
  constexpr std::int64_t kLongestStride = 4;
  const Linear form = Linear::of(position);
  return std::ranges::count_if(loops, [&](const Inst* loop) {
           const std::int64_t factor = form.factor(loop->index());
           return factor != 0 && factor >= -kLongestStride && factor <= kLongestStride;
         }) > 1;
}

Access Access::of(const Inst& index_or_add, const std::function<bool(Value)>& is_open) {
  Access access{index_or_add.operands[0], {index_or_add.operands[1]}};
  while (const Inst* row = is_open(access.tensor) ? def_if(access.tensor, Op::kIndex) : nullptr) {
    access.tensor = row->operands[0];
    access.positions.insert(access.positions.begin(), row->operands[1]);
  }
  return access;
}

Dependence::Dependence(const Function& function) { analyze(function.body, 0); }

std::uint64_t Dependence::of(ValueSpan values) const {
  std::uint64_t bits = 0;
  for (const Value value : values) bits |= lookup(depths_, value);
  return bits;
}

void Dependence::analyze_loop(const Inst& loop, int depth) {
  const auto spread = [&](ValueSpan sources) {
    bool changed = false;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      const std::uint64_t bits = lookup(depths_, sources[k]) | lookup(depths_, loop.carried()[k]) | bit(depth + 1);
      changed |= std::exchange(depths_[loop.carried()[k]], bits) != bits;
    }
    return changed;
  };
  depths_[loop.index()] = bit(depth + 1);
  spread(loop.initial());
  do analyze(loop.body(), depth + 1);
  while (spread(loop.next()));
  const std::uint64_t steps =
      of(Values{loop.count(), loop.loop->is_conditional ? loop.body().yields.back() : loop.count()});
  for (std::size_t k = 0; k < loop.results.size(); ++k) {
    const bool is_state = k < loop.carried_count();
    const std::uint64_t sizes = is_state ? 0 : of(loop.loop->outputs[k - loop.carried_count()].row_sizes);
    depths_[loop.results[k]] =
        (steps | sizes | lookup(depths_, is_state ? loop.carried()[k] : loop.body().yields[k])) & up_to(depth);
  }
}

void Dependence::analyze(const Region& region, int depth) {
  for (const Inst* inst : region.insts) {
    if (inst->loop) {
      analyze_loop(*inst, depth);
      continue;
    }
    for (const Region& inner : inst->regions) analyze(inner, depth + 1);
    // What goes into a reference is not traced, and may be anything in reach.
    const bool is_fresh_ref = inst->op == Op::kZeros || inst->op == Op::kZerosLike || inst->op == Op::kAllocate;
    const bool is_branch = inst->op == Op::kIf;
    const std::uint64_t bits = is_fresh_ref ? up_to(depth) : of(is_branch ? inst->operands : free_values(*inst));
    for (std::size_t k = 0; k < inst->results.size(); ++k) {
      const std::uint64_t yields = is_branch ? of(Values{inst->regions[0].yields[k], inst->regions[1].yields[k]}) : 0;
      depths_[inst->results[k]] = (bits | yields) & up_to(depth);
    }
  }
}

}  // namespace ksc::opt
