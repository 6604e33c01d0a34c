#include <algorithm>
#include <list>
#include <unordered_map>

#include "analysis/dependence.h"
#include "ir/rewriter.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/fuse.h"

namespace ksc::opt {
namespace {

using namespace ir;

// One instruction, or loops that run as one.
struct Group {
  std::vector<const Inst*> insts;
  bool is_mergeable;
  bool is_guard;
  bool prints;
  ValueSet tensors{};             // Those that it reads.
  std::vector<Group*> sources{};  // The groups whose results it reads, or whose additions it freezes.

  // Marks for the search from one loop, which hold while they name that loop.
  const Inst* feeds = nullptr;        // The loop reads its results.
  const Inst* ends_before = nullptr;  // It must have ended before the loop starts.
  const Inst* moves_after = nullptr;  // It has to follow the group that is joining the loop.
};

// What does not read a loop's result cannot rely on an `assert` about that alone.
bool may_guard_others(const Inst& inst) {
  const Inst* test = inst.op == Op::kCheck ? def_if(inst.operands[0], Prim::kEq) : nullptr;
  const auto is_own = [](Value value) { return value.is_constant() || def_if(value, Op::kLoop) != nullptr; };
  return is_guard(inst) &&
         (test == nullptr || inst.failure != Failure::kAssert || !std::ranges::all_of(test->operands, is_own));
}

// Puts the instructions of a region into groups, in an order in which those can run.
class Grouper {
 public:
  Grouper(const Region& region, const CallGraph& graph) {
    for (const Inst* inst : region.insts) {
      Group next{{inst}, analysis::can_reorder(*inst), may_guard_others(*inst), graph.prints(*inst)};
      find_sources(next);
      const auto partner = next.is_mergeable ? find_partner(next) : groups.end();
      Group& group = partner == groups.end() ? groups.emplace_back(std::move(next)) : join(partner, next);
      group_of_[inst] = &group;
      for (const Value root : written_roots(*inst)) writers_[root].push_back(&group);
    }
  }

  std::list<Group> groups;

 private:
  using Place = std::list<Group>::iterator;

  Group* maker_of(Value value) const {
    const auto found = group_of_.find(value.def());
    return found != group_of_.end() ? found->second : nullptr;
  }

  void find_sources(Group& group) const {
    const Inst& inst = *group.insts.front();
    if (inst.op == Op::kFreeze) group.sources = lookup(writers_, inst.operands[0]);
    for (const Value value : free_values(inst)) {
      if (Group* maker = maker_of(value)) group.sources.push_back(maker);
      if (group.is_mergeable && value.type().is_tensor() && !value.type().is_ref) group.tensors.insert(value);
    }
  }

  // A result can be read in a joint loop only by the iteration that makes it.
  void mark_reads_out_of_step(const Inst& loop) const {
    std::unordered_map<Group*, int> uses;
    for_each_use(loop, [&](Value value) { ++uses[maker_of(value)]; });
    walk(loop, [&](const Inst& inst) {
      if (inst.op == Op::kIndex && analysis::spanning_loop(inst.operands[1], loop.count()) == &loop)
        --uses[maker_of(inst.operands[0])];
    });
    for (const auto& [maker, count] : uses) {
      if (maker != nullptr && count > 0) maker->ends_before = &loop;
    }
  }

  // A group that can run with the loop, and gains from it: the one that feeds it, or else that reads most of the same
  // tensors. Of equals it is the earliest, so that two chains of loops, such as a Jacobian's columns, join link by
  // link. What the loop follows stays in front of it, so the sources of that cannot join it.
  Place find_partner(const Group& next) {
    const Inst* loop = next.insts.front();
    for (Group* source : next.sources) source->feeds = loop;
    mark_reads_out_of_step(*loop);
    auto best = groups.end();
    std::ptrdiff_t most_shared = 1;
    auto group = groups.end();
    for (int steps = 0; steps < tuning.fusion.window && group != groups.begin() && !(--group)->prints; ++steps) {
      const auto is_shared = [&](Value tensor) { return group->tensors.contains(tensor); };
      const bool can_join =
          group->is_mergeable && group->ends_before != loop && group->insts.front()->count() == loop->count();
      if (can_join && group->feeds == loop) return best != groups.end() ? best : group;
      if (const auto shared = can_join ? std::ranges::count_if(next.tensors, is_shared) : 0; shared >= most_shared)
        best = group, most_shared = shared;
      if (group->feeds != loop && group->ends_before != loop && !group->is_guard) continue;
      for (Group* source : group->sources) source->ends_before = loop;
    }
    return best;
  }

  // Moves the partner down to the loop, and then all between them that has to follow it.
  Group& join(Place partner, const Group& next) {
    const Inst* loop = next.insts.front();
    const auto moves = [&](const Group* group) { return group->moves_after == loop; };
    std::vector<Place> moved;
    for (auto group = partner; group != groups.end(); ++group) {
      if (group != partner && std::ranges::none_of(group->sources, moves)) continue;
      group->moves_after = loop;
      moved.push_back(group);
    }
    for (const Place group : moved) groups.splice(groups.end(), groups, group);
    partner->insts.push_back(loop);
    partner->tensors.insert(next.tensors.begin(), next.tensors.end());
    std::ranges::remove_copy(next.sources, std::back_inserter(partner->sources), &*partner);
    return *partner;
  }

  std::unordered_map<const Inst*, Group*> group_of_;
  ValueMap<std::vector<Group*>> writers_;
};

class LoopMerger : public transform::Fuser {
 public:
  LoopMerger(Builder& target, const CallGraph& graph, bool& changed) : Fuser(target), graph_(graph), changed_(changed) {
    builder.hoists = true;
  }

  Values splice(const Region& region, ValueSpan arguments) override {
    if (std::ranges::count(region.insts, Op::kLoop, &Inst::op) < 2) return Rewriter::splice(region, arguments);
    bind_all(region.params, arguments);
    const Grouper grouper(region, graph_);
    for (const Group& group : grouper.groups)
      group.insts.size() == 1 ? rewrite(*group.insts.front()) : merge(group.insts);
    return map_all(region.yields);
  }

 private:
  void merge(std::span<const Inst* const> loops) {
    fuse(loops);
    for (const Inst* loop : loops) {
      if (loop->origin.location != loops.back()->origin.location)
        builder.remark(loop->origin, "fused with another loop of the same length");
    }
    changed_ = true;
  }

  const CallGraph& graph_;
  bool& changed_;
};

}  // namespace

bool merge_loops(const Unit& unit) {
  bool changed = false;
  rewrite_where<LoopMerger>(unit, is_loop, unit.graph, changed);
  return changed;
}

}  // namespace ksc::opt
