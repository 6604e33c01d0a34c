// Splitting a nest gives each of its temporaries one more axis. Cut into tiles first, the nest keeps them in the cache,
// and needs no more memory for more iterations:
//
//   t = loop.stack n { i: ... }     =>     t = allocate n
//                                          loop tiles { k: part = loop.stack length(k) { ... }; copy part into t }
#include <algorithm>

#include "ir/chunks.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/nests/find_products.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Each tile packs the other operand anew, so tiles grow with it until that no longer shows.
constexpr std::int64_t kShortestTile = 128;
constexpr std::int64_t kLongestTile = 512;
constexpr std::int64_t kTileStep = 16;
// But a tile of very long rows is cut to about this many elements, down to one row, which is all that the program kept.
constexpr std::int64_t kMostElements = std::int64_t{1} << 25;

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
  // Of tiles that are about alike.
  Value choose_length(const Inst& nest) {
    Value widest = Value::integer(kShortestTile);
    for (const ProductSite& site : sites_.at(&nest)) {
      for (const Inst* loop : loops_of(std::span(site.path).subspan(1))) {
        if (!loop->is_sequential() && !is_inside(loop->count(), nest)) widest = builder.max(widest, map(loop->count()));
      }
    }
    const Value count = builder.max(map(nest.count()), Value::integer(1));
    const Value tiles = ceiling(builder, count, builder.min(widest, Value::integer(kLongestTile)));
    const Value step = Value::integer(kTileStep);
    Value longest = Value::integer(1);
    for (const Value length : stored_lengths(nest, sites_.at(&nest))) longest = builder.max(longest, map(length));
    return builder.min(builder.mul(ceiling(builder, ceiling(builder, count, tiles), step), step),
                       ceiling(builder, Value::integer(kMostElements), longest));
  }

  void tile(const Inst& nest) {
    const Value count = map(nest.count());
    const Value length = choose_length(nest);
    Values refs;
    for (std::size_t k = 0; const Output& output : nest.loop->outputs) {
      Values sizes = {count};
      append(sizes, map_all(output.row_sizes));
      const Type type = nest.results[k++].type();
      refs.push_back(output.combine == Combine::kStack ? builder.allocate(type, std::move(sizes)) : Value());
    }
    const Values totals = builder.loop(ceiling(builder, count, length), {}, [&](Value tile, ValueSpan) {
      const Chunk piece = Chunk::cut(builder, count, length, tile);
      const Values parts = builder.loop(
          piece.count, {}, [&](Value row, ValueSpan) { return iterate(nest, builder.add(piece.first, row), {}); });
      Iteration iteration;
      for (std::size_t k = 0; k < refs.size(); ++k) {
        if (!refs[k]) {
          iteration.add(parts[k], nest.loop->outputs[k]);
          continue;
        }
        for_each(builder, piece.count, [&](Value row) {
          store_row(builder, refs[k], builder.add(piece.first, row), builder.index(parts[k], row));
        });
      }
      return iteration;
    });
    auto total = totals.begin();
    for (std::size_t k = 0; k < refs.size(); ++k) bind(nest.results[k], refs[k] ? builder.freeze(refs[k]) : *total++);
  }

  void visit(const Inst& inst) override {
    const bool is_short = inst.loop && inst.count().is_constant() && inst.count().as_integer() <= kShortestTile;
    if (is_in_nest_ || !sites_.contains(&inst)) return copy(inst);
    is_in_nest_ = true;
    is_short ? copy(inst) : tile(inst);
    is_in_nest_ = false;
  }

  const ProductSites& sites_;
  bool is_in_nest_ = false;
};

}  // namespace

bool tile_products(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : allows_products(unit.module) ? unit.functions : std::vector<FunctionId>()) {
    const ProductSites sites = find_products(unit.module[id], Reach::kPastFolds);
    if (!sites.empty()) rewrite_function<Tiler>(unit.module, id, sites);
    changed |= !sites.empty();
  }
  return changed;
}

}  // namespace ksc::opt
