// An operand of a matrix product that the program computes as it goes has to be stored. The program may have needed no
// memory for it, however long the sum, so the product is taken a block of that sum at a time.
#include <algorithm>

#include "analysis/products.h"
#include "analysis/ranges.h"
#include "cpu/passes.h"
#include "target/tuning.h"
#include "transform/tile.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// Whether finding the value reads an element for each iteration of both loops. Storing it then takes no more memory
// than some tensor does already.
bool follows_a_tensor(Value value, const Inst& first, const Inst& second, const Variance& variance) {
  const auto varies = [&](Value other) { return variance.varies(other, first) && variance.varies(other, second); };
  const auto reads = [&](const Inst& inst) { return inst.op == Op::kIndex && varies(inst.result()); };
  ValueSet seen;
  Values pending = {value};
  while (!pending.empty()) {
    const Value next = pending.back();
    pending.pop_back();
    if (next.def() == nullptr || !varies(next) || !seen.insert(next).second) continue;
    if (contains(*next.def(), reads)) return true;
    append(pending, free_values(*next.def()));
  }
  return false;
}

bool stores_operand_along(const ProductTerm& term, const Inst& loop, const Variance& variance) {
  const auto stores = [&](Value operand, const Inst* side) {
    return variance.varies(operand, loop) && !follows_a_tensor(operand, *side, *term.inner, variance);
  };
  return stores(term.left, term.rows) || stores(term.right, term.columns);
}

// A tile of unknown length counts as 1, as it has been cut to fit.
double most_iterations(const Inst& loop) {
  const std::int64_t bound = constant_bound(loop.count());
  return bound == kSizeLimit && Tile::of(loop) ? 1 : static_cast<double>(bound);
}

// The product's own sum, if each iteration of the loop repeats it.
const Inst* repeated_sum(const ProductTerm& term, const Inst& loop) {
  const bool is_other = &loop != term.rows && &loop != term.columns && &loop != term.inner;
  return is_other && is_inside(term.inner->index(), loop) ? term.inner : nullptr;
}

bool stores_too_much(const ProductTerm& term, const Inst& loop, const Variance& variance) {
  const Inst* sum = repeated_sum(term, loop);
  const double terms = most_iterations(loop) * (sum != nullptr ? most_iterations(*sum) : 1);
  return most_iterations(loop) > 1 && terms > static_cast<double>(tuning.products.block_terms) &&
         stores_operand_along(term, loop, variance);
}

// One loop of each nest, as far out as may be. The outermost is left to `tile_products`.
transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  for (const auto& [nest, sites] : find_products(analyses, Reach::kOneProduct)) {
    for (const ProductSite& site : sites) {
      for (auto around = site.path.begin() + 1; around != site.path.end() && !plan.contains(nest); ++around) {
        const Inst& loop = *around->owner;
        const auto term = std::ranges::find_if(site.terms, [&](const ProductTerm& each) {
          return loop.loop && stores_too_much(each, loop, analyses.variance());
        });
        if (term == site.terms.end() || !transform::can_tile_sum(*nest, loop)) continue;
        plan[nest].emplace_back(
            [path = Path(site.path.begin(), around), sum = repeated_sum(*term, loop)](transform::Distribution& from) {
              Builder& builder = from.builder;
              const Value one = Value::integer(1);
              const Value each = sum != nullptr ? builder.max(from.count(*sum), one) : one;
              transform::tile_sum(from, path,
                                  builder.max(builder.div(Value::integer(tuning.products.block_terms), each), one));
            });
      }
    }
  }
  return plan;
}

}  // namespace

bool block_products(const Unit& unit) { return allows_products(unit.module) && transform::distribute(unit, plan); }

}  // namespace ksc::cpu
