// Each window of a convolution is copied once, and then meets every filter at the speed of a matrix product. With very
// few filters the plain loops are faster, so the nest is compiled both ways.
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/unfold.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

class WindowUnfolder : public Rewriter {
 public:
  WindowUnfolder(Builder& target, const Analyses& analyses, const ConvolutionSites& sites)
      : Rewriter(target), analyses_(analyses), sites_(sites) {
    builder.hoists = true;
  }

 private:
  void visit(const Inst& inst) override {
    const auto found = sites_.find(&inst);
    if (found == sites_.end()) return copy(inst);
    const Value filters = map(found->second.front().terms.front().filters.front()->count());
    const auto unfolded = [&] {
      transform::Distribution from(*this, inst, analyses_);
      transform::unfold(from, found->second, tuning.convolutions.tile_positions);
      from.finish();
      return map_all(inst.results);
    };
    const Value pays = builder.le(Value::integer(tuning.convolutions.fewest_filters), filters);
    bind_all(inst.results, builder.branch(pays, unfolded, [&] { return copy(inst), map_all(inst.results); }));
  }

  const Analyses& analyses_;
  const ConvolutionSites& sites_;
};

}  // namespace

bool unfold_windows(const Unit& unit) {
  if (!allows_products(unit.module)) return false;
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const Analyses analyses(unit.module[id]);
    const ConvolutionSites sites = find_convolutions(analyses);
    if (!sites.empty()) rewrite_function<WindowUnfolder>(unit.module, id, analyses, sites);
    changed |= !sites.empty();
  }
  return changed;
}

}  // namespace ksc::cpu
