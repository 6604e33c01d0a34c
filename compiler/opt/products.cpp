// The policies that make matrix products of loops, for any machine.
#include "analysis/products.h"

#include "opt/passes.h"
#include "transform/contract.h"
#include "transform/permute_fold.h"

namespace ksc::opt {

using namespace analysis;
using transform::Distribution;

namespace {

bool keeps_its_sizes(const ir::Inst& fold) {
  for (std::size_t k = 0; k < fold.carried_count(); ++k) {
    if (!fold.keeps_sizes(k)) return false;
  }
  return true;
}

// A fold whose state changes size leaves a box for each iteration around it, which hides that their sizes are alike.
bool makes_boxes_for(const ir::Inst& fold, const ProductSite& site) {
  const auto is_from_fold = [&](ir::Value value) { return value.def() == &fold && !value.type().is_dense(); };
  return std::ranges::any_of(free_values(*site.path.front().child), is_from_fold);
}

}  // namespace

// A network written for one sample multiplies each layer's weights by one vector. With the fold over its layers moved
// outside the loop over the samples, that is a matrix product.
// A GPU gains even where the fold has whole products already, as it then makes each for all the samples at once.
bool batch_folds(const ir::Unit& unit) {
  if (!allows_products(unit.module)) return false;
  return transform::distribute(unit, [&](const Analyses& analyses) {
    const ProductSites products = find_products(analyses, Reach::kPastFolds);
    transform::Plan plan;
    for_each_statement(analyses.function, [&](const Path& path) {
      const Enclosure around = path.back();
      // One fold of each nest at a time, as the next may read what this one stacks.
      if (around.child == nullptr || !around.child->loop || !around.child->is_sequential() || !around.is_loop() ||
          plan.contains(around.owner))
        return;
      const auto needs_it = [&](const ProductSite& site) {
        return site.path.front().child == around.child || (site.is_in_fold() && makes_boxes_for(*around.child, site));
      };
      const bool pays =
          (products.contains(around.owner) && std::ranges::any_of(products.at(around.owner), needs_it)) ||
          (unit.target.is_gpu && keeps_its_sizes(*around.child) &&
           contains(around.child->body(), [&](const ir::Inst& inst) { return products.contains(&inst); }));
      if (!pays || !transform::can_permute_fold(around, analyses)) return;
      plan[around.owner].emplace_back([around, is_gpu = unit.target.is_gpu](Distribution& from) {
        from.builder.remark(around.child->origin,
                            "each step is taken for many iterations of the loop around it, to make matrix products");
        transform::permute_fold(from, around, is_gpu ? transform::Tapes::kDense : transform::Tapes::kBoxed);
      });
    });
    return plan;
  });
}

bool extract_products(const ir::Unit& unit) {
  const Reach reach = unit.target.is_gpu ? Reach::kBatches : Reach::kOneProduct;
  if (!allows_products(unit.module)) return false;
  return transform::distribute(unit, [&](const Analyses& analyses) {
    transform::Plan plan;
    for (auto& [nest, found] : find_products(analyses, reach))
      plan[nest].emplace_back([sites = std::move(found)](Distribution& from) { transform::contract(from, sites); });
    return plan;
  });
}

}  // namespace ksc::opt
