#pragma once

#include <vector>

#include "ir/ir.h"

namespace ksc::ir {

using Graph = std::vector<std::vector<std::size_t>>;

// The strongly connected components that `roots` reach, each after those that it reaches.
std::vector<std::vector<std::size_t>> components(const Graph& graph, const std::vector<std::size_t>& roots);

// The functions that the entries reach by calls, derivatives and hand-written rules, as the module now stands.
class CallGraph {
 public:
  explicit CallGraph(const Module& module) : CallGraph(module, module.roots()) {}
  CallGraph(const Module& module, const std::vector<FunctionId>& entries);

  // Callees first, except in cycles.
  const std::vector<FunctionId>& functions() const { return order_; }
  bool is_entry(FunctionId function) const { return summaries_[function.index()].is_entry; }
  int call_sites(FunctionId function) const { return summaries_[function.index()].call_sites; }
  // These follow calls and derivatives, but not rules.
  bool is_recursive(FunctionId function) const { return summaries_[function.index()].is_recursive; }
  bool reaches_recursion(FunctionId function) const { return (summaries_[function.index()].effects & kRecurses) != 0; }
  bool in_one_cycle(FunctionId a, FunctionId b) const {
    return summaries_[a.index()].component == summaries_[b.index()].component;
  }

  // Whether the instruction, anything inside it or anything that it calls...
  bool prints(const Inst& inst) const { return (effects(inst) & kPrints) != 0; }
  bool recurses(const Inst& inst) const { return (effects(inst) & kRecurses) != 0; }
  // Whether the instruction alone, or what it calls, prints or makes a binding check.
  bool must_run_itself(const Inst& inst) const { return (own_effects(inst) & (kPrints | kAsserts)) != 0; }

 private:
  static constexpr unsigned kPrints = 1;
  static constexpr unsigned kAsserts = 2;
  static constexpr unsigned kRecurses = 4;

  struct Summary {
    int call_sites = 0;
    std::size_t component = 0;
    bool is_recursive = false;
    unsigned effects = 0;
    bool is_entry = false;
  };

  Graph discover(const Module& module, const std::vector<FunctionId>& entries, std::vector<std::size_t>& reached);
  unsigned own_effects(const Inst& inst) const;
  unsigned effects(const Inst& inst) const;

  std::vector<FunctionId> order_;
  std::vector<Summary> summaries_;
};

}  // namespace ksc::ir
