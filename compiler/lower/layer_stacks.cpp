#include "lower/layer_stacks.h"

#include <algorithm>
#include <map>

#include "ir/call_graph.h"
#include "ir/walk.h"

namespace ksc::lower {
namespace {

using namespace ir;

// A step does much with its layer if it has this many loops, or if a loop around the fold comes back to the layer.
constexpr int kLoopsOfALargeStep = 16;

enum class Use : std::uint8_t { kOther, kFolded, kStack };

struct Summary {
  ValueMap<Use> uses;
  int loops = 0;  // With those of its callees, and at most as many as matter.
};

class Search {
 public:
  Search(const Module& module, FunctionId root) : module_(module) {
    const CallGraph graph(module, {root});
    for (const FunctionId id : graph.functions()) summaries_[id].loops = visit(module[id].body, false, summaries_[id]);
  }

  Use use(FunctionId function, std::size_t param) {
    return lookup(summaries_[function].uses, module_[function].body.params[param]);
  }

 private:
  static void note(Summary& summary, Value value, Use use, bool repeats) {
    Use& known = summary.uses[without_rebox(value)];
    known = std::max(known, use == Use::kFolded && repeats ? Use::kStack : use);
  }

  static Values layers_of(const Inst& fold) {
    Values layers;
    for (const Inst* inst : fold.body().insts) {
      if (inst->op == Op::kIndex && inst->operands[1] == fold.index()) layers.push_back(inst->operands[0]);
    }
    return std::ranges::any_of(layers, [](Value layer) { return layer.type().axes > 2; }) ? layers : Values();
  }

  // Gives the number of loops.
  int visit(const Region& region, bool repeats, Summary& summary) {
    int loops = 0;
    for (const Inst* inst : region.insts) {
      int inside = inst->callee ? summaries_[inst->callee].loops : 0;
      for (const Region& inner : inst->regions) inside += visit(inner, repeats || inst->loop, summary);
      for (std::size_t k = 0; inst->callee && k < module_[inst->callee].params.size(); ++k)
        note(summary, inst->operands[k], use(inst->callee, k), repeats);
      for (const Value layer : inst->loop && inst->is_sequential() ? layers_of(*inst) : Values())
        note(summary, layer, Use::kFolded, repeats || inside >= kLoopsOfALargeStep);
      loops = std::min(loops + inside + (inst->loop ? 1 : 0), kLoopsOfALargeStep);
    }
    return loops;
  }

  const Module& module_;
  std::map<FunctionId, Summary> summaries_;
};

}  // namespace

std::vector<bool> find_layer_stacks(const Module& module, FunctionId function) {
  Search search(module, function);
  std::vector<bool> is_stack;
  for (std::size_t k = 0; k < module[function].params.size(); ++k)
    is_stack.push_back(search.use(function, k) == Use::kStack);
  return is_stack;
}

}  // namespace ksc::lower
