#include "analysis/access.h"

#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::analysis {

using namespace ir;

Access Access::of(Value view, const std::function<bool(Value)>& is_view) {
  Access access{view, {}};
  while (is_view(access.tensor) && access.tensor.def() != nullptr) {
    const Inst* row = access.tensor.def();
    if (row->op != Op::kIndex && row->op != Op::kSegment) break;
    access.tensor = row->operands[0];
    access.positions.insert(access.positions.begin(), row->operands[1]);
  }
  return access;
}

Access Access::of(const Inst& inst, int depth) {
  Access access = of(inst.operands[0], [&](Value view) { return view.depth() > depth; });
  access.positions.push_back(inst.operands[1]);
  return access;
}

bool Access::is_affine(const Inst& loop) const {
  return std::ranges::all_of(positions, [&](Value position) { return analysis::is_affine(affine(position), loop); });
}

Stride Access::stride(const Inst& loop, const Variance& variance) const {
  if (variance.varies(tensor, loop)) return Stride::kIrregular;
  const auto is_fixed = [&](const Atom& atom) {
    return !variance.varies(atom.value, loop) && !(atom.divisor && variance.varies(atom.divisor, loop));
  };
  Stride most = Stride::kNone;
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    if (!variance.varies(positions[axis], loop)) continue;
    const Affine form = affine(positions[axis]);
    const bool is_last = axis + 1 == tensor.type().axes;
    const bool is_dense = static_cast<int>(axis) + 1 < tensor.type().rank() || is_last;
    if (!is_dense || !coefficient(form, loop).all_atoms(is_fixed) || !without(form, loop).all_atoms(is_fixed))
      return Stride::kIrregular;
    const std::int64_t step = constant_step(form, loop);
    most = std::max(most, is_last && (step == 1 || step == -1) ? Stride::kUnit : Stride::kFixed);
  }
  return most;
}

bool touches_element(const Inst& inst) {
  return inst.op == Op::kAddTo || inst.op == Op::kStore || (inst.op == Op::kIndex && !inst.result().type().is_tensor());
}

std::vector<Touch> find_touches(const Inst& root, int depth) {
  std::vector<Touch> touches;
  for_each_statement(root, [&](const Path& path) {
    Inst* inst = path.back().child;
    const auto add = [&](Access access) {
      const Loops loops = loops_of(path);
      const auto is_branch = [](const Enclosure& around) { return around.owner->op == Op::kIf; };
      touches.push_back({std::move(access), inst, loops, std::ranges::any_of(path, is_branch)});
    };
    if (inst == nullptr) return;
    if (touches_element(*inst)) return add(Access::of(*inst, depth));
    for (const Value ref : written_refs(*inst)) add(Access::of(ref, [&](Value view) { return view.depth() > depth; }));
  });
  return touches;
}

bool goes_down_columns(const Inst& outer, const Inst& inner, const Variance& variance) {
  bool goes_down = false;
  for (const Touch& touch : find_touches(inner, outer.index().depth() - 1)) {
    const Stride across = touch.stride(outer, variance);
    const Stride along = touch.stride(inner, variance);
    if (across > Stride::kUnit && along == Stride::kUnit) return false;
    goes_down |= across == Stride::kUnit && along > Stride::kUnit;
  }
  return goes_down;
}

bool is_sliding(Value position, const Loops& loops) {
  const Affine form = affine(position);
  return std::ranges::count_if(loops, [&](const Inst* loop) {
           const std::int64_t step = constant_step(form, *loop);
           return step != 0 && step >= -tuning.nests.longest_slide && step <= tuning.nests.longest_slide;
         }) > 1;
}

}  // namespace ksc::analysis
