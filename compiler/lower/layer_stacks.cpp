#include "lower/layer_stacks.h"

#include <algorithm>
#include <map>

#include "ir/call_graph.h"

namespace ksc::lower {
namespace {

using namespace ir;

// A step does much with its layer if it has this many loops, or if a loop around the steps comes back to the layer.
constexpr int kLoopsOfALargeStep = 16;

// What is done with a tensor's rows. Each adds to the one before.
enum class Use : std::uint8_t {
  kOther,
  kLookedUp,  // One is taken at a time, rather than all of them by a parallel loop,
  kStepped,   // by the steps of a sequential loop,
  kStack,     // which do much with it.
};

struct Summary {
  ValueMap<Use> uses;
  int loops = 0;  // With those of its callees, and at most as many as matter.

  void note(Value tensor, Use use) {
    Use& known = uses[without_rebox(tensor)];
    known = std::max(known, use);
  }
};

bool looks_up_row(const Inst& inst) {
  if (inst.op != Op::kIndex || !inst.result().type().is_tensor() || inst.operands[1].is_constant()) return false;
  const Inst* loop = loop_of_index(inst.operands[1]);
  return loop == nullptr || loop->is_sequential();
}

// What the loop makes of the uses in its body. The layers are what it looks up, if that includes a matrix.
void repeat(const Inst& loop, Summary& body) {
  const auto is_layer = [&](const auto& entry) {
    return loop.is_sequential() && entry.second == Use::kLookedUp && entry.first.depth() < loop.index().depth();
  };
  const bool has_matrix =
      std::ranges::any_of(body.uses, [&](const auto& entry) { return is_layer(entry) && entry.first.type().axes > 2; });
  for (auto& entry : body.uses) {
    if (is_layer(entry)) {
      entry.second = !has_matrix ? Use::kOther : body.loops >= kLoopsOfALargeStep ? Use::kStack : Use::kStepped;
    } else if (entry.second == Use::kStepped) {
      entry.second = Use::kStack;
    }
  }
  ++body.loops;
}

class Search {
 public:
  Search(const Module& module, FunctionId root) : module_(module) {
    const CallGraph graph(module, {root});
    for (const FunctionId id : graph.functions()) summaries_[id] = summarize(module[id].body);
  }

  Use use(FunctionId function, std::size_t param) {
    return lookup(summaries_[function].uses, module_[function].body.params[param]);
  }

 private:
  Summary summarize(const Region& region) {
    Summary summary;
    for (const Inst* inst : region.insts) {
      if (looks_up_row(*inst)) summary.note(inst->operands[0], Use::kLookedUp);
      for (std::size_t k = 0; inst->callee && k < module_[inst->callee].params.size(); ++k)
        summary.note(inst->operands[k], use(inst->callee, k));
      if (inst->callee) summary.loops += summaries_[inst->callee].loops;
      for (const Region& inner : inst->regions) {
        Summary inside = summarize(inner);
        if (inst->loop) repeat(*inst, inside);
        for (const auto& [tensor, use] : inside.uses) summary.note(tensor, use);
        summary.loops += inside.loops;
      }
      summary.loops = std::min(summary.loops, kLoopsOfALargeStep);
    }
    return summary;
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
