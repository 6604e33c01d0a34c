// Which statements are matrix products, however they were written, fused or differentiated?
#pragma once

#include <unordered_map>

#include "analysis/dependence.h"

namespace ksc::analysis {

// left * right, where three of the loops around it make a matrix product. Any others repeat that product.
struct ProductTerm {
  ir::Value left;
  ir::Value right;
  bool is_negated = false;
  bool is_guarded = false;            // A zero on the left times anything is zero,
  bool guards_right = false;          // and one on the right as well.
  const ir::Inst* rows = nullptr;     // `right` does not vary in it,
  const ir::Inst* columns = nullptr;  // nor `left` in this,
  const ir::Inst* inner = nullptr;    // nor the place that is added to in this.

  Loops loops() const { return {rows, columns, inner}; }
};

// A statement that adds up only such terms.
struct ProductSite {
  Path path;  // From the outermost loop that a term needs.
  std::vector<ProductTerm> terms;
  const ir::Inst* add = nullptr;  // The kAddTo, or else
  ir::Value sum;                  // the result of the summing loops that end the path.

  // Whether the place that is added to varies in the loop.
  bool moves_in(const ir::Inst& loop, const Variance& variance) const;
  // Whether that place moves by no fixed steps, as a row that is looked up does.
  bool scatters() const;
  // Whether it is under a mask: a branch that stands just outside the innermost loop.
  bool is_masked() const { return !path[path.size() - 2].is_loop(); }
  // Whether a fold stands just inside the outermost loop, and has to move outside it before there is a product.
  bool is_in_fold() const { return path[1].is_loop() && path[1].owner->is_sequential(); }
};

// Visits each statement that adds up only products, with its whole path. No loop has been given its part.
void for_each_sum_of_products(const Analyses& analyses, const std::function<void(ProductSite)>& visit);

// Whether the accumulator can be added to from outside the nest: it is from there, or has one size throughout.
bool can_leave(const Access& target, const ir::Inst& nest);

// By outermost loop, and there in the order that they run.
using ProductSites = std::unordered_map<const ir::Inst*, std::vector<ProductSite>>;

// How far out a site's path goes.
enum class Reach : std::uint8_t {
  kOneProduct,
  kPastFolds,  // The same, but there may be folds on the way.
  kBatches,    // It also takes in the loops around it that give a batch of products.
};

// Products fuse their multiplications and additions.
inline bool allows_products(const ir::Module& module) { return !module.arithmetic.strict; }

ProductSites find_products(const Analyses& analyses, Reach reach);

// Whether the operand varies in each loop of the path that the check does. Making it into a tensor then runs the check
// for all that it is about.
bool meets_check(ir::Value operand, const ir::Inst& check, const Path& path, const Variance& variance);

}  // namespace ksc::analysis
