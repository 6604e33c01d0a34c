#pragma once

#include "gpt.h"
#include "networks.h"
#include "optimizer.h"

namespace models {

struct GptTrainer {
  static constexpr float kRate = 1e-3f;

  GptTrainer(const GptSize& size, std::mt19937& random)
      : size(size), net(make_gpt(size, random)), gradient(net.weights.sizes()), adam(net.weights, kRate) {}

  // Each row of the batch is a piece of text. Gives the loss before the step.
  float step(ks::View<const Int, 2> batch) {
    const auto value_and_grad = [&](auto... slopes) {
      return gpt::value_and_grad_loss(argument(net.slots, net.weights), size.heads, batch, slopes...);
    };
    const float loss = std::apply(value_and_grad, outputs(net.slots, gradient));
    adam.update(net.weights, gradient);
    return loss;
  }

  GptSize size;
  decltype(make_gpt(size, std::declval<std::mt19937&>())) net;
  Vector gradient;
  Adam adam;
};

}  // namespace models
