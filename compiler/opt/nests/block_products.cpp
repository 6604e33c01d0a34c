// An operand of a matrix product that the program computes as it goes has to be stored. The program may have needed no
// memory for it, however long the sum, so the product is taken a block of that sum at a time.
#include <algorithm>

#include "ir/chunks.h"
#include "ir/walk.h"
#include "opt/nests/blocks.h"
#include "opt/nests/find_products.h"
#include "opt/nests/split_nests.h"

namespace ksc::opt {
namespace {

using namespace ir;

constexpr std::int64_t kBlock = 4096;

// Whether finding the value reads an element for each iteration of both loops. Storing it then takes no more memory
// than some tensor does already.
bool follows_a_tensor(Value value, const Inst& first, const Inst& second, const Dependence& depends) {
  const auto varies = [&](Value other) { return depends(other, first) && depends(other, second); };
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

bool stores_operand_along(const ProductTerm& term, const Inst& loop, const Dependence& depends) {
  const auto stores = [&](Value operand, const Inst* side) {
    return depends(operand, loop) && !follows_a_tensor(operand, *side, *term.inner, depends);
  };
  return stores(term.left, term.rows) || stores(term.right, term.columns);
}

// A chunk of unknown length counts as 1, as it has been cut to fit.
double most_iterations(const Inst& loop) {
  const Inst* least = def_if(loop.count(), Prim::kMin);
  const Value bound = least != nullptr ? least->operands[0] : loop.count();
  if (bound.is_constant()) return static_cast<double>(bound.as_integer());
  return Chunk::of(loop.count()) ? 1 : static_cast<double>(kSizeLimit);
}

struct Site {
  Path path;         // To the loop to cut.
  const Inst* step;  // The product's own sum, if each iteration of that loop repeats it.
};

std::optional<Site> site_at(const ProductSite& product, Path::const_iterator level, const Dependence& depends) {
  const Inst& loop = *level->owner;
  for (const ProductTerm& term : product.terms) {
    const bool repeats =
        &loop != term.rows && &loop != term.columns && is_inside(term.inner->index(), loop) && &loop != term.inner;
    const double terms = most_iterations(loop) * (repeats ? most_iterations(*term.inner) : 1);
    if (most_iterations(loop) > 1 && terms > kBlock && stores_operand_along(term, loop, depends))
      return Site{{product.path.begin(), level}, repeats ? term.inner : nullptr};
  }
  return {};
}

// One loop of each nest, as far out as may be. The outermost is left to `tile_products`.
NestSites<Site> find_sites(const Function& function) {
  const ProductSites products = find_products(function, Reach::kOneProduct);
  if (products.empty()) return {};
  const Dependence depends(function);
  NestSites<Site> sites;
  for (const auto& [nest, in_nest] : products) {
    for (const ProductSite& product : in_nest) {
      for (auto level = product.path.begin() + 1; level != product.path.end() && !sites.contains(nest); ++level) {
        const std::optional<Site> site = level->is_loop() ? site_at(product, level, depends) : std::nullopt;
        if (site && can_move_blocks_out(*nest, *level->owner)) sites[nest].push_back(*site);
      }
    }
  }
  return sites;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Site& site) {
  const Value one = Value::integer(1);
  const Value step = site.step != nullptr ? builder.max(outside.map(site.step->count()), one) : one;
  move_blocks_out(builder, outside, splitter, site.path, builder.max(builder.div(Value::integer(kBlock), step), one),
                  {});
}

}  // namespace

bool block_products(const Unit& unit) {
  return allows_products(unit.module) && split_nests(unit, find_sites, take_out);
}

}  // namespace ksc::opt
