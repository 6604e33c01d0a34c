// Where each row of a product is normalised by its maximum, as attention's scores and a loss's logits are, the product
// is only a temporary, and may be far larger than all else. So its rows are taken a tile at a time. The loop over the
// tiles then moves outside those of the batch, so that each tile is still one call for the whole batch.

#include "analysis/products.h"
#include "analysis/ranges.h"
#include "gpu/passes.h"
#include "target/tuning.h"
#include "transform/permute_fold.h"
#include "transform/split.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// The length of the rows, if the nest takes a maximum along those of one of its products.
Value find_row_length(const Inst& nest, std::span<const ProductSite> sites) {
  for (const ProductSite& site : sites) {
    const Loops loops = loops_of(site.path);
    const auto takes_maximum = [&](const Inst& inst) {
      return inst.has_output(Combine::kMax) && inst.count() == loops[1]->count();
    };
    if (site.sum && !is_inside(loops[1]->count(), nest) && contains(nest.body(), takes_maximum))
      return loops[1]->count();
  }
  return {};
}

// For each nest that is to be tiled.
using RowLengths = std::unordered_map<const Inst*, Value>;

RowLengths find_row_lengths(const Function& function) {
  const Analyses analyses(function);
  RowLengths lengths;
  for (const auto& [nest, sites] : find_products(analyses, Reach::kOneProduct)) {
    const Value length = find_row_length(*nest, sites);
    if (length && constant_bound(nest->count()) > tuning.kernels.fewest_rows_of_scores) lengths[nest] = length;
  }
  return lengths;
}

class ScoreTiler : public Rewriter {
 public:
  ScoreTiler(Builder& target, const RowLengths& lengths) : Rewriter(target), lengths_(lengths) {
    builder.hoists = true;
  }

 private:
  void visit(const Inst& inst) override {
    if (!lengths_.contains(&inst)) {
      if (inst.loop) around_.push_back(&inst);
      copy(inst);
      if (inst.loop) around_.pop_back();
      return;
    }
    Value per_row = map(lengths_.at(&inst));
    for (const Inst* batch : around_)
      per_row = batch->is_sequential() ? per_row : builder.mul(per_row, map(batch->count()));
    const Value fitting =
        builder.div(Value::integer(tuning.kernels.tile_of_scores), builder.max(per_row, Value::integer(1)));
    transform::Pieces pieces(*this, inst);
    const auto run_tile = [&](transform::Range tile, ValueSpan) { return pieces.pass_on(pieces.run(tile, {})); };
    pieces.finish(transform::for_each_tile(builder, pieces.count(),
                                           builder.max(fitting, Value::integer(tuning.kernels.fewest_rows_of_scores)),
                                           {}, run_tile, {.saves_memory = true}));
    builder.remark(inst.origin, "taken a tile of rows at a time, so that its scores never exist all at once");
  }

  const RowLengths& lengths_;
  Loops around_;
};

}  // namespace

bool tile_scores(const Unit& unit) {
  return allows_products(unit.module) && rewrite_by_plan<ScoreTiler>(unit, find_row_lengths);
}

bool lift_tiles(const Unit& unit) {
  return transform::distribute(unit, [](const Analyses& analyses) {
    transform::Plan plan;
    for_each_statement(analyses.function, [&](const Path& path) {
      const Enclosure around = path.back();
      if (around.child != nullptr && around.child->loop && around.child->loop->saves_memory && around.is_loop() &&
          !around.owner->loop->saves_memory && !plan.contains(around.owner) &&
          transform::can_permute_fold(around, analyses))
        plan[around.owner].emplace_back(
            [around](transform::Distribution& from) { transform::permute_fold(from, around); });
    });
    return plan;
  });
}

}  // namespace ksc::gpu
