#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/options.h"
#include "ir/storage.h"

namespace ksc::pipeline {

enum class Checkpoint : std::uint8_t { kAuto, kStore, kRecompute };
enum class Optimize : std::uint8_t { kBoth, kBeforeAd, kAfterAd, kNone };
// The two for CUDA differ only in what compiles the source.
enum class Machine : std::uint8_t { kCpu, kCuda, kCudaSim };

struct CompileOptions {
  Machine machine = Machine::kCpu;
  std::string architecture;  // Of the GPU, as `sm_90`. If it is empty, the driver is asked.
  int float_bits = 32;
  ir::Storage storage;  // Only the Python package asks for narrow elements, and then with 32-bit Floats.
  codegen::CResults results = codegen::CResults::kNew;  // Of a binding.
  bool strict_float = false;
  bool deterministic = false;
  bool tf32 = false;
  Checkpoint checkpoint = Checkpoint::kAuto;
  Optimize optimize = Optimize::kBoth;
  bool debug_nans = false;
  bool count_operations = false;  // Each call writes its operations and allocated bytes to standard error.
  std::vector<std::string> includes;
  std::vector<std::string> dump_after;  // Names of passes.
  std::vector<std::string> skip;        // Names of optional passes.
  bool time_passes = false;
  bool marks_origins = false;  // For a profile: see codegen/origin_marks.h.
  int cores = 1;               // How many C++ compilers may run at once, for a plugin or a binding.
  bool verify = false;         // Verify the IR after every pass, and fail if the passes stop short.
};

}  // namespace ksc::pipeline
