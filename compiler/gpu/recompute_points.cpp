// A loss that picks one element of a row's temporary would keep the whole row alive, and in memory that all threads
// see.
#include <unordered_set>

#include "analysis/cost.h"
#include "analysis/nest.h"
#include "gpu/passes.h"
#include "target/tuning.h"
#include "transform/fuse.h"

namespace ksc::gpu {
namespace {

using namespace ir;

using Points = std::unordered_set<const Inst*>;

bool is_light_producer(const Inst& loop) {
  const auto is_bulky = [](const Inst& inst) {
    return inst.op != Op::kScalar && inst.op != Op::kIndex && inst.op != Op::kIf && inst.op != Op::kSize;
  };
  return !loop.is_sequential() && !loop.loop->is_staging && !contains(loop.body(), is_bulky) &&
         analysis::estimate_cost(loop.body(), 1) <= tuning.kernels.rematerialised;
}

Points find_points(const Function& function) {
  Points points;
  analysis::for_each_statement(function, [&](const analysis::Path& path) {
    const Inst* load = path.back().child;
    if (load == nullptr || load->op != Op::kIndex || load->result().type().is_tensor()) return;
    const Value vector = load->operands[0];
    const analysis::Loops loops = analysis::loops_of(path);
    if (!loops.empty() && stacked_yield(vector) && analysis::is_inside(vector, *loops.back()) &&
        !vector.def()->count().is_constant() && is_light_producer(*vector.def()))
      points.insert(load);
  });
  return points;
}

class Recomputer : public Rewriter {
 public:
  Recomputer(Builder& target, const Points& points) : Rewriter(target), points_(points) {}

 private:
  void visit(const Inst& inst) override {
    if (!points_.contains(&inst) || !stacked_yield(map(inst.operands[0]))) return copy(inst);
    bind(inst.result(), transform::inline_row(builder, map(inst.operands[0]), map(inst.operands[1])));
  }

  const Points& points_;
};

}  // namespace

bool recompute_points(const Unit& unit) { return rewrite_by_plan<Recomputer>(unit, find_points); }

}  // namespace ksc::gpu
