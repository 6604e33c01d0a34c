// Times the generated functions with CUDA events, and prints a line of JSON for each. peers.py does the same for
// PyTorch, on the same inputs. Usage: bench_cuda ELEMENTS COLUMNS POINTS SAMPLES
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>
#include <vector>

#include "models.cuh"
#include "networks.cuh"

namespace {

using Int = std::int64_t;
template <int Rank>
using Tensor = ks::cuda::Tensor<float, Rank>;

constexpr Int kComponents = 25;
constexpr Int kDimensions = 32;
constexpr Int kGaussians = 10;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw ks::Error(cudaGetErrorString(result));
}

// Evenly spread over (-scale, scale), in no order.
template <int Rank>
Tensor<Rank> input(const typename Tensor<Rank>::Extents& sizes, int seed, double scale = 2) {
  ks::Tensor<float, Rank> values(sizes);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double turns = static_cast<double>(k + 1) * (0.6180339887498949 + 0.01 * std::sqrt(seed));
    values[k] = static_cast<float>(scale * (2 * (turns - std::floor(turns)) - 1));
  }
  return Tensor<Rank>(values.view());
}

template <int Rank>
double magnitude(const Tensor<Rank>& tensor) {
  double sum = 0;
  for (const float element : tensor.to_host()) sum += std::abs(element);
  return sum;
}

