// Unfolding, or im2col: a convolution leaves its nest, by Note [Distribution]. A tile of its windows is laid out as a
// matrix, and what remains is a matrix product:
//
//   loop m { o: loop n { x:                     z = zeros m, n
//     s = loop.sum c, k { c, d:                 loop tiles { t:
//       w[o][c][d] * v[c][x + d] }        =>      u = loop.stack c, k, tile(t) { c, d, x: yield v[c][x + d] }
//     rest(s) } }                                 contract z[:][tile(t)], w, u }
//                                               loop m { o: loop n { x: rest(z[o][x]) } }
//
// Where the image is what is added to, the product fills that matrix, which is then folded back.
#pragma once

#include "analysis/convolutions.h"
#include "transform/distribute.h"

namespace ksc::transform {

// For all the convolutions of one nest. A tile has about that many positions.
void unfold(Distribution& from, std::span<const analysis::ConvolutionSite> sites, std::int64_t tile_positions);

}  // namespace ksc::transform
