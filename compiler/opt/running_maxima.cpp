// Note [Running maximum]
//
// A softmax goes over its data once for the maximum, and again for sums of exponentials that are shifted by it. Each
// tile can take its own maximum instead, since a sum moves to another shift by one multiplication:
//
//   m = loop.max n { i: x(i) }                    m, t = loop tiles, -inf, 0 { (k, m1, t1)
//   s = loop.sum n { i: w(i) exp(x(i) - m) }  =>    m2 = loop.max tile(k) { ... }
//                                                   t2 = loop.sum tile(k) { i: w(i) exp(x(i) - m2) }
//                                                   yield max(m1, m2), t1 exp(m1 - m) + t2 exp(m2 - m) } { combiner }
//
// That is one reduction, which reads its data once, stores no more than a tile, and may be cut anywhere.
#include <algorithm>
#include <limits>

#include "analysis/aliasing.h"
#include "analysis/dependence.h"
#include "analysis/value_numbering.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/split.h"

namespace ksc::opt {
namespace {

using namespace ir;

struct Site {
  const Inst* first;
  const Inst* second = nullptr;
  Value maximum{};
  Value stack{};                        // Of the terms of the maximum, if the first loop keeps them.
  Value shift{};                        // The maximum, or a choice that has it, as the second loop subtracts it.
  std::vector<const Inst*> deferred{};  // The arithmetic on the maximum between the loops.
};

// Whether the second loop sums only multiples of exp(x - shift), where x is what the first takes the maximum of.
bool sums_exponentials(const Site& site, ValueSet tainted) {
  const Inst& loop = *site.second;
  analysis::ValueNumbering number;
  number.add(*site.first);
  number.add(loop);
  const auto is_term = [&](Value x) {
    const Inst* load = def_if(x, Op::kIndex);
    return number(x) == number(site.first->body().yields[site.first->position_of(site.maximum)]) ||
           (load != nullptr && load->operands == Values{site.stack, loop.index()});
  };
  ValueSet gaps;
  ValueSet multiples;
  const auto is_multiple = [&](Value value) { return multiples.contains(value); };
  const auto is_plain = [&](Value value) { return !tainted.contains(value); };
  for (const Inst* inst : loop.body().insts) {
    const Values& x = inst->operands;
    if ((inst->op == Op::kIndex && is_term(inst->result())) || std::ranges::all_of(free_values(*inst), is_plain))
      continue;
    if (inst->op != Op::kScalar) return false;
    const bool multiplies = inst->is(Prim::kMul) || inst->is(Prim::kGuardedMul);
    const bool adds = inst->is(Prim::kAdd) || inst->is(Prim::kSub) || inst->is(Prim::kNeg);
    if (inst->is(Prim::kSub) && x[1] == site.shift && is_term(x[0])) gaps.insert(inst->result());
    if ((inst->is(Prim::kExp) && gaps.contains(x[0])) || (adds && std::ranges::all_of(x, is_multiple)) ||
        ((multiplies || inst->is(Prim::kDiv)) && is_multiple(x[0]) && is_plain(x[1])) ||
        (multiplies && is_plain(x[0]) && is_multiple(x[1])))
      multiples.insert(inst->result());
    tainted.insert(inst->result());
  }
  return std::ranges::all_of(loop.output_yields(), is_multiple);
}

// Finds the second loop, which must be the first instruction after the maximum to need it for more than arithmetic.
std::optional<Site> find_site(std::span<Inst* const> insts, const analysis::Analyses& analyses) {
  const auto is_pure = [&](const Inst& loop) { return analyses.can_reorder(loop) && written_roots(loop).empty(); };
  Site site{insts.front()};
  const Inst& first = *site.first;
  for (std::size_t k = 0; first.loop && k < first.loop->outputs.size(); ++k)
    (first.loop->outputs[k].combine == Combine::kMax ? site.maximum : site.stack) = first.output_results()[k];
  if (!site.maximum || site.maximum.type() != kFloat || !is_pure(first)) return std::nullopt;
  const bool keeps_terms =
      site.stack && stacked_yield(site.stack) == first.body().yields[first.position_of(site.maximum)];
  if (first.results.size() != (keeps_terms ? 2 : 1) ||
      (keeps_terms && lookup(analyses.users(), site.stack).size() != 1))
    return std::nullopt;

  ValueSet tainted(first.results.begin(), first.results.end());
  for (const Inst* inst : insts.subspan(1)) {
    Values needs = free_values(*inst);
    std::erase_if(needs, [&](Value value) { return !tainted.contains(value); });
    if (needs.empty()) continue;
    if (inst->op == Op::kScalar) {
      site.deferred.push_back(inst);
      tainted.insert(inst->result());
      continue;
    }
    const bool reads_terms = std::erase(needs, site.stack) > 0;
    if (!only_sums(*inst) || inst->count() != first.count() || !is_pure(*inst) || needs.size() != 1)
      return std::nullopt;
    site.second = inst;
    site.shift = needs.front();
    const bool is_shift =
        site.shift == site.maximum || std::ranges::count(analysis::choices_of(site.shift), site.maximum) > 0;
    return is_shift && reads_terms == keeps_terms && sums_exponentials(site, tainted) ? std::optional(site)
                                                                                      : std::nullopt;
  }
  return std::nullopt;
}

class Runner : public Rewriter {
 public:
  Runner(Builder& target, const std::vector<Site>& sites) : Rewriter(target), sites_(sites) { builder.hoists = true; }

