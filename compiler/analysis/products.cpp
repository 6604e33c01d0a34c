#include "analysis/products.h"

#include <algorithm>
#include <ranges>

#include "analysis/guards.h"
#include "analysis/speculation.h"
#include "target/tuning.h"

namespace ksc::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMostTerms = 8;

// False if some term is not a product.
bool add_terms(Value value, bool is_negated, std::vector<ProductTerm>& terms) {
  const Inst* def = def_if(value, Op::kScalar);
  if (def == nullptr || value.type() != kFloat || terms.size() == kMostTerms) return false;
  const Value a = def->operands.front();
  const Value b = def->operands.back();
  if (def->is(Prim::kNeg)) return add_terms(a, !is_negated, terms);
  if (def->is(Prim::kAdd) || def->is(Prim::kSub))
    return add_terms(b, is_negated != def->is(Prim::kSub), terms) && add_terms(a, is_negated, terms);
  const bool is_guarded = def->is(Prim::kGuardedMul) || def->is(Prim::kGuardedMulBoth);
  terms.push_back({a, b, is_negated, is_guarded, def->is(Prim::kGuardedMulBoth)});
  return def->is(Prim::kMul) || is_guarded;
}

// To add what a branch of that region gives, where its other side gives zero, is to add in this side.
std::optional<Enclosure> only_nonzero_side(Value addend, const Region& region) {
  const Inst* branch = def_if(addend, Op::kIf);
  for (std::size_t side = 0; branch != nullptr && side < 2; ++side) {
    if (branch->regions[1 - side].yields[branch->position_of(addend)].is_number(0) &&
        std::ranges::count(region.insts, branch) > 0)
      return Enclosure{branch, &branch->regions[side], nullptr};
  }
  return std::nullopt;
}

bool is_narrow(const Inst& loop) { return loop.runs_at_most(tuning.products.narrow); }

bool is_small(const ProductTerm& term) {
  double work = 1;
  for (const Inst* loop : {term.rows, term.columns, term.inner})
    work *= loop->count().is_constant() ? static_cast<double>(loop->count().as_integer()) : tuning.products.least_work;
  return work < tuning.products.least_work;
}

// Whether the condition may well have that truth for a good share of the rows and columns, as a causal mask or one from
// a tensor does. A product under it is then much faster taken in full. Equal Integers or a cut-off pick only a few.
bool may_be_dense(Value condition, bool truth, const Inst& nest, int levels = 6) {
  const Inst* def = condition.def();
  const auto is_given = [&](Value value) { return !is_inside(value, nest) || def_if(value, Op::kIndex) != nullptr; };
  if (is_given(condition)) return true;
  if (def == nullptr || def->op != Op::kScalar || levels == 0) return false;
  const Type compared = def->operands.front().type();
  if (compared == kFloat) return std::ranges::all_of(def->operands, is_given);
  if (compared == kInt) return !def->is(truth ? Prim::kEq : Prim::kNe);
  return std::ranges::all_of(def->operands, [&](Value operand) {
    return may_be_dense(operand, truth != def->is(Prim::kNot), nest, levels - 1);
  });
}

// Whether the loop does something only between two bounds that move with another, and so need not visit all pairs.
bool is_band(const Inst& loop, const Inst& other, const Variance& variance) {
  std::size_t bounds = 0;
  for (const Guard guard : find_guards(loop))
    bounds +=
        variance.varies(guard.test, loop) && variance.varies(guard.test, other) ? inequalities_of(guard).size() : 0;
  return bounds > 1;
}

// The loop's sum of the value, if that is its only use.
Value total_of(Value value, const Inst& loop, const Users& users) {
  const auto output =
      static_cast<std::size_t>(std::ranges::find(loop.output_yields(), value) - loop.output_yields().begin());
  const bool is_summed = output < loop.loop->outputs.size() && loop.loop->outputs[output].combine == Combine::kSum;
  return is_summed && lookup(users, value).size() == 1 ? loop.output_results()[output] : Value();
}

