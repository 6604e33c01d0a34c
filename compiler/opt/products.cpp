// The policies that make matrix products of loops, for any machine.
#include "analysis/products.h"

#include "opt/passes.h"
#include "transform/contract.h"
#include "transform/permute_fold.h"

namespace ksc::opt {

using namespace analysis;
using transform::Distribution;

// A network written for one sample multiplies each layer's weights by one vector. With the fold over its layers moved
// outside the loop over the samples, that is a matrix product.
bool batch_folds(const ir::Unit& unit) {
  if (!allows_products(unit.module)) return false;
  return transform::distribute(unit, [](const Analyses& analyses) {
    transform::Plan plan;
    for (const auto& [nest, sites] : find_products(analyses, Reach::kPastFolds)) {
      // One fold of each nest at a time, as the next may read what this one stacks.
      const auto site = std::ranges::find_if(sites, [&](const ProductSite& each) {
        return each.is_in_fold() && transform::can_permute_fold(each.path.front(), analyses);
      });
      if (site == sites.end()) continue;
      plan[nest].emplace_back([around = site->path.front()](Distribution& from) {
        from.builder.remark(around.child->origin,
                            "each step is taken for many iterations of the loop around it, to make matrix products");
        transform::permute_fold(from, around);
      });
    }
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
