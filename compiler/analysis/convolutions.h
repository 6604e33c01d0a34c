// Which statements are convolutions over channels, or the reverses of those?
#pragma once

#include "analysis/products.h"

namespace ksc::analysis {

// A product term in which one of the three tensors, the image, is reached through a sliding window:
//
//   out[o][y][x] += w[o][c][dy][dx] * image[c][y + dy][x + dx]
//
// In a reverse pass the same three change places. Each loop is shared by two of them.
struct Convolution {
  ProductTerm term;
  ir::Contraction::Operand image{};
  Loops filters{};                 // o. The image does not vary in these.
  Loops taps{};                    // c, dy, dx
  Loops positions{};               // y, x
  bool has_channels_last = false;  // The window does not slide along the image's last axis.
};

// The site's path may hold branches anywhere, as a test of the border, if it ends in an addition.
struct ConvolutionSite {
  ProductSite site;
  std::vector<Convolution> terms;
};

// By outermost loop, and there in the order that they run.
using ConvolutionSites = std::unordered_map<const ir::Inst*, std::vector<ConvolutionSite>>;
ConvolutionSites find_convolutions(const Analyses& analyses);

// The depth of the region that holds the path's outermost branch, if it has one.
std::optional<int> depth_of_branch(const Path& path);

}  // namespace ksc::analysis
