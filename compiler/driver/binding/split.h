// An entry as a forward and a reverse pass. runtime/python/ksc/_split.py is the other side.
#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "ad/sums.h"
#include "driver/compilation.h"

namespace ksc::driver {

// See Note [Across a boundary]. The passes take rectangular arguments only, but for stacks of layers.
class Split {
 public:
  // The request has these fields:
  //   stacks   The inputs that have a box for each layer.
  //   kept     For each sum to keep, its position and the ranks of its tensor.
  //   gradient Instead of those: a flag for each parameter whose gradient is kept.
  //   varies   For the reverse pass only: a flag for each parameter,
  //   is_used  and one for each result of Floats.
  Split(const Compilation& compilation, nlohmann::json request, const pipeline::CompileOptions& options);

  // The sums that could be kept, whether the gradient could, and the sizes of the results.
  nlohmann::json describe();
  // For each kept sum, whether the reverse pass reads it.
  nlohmann::json find_read();
  // The pass as a library for Python.
  pipeline::Compiled compile();

 private:
  std::vector<ad::Sum> chosen_sums() const;
  void define_pass();

  const Sources& sources_;
  nlohmann::json request_;
  pipeline::CompileOptions options_;
  types::Program program_;
  types::Entry entry_;
  ir::Module module_;
  std::vector<ad::Sum> sums_;
};

}  // namespace ksc::driver
