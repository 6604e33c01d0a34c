// Trains the MLP and both KANs with Adam to fit x^2.
#include <algorithm>
#include <cstdio>

#include "command_line.h"
#include "kan.h"
#include "mlp.h"
#include "networks.h"
#include "optimizer.h"

namespace {

using namespace models;

constexpr Int kSamples = 100;
constexpr float kRate = 3e-3f;

void fit(const char* name, auto net, Int steps, const auto& value_and_grad) {
  const Parabola task(kSamples);
  Adam adam(net.weights, kRate);
  Vector gradient(net.weights.sizes());
  float first_loss = 0;
  float last_loss = 0;
  for (Int step = 0; step < steps; ++step) {
    const auto [loss, slopes] = value_and_grad(argument(net.slots, net.weights), task.xs, task.ys);
    // The layers differ in size, so their slopes come back ragged, and are copied into line.
    for_each_tensor(net.slots, slopes, [&](const auto& slot, auto tensor) {
      std::copy_n(tensor.data(), tensor.size(), gradient.data() + slot.offset);
    });
    adam.update(net.weights, gradient);
    if (step == 0) first_loss = loss;
    last_loss = loss;
  }
  std::printf("%-14s loss %.2e at first, and %.2e at the last step\n", name, first_loss, last_loss);
}

}  // namespace

int main(int count, char** words) try {
  if (count > 2) throw std::runtime_error("usage: fit_parabola [STEPS]");
  const Int steps = count > 1 ? parse_count("STEPS", words[1]) : 1000;
  std::mt19937 random;
  fit("MLP", make_mlp(random), steps, [](const auto&... all) { return mlp::value_and_grad_loss(all...); });
  fit("KAN", make_kan(random), steps, [](const auto&... all) { return kan::value_and_grad_loss(all...); });
  fit("KAN with base", make_kan_with_base(random), steps,
      [](const auto&... all) { return kan::value_and_grad_loss_with_base(all...); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
