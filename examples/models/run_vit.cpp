// Classifies random images with a ViT of random weights.
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>

#include "command_line.h"
#include "networks.h"
#include "vit.h"

int main(int count, char** words) try {
  using namespace models;
  const auto size = count == 2 || count == 3 ? vit_size(words[1]) : std::nullopt;
  if (!size) throw std::runtime_error("usage: run_vit tiny|small|base [BATCH]");
  const Int batch = count > 2 ? parse_count("BATCH", words[2]) : 4;

  std::mt19937 random;
  const auto net = make_vit(*size, random);
  const auto images = random_images(*size, batch, random);
  ks::Tensor<float, 2> logits({batch, size->classes});

  const auto start = std::chrono::steady_clock::now();
  vit::classify(argument(net.slots, net.weights), size->heads, images, ks::out(logits));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  for (Int image = 0; image < batch; ++image) {
    const float* const row = &logits(image, 0);
    const float* const top = std::max_element(row, row + size->classes);
    std::printf("image %" PRId64 ": class %td, with the logit %.3f\n", image, top - row, *top);
  }
  std::printf("%.1f million weights, %.2f s\n", static_cast<double>(net.weights.size()) / 1e6, elapsed.count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
