// The builder shares single instructions. This shares whole loops, branches and calls, as when a function and its
// derivative, or two derivatives, each run the same search.
#include <map>

#include "analysis/value_numbering.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

using Key = std::pair<analysis::ValueNumbering::Numbers, std::vector<Type>>;

bool is_candidate(const Inst& inst) {
  const auto is_costly = [](const Inst& inner) {
    return inner.op == Op::kLoop || (inner.op == Op::kScalar && info(inner.prim).cost >= info(Prim::kDiv).cost);
  };
  return !inst.results.empty() &&
         (inst.op == Op::kLoop || inst.op == Op::kCall || (inst.op == Op::kIf && contains(inst, is_costly)));
}

// The instructions that repeat one in their scope, each with that one.
class Twins {
 public:
  Twins(const Function& function, const CallGraph& graph) : graph_(graph) { search(function.body); }

  std::map<const Inst*, const Inst*> found;

 private:
  bool is_pure(const Inst& inst) const {
    return !graph_.prints(inst) && written_roots(inst).empty() && !contains_op(inst, Op::kBench) &&
           !contains_op(inst, Op::kExternal);
  }

  Key key_of(const Inst& inst) {
    Key key{{numbering_.add(inst)}, types_of(inst.results)};
    for (const Value result : inst.results) key.first.push_back(numbering_(result));
    return key;
  }

  void search(const Region& region) {
    std::vector<std::map<Key, const Inst*>::iterator> added;
    for (const Inst* inst : region.insts) {
      // A checkpoint is there to compute again, and a benchmark to be timed.
      const bool is_barrier = inst->op == Op::kCheckpoint || inst->op == Op::kBench;
      std::map<Key, const Inst*> hidden;
      if (is_barrier) hidden.swap(visible_);
      for (const Region& inner : inst->regions) search(inner);
      if (is_barrier) hidden.swap(visible_);
      if (!is_candidate(*inst) || !is_pure(*inst)) continue;
      const auto [entry, is_new] = visible_.try_emplace(key_of(*inst), inst);
      is_new ? added.push_back(entry) : void(found[inst] = entry->second);
    }
    for (const auto entry : added) visible_.erase(entry);
  }

  const CallGraph& graph_;
  analysis::ValueNumbering numbering_;
  std::map<Key, const Inst*> visible_;
};

class Sharer : public Rewriter {
 public:
  Sharer(Builder& target, const Twins& twins) : Rewriter(target), twins_(twins) {}

 private:
  void visit(const Inst& inst) override {
    const auto twin = twins_.found.find(&inst);
    twin == twins_.found.end() ? copy(inst) : bind_all(inst.results, map_all(twin->second->results));
  }

  const Twins& twins_;
};

}  // namespace

bool share_regions(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const Twins twins(unit.module[id], unit.graph);
    if (!twins.found.empty()) rewrite_function<Sharer>(unit.module, id, twins);
    changed |= !twins.found.empty();
  }
  return changed;
}

}  // namespace ksc::opt
