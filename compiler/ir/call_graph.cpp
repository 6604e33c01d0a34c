#include "ir/call_graph.h"

#include <algorithm>

#include "ir/walk.h"

namespace ksc::ir {
namespace {

// Tarjan's algorithm.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Graph& graph) : graph_(graph), low_(graph.size(), kUnseen) {}

  std::size_t visit(std::size_t node) {
    if (low_[node] != kUnseen) return low_[node];
    const std::size_t position = stack_.size();
    stack_.push_back(node);
    low_[node] = position;
    for (const std::size_t next : graph_[node]) low_[node] = std::min(low_[node], visit(next));
    if (low_[node] == position) {
      found.emplace_back(stack_.begin() + static_cast<std::ptrdiff_t>(position), stack_.end());
      stack_.resize(position);
      for (const std::size_t member : found.back()) low_[member] = kFinished;
    }
    return low_[node];
  }

  std::vector<std::vector<std::size_t>> found;

 private:
  static constexpr std::size_t kUnseen = SIZE_MAX;
  static constexpr std::size_t kFinished = SIZE_MAX - 1;

  const Graph& graph_;
  std::vector<std::size_t> low_;
  std::vector<std::size_t> stack_;
};

}  // namespace

std::vector<std::vector<std::size_t>> components(const Graph& graph, const std::vector<std::size_t>& roots) {
  ComponentFinder finder(graph);
  for (const std::size_t root : roots) finder.visit(root);
  return std::move(finder.found);
}

CallGraph::CallGraph(const Module& module, const std::vector<FunctionId>& entries)
    : summaries_(module.functions.size()) {
  std::vector<std::size_t> reached;
  const Graph calls = discover(module, entries, reached);
  for (const std::vector<std::size_t>& component : components(calls, reached)) {
    const std::size_t first = component.front();
    const bool is_recursive = component.size() > 1 || std::ranges::count(calls[first], first) > 0;
    unsigned joint = is_recursive ? kRecurses : 0;
    for (const std::size_t member : component) {
      joint |= summaries_[member].effects;
      for (const std::size_t callee : calls[member]) joint |= summaries_[callee].effects;
    }
    for (const std::size_t member : component) {
      summaries_[member] = {summaries_[member].call_sites, first, is_recursive, joint};
      order_.emplace_back(member);
    }
  }
  for (const FunctionId entry : entries) summaries_[entry.index()].is_entry = true;
}

Graph CallGraph::discover(const Module& module, const std::vector<FunctionId>& entries,
                          std::vector<std::size_t>& reached) {
  Graph calls(module.functions.size());
  std::vector<bool> seen(module.functions.size());
  const auto reach = [&](FunctionId function) {
    if (!function || seen[function.index()]) return;
    seen[function.index()] = true;
    reached.push_back(function.index());
  };
  std::ranges::for_each(entries, reach);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const std::size_t caller = reached[next];
    const Function& function = module.functions[caller];
    for (const FunctionId rule : {function.rules.forward, function.rules.forward_pass, function.rules.reverse_pass}) {
      reach(rule);
    }
    // Nothing is known of a derivative that is yet to be written.
    if (!function.is_defined) summaries_[caller].effects = kAsserts;
    walk(function.body, [&](const Inst& inst) {
      if (!inst.callee) return void(summaries_[caller].effects |= own_effects(inst));
      calls[caller].push_back(inst.callee.index());
      ++summaries_[inst.callee.index()].call_sites;
      reach(inst.callee);
    });
  }
  return calls;
}

unsigned CallGraph::own_effects(const Inst& inst) const {
  if (inst.op == Op::kPrint || inst.op == Op::kBench) return kPrints;
  if (inst.op == Op::kCheck) return is_binding(inst.failure) ? kAsserts : 0;
  if (!inst.callee) return 0;
  return inst.callee.index() < summaries_.size() ? summaries_[inst.callee.index()].effects : kAsserts;
}

unsigned CallGraph::effects(const Inst& inst) const {
  unsigned joint = 0;
  walk(inst, [&](const Inst& inner) { joint |= own_effects(inner); });
  return joint;
}

}  // namespace ksc::ir
