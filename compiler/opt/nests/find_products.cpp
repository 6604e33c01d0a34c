#include "opt/nests/find_products.h"

#include <algorithm>
#include <ranges>

#include "ir/linear.h"
#include "ir/walk.h"
#include "opt/nests/triangles.h"

namespace ksc::opt {
namespace {

using namespace ir;

// A product that is known to be this narrow or this small is better off fused with its neighbours.
constexpr std::int64_t kNarrow = 8;
constexpr double kLeastWork = 32 * 32 * 32;
constexpr std::size_t kMostTerms = 8;
constexpr int kDeepestArithmetic = 12;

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

bool is_narrow(const Inst& loop) { return loop.count().is_constant() && loop.count().as_integer() <= kNarrow; }

bool is_small(const ProductTerm& term) {
  double work = 1;
  for (const Inst* loop : {term.rows, term.columns, term.inner})
    work *= loop->count().is_constant() ? static_cast<double>(loop->count().as_integer()) : kLeastWork;
  return work < kLeastWork;
}

class Finder {
 public:
  Finder(const Function& function, Reach reach) : users_(find_users(function)), depends_(function), reach_(reach) {
    for_each_statement(function, [&](const Path& path) {
      const Level& last = path.back();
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
      return depends_(add.operands[0], loop) || depends_(add.operands[1], loop);
    };
    if (!add_terms(add.operands[2], false, site.terms) || !assign_loops(site, path, moves)) return;
    const Inst& nest = *site.path.front().owner;
    if (site.is_in_fold()) return sites[&nest].push_back(std::move(site));
    const auto is_in_nest = [&](Value value) { return is_inside(value, nest); };
    const Access target = Access::of(add, is_in_nest);
    const Inst* zeros = def_if(target.tensor, Op::kZeros);
    if (is_in_nest(target.tensor) && (zeros == nullptr || std::ranges::any_of(zeros->operands, is_in_nest))) return;
    for (const ProductTerm& term : site.terms) {
      const auto is_regular = [&](Value position) { return is_affine(position, term.loops(), nest, depends_); };
      if (!std::ranges::all_of(target.positions, is_regular) || !runs_every_check(site, term)) return;
    }
    if (target.tensor.type().is_dense()) sites[&nest].push_back(std::move(site));
  }

  // The place that is added to relies on the checks, and only the making of an operand runs them. Of the two, only the
  // left's goes into a branch.
  bool runs_every_check(const ProductSite& site, const ProductTerm& term) const {
    return std::ranges::all_of(checks_on(site.path), [&](const Inst* check) {
      return meets_check(term.left, *check, site.path, depends_) ||
             (!site.is_masked() && meets_check(term.right, *check, site.path, depends_));
    });
  }

  void consider_sum(const Path& path, std::size_t output) {
    const Inst& innermost = *path.back().owner;
    ProductSite site{.sum = innermost.output_results()[output]};
    if (!add_terms(innermost.output_yields()[output], false, site.terms)) return;
    for (const Level& level : path | std::views::reverse | std::views::drop(1)) {
      const Value total = level.is_loop() ? total_of(site.sum, *level.owner) : Value();
      const auto varies = [&](const ProductTerm& term) {
        return depends_(term.left, *level.owner) && depends_(term.right, *level.owner);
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
    return is_summed && lookup(users_, value).size() == 1 ? loop.output_results()[output] : Value();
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
        const bool in_left = depends_(term.left, loop);
        const bool in_right = depends_(term.right, loop);
        const Inst*& part = in_left && in_right ? term.inner : in_left ? term.rows : term.columns;
        if (part == nullptr && (in_left || in_right) && moves(loop) != (in_left && in_right) && !is_narrow(loop))
          part = &loop;
      }
      if (is_small(term)) return false;
      first = std::min(first, level);
    }
    while (reach_ == Reach::kBatches && first != path.begin() && gives_batch(site, {first - 1, path.end()})) --first;
    site.path.assign(first, path.end());
    const bool fits =
        site.is_in_fold() ? reach_ == Reach::kPastFolds && can_batch(site.path) : is_rectangular(site.path, plain_);
    const auto allows_mask = [&](ProductTerm& term) { return can_mask(site, term); };
    return fits && (!site.is_masked() || std::ranges::all_of(site.terms, allows_mask)) && !is_convolution(site.path);
  }

  // A sum is then found for every row and column, and an addition gets a left operand of zero, which needs the guard.
  static bool can_mask(const ProductSite& site, ProductTerm& term) {
    const Level& innermost = site.path.back();
    if (term.rows == innermost.owner && !term.is_guarded) {
      std::swap(term.left, term.right);
      std::swap(term.rows, term.columns);
    }
    const bool adds = site.add != nullptr;
    if (adds && !term.is_guarded && !site.add->origin.in_reverse_pass) return false;
    term.is_guarded |= adds;
    const int outside = innermost.owner->index().depth() - 2;
    return innermost.owner == (adds ? term.columns : term.inner) && !contains_op(*innermost.owner, Op::kCheck) &&
           is_triangle(site.path[site.path.size() - 2], *term.rows, adds ? *term.inner : *term.columns,
                       *site.path.front().owner) &&
           (adds || can_be_read_in_vain(term.left, outside)) && can_be_read_in_vain(term.right, outside) &&
           (!adds || root_of(site.add->operands[0]).depth() <= outside);
  }

  // Whether every iteration of the outermost loop takes as many steps of the fold, and adds to tensors of one size.
  bool can_batch(const Path& path) const {
    const Inst& nest = *path[0].owner;
    const Inst& fold = *path[1].owner;
    const auto is_in_nest = [&](Value value) { return is_inside(value, nest); };
    const auto is_batchable = [&](Value value) {
      if (!value.type().is_ref) return true;
      while (is_in_nest(value) && def_if(value, Op::kIndex) != nullptr) value = value.def()->operands[0];
      const Inst* zeros = def_if(value, Op::kZeros);
      return !is_in_nest(value) || (zeros != nullptr && std::ranges::none_of(zeros->operands, is_in_nest));
    };
    return is_rectangular(std::span(path).first(1), plain_) && !fold.loop->is_conditional &&
           !is_in_nest(fold.count()) && std::ranges::all_of(free_values(fold), is_batchable);
  }

  bool gives_batch(const ProductSite& site, std::span<const Level> path) const {
    const Inst& loop = *path.front().owner;
    return is_rectangular(path, plain_) && std::ranges::all_of(site.terms, [&](const ProductTerm& term) {
             return depends_(term.left, loop) || depends_(term.right, loop);
           });
  }

  // Its sums are short, so as a product it would mostly copy.
  bool is_convolution(const Path& path) const {
    const Loops loops = loops_of(path);
    const auto [entry, is_new] = summed_positions_.try_emplace(loops.front());
    Values& positions = entry->second;
    if (is_new) {
      walk(*loops.front(), [&](const Inst& inst) {
        if (inst.op == Op::kIndex && Linear::of(inst.operands[1]).terms.size() > 1)
          positions.push_back(inst.operands[1]);
      });
    }
    return std::ranges::any_of(positions, [&](Value position) { return is_sliding(position, loops); });
  }

  const Users users_;
  const Dependence depends_;
  const Reach reach_;
  PlainLoops plain_;
  mutable std::unordered_map<const Inst*, Values> summed_positions_;  // For each nest, which may hold many products.
};

bool is_affine(Value position, const Loops& loops, const Inst& nest, const Dependence& depends, int levels) {
  if (!is_inside(position, nest) || loop_of_index(position) != nullptr) return true;
  const Inst* def = def_if(position, Op::kScalar);
  if (def == nullptr || levels == 0) return false;
  const auto moving = std::ranges::count_if(def->operands, [&](Value operand) {
    return std::ranges::any_of(loops, [&](const Inst* loop) { return depends(operand, *loop); });
  });
  const bool is_linear = def->is(Prim::kAdd) || def->is(Prim::kSub) || def->is(Prim::kNeg);
  return (is_linear || moving <= (def->is(Prim::kMul) ? 1 : 0)) &&
         std::ranges::all_of(def->operands,
                             [&](Value operand) { return is_affine(operand, loops, nest, depends, levels - 1); });
}

}  // namespace

ProductSites find_products(const Function& function, Reach reach) {
  return loop_depth(function.body) < 3 ? ProductSites() : Finder(function, reach).sites;
}

bool meets_check(Value operand, const Inst& check, const Path& path, const Dependence& depends) {
  return std::ranges::all_of(
      loops_of(path), [&](const Inst* loop) { return depends(operand, *loop) || !depends(check.operands[0], *loop); });
}

bool is_affine(Value position, const Loops& loops, const Inst& nest, const Dependence& depends) {
  return is_affine(position, loops, nest, depends, kDeepestArithmetic);
}

}  // namespace ksc::opt
