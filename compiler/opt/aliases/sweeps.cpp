#include "opt/aliases/sweeps.h"

#include <algorithm>

#include "analysis/updates.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::opt {

using namespace ir;

// Makes a copy of the function, since only a builder knows which loops run over which sizes.
class Sweeps::Finder : public Rewriter {
 public:
  Finder(Builder& target, Sweeps& found) : Rewriter(target), found_(found) {}

 private:
  bool is_short(Value size) const {
    return size && size.is_constant() && size.as_integer() <= tuning.aliases.small_axis;
  }

  // The instruction that stands at that depth, around the current one or being it, sweeps the tensor.
  void record(Value tensor, int depth) {
    const auto at = [&](int level) { return open_[static_cast<std::size_t>(level)]; };
    while (depth > tensor.depth() && at(depth - 1)->loop) --depth;
    if (depth == tensor.depth()) found_.always_.insert(tensor);
    Values& tensors = found_.by_inst_[at(depth)];
    if (std::ranges::count(tensors, tensor) == 0) tensors.push_back(tensor);
  }

  // `row` is read whole by the current instruction, or is the element that it reads.
  void note_read(Value row) {
    const int here = static_cast<int>(open_.size()) - 1;
    std::vector<int> loops;  // The depths of those that go along the axes so far.
    if (row.type().is_tensor()) record(row, here);
    for (Value tensor = viewed_by(row); tensor && has_dense_adjoint(tensor); tensor = viewed_by(row = tensor)) {
      const Value size = builder.size(map(tensor));
      if (tensor.type().axes > row.type().axes && !is_short(size)) {
        int depth = here - 1;
        const auto spans = [&](const Inst& inst) { return inst.loop && map(inst.count()) == size; };
        while (depth >= 0 && (!spans(*open_[static_cast<std::size_t>(depth)]) || std::ranges::count(loops, depth) > 0))
          --depth;
        if (depth < 0) return;
        loops.push_back(depth);
      }
      const int outermost = loops.empty() ? here : std::ranges::min(loops);
      if (outermost < tensor.depth()) return;
      record(tensor, outermost);
    }
  }

  bool sweeps_operand(const Inst& inst, std::size_t k) const {
    if (inst.op != Op::kCall) return inst.callee || inst.op == Op::kExternal;
    const Function& callee = builder.module()[inst.callee];
    return callee.rules.any() || found_.is_always_swept(callee.body.params[k]);
  }

  void note_if_small(const Inst& inst, std::size_t k) {
    const Value tensor = inst.results[k];
    for (int axis = 0; axis < tensor.type().axes; ++axis) {
      if (!is_short(builder.known_size(map(tensor), axis))) return;
    }
    found_.always_.insert(tensor);
    if (inst.loop && k < inst.carried_count()) found_.always_.insert(inst.carried()[k]);
  }

  void visit(const Inst& inst) override {
    open_.push_back(&inst);
    if (inst.op == Op::kIndex && inst.result().type() == kFloat) note_read(inst.result());
    for (std::size_t k = 0; k < inst.operands.size(); ++k) {
      if (has_dense_adjoint(inst.operands[k]) && sweeps_operand(inst, k)) note_read(inst.operands[k]);
    }
    copy(inst);
    for (std::size_t k = 0; k < inst.results.size(); ++k) {
      if (has_dense_adjoint(inst.results[k])) note_if_small(inst, k);
    }
    open_.pop_back();
  }

  Sweeps& found_;
  std::vector<const Inst*> open_;  // By depth.
};

Sweeps::Sweeps(Module& module, const std::vector<FunctionId>& functions) {
  for (const FunctionId id : functions) {
    Function scratch{Signature(module[id])};
    Builder builder(module, scratch);
    Finder(builder, *this).splice(module[id].body, builder.params());
    const analysis::Updates updates(module[id].body);
    walk(module[id].body, [&](const Inst& inst) {
      for (std::size_t k = 0; k < inst.results.size(); ++k) {
        if (!updates.parent(inst.results[k])) continue;
        always_.insert(inst.results[k]);
        if (inst.loop) always_.insert(inst.carried()[k]);
      }
    });
  }
}

ValueSpan Sweeps::by(const Inst& inst) const {
  const auto found = by_inst_.find(&inst);
  return found == by_inst_.end() ? ValueSpan() : found->second;
}

std::vector<FunctionId> reversed_functions(const Unit& unit) {
  std::vector<FunctionId> roots;
  for (const FunctionId id : unit.functions) {
    walk(unit.module[id].body, [&](const Inst& inst) {
      if (inst.op == Op::kReverse) roots.push_back(inst.callee);
    });
  }
  return CallGraph(unit.module, roots).functions();
}

}  // namespace ksc::opt