// The median of several batches, after one to warm up.
template <class Call>
double seconds_for(const Call& call) {
  constexpr int kBatches = 5;
  constexpr int kCalls = 10;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> milliseconds(1 + kBatches);
  for (float& time : milliseconds) {
    check(cudaEventRecord(start));
    for (int k = 0; k < kCalls; ++k) call();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  ks::cuda::synchronize();
  std::sort(milliseconds.begin() + 1, milliseconds.end());
  return 1e-3 * milliseconds[1 + kBatches / 2] / kCalls;
}

// `elements` counts those that must be read or written. The checksum shows that a peer computes the same thing.
template <class Checksum, class Call>
void measure(const std::string& name, Int elements, const Checksum& checksum, const Call& call) {
  const double seconds = seconds_for(call);
  std::printf("{\"name\": \"%s\", \"tool\": \"ksc\", \"seconds\": %g, \"bytes\": %zu, \"checksum\": %.9g}\n",
              name.c_str(), seconds, static_cast<std::size_t>(elements) * sizeof(float), checksum());
}

void measure_vectors(Int count) {
  const Tensor<1> x = input<1>({count}, 1);
  const Tensor<1> dy = input<1>({count}, 2);
  Tensor<1> y(x.sizes());
  const auto of_y = [&] { return magnitude(y); };
  const std::size_t bytes = x.size() * sizeof(float);
  measure("copy", 2 * count, of_y,
          [&] { check(cudaMemcpyAsync(y.data(), x.data(), bytes, cudaMemcpyDeviceToDevice)); });
#define MEASURE_ACTIVATION(f)                                         \
  measure(#f, 2 * count, of_y, [&] { models::v##f(x, ks::out(y)); }); \
  measure("rev " #f, 3 * count, of_y, [&] { models::rev_v##f(x, dy, ks::out(y)); })
  MEASURE_ACTIVATION(relu3);
  MEASURE_ACTIVATION(gelu);
  MEASURE_ACTIVATION(tanh_gelu);
  MEASURE_ACTIVATION(silu);
  MEASURE_ACTIVATION(mish);
#undef MEASURE_ACTIVATION

  models::vrelu3(x, ks::out(y));  // Terms of one sign, so that the checksum is not mostly rounding.
  float total = 0;
  const auto of_total = [&] { return total; };
  measure("sum", count, of_total, [&] { total = models::total(y); });
}

void measure_softmax(Int rows, Int columns) {
  const Tensor<2> x = input<2>({rows, columns}, 1);
  const Tensor<2> dy = input<2>({rows, columns}, 2);
  Tensor<2> y(x.sizes());
  const auto of_y = [&] { return magnitude(y); };
  measure("softmax", 2 * rows * columns, of_y, [&] { models::softmax_rows(x, ks::out(y)); });
  measure("rev softmax", 3 * rows * columns, of_y, [&] { models::rev_softmax_rows(x, dy, ks::out(y)); });
}

void measure_gmm(Int points) {
  const Tensor<1> alpha = input<1>({kComponents}, 1);
  const Tensor<2> mu = input<2>({kComponents, kDimensions}, 2);
  const Tensor<2> q = input<2>({kComponents, kDimensions}, 3, 0.2);
  const Tensor<2> l = input<2>({kComponents, kDimensions * (kDimensions - 1) / 2}, 4, 0.1);
  const Tensor<2> x = input<2>({points, kDimensions}, 5);
  float value = 0;
  const auto of_value = [&] { return std::abs(value); };
  measure("gmm", 0, of_value, [&] { value = models::objective(alpha, mu, q, l, x, 0, 1); });

  Tensor<1> d_alpha(alpha.sizes());
  Tensor<2> d_mu(mu.sizes());
  Tensor<2> d_q(q.sizes());
  Tensor<2> d_l(l.sizes());
  const auto of_gradient = [&] { return magnitude(d_alpha) + magnitude(d_mu) + magnitude(d_q) + magnitude(d_l); };
  measure("grad gmm", 0, of_gradient, [&] {
    models::grad_objective(alpha, mu, q, l, x, 0, 1, ks::out(d_alpha), ks::out(d_mu), ks::out(d_q), ks::out(d_l));
  });
}

// `nest` gives the weights the type that networks.ks has for them.
template <class Nest, class Predict, class Gradient, int... Ranks>
void measure_network(const std::string& name, Int samples, const Nest& nest, const Predict& predict,
                     const Gradient& gradient, const Tensor<Ranks>&... weights) {
  const auto net = nest(weights.view()...);
  const Tensor<1> xs = input<1>({samples}, 1, 1);
  const Tensor<1> ys = input<1>({samples}, 2, 1);
  Tensor<1> predictions(xs.sizes());
  const auto of_predictions = [&] { return magnitude(predictions); };
  measure(name, 0, of_predictions, [&] { predict(net, xs, ks::out(predictions)); });

  const auto measure_gradient = [&](Tensor<Ranks>... slopes) {
    const auto of_slopes = [&] { return (magnitude(slopes) + ...); };
    measure("grad " + name, 0, of_slopes, [&] { gradient(net, xs, ys, ks::out(slopes)...); });
  };
  measure_gradient(Tensor<Ranks>(weights.sizes())...);
}

// The weights of layer k of a network whose widths are 1, `width`, `width` and 1.
template <int Rank>
Tensor<Rank> layer(Int width, int k) {
  const Int sizes[] = {k == 2 ? 1 : width, k == 0 ? 1 : width, kGaussians};
  typename Tensor<Rank>::Extents extents{};
  std::copy_n(sizes, Rank, extents.begin());
  return input<Rank>(extents, 3 * Rank + k, 1 / std::sqrt(sizes[1]));
}

void measure_networks(Int samples) {
  const auto singly = [](auto... layers) { return std::tuple(layers...); };
  const auto in_pairs = [](auto a1, auto a2, auto b1, auto b2, auto c1, auto c2) {
    return std::tuple(std::tuple(a1, a2), std::tuple(b1, b2), std::tuple(c1, c2));
  };
#define MEASURE_NETWORK(f, nest, ...)                                               \
  measure_network(                                                                  \
      #f, samples, nest, [](const auto&... all) { networks::f##_predict(all...); }, \
      [](const auto&... all) { networks::grad_##f##_loss(all...); }, __VA_ARGS__)
  constexpr Int kMlp = 128;
  constexpr Int kKan = 40;
  MEASURE_NETWORK(mlp, in_pairs, layer<2>(kMlp, 0), layer<1>(kMlp, 0), layer<2>(kMlp, 1), layer<1>(kMlp, 1),
                  layer<2>(kMlp, 2), layer<1>(kMlp, 2));
  MEASURE_NETWORK(kan, singly, layer<3>(kKan, 0), layer<3>(kKan, 1), layer<3>(kKan, 2));
  MEASURE_NETWORK(kan_with_base, in_pairs, layer<3>(kKan, 0), layer<2>(kKan, 0), layer<3>(kKan, 1), layer<2>(kKan, 1),
                  layer<3>(kKan, 2), layer<2>(kKan, 2));
#undef MEASURE_NETWORK
}

}  // namespace

int main(int count, char** words) try {
  if (count != 5 || std::atoll(words[2]) <= 0) throw ks::Error("usage: bench_cuda ELEMENTS COLUMNS POINTS SAMPLES");
  const Int elements = std::atoll(words[1]);
  const Int columns = std::atoll(words[2]);
  measure_vectors(elements);
  measure_softmax(elements / columns, columns);
  measure_gmm(std::atoll(words[3]));
  measure_networks(std::atoll(words[4]));
} catch (const ks::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
