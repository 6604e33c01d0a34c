// A row that is put into a `Vec (Vec Float)` may have any size, so the lowering boxes the tensor. If it starts with
// equal rows and every update in a chain is seen to keep its shape, all the versions are dense.
#include <algorithm>
#include <ranges>

#include "analysis/updates.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

bool replaces_row(const Inst& inst) { return inst.op == Op::kSet && inst.operands[1].type().is_tensor(); }

class Densifier : public Rewriter {
 public:
  Densifier(Builder& target, const analysis::Updates& updates, bool& changed)
      : Rewriter(target), updates_(updates), changed_(changed) {}

 private:
  Value first_version(Value version, const Inst& loop) const {
    while (true) {
      const Inst* inner = version.binder();
      if (inner != nullptr && inner->loop && inner != &loop && updates_.is_transient(version)) {
        version = inner->initial()[inner->state_of(version)];
      } else if (const Value parent = version.depth() >= loop.index().depth() ? updates_.parent(version) : Value()) {
        version = parent;
      } else {
        return version;
      }
    }
  }

  // Whether the vector is as long as the rows of state k, supposing that those keep that length.
  bool fits(Value row, const Inst& loop, std::size_t k, Value length) {
    row = first_version(without_rebox(row), loop);
    if (def_if(row, Op::kIndex) != nullptr && first_version(root_of(row), loop) == loop.carried()[k]) return true;
    if (row.depth() < loop.index().depth()) return builder.size(map(row)) == length;
    if (const Inst* literal = def_if(row, Op::kLiteral)) return length.is_integer(std::ssize(literal->operands));
    if (!stacked_yield(row)) return false;
    const Value count = row.def()->count();
    if (count.depth() < loop.index().depth()) return map(count) == length;
    const Inst* size = def_if(count, Op::kSize);
    return size != nullptr && size->operands[0].type().axes == 1 && fits(size->operands[0], loop, k, length);
  }

  void visit_loop(const Inst& loop) {
    Values initial = initial_values(loop);
    for (std::size_t k = 0; k < initial.size(); ++k) {
      if (!updates_.parent(loop.results[k]) || initial[k].type().is_dense()) continue;
      const Value start = without_rebox(initial[k]);
      Values sizes;
      for (int axis = 0; axis < start.type().axes; ++axis)
        sizes.push_back(start.type().is_dense() ? builder.size(start, axis) : builder.known_size(start, axis));
      if (std::ranges::count(sizes, Value()) > 0) continue;
      const std::vector<const Inst*> steps = updates_.steps(loop.results[k]);
      const auto keeps_shape = [&](const Inst* step) {
        return !replaces_row(*step) || fitting_.contains(step) ||
               (step->operands[1].type().axes == 1 && fits(step->operands[1], loop, k, sizes.back()));
      };
      if (!std::ranges::all_of(steps, keeps_shape)) continue;
      fitting_.insert(steps.begin(), steps.end());
      const auto element = [&](ValueSpan indices) { return index_all(builder, start, indices); };
      initial[k] = start.type().is_dense() ? start : build_one(builder, sizes, element);
      changed_ = true;
    }
    const auto body = [&](Value index, ValueSpan carried) { return iterate(loop, index, carried); };
    bind_all(loop.results, builder.loop(map(loop.count()), initial, body, form_of(loop)));
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (!replaces_row(inst) || inst.result().type().is_dense()) return copy(inst);
    const Value tensor = map(inst.operands[0]);
    const Value row = map(inst.operands[1]);
    const bool is_seen_to_fit =
        tensor.type().is_dense() && row.type().is_dense() &&
        std::ranges::equal(builder.sizes(tensor) | std::views::drop(positions_of(inst).size()), builder.sizes(row));
    if (!is_seen_to_fit && !fitting_.contains(&inst)) return copy(inst);
    bind(inst.result(), builder.set(tensor, map_all(positions_of(inst)), row));
    changed_ = true;
  }

  const analysis::Updates& updates_;
  bool& changed_;
  std::unordered_set<const Inst*> fitting_;
};

}  // namespace

bool densify_updates(const Unit& unit) {
  const auto is_boxed_update = [](const Inst& inst) {
    return analysis::is_update(inst) && !inst.result().type().is_dense();
  };
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (contains(unit.module[id].body, is_boxed_update))
      rewrite_function<Densifier>(unit.module, id, analysis::Updates(unit.module[id].body), changed);
  }
  return changed;
}

}  // namespace ksc::opt
