// Calls a generated CUDA header as an application would, in the simulator or on a GPU.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

#include "expect.h"
#include "library.cuh"

namespace {

using Int = std::int64_t;
using Floats = std::vector<float>;
using Vector = ks::cuda::Tensor<float, 1>;
using Matrix = ks::cuda::Tensor<float, 2>;
using Keys = ks::cuda::Tensor<Int, 1>;

template <class Tensor>
Floats elements(const Tensor& tensor) {
  const auto copy = tensor.to_host();
  return {copy.begin(), copy.end()};
}

Matrix matrix(const Floats& values, Int rows, Int columns) {
  return Matrix(ks::View<const float, 2>(values.data(), {rows, columns}));
}

template <class Call>
bool throws(std::string_view text, const Call& call) {
  try {
    call();
  } catch (const ks::Error& error) {
    return std::string_view(error.what()).find(text) != std::string_view::npos;
  }
  return false;
}

void every_length_and_alignment() {
  Floats counting(600);
  std::iota(counting.begin(), counting.end(), 0.0f);
  const Vector x(counting);
  for (const Int count : {0, 1, 3, 4, 5, 8, 127, 128, 131, 590}) {
    for (const Int start : {0, 1, 4}) {
      Vector y(x.sizes());
      const ks::cuda::View<const float, 1> part(x.data() + start, {count});
      library::affine(2, part, ks::out(ks::cuda::View<float, 1>(y.data() + 4, {count})));
      Floats expected(counting.size());
      for (Int k = 0; k < count; ++k)
        expected[static_cast<std::size_t>(4 + k)] = static_cast<float>(2 * (start + k) + 1);
      EXPECT(elements(y) == expected);
      EXPECT(library::total(part) == static_cast<float>(count * (2 * start + count - 1) / 2));
    }
  }
}

void views_and_outputs() {
  Matrix m = matrix({1, 2, 3, 4, 5, 6}, 2, 3);
  const ks::cuda::View<const float, 2> transposed(m.data(), {3, 2}, {1, 3});
  EXPECT(elements(library::doubled(transposed)) == Floats{2, 8, 4, 10, 6, 12});
  EXPECT(library::total({m.data() + 5, {3}, {-2}}) == 12);

  const auto column = [&](Int j) { return ks::cuda::View<float, 1>(m.data() + j, {2}, {3}); };
  library::affine(10, column(0), ks::out(column(2)));
  EXPECT(elements(m) == Floats{1, 2, 11, 4, 5, 41});
  EXPECT(throws("overlaps the argument `x`", [&] { library::affine(1, column(1), ks::out(column(1))); }));

  Vector x(Floats{1, -2, 3});
  Vector shorter(Vector::Extents{2});
  EXPECT(throws("has size 2, but the result has size 3", [&] { library::affine(1, x, ks::out(shorter)); }));
  const Vector copy = library::same(x);
  EXPECT(copy.data() != x.data() && elements(copy) == Floats{1, -2, 3});
  const auto [negative, largest] = library::signs(x);
  EXPECT(elements(negative) == Floats{0, 1, 0} && largest == 2);

  const Floats on_host = {1, 2};
  EXPECT(throws("memory of the host", [&] { library::total({on_host.data(), {2}}); }));
}

// Large enough for cuBLAS, and of three different sizes, so that a wrong order or stride shows.
void products() {
  constexpr Int kRows = 70;
  constexpr Int kInner = 50;
  constexpr Int kColumns = 90;
  Floats a(kRows * kInner);
  Floats b(kInner * kColumns);
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = static_cast<float>(k % 7);
  for (std::size_t k = 0; k < b.size(); ++k) b[k] = static_cast<float>(k % 11);
  Floats expected(kRows * kColumns);
  for (std::size_t k = 0; k < expected.size(); ++k) {
    for (std::size_t j = 0; j < kInner; ++j)
      expected[k] += a[k / kColumns * kInner + j] * b[j * kColumns + k % kColumns];
  }
  EXPECT(elements(library::product(matrix(a, kRows, kInner), matrix(b, kInner, kColumns))) == expected);
  EXPECT(elements(library::product(matrix({}, 2, 0), matrix({}, 0, 1))) == Floats{0, 0});
}

void ragged_tensors() {
  const ks::cuda::Ragged<float> rows(std::vector<Floats>{{1, 2}, {}, {3}});
  EXPECT(library::squares(rows) == 14);
  const ks::cuda::Ragged<float> slopes = library::rev_squares(rows, 1);
  EXPECT(slopes.size() == 3 && slopes[1].size() == 0 && ks::cuda::to_host(slopes[0])[1] == 4);
  EXPECT(slopes.to_host()[2][0] == 6);

  const Matrix m = matrix({1, 2, 3, 4}, 2, 2);
  Matrix dm(m.sizes());
  library::rev_squares(m, 1, ks::out(dm));
  EXPECT(elements(dm) == Floats{2, 4, 6, 8});
}

void failures_surface_at_the_next_wait() {
  const Vector x(Floats{1, 3});
  std::vector<Int> wild(1000, 1);
  wild[700] = 5;
  wild[900] = Int{1} << 40;
  const Keys keys(wild);
  const Vector unfinished = library::picked(x, keys);
  EXPECT(throws("index 5 is out of range for size 2", [] { ks::cuda::synchronize(); }));
  ks::cuda::synchronize();
  EXPECT(throws("interface.ks:6:", [&] { library::total(library::picked(x, keys)); }));
  EXPECT(throws("index 2", [&] { library::indirect(x, Keys(std::vector<Int>{2})); }));
  EXPECT(throws("index 5", [&] { library::picked_twice(x, keys).to_host(); }));
  EXPECT(elements(library::picked_twice(x, Keys(std::vector<Int>{1, 0}))) == Floats{0.75f, 0.25f});
}

Floats raw_elements(const Vector& x) {
  Floats copy(x.size());
  EXPECT(cudaMemcpyAsync(copy.data(), x.data(), copy.size() * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess);
  EXPECT(cudaStreamSynchronize(nullptr) == cudaSuccess);
  return copy;
}

void a_failure_spoils_only_its_own_call() {
  const Vector x(Floats{1, 3});
  const Keys good(std::vector<Int>{1, 0});
  const Keys bad(std::vector<Int>{1, 7, 0});
  Vector later(Floats{0, 0});
  const Vector spoilt = library::picked(x, bad);
  // Whether this call is made, or finds the failure, turns on how far the device has got.
  const bool is_found = throws("index 7", [&] { library::picked(x, good, ks::out(later)); });
  EXPECT(std::ranges::all_of(raw_elements(spoilt), [](float each) { return std::isnan(each); }));
  if (!is_found) {
    EXPECT(raw_elements(later) == Floats{3, 1});
    std::thread([&] { EXPECT(throws("interface.ks:6:", [&] { library::same(x); })); }).join();
  }
  EXPECT(elements(library::picked(x, good)) == Floats{3, 1});
}

void graphs() {
  cudaStream_t stream = nullptr;
  EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  {
    const Vector x(Floats{1, 3}, stream);
    Keys keys(std::vector<Int>{1, 0}, stream);
    Vector y(x.sizes(), stream);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    EXPECT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    library::picked_twice(x, keys, ks::out(y), stream);
    EXPECT(throws("a CUDA graph cannot capture", [&] { library::total(x, stream); }));
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    EXPECT(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
    const auto replay = [&](Int key) {
      const Int both[] = {key, key};
      EXPECT(cudaMemcpyAsync(keys.data(), both, sizeof both, cudaMemcpyHostToDevice, stream) == cudaSuccess);
      EXPECT(cudaGraphLaunch(executable, stream) == cudaSuccess);
      return elements(y);
    };
    EXPECT(replay(0) == Floats{0.5f, 0.5f});
    EXPECT(throws("index 4", [&] { replay(4); }));
    EXPECT(replay(1) == Floats{0.5f, 0.5f});
    EXPECT(cudaGraphExecDestroy(executable) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess);
  }
  EXPECT(cudaStreamDestroy(stream) == cudaSuccess);
}

void the_callers_allocator() {
  static std::set<void*> live;
  static bool is_full = false;
  const auto allocate = [](void*, std::size_t bytes, void*) {
    void* memory = nullptr;
    if (!is_full) EXPECT(cudaMalloc(&memory, bytes) == cudaSuccess && live.insert(memory).second);
    return memory;
  };
  const auto release = [](void*, void* memory, void*) {
    EXPECT(live.erase(memory) == 1 && cudaFree(memory) == cudaSuccess);
  };
  const ks_allocator allocator{allocate, release, nullptr};
  const Vector x(Floats{1, 3});
  const Keys keys(std::vector<Int>{1, 0});
  ks::cuda::set_allocator(&allocator);
  {
    Vector y = library::picked_twice(x, keys);
    EXPECT(live == std::set<void*>{y.data()});
    is_full = true;
    EXPECT(throws("not enough device memory", [&] { library::same(x); }));
    ks::cuda::set_allocator(nullptr);
    EXPECT(elements(y) == Floats{0.75f, 0.25f});
  }
  EXPECT(live.empty());
}

void device_functions() {
  const Vector x(Floats{3, 0});
  EXPECT(library::lengths(x, 4) == 9);
  EXPECT(throws("`absent` has no body", [] { library::lengths(Vector(Floats{1, -1}), 4); }));
  const auto [dx, dy] = library::rev_plain_lengths(x, 4, 5);
  EXPECT(elements(dx) == Floats{3, 0} && dy == 9);
  EXPECT(library::nested_length(1) == 5);
}

void streams_and_threads() {
  const auto work = [](float k) {
    cudaStream_t stream = nullptr;
    EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    for (int round = 0; round < 5; ++round) {
      const Vector x(Floats(1000, 1), stream);
      EXPECT(library::total(library::affine(k, x, stream), stream) == 1000 * (k + 1));
      EXPECT(elements(library::picked(x, Keys(std::vector<Int>{999}, stream), stream)) == Floats{1});
    }
    EXPECT(cudaStreamDestroy(stream) == cudaSuccess);
  };
  std::vector<std::thread> threads;
  for (const float k : {1.0f, 2.0f, 3.0f}) threads.emplace_back(work, k);
  for (std::thread& thread : threads) thread.join();
}

// Only the end of the 8 GiB is ever touched.
void past_two_billion_elements() {
  constexpr Int kColumns = 4;
  constexpr Int kCount = (Int{1} << 31) + 2 * kColumns;
  EXPECT(library::count_from(Int{1} << 31, kCount) == 2 * kColumns);
  float* memory = nullptr;
  EXPECT(cudaMalloc(&memory, kCount * sizeof(float)) == cudaSuccess);
  library::affine(1, Vector(Floats{1, 2, 3, 4}),
                  ks::out(ks::cuda::View<float, 1>(memory + kCount - kColumns, {kColumns})));
  EXPECT(elements(library::last_row({memory, {kCount / kColumns, kColumns}})) == Floats{2, 3, 4, 5});
  EXPECT(elements(library::picked({memory, {kCount}}, Keys(std::vector<Int>{kCount - 1}))) == Floats{5});
  EXPECT(cudaFree(memory) == cudaSuccess);
}

}  // namespace

int main() {
  graphs();  // First, so that all is set up during the capture.
  every_length_and_alignment();
  views_and_outputs();
  products();
  ragged_tensors();
  failures_surface_at_the_next_wait();
  a_failure_spoils_only_its_own_call();
  the_callers_allocator();
  device_functions();
  streams_and_threads();
  past_two_billion_elements();
  ks::cuda::release_memory();
}
