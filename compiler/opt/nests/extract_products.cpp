// Each matrix product leaves its nest, by Note [Splitting a nest], and becomes one operation:
//
//   loop n { i: loop m { j:                      z = zeros n, m
//     s = loop.sum p { k: a[i][k] * b[j][k] }    add_product z, a, b transposed
//     yield tanh s } }                     =>    loop n { i: loop m { j: yield tanh z[i][j] } }
#include <algorithm>

#include "ir/walk.h"
#include "opt/nests/product_nest.h"
#include "opt/nests/split_nests.h"

namespace ksc::opt {
namespace {

using namespace ir;

class NestExtractor {
 public:
  NestExtractor(const ProductNest& nest, const std::vector<ProductSite>& sites)
      : nest_(nest), builder_(nest.builder), splitter_(nest.splitter) {
    walk(nest.loop, [&](const Inst& inst) {
      if (inst.op == Op::kFreeze) freezes_[inst.operands[0]] = inst.result();
      const bool is_site = std::ranges::count(sites, &inst, &ProductSite::add) > 0;
      for (const Value ref : is_site ? Values() : written_refs(inst)) otherwise_written_.insert(root_of(ref));
    });
  }

  void take_out(const ProductSite& site) {
    builder_.origin = site.path.back().owner->origin;
    builder_.remark(builder_.origin, site.is_masked() ? "done as a matrix product, for both sides of the diagonal"
                                                      : "done as a matrix product");
    site.add != nullptr ? take_out_add(site) : take_out_sum(site);
  }

 private:
  void take_out_sum(const ProductSite& site) {
    const NestSplitter::Table table = zeros_for(around(site, site.sum), {});
    add_terms(site, element_of(table));
    splitter_.supply(site.sum, table);
  }

  void take_out_add(const ProductSite& site) {
    const Access target = target_of(site);
    splitter_.drop(*site.add);
    if (!site.is_masked()) return add_terms(site, target);
    // Only the places that the branch adds to need exist.
    const NestSplitter::Table table = zeros_for(loops_moving(nest_, site.path, target.positions), {});
    add_terms(site, element_of(table));
    add_where_in_range(nest_, table, target);
  }

  static Loops around(const ProductSite& site, Value value) {
    Loops loops = loops_of(site.path);
    std::erase_if(loops, [&](const Inst* loop) { return !is_inside(value, *loop); });
    return loops;
  }

  NestSplitter::Table zeros_for(Loops loops, ValueSpan row_sizes) {
    Values sizes;
    for (const Inst* loop : loops) sizes.push_back(loop->count());
    append(sizes, row_sizes);
    return {builder_.zeros(Scalar::kFloat, nest_.outside.map_all(sizes)), std::move(loops)};
  }

  // An accumulator of the nest's own gains an axis for each loop around it.
  Access target_of(const ProductSite& site) {
    const Access target = Access::of(*site.add, [&](Value value) { return nest_.holds(value); });
    if (!nest_.holds(target.tensor)) return {nest_.outside.map(target.tensor), target.positions};
    const Value supplied = otherwise_written_.contains(target.tensor) ? target.tensor : freezes_.at(target.tensor);
    if (!splitter_.is_supplied(supplied))
      splitter_.supply(supplied, zeros_for(around(site, target.tensor), target.tensor.def()->operands));
    return element_of(splitter_.table(supplied), target.positions);
  }

  void add_terms(const ProductSite& site, const Access& total) {
    Value runs = Value::boolean(true);
    for (const Inst* loop : loops_of(site.path)) runs = builder_.both(runs, builder_.is_positive(nest_.count(*loop)));
    for (const ProductTerm& term : site.terms) {
      lift_operands(nest_, site.path, term);
      const Parts parts = find_parts(nest_, site.path, term, total);
      builder_.when(runs, [&] {
        const auto [left, right] = find_operands(nest_, site, term, parts);
        emit_products(nest_, site.path, term, parts, {total, left, right});
      });
    }
  }

  const ProductNest& nest_;
  Builder& builder_;
  NestSplitter& splitter_;
  ValueMap<Value> freezes_;
  ValueSet otherwise_written_;
};

// All the products of one nest.
struct Products {
  std::vector<ProductSite> sites;
  std::shared_ptr<const Dependence> depends;
};

template <Reach HowFar>
NestSites<Products> find_sites(const Function& function) {
  NestSites<Products> nests;
  std::shared_ptr<const Dependence> depends;
  for (auto& [nest, sites] : find_products(function, HowFar)) {
    if (!depends) depends = std::make_shared<const Dependence>(function);
    nests[nest] = {{std::move(sites), depends}};
  }
  return nests;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Products& products) {
  const ProductNest nest{builder, outside, splitter, *products.sites.front().path.front().owner, *products.depends};
  NestExtractor extractor(nest, products.sites);
  for (const ProductSite& site : products.sites) extractor.take_out(site);
}

}  // namespace

bool extract_products(const Unit& unit) {
  return allows_products(unit.module) && split_nests(unit, find_sites<Reach::kOneProduct>, take_out);
}

bool extract_batches_of_products(const Unit& unit) {
  return allows_products(unit.module) && split_nests(unit, find_sites<Reach::kBatches>, take_out);
}

}  // namespace ksc::opt