 private:
  Value exp_of_gap(Value a, Value b) { return builder.scalar(Prim::kExp, {builder.sub(a, b)}); }

  // An infinity less itself would be NaN, as where all of one tile is masked out.
  Value shift_for(Value maximum) {
    const Value infinity = builder.number(std::numeric_limits<double>::infinity());
    return builder.select(builder.lt(builder.scalar(Prim::kAbs, {maximum}), infinity), maximum, builder.number(0));
  }

  // Each state is a maximum, and then sums at its shift.
  Values combine(ValueSpan a, ValueSpan b) {
    Values joint = {builder.max(a.front(), b.front())};
    const auto moved = [&](ValueSpan state, std::size_t k) {
      return builder.mul(state[k], exp_of_gap(state.front(), shift_for(joint.front())));
    };
    for (std::size_t k = 1; k < a.size(); ++k) {
      const Value first = moved(a, k);
      joint.push_back(builder.add(first, moved(b, k)));
    }
    return joint;
  }

  Values run_tile(const Site& site, transform::Range tile) {
    const auto run = [&](const Inst& loop) {
      return builder.loop(tile.count, {}, [&](Value offset, ValueSpan) {
        offset_ = offset;
        return iterate(loop, builder.add(tile.first, offset), {});
      });
    };
    bind_all(site.first->results, run(*site.first));
    Values state = {map(site.maximum)};
    bind(site.shift, shift_for(state.front()));
    append(state, run(*site.second));
    return state;
  }

  void run(const Site& site) {
    builder.remark(site.second->origin, "run in tiles with the maximum before it, as one reduction");
    const Value count = map(site.first->count());
    Values initial(1 + site.second->results.size(), builder.number(0));
    initial.front() = identity_of(Combine::kMax, kFloat);
    const auto step = [&](transform::Range tile, ValueSpan state) {
      const auto combiner = [this](ValueSpan pair) {
        return combine(pair.first(pair.size() / 2), pair.last(pair.size() / 2));
      };
      return Iteration{.next = combine(state, run_tile(site, tile)), .combiner = combiner};
    };
    const Values last =
        transform::for_each_tile(builder, count, Value::integer(tuning.nests.running_tile), initial, step);
    bind(site.maximum, last.front());
    for (const Inst* inst : site.deferred) copy(*inst);
    // This is 1, but for what the program's own shift does with an infinity.
    const Value scale = exp_of_gap(shift_for(last.front()), map(site.shift));
    for (std::size_t k = 1; const Value sum : site.second->results)
      bind(sum, builder.mul(last[k++], builder.select(builder.is_positive(count), scale, builder.number(1))));
  }

  void visit(const Inst& inst) override {
    for (const Site& site : sites_) {
      if (&inst == site.first || std::ranges::count(site.deferred, &inst) > 0) return;
      if (&inst == site.second) return run(site);
      if (inst.op == Op::kIndex && inst.operands[0] == site.stack)
        return bind(inst.result(), builder.index(map(site.stack), offset_));
    }
    copy(inst);
  }

  const std::vector<Site>& sites_;
  Value offset_;  // In the current tile.
};

// Inside another loop a row is likely to be short and in the cache, and would only pay for the combining.
void find_sites(const Region& region, const analysis::Analyses& analyses, std::vector<Site>& sites) {
  for (std::size_t k = 0; k < region.insts.size(); ++k) {
    const Inst& inst = *region.insts[k];
    for (const Region& inner : inst.loop ? std::span<const Region>() : inst.regions) find_sites(inner, analyses, sites);
    const bool is_short = inst.runs_at_most(tuning.nests.running_tile);
    const std::optional<Site> site = is_short ? std::nullopt : find_site(std::span(region.insts).subspan(k), analyses);
    if (!site) continue;
    sites.push_back(*site);
    while (region.insts[k] != site->second) ++k;
  }
}

}  // namespace

bool fuse_running_maxima(const Unit& unit) {
  if (unit.module.arithmetic.strict) return false;
  return rewrite_by_plan<Runner>(unit, [](const Function& function) {
    std::vector<Site> sites;
    find_sites(function.body, analysis::Analyses(function), sites);
    return sites;
  });
}

}  // namespace ksc::opt
