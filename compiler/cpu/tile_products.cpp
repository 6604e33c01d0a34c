// Taking a matrix product out of a nest gives each of the nest's temporaries one more axis. Split into tiles first, the
// nest keeps them in the cache, and needs no more memory for more iterations.
#include <algorithm>

#include "analysis/products.h"
#include "analysis/ranges.h"
#include "cpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"
#include "transform/permute_fold.h"
#include "transform/split.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

ProductSites find_sites(const Function& function) {
  const Analyses analyses(function);
  ProductSites sites = find_products(analyses, Reach::kPastFolds);
  const auto stays_in_fold = [&](const ProductSite& site) {
    return site.is_in_fold() && !transform::can_permute_fold(site.path.front(), analyses);
  };
  std::erase_if(sites, [&](const auto& nest) { return std::ranges::all_of(nest.second, stays_in_fold); });
  return sites;
}

// The counts of the other loops along which a tile stores something. `block_products` sees to a computed operand.
Values stored_lengths(const Inst& nest, const std::vector<ProductSite>& sites) {
  Values lengths;
  for (const ProductSite& site : sites) {
    for (const Inst* loop : loops_of(std::span(site.path).subspan(1))) {
      const auto is_made_in_nest = [&](Value value) {
        return value.type().is_tensor() && is_inside(root_of(value), nest);
      };
      const bool is_stored =
          (site.sum && is_inside(site.sum, *loop)) || std::ranges::any_of(free_values(*loop), is_made_in_nest);
      if (is_stored && !loop->is_sequential() && !is_inside(loop->count(), nest)) lengths.push_back(loop->count());
    }
  }
  return lengths;
}

class Tiler : public Rewriter {
 public:
  Tiler(Builder& target, const ProductSites& sites) : Rewriter(target), sites_(sites) { builder.hoists = true; }

 private:
  Value wanted_length(const ProductSite& site, const Inst& nest) {
    const Value shortest = Value::integer(tuning.products.shortest_tile);
    Value widest = shortest;
    Value is_thin = Value::boolean(false);
    for (const Inst* loop : loops_of(std::span(site.path).subspan(1))) {
      if (loop->is_sequential() || is_inside(loop->count(), nest)) continue;
      widest = builder.max(widest, map(loop->count()));
      is_thin = builder.either(is_thin, builder.le(map(loop->count()), shortest));
    }
    const Value is_long = builder.le(Value::integer(tuning.products.long_row), widest);
    return builder.select(builder.both(is_thin, is_long), shortest, widest);
  }

  // Of tiles that are about alike.
  Value choose_length(const Inst& nest) {
    Value widest = Value::integer(tuning.products.shortest_tile);
    for (const ProductSite& site : sites_.at(&nest)) {
      widest = builder.max(widest, wanted_length(site, nest));
    }
    const Value count = builder.max(map(nest.count()), Value::integer(1));
    const Value tiles = ceiling(builder, count, builder.min(widest, Value::integer(tuning.products.longest_tile)));
    const Value step = Value::integer(kCpuTarget.most_lanes);
    Value longest = Value::integer(1);
    for (const Value length : stored_lengths(nest, sites_.at(&nest))) longest = builder.max(longest, map(length));
    return builder.min(builder.mul(ceiling(builder, ceiling(builder, count, tiles), step), step),
                       ceiling(builder, Value::integer(tuning.products.tile_elements), longest));
  }

  void visit(const Inst& inst) override {
    if (is_in_nest_ || !sites_.contains(&inst)) return copy(inst);
    is_in_nest_ = true;
    constant_bound(inst.count()) <= tuning.products.shortest_tile ? copy(inst)
                                                                  : transform::split(*this, inst, choose_length(inst));
    is_in_nest_ = false;
  }

  const ProductSites& sites_;
  bool is_in_nest_ = false;
};

}  // namespace

bool tile_products(const Unit& unit) {
  return allows_products(unit.module) && rewrite_by_plan<Tiler>(unit, find_sites);
}

}  // namespace ksc::cpu
