// A matrix product leaves its nest, by Note [Distribution], and becomes one operation:
//
//   loop n { i: loop m { j:                      z = zeros n, m
//     s = loop.sum p { k: a[i][k] * b[j][k] }    contract z, a, b transposed
//     yield tanh s } }                     =>    loop n { i: loop m { j: yield tanh z[i][j] } }
//
// Any other loops on the way to the statement become its batch axes.
#pragma once

#include "analysis/products.h"
#include "transform/distribute.h"

namespace ksc::transform {

// For all the products of one nest.
void contract(Distribution& from, std::span<const analysis::ProductSite> sites);

// The steps of that, for a transformation that finds the operands in its own way. Here an Access names a new tensor, at
// positions that are values of the old nest.
class Contractor {
 public:
  Contractor(Distribution& from, std::span<const analysis::ProductSite> sites);

  // `add_terms` does the statement's work. A total gets a table first if only the places that the statement adds to
  // need exist, or if they are scattered.
  enum class Total : std::uint8_t { kInPlace, kStaged, kScattered };
  void take_out(const analysis::ProductSite& site, Total total,
                const std::function<void(const analysis::Access& total)>& add_terms);
  // Runs `make` unless a loop of the path is empty.
  void if_any(const Path& path, const std::function<void()>& make);
  // Over all of each loop.
  ir::Contraction describe(const std::array<analysis::Access, 3>& accesses, const Loops& axes);
  void emit(const ir::Contraction& contraction, const analysis::ProductTerm& term, unsigned flags = 0);

 private:
  analysis::Access target_of(const analysis::ProductSite& site);
  ir::Value flatten(const analysis::Access& access, const std::function<analysis::Affine(analysis::Affine)>& part);
  void add_where_in_range(const Path& path, const Distribution::Table& table, const analysis::Access& target);
  void scatter(const Path& path, const Distribution::Table& table, const analysis::Access& target);

  Distribution& from_;
  ir::Builder& builder_;
  ir::ValueMap<ir::Value> freezes_;
  ir::ValueSet otherwise_written_;
};

}  // namespace ksc::transform
