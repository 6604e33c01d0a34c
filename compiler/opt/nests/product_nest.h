// What the steps of taking a matrix product out of a nest share. extract_products.cpp has the outline.
#pragma once

#include <array>

#include "opt/nests/find_products.h"
#include "opt/nests/splitter.h"

namespace ksc::opt {

struct ProductNest {
  ir::Builder& builder;
  ir::Rewriter& outside;
  NestSplitter& splitter;
  const ir::Inst& loop;
  const Dependence& depends;

  bool holds(ir::Value value) const { return is_inside(value, loop); }
  ir::Value count(const ir::Inst& inner) const { return outside.map(inner.count()); }
};

// The loops that play each part of a product, from the outside in.
struct Parts {
  Loops rows;
  Loops columns;
  Loops inner;

  Loops all() const {
    Loops loops = rows;
    for (const Loops* more : {&columns, &inner}) loops.insert(loops.end(), more->begin(), more->end());
    return loops;
  }
};

// In these steps an Access names a new tensor, at positions that are values of the old nest.
inline Access element_of(const NestSplitter::Table& table, ir::ValueSpan inner_positions = {}) {
  Access access{table.tensor, {}};
  for (const ir::Inst* loop : table.loops) access.positions.push_back(loop->index());
  ir::append(access.positions, inner_positions);
  return access;
}

// product_layout.cpp

// The loops of the path that any of the values varies in.
Loops loops_moving(const ProductNest& nest, const Path& path, ir::ValueSpan values);
Parts find_parts(const ProductNest& nest, const Path& path, const ProductTerm& term, const Access& total);
// Whether it moves by fixed steps, and the loops of each part seem to go through it as one.
bool suits(const ProductNest& nest, const Access& access, const Parts& parts);
// Emits kAddProduct for the total, the left and the right, in the loops that repeat it.
void emit_products(const ProductNest& nest, const Path& path, const ProductTerm& term, const Parts& parts,
                   const std::array<Access, 3>& matrices);
// Adds each element of the table to its place in the target, where the target has one.
void add_where_in_range(const ProductNest& nest, const NestSplitter::Table& table, const Access& target);

// product_operands.cpp

// Stores what is costly in the operands. Needs: the builder stands just before the nest.
void lift_operands(const ProductNest& nest, const Path& path, const ProductTerm& term);
// The left and the right. Needs: every loop of the path is known to run.
std::pair<Access, Access> find_operands(const ProductNest& nest, const ProductSite& site, const ProductTerm& term,
                                        const Parts& parts);

}  // namespace ksc::opt
