// A masked softmax goes along each row several times, though only the first loop may test the mask. Where the others
// provably add nothing either, a tile of rows keeps to the hull of its mask, in its loops and in its tensors:
//
//   loop tile { i:                                             loop tile { i:
//     x = loop.stack n { j: i < j ? -inf : score(i, j) }  =>     x = loop.stack end { j: i < j ? -inf : score(i, j) }
//     s = loop.sum n { j: exp(x[j]) } }                          s = loop.sum end { j: exp(x[j]) } }
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/idle.h"
#include "analysis/masks.h"
#include "analysis/ranges.h"
#include "cpu/passes.h"
#include "ir/tensors.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

struct Site {
  Mask mask;
  Idle idle;
};

// The mask that most loops can keep to. The product of one loop alone is cut to its hull anyway.
std::optional<Site> find_site(const Inst& nest, const Analyses& analyses) {
  constexpr int kMostTried = 16;  // Each costs a walk over the nest.
  std::optional<Site> best;
  int tried = 0;
  for_each_statement(nest, [&](const Path& path) {
    const Inst* test = path.back().child;
    if (test == nullptr || (test->op != Op::kIf && !test->is(Prim::kSelect)) || !path.back().is_loop()) return;
    const Inst& loop = *path.back().owner;
    const auto has_outer_count = [&](const Inst* each) { return !is_inside(each->count(), nest); };
    if (&loop == &nest || !has_hull(test->operands[0], loop) || !std::ranges::all_of(loops_of(path), has_outer_count) ||
        ++tried > kMostTried)
      return;
    for (const bool truth : {true, false}) {
      const Mask mask{&loop, test->operands[0], truth};
      Idle idle = find_idle(mask, nest, analyses);
      if (idle.loops.contains(&loop) && idle.loops.size() > (best ? best->idle.loops.size() : 1))
        best = {mask, std::move(idle)};
    }
  });
  return best;
}

// By the loop over a tile.
using Sites = std::unordered_map<const Inst*, Site>;

void add_sites(const Region& region, const Analyses& analyses, Sites& sites) {
  for (const Inst* inst : region.insts) {
    const bool is_tile = inst->loop && Tile::of(*inst) && analyses.can_reorder(*inst);
    if (std::optional<Site> site = is_tile ? find_site(*inst, analyses) : std::nullopt) {
      sites.emplace(inst, std::move(*site));
      continue;
    }
    for (const Region& inner : inst->regions) add_sites(inner, analyses, sites);
  }
}

Sites find_sites(const Function& function) {
  Sites sites;
  add_sites(function.body, Analyses(function), sites);
  return sites;
}

class Narrower : public Rewriter {
 public:
  Narrower(Builder& target, const Sites& sites) : Rewriter(target), sites_(sites) { builder.hoists = true; }

 private:
  // For the readers that go along the whole row.
  Value widen(Value part, Value filler, Value count) {
    return build_one(builder, Values{count}, [&](ValueSpan at) {
      const Value offset = builder.sub(at.front(), first_);
      return choose(
          builder, builder.in_range(offset, count_), [&] { return builder.index(part, offset); },
          [&] { return filler; });
    });
  }

  void narrow(const Inst& loop) {
    const auto body = [&](Value offset, ValueSpan) {
      offsets_[loop.index()] = offset;
      return iterate(loop, builder.add(first_, offset), {});
    };
    const Values results = builder.loop(count_, {}, body, form_of(loop));
    for (std::size_t k = 0; const Value old : loop.results) {
      const Value filler = lookup(site_->idle.fillers, old);
      if (stacked_yield(old)) parts_[old] = results[k];
      bind(old, filler ? widen(results[k], filler, map(loop.count())) : results[k]);
      ++k;
    }
  }

  void visit_inside(const Inst& inst) {
    if (site_->idle.loops.contains(&inst)) return narrow(inst);
    if (inst.op == Op::kZeros && site_->idle.accumulators.contains(inst.result()))
      return void(parts_[inst.result()] = builder.zeros(inst.result().type().scalar, {count_}));
    const Value part = inst.operands.empty() ? Value() : lookup(parts_, inst.operands[0]);
    if (part && inst.op == Op::kFreeze) return void(parts_[inst.result()] = builder.freeze(part));
    const Value offset = part && inst.operands.size() > 1 ? lookup(offsets_, inst.operands[1]) : Value();
    if (offset && inst.op == Op::kIndex) return bind(inst.result(), builder.index(part, offset));
    if (offset && inst.op == Op::kAddTo) return builder.add_to(part, offset, map(inst.operands[2]));
    copy(inst);
  }

  void visit(const Inst& inst) override {
    if (site_ != nullptr) return visit_inside(inst);
    if (!sites_.contains(&inst)) return copy(inst);
    site_ = &sites_.at(&inst);
    const Mask& mask = site_->mask;
    const Hull hull = find_hull(*this, mask.condition, mask.truth, *mask.loop, inst);
    first_ = hull.first;
    count_ = builder.sub(hull.end, hull.first);
    builder.remark(mask.loop->origin, "cut down to what its mask lets through, with the loops that read it");
    copy(inst);
    site_ = nullptr;
  }

  const Sites& sites_;
  const Site* site_ = nullptr;  // Of the nest that it is in.
  Value first_;
  Value count_;
  ValueMap<Value> offsets_;  // Of indices, from the start of the hull.
  ValueMap<Value> parts_;    // Of tensors and accumulators, within the hull.
};

}  // namespace

bool narrow_rows(const Unit& unit) { return rewrite_by_plan<Narrower>(unit, find_sites); }

}  // namespace ksc::cpu
