//   loop n { j: if c { add_to acc, i, x } }     =>     s = loop.sum n { j: if c { x } else { 0 } }
//                                                      add_to acc, i, s
//
// Additions are unordered, so each waits until its region ends or its accumulator is frozen.
#include <algorithm>
#include <map>

#include "ir/rewriter.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

struct Add {
  Value ref;
  Value index;
  Value guard;  // Unless this holds the addend is zero, and the address may be out of range.
  Value addend;
  Origin origin;

  int depth() const { return std::max({ref.depth(), index.depth(), guard.depth()}); }
  auto address() const { return std::tuple(ref.id(), index.id(), guard.id()); }
};

class AddLifter : public Rewriter {
 public:
  AddLifter(Builder& target, bool& changed) : Rewriter(target), changed_(changed) { builder.hoists = true; }

  Values splice(const Region& region, ValueSpan arguments) override {
    const bool lifts = std::exchange(lifts_next_region_, false);
    Waiting outer = std::exchange(waiting_, {});
    const Values yields = Rewriter::splice(region, arguments);
    lifted_ = release([&](const Add& add) { return !lifts || add.depth() >= builder.depth(); });
    waiting_ = std::move(outer);
    return yields;
  }

 private:
  struct Waiting {
    std::vector<Add> adds;
    std::map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, std::size_t> places;
  };

  void wait(const Add& add) {
    const auto [place, is_new] = waiting_.places.try_emplace(add.address(), waiting_.adds.size());
    if (is_new) return waiting_.adds.push_back(add);
    Value& sum = waiting_.adds[place->second].addend;
    sum = builder.add(sum, add.addend);
  }

  void emit(const Add& add) {
    const Origin outer = std::exchange(builder.origin, add.origin);
    builder.when(add.guard, [&] { builder.add_to(add.ref, add.index, add.addend); });
    builder.origin = outer;
  }

  // Emits the waiting additions that are due, and hands over the rest.
  std::vector<Add> release(const std::function<bool(const Add&)>& is_due) {
    std::vector<Add> rest;
    for (const Add& add : std::exchange(waiting_, {}).adds) is_due(add) ? emit(add) : rest.push_back(add);
    return rest;
  }

  bool is_in_range(Value ref, Value index) {
    const Value size = builder.known_size(ref, 0);
    if (!size || !builder.in_range(index, size).is_boolean(true)) return false;
    const Inst* row = def_if(ref, Op::kIndex);
    return row == nullptr || is_in_range(row->operands[0], row->operands[1]);
  }

  void visit_loop(const Inst& loop) {
    const Value count = map(loop.count());
    std::vector<Add> adds;
    const auto body = [&](Value index, ValueSpan carried) {
      lifts_next_region_ = !loop.loop->is_conditional;
      Iteration iteration = iterate(loop, index, carried);
      adds = std::move(lifted_);
      for (const Add& add : adds) iteration.add(add.addend, {Combine::kSum, {}});
      return iteration;
    };
    const Values results = copy_loop(loop, body);
    bind_all(loop.results, results);
    for (std::size_t k = loop.results.size(); Add add : adds) {
      add.addend = results[k++];
      add.guard =
          is_in_range(add.ref, add.index) ? Value::boolean(true) : builder.both(add.guard, builder.is_positive(count));
      wait(add);
      changed_ = true;
    }
  }

  void visit_branches(const Inst& inst) {
    const Value condition = map(inst.operands[0]);
    if (condition.is_constant()) return copy(inst);
    const int outside = builder.depth();
    std::vector<Add> adds;
    const auto branch = [&](std::size_t side) {
      lifts_next_region_ = true;
      Values yields = splice(inst.regions[side], {});
      for (const Add& add : std::vector(std::move(lifted_))) {
        bool is_safe = false;
        builder.at_depth(outside, [&] { is_safe = is_in_range(add.ref, add.index); });
        if (!is_safe) {
          emit(add);
          continue;
        }
        yields.resize(inst.results.size() + adds.size());
        yields.push_back(add.addend);
        adds.push_back({add.ref, add.index, Value::boolean(true), Value::zero(add.addend.type()), add.origin});
      }
      return yields;
    };
    Region then = builder.branch_region(condition, true, [&] { return branch(0); });
    Region otherwise = builder.branch_region(condition, false, [&] { return branch(1); });
    const std::size_t first = inst.results.size();
    share_places(adds, then.yields, otherwise.yields, first);
    const Values results = builder.join_branches(condition, std::move(then), std::move(otherwise));
    bind_all(inst.results, results);
    for (std::size_t k = first; Add add : adds) {
      add.addend = results[k++];
      wait(add);
      changed_ = true;
    }
  }

  // Gives an address that both branches add to one result, and fills the other places with zeros.
  static void share_places(std::vector<Add>& adds, Values& then, Values& otherwise, std::size_t first) {
    const std::size_t from_then = then.size() - first;
    then.resize(first + adds.size());
    otherwise.resize(first + adds.size());
    for (std::size_t k = adds.size(); k-- > from_then;) {
      const auto twin =
          static_cast<std::size_t>(std::ranges::find(adds, adds[k].address(), &Add::address) - adds.begin());
      if (twin >= from_then || otherwise[first + twin]) continue;
      otherwise[first + twin] = otherwise[first + k];
      adds.erase(adds.begin() + static_cast<std::ptrdiff_t>(k));
      for (Values* yields : {&then, &otherwise})
        yields->erase(yields->begin() + static_cast<std::ptrdiff_t>(first + k));
    }
    for (std::size_t k = 0; k < adds.size(); ++k) {
      for (Values* yields : {&then, &otherwise}) {
        if (!(*yields)[first + k]) (*yields)[first + k] = adds[k].addend;
      }
    }
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIf) return visit_branches(inst);
    if (inst.op == Op::kAddTo)
      return wait(
          {map(inst.operands[0]), map(inst.operands[1]), Value::boolean(true), map(inst.operands[2]), inst.origin});
    if (inst.op == Op::kFreeze) {
      const Value root = map(inst.operands[0]);
      for (const Add& add : release([&](const Add& other) { return root_of(other.ref) == root; })) wait(add);
    }
    copy(inst);
  }

  bool& changed_;
  Waiting waiting_;
  bool lifts_next_region_ = false;
  std::vector<Add> lifted_;  // From the region that has just ended.
};

}  // namespace

bool lift_adds(const Unit& unit) {
  bool changed = false;
  rewrite_where<AddLifter>(
      unit, [](const Inst& inst) { return inst.op == Op::kAddTo; }, changed);
  return changed;
}

}  // namespace ksc::opt
