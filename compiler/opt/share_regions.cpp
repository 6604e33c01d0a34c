// The builder shares single instructions. This shares whole loops, branches and calls, as when a function and its
// derivative, or two derivatives, each run the same search. Of parallel loops that differ, it shares the results that
// do not, such as the values beside the tangents of two directions.
#include <map>
#include <set>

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

// The results that repeat one in their scope, each with that one.
class Twins {
 public:
  Twins(const Function& function, const CallGraph& graph) : graph_(graph) { search(function.body); }

  ValueMap<Value> found;
  std::set<const Inst*> whole;  // Those that do nothing but repeat another.

 private:
  bool is_pure(const Inst& inst) const {
    return !graph_.prints(inst) && written_roots(inst).empty() && !contains_op(inst, Op::kBench) &&
           !contains_op(inst, Op::kExternal);
  }

  using Visible = std::map<Key, Values>;

  void match(Key key, const Values& results, std::vector<Visible::iterator>& added) {
    const auto [entry, is_new] = visible_.try_emplace(std::move(key), results);
    if (is_new) return added.push_back(entry);
    for (std::size_t k = 0; k < results.size(); ++k) found.try_emplace(results[k], entry->second[k]);
  }

  void match(const Inst& inst, std::vector<Visible::iterator>& added) {
    Key key{{numbering_.add(inst)}, types_of(inst.results)};
    for (const Value result : inst.results) key.first.push_back(numbering_(result));
    const std::size_t known = found.size();
    match(std::move(key), inst.results, added);
    if (found.size() > known) return void(whole.insert(&inst));
    for (const Value result : inst.loop && !inst.is_sequential() ? inst.results : Values())
      match({{numbering_(result)}, {result.type()}}, {result}, added);
  }

  void search(const Region& region) {
    std::vector<Visible::iterator> added;
    for (const Inst* inst : region.insts) {
      // A checkpoint is there to compute again, and a benchmark to be timed.
      const bool is_barrier = inst->op == Op::kCheckpoint || inst->op == Op::kBench;
      Visible hidden;
      if (is_barrier) hidden.swap(visible_);
      for (const Region& inner : inst->regions) search(inner);
      if (is_barrier) hidden.swap(visible_);
      if (is_candidate(*inst) && is_pure(*inst)) match(*inst, added);
    }
    for (const auto entry : added) visible_.erase(entry);
  }

  const CallGraph& graph_;
  analysis::ValueNumbering numbering_;
  Visible visible_;
};

class Sharer : public Rewriter {
 public:
  Sharer(Builder& target, const Twins& twins) : Rewriter(target), twins_(twins) {}

 private:
  void visit(const Inst& inst) override {
    if (!twins_.whole.contains(&inst)) copy(inst);
    for (const Value result : inst.results) {
      if (const Value twin = lookup(twins_.found, result)) bind(result, map(twin));
    }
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