// Takes in the loops around a sum that only add it up.
void extend_sum(ProductSite& site, const Analyses& analyses) {
  for (const Enclosure& level : site.path | std::views::reverse | std::views::drop(1)) {
    const Value total = level.is_loop() ? total_of(site.sum, *level.owner, analyses.users()) : Value();
    const auto varies = [&](const ProductTerm& term) {
      return analyses.variance().varies(term.left, *level.owner) &&
             analyses.variance().varies(term.right, *level.owner);
    };
    if (!total || !std::ranges::all_of(site.terms, varies)) break;
    site.sum = total;
  }
}

class Finder {
 public:
  Finder(const Analyses& analyses, Reach reach) : analyses_(analyses), variance_(analyses.variance()), reach_(reach) {
    for_each_sum_of_products(analyses, [&](ProductSite site) {
      if (assign_loops(site) && (site.add == nullptr || site.is_in_fold() || can_add(site)))
        sites[site.path.front().owner].push_back(std::move(site));
    });
  }

  ProductSites sites;

 private:
  bool can_add(const ProductSite& site) const {
    const Inst& nest = *site.path.front().owner;
    const Access target = Access::of(*site.add, nest);
    const auto runs_checks = [&](const ProductTerm& term) { return runs_every_check(site, term); };
    if (site.scatters()) return target.tensor.type().is_dense() && !is_inside(target.tensor, nest) && !site.is_masked();
    return can_leave(target, nest) && std::ranges::all_of(site.terms, runs_checks);
  }

  // The place that is added to relies on the checks, and only the making of an operand runs them. Of the two, only the
  // left's goes into a branch.
  bool runs_every_check(const ProductSite& site, const ProductTerm& term) const {
    return std::ranges::all_of(checks_on(site.path), [&](const Inst* check) {
      return meets_check(term.left, *check, site.path, variance_) ||
             (!site.is_masked() && meets_check(term.right, *check, site.path, variance_));
    });
  }

  // Each part goes to the innermost loop that can play it.
  bool assign_loops(ProductSite& site) const {
    const Path path = std::exchange(site.path, {});
    auto first = path.end();
    for (ProductTerm& term : site.terms) {
      auto level = path.end();
      while (term.rows == nullptr || term.columns == nullptr || term.inner == nullptr) {
        if (level == path.begin()) return false;
        const Inst& loop = *(--level)->owner;
        if (!level->is_loop() && (level + 2 != path.end() || loop.op != Op::kIf)) return false;
        if (!level->is_loop() || loop.is_sequential()) continue;
        const bool in_left = variance_.varies(term.left, loop);
        const bool in_right = variance_.varies(term.right, loop);
        const Inst*& part = in_left && in_right ? term.inner : in_left ? term.rows : term.columns;
        if (part == nullptr && (in_left || in_right) && site.moves_in(loop, variance_) != (in_left && in_right) &&
            !is_narrow(loop))
          part = &loop;
      }
      if (is_small(term)) return false;
      first = std::min(first, level);
    }
    while (reach_ == Reach::kBatches && first != path.begin() && gives_batch(site, {first - 1, path.end()})) --first;
    site.path.assign(first, path.end());
    const bool fits = site.is_in_fold() ? reach_ == Reach::kPastFolds : analyses_.is_permutable(site.path);
    const auto allows_mask = [&](ProductTerm& term) { return can_mask(site, term); };
    return fits && (!site.is_masked() || std::ranges::all_of(site.terms, allows_mask)) && !is_convolution(site.path);
  }

  // A sum is then found for every row and column, and an addition gets a left operand of zero, which needs the guard.
  bool can_mask(const ProductSite& site, ProductTerm& term) const {
    const Enclosure& innermost = site.path.back();
    if (term.rows == innermost.owner && term.is_guarded == term.guards_right) {
      std::swap(term.left, term.right);
      std::swap(term.rows, term.columns);
    }
    const bool adds = site.add != nullptr;
    if (adds && !term.is_guarded && !site.add->origin.in_reverse_pass) return false;
    term.is_guarded |= adds;
    const Enclosure& branch = site.path[site.path.size() - 2];
    const int outside = innermost.owner->index().depth() - 2;
    return innermost.owner == (adds ? term.columns : term.inner) && !contains_op(*innermost.owner, Op::kCheck) &&
           may_be_dense(branch.owner->operands[0], branch.is_then(), *site.path.front().owner) &&
           !is_band(*site.path[site.path.size() - 3].owner, *site.path.front().owner, variance_) &&
           (adds || can_speculate(term.left, outside)) && can_speculate(term.right, outside) &&
           (!adds || root_of(site.add->operands[0]).depth() <= outside);
  }

