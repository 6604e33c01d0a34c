// From a checked program to C++ text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/units.h"
#include "ir/ir.h"
#include "pipeline/options.h"
#include "support/source.h"
#include "types/program.h"

namespace ksc::pipeline {

enum class Artifact : std::uint8_t {
  kHeader,   // The entries as functions in `name_space`.
  kBinding,  // A source file for a shared library that the Python package loads: see codegen/binding.cpp.
  kProgram,  // A header, and a C++ `main` that calls the entry named `main` if there is one.
  kRemarks,  // No text: only what the passes did, taking each tensor of tensors among the arguments to be rectangular.
  // A source file for a shared library that the driver loads, and calls as ks/detail/plugin.h describes.
  kPlugin,
};

struct Compiled {
  std::string cpp;
  std::string kernels;                  // For a plug-in or a binding, if NVRTC can compile them apart.
  std::optional<codegen::Units> units;  // For those on a CPU, if they are to be compiled so.
  bool uses_threads = false;            // Whether it gains from -fopenmp.
  bool uses_cublas = false;
  std::vector<ir::Remark> remarks;
  std::string ir;  // The optimised program; for kProgram only.
};

Compiled compile(const Sources& sources, const types::Program& program, std::span<const types::Entry> entries,
                 Artifact artifact, std::string_view name_space, const CompileOptions& options);

// The same in steps, for a caller that looks at the IR or gives it other entries.
// The entry with one optimised body, for leaves that are stored as `params` says. It is the same for every machine.
ir::Module optimize_entry(const types::Program& program, const types::Entry& entry, std::vector<ir::Type> params,
                          CompileOptions options);
// Runs the passes that come before the reshaping.
void differentiate(ir::Module& module, const CompileOptions& options);
// Runs all that come after the lowering. Of `entries`, only the signatures count.
Compiled compile(ir::Module module, const Sources& sources, const types::Program& program,
                 std::span<const types::Entry> entries, Artifact artifact, std::string_view name_space,
                 const CompileOptions& options);

// In order, for checking `dump_after` and `skip`.
std::vector<std::string_view> pass_names();

}  // namespace ksc::pipeline
