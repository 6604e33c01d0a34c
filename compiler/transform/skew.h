// Skewing: a loop runs over a sum of its index and others', instead of over its index. Where that sum is the position
// that a statement adds to, the scatter becomes a gather:
//
//   loop n { x: loop k { d:                  loop n + k - 1 { p: loop k { d:
//     add_to image, x + d, f(x, d) } }  =>     if 0 <= p - d < n { add_to image, p, f(p - d, d) } } }
#pragma once

#include "transform/distribute.h"

namespace ksc::transform {

// An axis of the accumulator, whose position gives the index of one loop.
struct SkewedAxis {
  const ir::Inst* loop;
  std::int64_t direction;  // position = direction * index + shift
  analysis::Affine shift;
  bool takes_whole_axis = false;  // The new loop is to run over all of it, rather than what the old ones reach.
};

// For a path that ends in a kAddTo, to a tensor from outside the nest. Empty if it cannot be skewed.
std::vector<SkewedAxis> find_skew(const Path& path);
// Whether every check on the path is sure to pass. Only then is it right, as a gather would miss an error.
ir::Value checks_pass(Distribution& from, const Path& path);
void skew(Distribution& from, const Path& path, std::span<const SkewedAxis> axes);
// Several additions to one tensor become one, in a nest over all of it. Needs: each has an axis for each of its loops.
void skew_together(Distribution& from, std::span<const Path> paths);

}  // namespace ksc::transform
