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

}  // namespace ksc::transform
