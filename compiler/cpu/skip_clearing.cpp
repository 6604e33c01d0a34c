//   acc = zeros n                                acc = allocate n
//   loop n { i: add_to acc, i, f(i) }     =>     loop n { i: store acc, i, f(i) }
//   add_to acc, k, x                             add_to acc, k, x
#include <algorithm>
#include <unordered_map>

#include "analysis/dependence.h"
#include "cpu/passes.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The one write that the instruction makes to the reference, if it makes just one.
std::optional<analysis::Touch> only_write(Inst& inst, Value ref, std::span<const analysis::Touch> touches) {
  const auto writes_ref = [&](const analysis::Touch& touch) { return touch.writes() && root_of(touch.tensor) == ref; };
  if (inst.regions.empty()) return analysis::Touch{{inst.operands[0], {}}, &inst, {}, false};
  if (std::ranges::count_if(touches, writes_ref) != 1) return std::nullopt;
  return *std::ranges::find_if(touches, writes_ref);
}

// Calls `try_storing` for each accumulator, with the first instruction that writes to it, if that does so at one place.
void for_each_first_write(const Region& region,
                          const std::function<bool(Inst& first, const analysis::Touch&)>& try_storing) {
  ValueSet unwritten;
  for (Inst* inst : region.insts) {
    if (inst->op == Op::kZeros && inst->result().type().scalar != Scalar::kRecord) unwritten.insert(inst->result());
    std::vector<analysis::Touch> touches;
    for (const Value root : unwritten.empty() ? Values() : written_roots(*inst)) {
      if (unwritten.erase(root) == 0) continue;
      if (touches.empty()) touches = analysis::find_touches(*inst, root.depth());
      const std::optional<analysis::Touch> write = only_write(*inst, root, touches);
      if (write && write->tensor == root && try_storing(*inst, *write)) root.def()->op = Op::kAllocate;
    }
    if (inst->op == Op::kKernel) continue;
    for (const Region& inner : inst->regions) for_each_first_write(inner, try_storing);
  }
}

bool store_by_loop(Inst& /*first*/, const analysis::Touch& write) {
  if (write.inst->op != Op::kAddTo || !analysis::covers(write, write.tensor.def()->operands)) return false;
  write.inst->op = Op::kStore;
  return true;
}

// A contraction stands in a branch that tests for empty loops. The other side gets one with no terms.
bool store_by_contraction(Function& function, Inst& first, const analysis::Touch& write) {
  const std::vector<Inst*> alone = {&first};
  const std::vector<Inst*>& insts = first.op == Op::kIf ? first.body().insts : alone;
  const auto found = std::ranges::find(insts, write.inst);
  if (found == insts.end() || write.inst->op != Op::kContract) return false;
  Contraction contraction = Contraction::of(write.inst->operands);
  const Values& sizes = write.tensor.def()->operands;
  if (contraction.tensors[Contraction::kTotal] != write.tensor || !analysis::covers(contraction, sizes)) return false;
  const auto is_from_outside = [&](const Contraction::Axis& axis) {
    return axis.strides[0].depth() <= write.tensor.depth();
  };
  if (!std::ranges::all_of(contraction.axes, is_from_outside)) return false;
  (*found)->flags |= kOverwrites;
  if (*found == &first) return true;

  const Value zero = Value::integer(0);
  const Value none = Value::zero(kFloat.stacked(true));
  Contraction clearing{{write.tensor, none, none}, {zero, zero, zero}, {}};
  for (const Contraction::Axis& axis : contraction.axes)
    clearing.axes.push_back({axis.count, {axis.strides[0], zero, zero}});
  clearing.terms().count = zero;
  first.regions[1].insts.emplace_back(&function.new_inst(**found, (*found)->origin))->operands = clearing.operands();
  return true;
}

// For a loop that covers its accumulator unless that is larger than the loop's counts.
class GapClearer : public Rewriter {
 public:
  struct Cover {
    Value ref;
    Values counts;
  };
  using Covers = std::unordered_multimap<const Inst*, Cover>;

  GapClearer(Builder& target, const Covers& covers) : Rewriter(target), covers_(covers) {}

 private:
  void visit(const Inst& inst) override {
    for (auto [entry, end] = covers_.equal_range(&inst); entry != end; ++entry) {
      const auto& [ref, counts] = entry->second;
      Value has_gaps = Value::boolean(false);
      for (std::size_t k = 0; k < counts.size(); ++k)
        has_gaps = builder.either(has_gaps, builder.ne(map(counts[k]), map(ref.def()->operands[k])));
      builder.when(has_gaps,
                   [&, cleared = map(ref)] { builder.emit({.op = Op::kClear}, {cleared}, std::span<Type>()); });
    }
    copy(inst);
  }

  const Covers& covers_;
};

}  // namespace

bool clear_only_gaps(const Unit& unit) {
  return rewrite_by_plan<GapClearer>(unit, [](const Function& function) {
    GapClearer::Covers covers;
    for_each_first_write(function.body, [&](Inst& first, const analysis::Touch& write) {
      const std::optional<Values> counts = analysis::find_covered(write);
      const auto is_known = [](Value count) { return count.depth() == 0; };
      if (write.inst->op != Op::kAddTo || write.tensor.depth() > 0 || !counts ||
          counts->size() != write.tensor.type().axes || !std::ranges::all_of(*counts, is_known))
        return false;
      covers.emplace(&first, GapClearer::Cover{write.tensor, *counts});
      write.inst->op = Op::kStore;
      return true;
    });
    return covers;
  });
}

bool skip_clearing(const Unit& unit) {
  for (const FunctionId id : unit.functions) for_each_first_write(unit.module[id].body, store_by_loop);
  return false;
}

bool store_products(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    Function& function = unit.module[id];
    for_each_first_write(function.body, std::bind_front(store_by_contraction, std::ref(function)));
  }
  return false;
}

}  // namespace ksc::cpu
