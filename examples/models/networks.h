// The models at their standard sizes, with random weights, and random inputs for them.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "weights.h"

namespace models {

// Keeps a layer's outputs about as large as its inputs.
inline float spread_for(Int inputs) { return 1 / std::sqrt(static_cast<float>(inputs)); }

// Each of these makes one layer, or given a depth, that many in one slot.
template <class... Depth>
auto add_linear(Layout& layout, Int inputs, Int outputs, Depth... depth) {
  return std::tuple{layout.add<2 + sizeof...(depth)>({depth..., outputs, inputs}, spread_for(inputs)),
                    layout.add<1 + sizeof...(depth)>({depth..., outputs}, spread_for(inputs))};
}

template <class... Depth>
auto add_norm(Layout& layout, Int width, Depth... depth) {
  return std::tuple{layout.add<1 + sizeof...(depth)>({depth..., width}, 0.1f, 1),
                    layout.add<1 + sizeof...(depth)>({depth..., width}, 0.1f)};
}

inline auto add_blocks(Layout& layout, Int width, Int depth) {
  return std::tuple{add_norm(layout, width, depth),
                    add_linear(layout, width, 3 * width, depth),
                    add_linear(layout, width, width, depth),
                    add_norm(layout, width, depth),
                    add_linear(layout, width, 4 * width, depth),
                    add_linear(layout, 4 * width, width, depth)};
}

inline auto make_mlp(std::mt19937& random) {
  constexpr Int kWidth = 128;
  Layout layout;
  const auto [weight1, bias1] = add_linear(layout, 1, kWidth);
  const auto [weight2, bias2] = add_linear(layout, kWidth, kWidth);
  const std::tuple hidden{RaggedSlots<2>{weight1, weight2}, RaggedSlots<1>{bias1, bias2}};
  const std::tuple slots{hidden, add_linear(layout, kWidth, 1)};
  return Network{slots, layout.random_weights(random)};
}

// For each layer of a KAN, a tensor of (outputs, inputs) and any more axes.
template <class... Axes>
auto add_kan_layers(Layout& layout, Axes... axes) {
  constexpr std::array<Int, 4> kWidths = {1, 40, 40, 1};
  constexpr int kRank = 2 + sizeof...(axes);
  RaggedSlots<kRank> layers;
  for (std::size_t k = 1; k < kWidths.size(); ++k) {
    layers.push_back(layout.add<kRank>({kWidths[k], kWidths[k - 1], axes...}, spread_for(kWidths[k - 1])));
  }
  return layers;
}

constexpr Int kGaussians = 10;

inline auto make_kan(std::mt19937& random) {
  Layout layout;
  const auto curves = add_kan_layers(layout, kGaussians);
  return Network{curves, layout.random_weights(random)};
}

inline auto make_kan_with_base(std::mt19937& random) {
  Layout layout;
  const std::tuple slots{add_kan_layers(layout, kGaussians), add_kan_layers(layout)};
  return Network{slots, layout.random_weights(random)};
}

// The task of the MLP and the KANs: x^2 at evenly spaced points of [-1, 1].
struct Parabola {
  explicit Parabola(Int count) : xs({count}), ys({count}) {
    for (Int k = 0; k < count; ++k) {
      xs(k) = static_cast<float>(2 * k + 1) / static_cast<float>(count) - 1;
      ys(k) = xs(k) * xs(k);
    }
  }

  Vector xs;
  Vector ys;
};

constexpr float kEmbeddingSpread = 0.05f;

struct GptSize {
  Int vocabulary;
  Int depth = 4;
  Int heads = 4;
  Int width = 128;
  Int context = 64;
  Int batch = 12;
};

inline auto make_gpt(const GptSize& size, std::mt19937& random) {
  Layout layout;
  const std::tuple slots{layout.add<2>({size.vocabulary, size.width}, kEmbeddingSpread),
                         layout.add<2>({size.context, size.width}, kEmbeddingSpread),
                         add_blocks(layout, size.width, size.depth), add_norm(layout, size.width),
                         add_linear(layout, size.width, size.vocabulary)};
  return Network{slots, layout.random_weights(random)};
}

struct VitSize {
  Int width;
  Int heads;
  Int depth = 12;
  Int channels = 3;
  Int image_side = 256;
  Int patch_side = 16;
  Int classes = 1000;
};

inline std::optional<VitSize> vit_size(std::string_view name) {
  if (name == "tiny") return VitSize{192, 3};
  if (name == "small") return VitSize{384, 6};
  if (name == "base") return VitSize{768, 12};
  return std::nullopt;
}

inline auto make_vit(const VitSize& size, std::mt19937& random) {
  const Int across = size.image_side / size.patch_side;
  const float spread = spread_for(size.channels * size.patch_side * size.patch_side);
  Layout layout;
  const std::tuple filters{layout.add<4>({size.width, size.channels, size.patch_side, size.patch_side}, spread),
                           layout.add<1>({size.width}, spread)};
  const std::tuple slots{filters,
                         layout.add<1>({size.width}, kEmbeddingSpread),
                         layout.add<2>({1 + across * across, size.width}, kEmbeddingSpread),
                         add_blocks(layout, size.width, size.depth),
                         add_norm(layout, size.width),
                         add_linear(layout, size.width, size.classes)};
  return Network{slots, layout.random_weights(random)};
}

inline ks::Tensor<float, 4> random_images(const VitSize& size, Int batch, std::mt19937& random) {
  ks::Tensor<float, 4> images({batch, size.channels, size.image_side, size.image_side});
  std::generate(images.begin(), images.end(), [&] { return random_signed(random); });
  return images;
}

}  // namespace models
