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
    return (&loop == side || &loop == term.inner) && !follows_a_tensor(operand, *side, *term.inner, depends);
  };
  return stores(term.left, term.rows) || stores(term.right, term.columns);
}

bool may_be_long(Value count) { return count.is_constant() ? count.as_integer() > kBlock : !Chunk::of(count); }

// One loop of each nest, as far out as may be. The outermost is left to `tile_products`.
NestSites<Path> find_sites(const Function& function) {
  const ProductSites products = find_products(function, Reach::kOneProduct);
  if (products.empty()) return {};
  const Dependence depends(function);
  NestSites<Path> sites;
  for (const auto& [nest, in_nest] : products) {
    for (const ProductSite& site : in_nest) {
      for (auto level = site.path.begin() + 1; level != site.path.end() && level->is_loop(); ++level) {
        const Inst& loop = *level->owner;
        const auto stores = [&](const ProductTerm& term) { return stores_operand_along(term, loop, depends); };
        if (may_be_long(loop.count()) && std::ranges::any_of(site.terms, stores) && can_move_blocks_out(*nest, loop))
          sites.try_emplace(nest, 1, Path(site.path.begin(), level));
      }
    }
  }
  return sites;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path) {
  move_blocks_out(builder, outside, splitter, path, kBlock, {});
}

}  // namespace

bool block_products(const Unit& unit) {
  return allows_products(unit.module) && split_nests(unit, find_sites, take_out);
}

}  // namespace ksc::opt
