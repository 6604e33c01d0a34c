#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "expect.h"
#include "library.h"

namespace {

std::atomic<int> allocations = 0;

template <class Call>
bool fails_with(const std::string& text, const Call& call) {
  try {
    call();
  } catch (const ks::Error& error) {
    return std::string(error.what()).find(text) != std::string::npos;
  }
  return false;
}

void dense_tensors() {
  std::vector<float> v = {1, 2, 3};
  std::vector<float> dv(3);
  const ks::Tensor<float, 1> y = library::scaled(2, v);
  EXPECT(y.size() == 3 && y[2] == 6 && library::scaled(2, y)[0] == 4);
  EXPECT(library::rev_scaled(2, v, std::array{1.0F, 1.0F, 10.0F}, ks::out(dv)) == 33 && dv[2] == 20);
  const ks::Tensor<float, 1> copy = library::same(v);
  EXPECT(copy.data() != v.data() && copy[1] == 2);

  std::array<float, 6> m = {0, 1, 2, 3, 4, 5};
  EXPECT(library::corner({m.data(), {2, 3}}) == 1 && library::corner({m.data(), {3, 2}, {1, 3}}) == 3);
  library::scaled(10, {m.data(), {3}, {2}}, ks::out(ks::View<float, 1>(m.data() + 1, {3}, {2})));
  EXPECT(m == std::array<float, 6>{0, 0, 2, 20, 4, 40});

  const std::vector<std::int64_t> counts = {4, 5, 6};
  EXPECT(std::get<0>(library::costs({v, counts}))[2] == 18);
  EXPECT(fails_with("3 and 1", [&] { library::costs({v, std::vector<std::int64_t>{1}}); }));
}

void tensors_of_tensors() {
  const std::vector<std::vector<float>> rows = {{1, 2}, {}, {3}};
  const ks::Ragged<float> gradient = library::rev_squares(rows, 1);
  EXPECT(library::squares(rows) == 14 && library::squares(gradient) == 56);
  EXPECT(gradient.size() == 3 && gradient[1].size() == 0 && gradient[2][0] == 6);
  EXPECT(gradient[2].data() == gradient[0].data() + 2);

  // A row of a deeper one lies in the middle of its tables.
  const ks::Ragged<float, 1, 1, 1> deeper = std::vector<std::vector<std::vector<float>>>{{{5}}, rows, {{6, 7}}};
  EXPECT(library::squares(deeper[1]) == 14 && library::rev_squares(deeper[1], 1)[2][0] == 6);

  const std::array<float, 4> m = {1, 2, 3, 4};
  ks::Tensor<float, 2> dm({2, 2});
  library::rev_squares(ks::View<const float, 2>(m.data(), {2, 2}), 1, ks::out(dm));
  EXPECT(dm(1, 0) == 6);
}

void errors() {
  std::vector<float> v = {3, 0};
  std::vector<float> longer(5);
  EXPECT(fails_with("size 5, but the result has size 2", [&] { library::scaled(1, v, ks::out(longer)); }));
  EXPECT(fails_with("overlaps the argument `v`", [&] { library::scaled(1, v, ks::out(v)); }));
  const ks::View<float, 1> backwards(&longer[2], {2}, {-2});
  const auto write_from = [&](std::size_t first) {
    library::scaled(1, backwards, ks::out(ks::View<float, 1>(&longer[first], {2}, {2})));
  };
  write_from(1);  // Between the argument's elements.
  EXPECT(fails_with("overlaps the argument `v`", [&] { write_from(2); }));
  EXPECT(fails_with("interface.ks:5:", [&] { library::corner({v.data(), {2, 1}}); }));
  EXPECT(fails_with("too deep", [] { EXPECT(library::depth(-1) >= 0); }));
  EXPECT(library::external(4, v) == 9 && fails_with("`absent` has no body", [&] { library::external(-1, v); }));
}

void threads_and_memory() {
  std::vector<float> table(100, 0.3F);
  std::vector<std::int64_t> keys(1'000'000);
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k] = static_cast<std::int64_t>(k * k % 97);
  std::vector<float> alone(100);
  std::vector<float> together(100);
  omp_set_num_threads(1);
  const float value = library::looked_up(table, keys);
  library::rev_looked_up(table, keys, 1, ks::out(alone));
  const int before = allocations;
  library::rev_looked_up(table, keys, 1, ks::out(alone));
  EXPECT(before > 0 && allocations == before);
  // Each new thread starts an arena of its own, once.
  omp_set_num_threads(3);
  for (int call = 0; call < 10; ++call) library::rev_looked_up(table, keys, 1, ks::out(together));
  EXPECT(allocations <= before + 2);
  EXPECT(alone == together && alone[1] != 0 && library::looked_up(table, keys) == value);

  keys[700'000] = 123;
  keys[900'000] = 456;
  EXPECT(fails_with("index 123 is out of range", [&] { library::looked_up(table, keys); }));
}

}  // namespace

// The runtime takes all its memory through this form.
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  ++allocations;
  return ::operator new(bytes, alignment);
}

int main() {
  dense_tensors();
  tensors_of_tensors();
  errors();
  threads_and_memory();
}
