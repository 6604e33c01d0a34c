// From a checked program to C++ text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ir.h"
#include "support/source.h"
#include "types/program.h"

namespace ksc::pipeline {

enum class Checkpoint : std::uint8_t { kAuto, kStore, kRecompute };
enum class Optimize : std::uint8_t { kBoth, kBeforeAd, kAfterAd, kNone };
// The two for CUDA differ only in what compiles the source.
enum class Machine : std::uint8_t { kCpu, kCuda, kCudaSim };

struct CompileOptions {
  Machine machine = Machine::kCpu;
  int float_bits = 32;
  bool strict_float = false;
  Checkpoint checkpoint = Checkpoint::kAuto;
  Optimize optimize = Optimize::kBoth;
  bool debug_nans = false;
  bool count_operations = false;  // Each call writes its operations and allocated bytes to standard error.
  std::vector<std::string> includes;
  std::vector<std::string> dump_after;  // Names of passes.
  std::vector<std::string> skip;        // Names of optional passes.
  bool time_passes = false;
  bool verify = false;  // Verify the IR after every pass.
};

enum class Artifact : std::uint8_t {
  kHeader,   // The entries as functions in `name_space`.
  kBinding,  // The same, for the Python package, which can interrupt them.
  kProgram,  // A header, and a C++ `main` that calls the entry named `main` if there is one.
  kRemarks,  // No text: only what the passes did, taking each tensor of tensors among the arguments to be rectangular.
  kSizes,    // No text: only the sizes of the first entry's results, for such arguments.
  // A source file for a shared library that the driver loads, and calls as ks/detail/plugin.h describes.
  kPlugin,
};

struct Compiled {
  std::string cpp;
  bool uses_threads = false;  // Whether it gains from -fopenmp.
  bool uses_cublas = false;
  std::vector<ir::Remark> remarks;
  std::string ir;                         // The optimised program; for kProgram only.
  std::vector<std::string> result_sizes;  // As codegen/result_sizes.h describes; for kSizes only.
};

Compiled compile(const Sources& sources, const types::Program& program, std::span<const types::Entry> entries,
                 Artifact artifact, std::string_view name_space, const CompileOptions& options);

// In order, for checking `dump_after` and `skip`.
std::vector<std::string_view> pass_names();

}  // namespace ksc::pipeline
