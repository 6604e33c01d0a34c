// The three tensors of a contraction. Here an Access names a new tensor, at positions that are values of the old nest.
#pragma once

#include "analysis/products.h"
#include "transform/distribute.h"

namespace ksc::transform {

analysis::Access element_of(const Distribution::Table& table, ir::ValueSpan inner_positions = {});

// The loops that act as the rows, the columns and the terms of a product, each from the outside in. Several act as one
// where each goes on in memory from where the next left off, as those of a double sum do.
using Roles = std::array<Loops, 3>;
Roles find_roles(const Distribution& from, const Path& path, const analysis::ProductTerm& term,
                 const analysis::Access& total);

// Materialises what is costly in the operands. Needs: the builder stands just before the nest.
void materialize_operands(Distribution& from, const Path& path, const analysis::ProductTerm& term);

// One operand, whatever the branches on the path say. It is read where it lies only if no check or branch guards it.
// Needs: every loop of the path is known to run.
analysis::Access find_unguarded(Distribution& from, const Path& path, ir::Value operand);

// The left and the right. Needs: every loop of the path is known to run.
std::pair<analysis::Access, analysis::Access> find_operands(Distribution& from, const analysis::ProductSite& site,
                                                            const analysis::ProductTerm& term, const Roles& roles);

}  // namespace ksc::transform