  bool gives_batch(const ProductSite& site, std::span<const Enclosure> path) const {
    if (!path.front().is_loop()) return false;
    const Inst& loop = *path.front().owner;
    const bool has_strides = site.add == nullptr || Access::of(*site.add, loop).is_affine(loop);
    return analyses_.is_permutable(path) && has_strides &&
           std::ranges::all_of(site.terms, [&](const ProductTerm& term) {
             return variance_.varies(term.left, loop) || variance_.varies(term.right, loop);
           });
  }

  // Its innermost sums are too short for a product. See analysis/convolutions.h.
  bool is_convolution(const Path& path) const {
    const Loops loops = loops_of(path);
    const auto [entry, is_new] = summed_positions_.try_emplace(loops.front());
    Values& positions = entry->second;
    if (is_new) {
      walk(*loops.front(), [&](const Inst& inst) {
        if (inst.op == Op::kIndex && loops_in(affine(inst.operands[1])).size() > 1)
          positions.push_back(inst.operands[1]);
      });
    }
    return std::ranges::any_of(positions, [&](Value position) { return is_sliding(position, loops); });
  }

  const Analyses& analyses_;
  const Variance& variance_;
  const Reach reach_;
  mutable std::unordered_map<const Inst*, Values> summed_positions_;  // For each nest, which may hold many products.
};

}  // namespace

bool ProductSite::moves_in(const Inst& loop, const Variance& variance) const {
  return add != nullptr ? variance.varies(ValueSpan(add->operands).first(2), loop) : is_inside(sum, loop);
}

bool ProductSite::scatters() const {
  const Inst& nest = *path.front().owner;
  return add != nullptr && !Access::of(*add, nest).is_affine(nest);
}

void for_each_sum_of_products(const Analyses& analyses, const std::function<void(ProductSite)>& visit) {
  if (loop_depth(analyses.function.body) < 3) return;
  for_each_statement(analyses.function, [&](const Path& path) {
    const auto consider = [&](ProductSite site, Value addend) {
      if (!add_terms(addend, false, site.terms)) return;
      site.path.insert(site.path.begin(), path.begin(), path.end());
      if (site.sum) extend_sum(site, analyses);
      visit(std::move(site));
    };
    const Enclosure& last = path.back();
    if (last.child != nullptr && last.child->op == Op::kAddTo) {
      const Value addend = last.child->operands[2];
      const std::optional<Enclosure> side = only_nonzero_side(addend, *last.region);
      side ? consider({.path = {*side}, .add = last.child}, side->region->yields[side->owner->position_of(addend)])
           : consider({.add = last.child}, addend);
    }
    if (last.child != nullptr || !last.is_loop()) return;
    for (std::size_t k = 0; k < last.owner->loop->outputs.size(); ++k) {
      if (last.owner->loop->outputs[k].combine == Combine::kSum)
        consider({.sum = last.owner->output_results()[k]}, last.owner->output_yields()[k]);
    }
  });
}

bool can_leave(const Access& target, const Inst& nest) {
  const auto is_in_nest = [&](Value value) { return is_inside(value, nest); };
  const Inst* zeros = def_if(target.tensor, Op::kZeros);
  return target.tensor.type().is_dense() &&
         (!is_in_nest(target.tensor) || (zeros != nullptr && std::ranges::none_of(zeros->operands, is_in_nest)));
}

ProductSites find_products(const Analyses& analyses, Reach reach) {
  return loop_depth(analyses.function.body) < 3 ? ProductSites() : Finder(analyses, reach).sites;
}

bool meets_check(Value operand, const Inst& check, const Path& path, const Variance& variance) {
  return std::ranges::all_of(loops_of(path), [&](const Inst* loop) {
    return variance.varies(operand, *loop) || !variance.varies(check.operands[0], *loop);
  });
}

}  // namespace ksc::analysis
