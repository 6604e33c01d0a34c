// What the models' benchmark programs share. Each serves one workload, by the commands that worker.py lists.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "weights.h"

// Arrays in NumPy's .npy format, one after another.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);

  template <class T, int Rank>
  void write(ks::View<T, Rank> contiguous) {
    write(std::is_floating_point_v<T> ? "<f4" : "<i8", contiguous.sizes(),
          std::as_bytes(std::span(contiguous.data(), contiguous.size())));
  }
  void write(std::int64_t number) { write("<i8", {}, std::as_bytes(std::span(&number, 1))); }
  // Each tensor of a model's argument or gradient.
  void write(const auto& slots, const auto& tensors) {
    models::for_each_tensor(slots, tensors, [&](const auto&, auto tensor) { write(tensor); });
  }

 private:
  void write(const char* type, std::span<const std::int64_t> sizes, std::span<const std::byte> elements);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

class Workload {
 public:
  virtual ~Workload() = default;
  // The weights, and then the data.
  virtual void write_inputs(ArrayFile& file) = 0;
  virtual void write_results(ArrayFile& file) = 0;
  virtual void call() = 0;
};

using Arguments = std::vector<std::string>;

// Each program defines this, from its command line.
std::unique_ptr<Workload> make_workload(const Arguments& arguments);
