#include "analysis/products.h"

#include <algorithm>
#include <ranges>

#include "analysis/guards.h"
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
  terms.push_back({a, b, is_negated, def->is(Prim::kGuardedMul)});
  return def->is(Prim::kMul) || def->is(Prim::kGuardedMul);
}

bool is_narrow(const Inst& loop) {
  return loop.count().is_constant() && loop.count().as_integer() <= tuning.products.narrow;
}

bool is_small(const ProductTerm& term) {
  double work = 1;
  for (const Inst* loop : {term.rows, term.columns, term.inner})
    work *= loop->count().is_constant() ? static_cast<double>(loop->count().as_integer()) : tuning.products.least_work;
  return work < tuning.products.least_work;
}

// Whether the condition has that truth at least where one of these loops' indices is past the other, and otherwise
// turns only on what is outside the nest. That is about half the time, so a product under it is much faster taken in
// full.
bool is_triangle(Value condition, bool truth, const Inst& first, const Inst& second, const Inst& nest) {
  const Inst* def = def_if(condition, Op::kScalar);
  if (def == nullptr || !is_inside(condition, nest)) return false;
  const Value a = def->operands.front();
  const Value b = def->operands.back();
  if (def->is(Prim::kNot)) return is_triangle(a, !truth, first, second, nest);
  if (def->is(truth ? Prim::kOr : Prim::kAnd))
    return is_inside(a, nest) != is_inside(b, nest) &&
           is_triangle(is_inside(a, nest) ? a : b, truth, first, second, nest);
  if ((!def->is(Prim::kLt) && !def->is(Prim::kLe)) || a.type() != kInt) return false;
  const Affine gap = affine(a) - affine(b);
  return wrapping_mul(constant_step(gap, first), constant_step(gap, second)) == -1 &&
         is_invariant(without(without(gap, first), second), nest);
}

class Finder {
 public:
  Finder(const Analyses& analyses, Reach reach) : analyses_(analyses), variance_(analyses.variance()), reach_(reach) {
    for_each_statement(analyses.function, [&](const Path& path) {
      const Enclosure& last = path.back();
      if (last.child != nullptr && last.child->op == Op::kAddTo) consider_add(path, *last.child);
      if (last.child != nullptr || !last.is_loop()) return;
      for (std::size_t k = 0; k < last.owner->loop->outputs.size(); ++k) {
        if (last.owner->loop->outputs[k].combine == Combine::kSum) consider_sum(path, k);
      }
    });
  }

  ProductSites sites;

 private:
  void consider_add(const Path& path, const Inst& add) {
    ProductSite site{.add = &add};
    const auto moves = [&](const Inst& loop) {
      return variance_.varies(add.operands[0], loop) || variance_.varies(add.operands[1], loop);
    };
    if (!add_terms(add.operands[2], false, site.terms) || !assign_loops(site, path, moves)) return;
    const Inst& nest = *site.path.front().owner;
    if (site.is_in_fold()) return sites[&nest].push_back(std::move(site));
    const auto is_in_nest = [&](Value value) { return is_inside(value, nest); };
    const Access target = Access::of(add, nest);
    const Inst* zeros = def_if(target.tensor, Op::kZeros);
    if (is_in_nest(target.tensor) && (zeros == nullptr || std::ranges::any_of(zeros->operands, is_in_nest))) return;
    const auto runs_checks = [&](const ProductTerm& term) { return runs_every_check(site, term); };
    if (target.tensor.type().is_dense() && target.is_affine(nest) && std::ranges::all_of(site.terms, runs_checks))
      sites[&nest].push_back(std::move(site));
  }

  // The place that is added to relies on the checks, and only the making of an operand runs them. Of the two, only the
  // left's goes into a branch.
  bool runs_every_check(const ProductSite& site, const ProductTerm& term) const {
    return std::ranges::all_of(checks_on(site.path), [&](const Inst* check) {
      return meets_check(term.left, *check, site.path, variance_) ||
             (!site.is_masked() && meets_check(term.right, *check, site.path, variance_));
    });
  }

  void consider_sum(const Path& path, std::size_t output) {
    const Inst& innermost = *path.back().owner;
    ProductSite site{.sum = innermost.output_results()[output]};
    if (!add_terms(innermost.output_yields()[output], false, site.terms)) return;
    for (const Enclosure& level : path | std::views::reverse | std::views::drop(1)) {
      const Value total = level.is_loop() ? total_of(site.sum, *level.owner) : Value();
      const auto varies = [&](const ProductTerm& term) {
        return variance_.varies(term.left, *level.owner) && variance_.varies(term.right, *level.owner);
      };
      if (!total || !std::ranges::all_of(site.terms, varies)) break;
      site.sum = total;
    }
    const auto moves = [&](const Inst& loop) { return is_inside(site.sum, loop); };
    if (assign_loops(site, path, moves)) sites[site.path.front().owner].push_back(std::move(site));
  }

  // The loop's sum of the value, if that is its only use.
  Value total_of(Value value, const Inst& loop) const {
    const auto output =
        static_cast<std::size_t>(std::ranges::find(loop.output_yields(), value) - loop.output_yields().begin());
    const bool is_summed = output < loop.loop->outputs.size() && loop.loop->outputs[output].combine == Combine::kSum;
    return is_summed && lookup(analyses_.users(), value).size() == 1 ? loop.output_results()[output] : Value();
  }

  // Each part goes to the innermost loop that can play it. `moves` says whether the place added to varies in a loop.
  bool assign_loops(ProductSite& site, const Path& path, const std::function<bool(const Inst&)>& moves) const {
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
        if (part == nullptr && (in_left || in_right) && moves(loop) != (in_left && in_right) && !is_narrow(loop))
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
  static bool can_mask(const ProductSite& site, ProductTerm& term) {
    const Enclosure& innermost = site.path.back();
    if (term.rows == innermost.owner && !term.is_guarded) {
      std::swap(term.left, term.right);
      std::swap(term.rows, term.columns);
    }
    const bool adds = site.add != nullptr;
    if (adds && !term.is_guarded && !site.add->origin.in_reverse_pass) return false;
    term.is_guarded |= adds;
    const Enclosure& branch = site.path[site.path.size() - 2];
    const int outside = innermost.owner->index().depth() - 2;
    return innermost.owner == (adds ? term.columns : term.inner) && !contains_op(*innermost.owner, Op::kCheck) &&
           is_triangle(branch.owner->operands[0], branch.is_then(), *term.rows, adds ? *term.inner : *term.columns,
                       *site.path.front().owner) &&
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

  // Its sums are short, so as a product it would mostly copy.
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

ProductSites find_products(const Analyses& analyses, Reach reach) {
  return loop_depth(analyses.function.body) < 3 ? ProductSites() : Finder(analyses, reach).sites;
}

bool meets_check(Value operand, const Inst& check, const Path& path, const Variance& variance) {
  return std::ranges::all_of(loops_of(path), [&](const Inst* loop) {
    return variance.varies(operand, *loop) || !variance.varies(check.operands[0], *loop);
  });
}

}  // namespace ksc::analysis
