// When a function's value is wanted with its gradient, a fold runs once for the value, and again to store its steps:
//
//   a = loop n, x { s: yield f(s) }
//   b, tape = loop.stack n, x { s: yield f(s), s }     =>     a, tape = loop.stack n, x { s: yield f(s), s }
//
// The loops inside the second store more too, so the two are compared by their values and not by their text.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/value_numbering.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// A loop that takes the place of an earlier one, and which of its results stand for that one's. For an output that it
// lacks, that is the value of its body to yield as well.
struct Successor {
  const Inst* loop;
  Values results;
};
using Successors = std::unordered_map<const Inst*, Successor>;

bool is_pure_fold(const Inst& inst, const CallGraph& graph) {
  const auto is_opaque = [](const Inst& inner) {
    return inner.op == Op::kExternal || inner.op == Op::kBench || inner.op == Op::kMissing ||
           inner.op == Op::kCheckpoint || !written_refs(inner).empty() || inner.op == Op::kFreeze;
  };
  return inst.loop && inst.carried_count() > 0 && !graph.prints(inst) && !contains(inst, is_opaque);
}

// The later loop must do just what the earlier one does that can fail, and so is as safe in its place.
std::optional<Successor> succeeds(const Inst& earlier, const Inst& later, const ValueSet& defined_between) {
  const auto comes_too_late = [&](Value value) { return defined_between.contains(without_rebox(value)); };
  if (std::ranges::any_of(free_values(later), comes_too_late)) return {};
  analysis::ValueNumbering number;
  if (number.add(earlier) != number.add(later)) return {};
  Successor successor{&later, {}};
  Values inside = later.body().params;
  for (const Inst* inst : later.body().insts) append(inside, inst->results);
  const auto find_twin = [&](const Values& values, Value old) {
    const auto twin = std::ranges::find(values, number(old), std::cref(number));
    return twin == values.end() ? Value() : *twin;
  };
  for (std::size_t k = 0; k < earlier.results.size(); ++k) {
    Value twin = find_twin(later.results, earlier.results[k]);
    if (!twin && k >= earlier.carried_count()) twin = find_twin(inside, earlier.body().yields[k]);
    if (!twin) return {};
    successor.results.push_back(twin);
  }
  return successor;
}

void find_successors(const Region& region, const CallGraph& graph, Successors& found) {
  // The latest fold from each start. Only that one is tried, which keeps the pass linear.
  std::map<std::vector<std::uint64_t>, std::size_t> latest;
  for (std::size_t k = 0; k < region.insts.size(); ++k) {
    const Inst& later = *region.insts[k];
    for (const Region& inner : later.regions) find_successors(inner, graph, found);
    if (!later.loop || later.carried_count() == 0) continue;
    std::vector<std::uint64_t> start;
    for (const Value operand : later.operands) start.push_back(without_rebox(operand).id());
    const auto [entry, is_new] = latest.try_emplace(std::move(start), k);
    const std::size_t first = std::exchange(entry->second, k);
    const Inst& earlier = *region.insts[first];
    if (is_new || !is_pure_fold(earlier, graph) || !is_pure_fold(later, graph)) continue;
    ValueSet defined_between;
    for (const Inst* inst : std::span(region.insts).subspan(first, k - first))
      defined_between.insert(inst->results.begin(), inst->results.end());
    if (const std::optional<Successor> successor = succeeds(earlier, later, defined_between)) {
      found[&earlier] = *successor;
      latest.erase(entry);
    }
  }
}

class FoldSharer : public Rewriter {
 public:
  FoldSharer(Builder& target, const Successors& successors) : Rewriter(target), successors_(successors) {}

  // A loop that has moved up may have left the boxing of its operands behind.
  Value map(Value old) override { return Rewriter::map(without_rebox(old)); }

 private:
  void visit(const Inst& inst) override {
    if (moved_.contains(&inst)) return;
    const auto found = successors_.find(&inst);
    if (found == successors_.end()) return copy(inst);
    const auto& [later, twins] = found->second;
    const auto is_added = [&, later = later](Value twin) { return twin.depth() >= later->index().depth(); };
    const auto body = [&, later = later, &twins = twins](Value index, ValueSpan carried) {
      Iteration iteration = iterate(*later, index, carried);
      for (std::size_t k = 0; k < twins.size(); ++k) {
        if (!is_added(twins[k])) continue;
        const Output& output = inst.loop->outputs[k - inst.carried_count()];
        iteration.add(map(twins[k]), {output.combine, map_all(output.row_sizes), output.keeps_boxes});
      }
      return iteration;
    };
    const Values results = copy_loop(*later, body);
    bind_all(later->results, results);
    moved_.insert(later);
    auto added = results.begin() + std::ssize(later->results);
    for (std::size_t k = 0; k < twins.size(); ++k) bind(inst.results[k], is_added(twins[k]) ? *added++ : map(twins[k]));
  }

  const Successors& successors_;
  std::set<const Inst*> moved_;
};

}  // namespace

bool share_folds(const Unit& unit) {
  return rewrite_by_plan<FoldSharer>(unit, [&](const Function& function) {
    Successors successors;
    find_successors(function.body, unit.graph, successors);
    return successors;
  });
}

}  // namespace ksc::opt
