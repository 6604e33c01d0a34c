// The builder shares single instructions. This shares whole loops, branches and calls, as when a function and its
// derivative, or two derivatives, each run the same search. Of parallel loops or branches that differ, it shares the
// results that do not, such as the values beside the tangents of two directions. So it does accumulators that are given
// the same.
#include <map>
#include <optional>
#include <set>

#include "analysis/value_numbering.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// A number for the region that each addition and each accumulator stands in.
using Parents = std::unordered_map<const Inst*, std::uint64_t>;
using Key = std::pair<analysis::ValueNumbering::Numbers, std::vector<Type>>;

bool is_candidate(const Inst& inst) {
  // Even a cheap branch, as all that is computed from it would otherwise stay apart too.
  return !inst.results.empty() && (inst.op == Op::kLoop || inst.op == Op::kCall || inst.op == Op::kIf);
}

// All that decides an accumulator's elements. Nothing, if it is used in any other way than by adding to it.
std::optional<Key> describe_additions(Value accumulator, const Users& users, const Parents& parents) {
  std::multiset<analysis::ValueNumbering::Numbers> additions;
  const auto gather = [&](const auto& self, Value ref, const analysis::ValueNumbering::Numbers& place) -> bool {
    return std::ranges::all_of(lookup(users, ref), [&](const Inst* user) {
      if (user == nullptr || (user->op != Op::kIndex && user->op != Op::kAddTo))
        return user != nullptr && user->op == Op::kFreeze;
      auto further = place;
      for (const Value operand : ValueSpan(user->operands).subspan(1)) further.push_back(operand.id());
      if (user->op == Op::kIndex) return self(self, user->result(), further);
      further.push_back(parents.at(user));
      return additions.insert(std::move(further)), true;
    });
  };
  if (def_if(accumulator, Op::kZeros) == nullptr || !gather(gather, accumulator, {})) return std::nullopt;
  Key key{{parents.at(accumulator.def())}, {accumulator.type()}};
  for (const Value size : accumulator.def()->operands) key.first.push_back(size.id());
  for (const auto& addition : additions) key.first.insert(key.first.end(), addition.begin(), addition.end());
  return key;
}

// The results that repeat one in their scope, each with that one.
class Twins {
 public:
  Twins(const Function& function, const CallGraph& graph) : function_(function), graph_(graph) {
    search(function.body);
  }

  ValueMap<Value> found;
  std::set<const Inst*> whole;  // Those that do nothing but repeat another.

  bool empty() const { return found.empty(); }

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
    for (const Value result : inst.op == Op::kIf || inst.is_parallel() ? inst.results : Values())
      match({{numbering_(result)}, {result.type()}}, {result}, added);
  }

  void match_accumulators(std::span<const Inst* const> freezes, std::vector<Visible::iterator>& added) {
    if (users_.empty()) users_ = find_users(function_);
    for (const Inst* freeze : freezes) {
      if (std::optional<Key> key = describe_additions(freeze->operands[0], users_, parents_))
        match(std::move(*key), freeze->results, added);
    }
  }

  void search(const Region& region) {
    std::vector<Visible::iterator> added;
    const std::uint64_t number = ++regions_;
    std::vector<const Inst*> freezes;
    for (const Inst* inst : region.insts) {
      if (inst->op == Op::kZeros || inst->op == Op::kAddTo) parents_[inst] = number;
      if (inst->op == Op::kFreeze) freezes.push_back(inst);
      // A checkpoint is there to compute again, and a benchmark to be timed.
      const bool is_barrier = inst->op == Op::kCheckpoint || inst->op == Op::kBench;
      Visible hidden;
      if (is_barrier) hidden.swap(visible_);
      for (const Region& inner : inst->regions) search(inner);
      if (is_barrier) hidden.swap(visible_);
      if (is_candidate(*inst) && is_pure(*inst)) match(*inst, added);
    }
    if (freezes.size() > 1) match_accumulators(freezes, added);
    for (const auto entry : added) visible_.erase(entry);
  }

  const Function& function_;
  const CallGraph& graph_;
  Users users_;
  Parents parents_;
  std::uint64_t regions_ = 0;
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
  return rewrite_by_plan<Sharer>(unit, [&](const Function& function) { return Twins(function, unit.graph); });
}

}  // namespace ksc::opt
