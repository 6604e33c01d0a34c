// A program's entries, ready to run on one of the back ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "driver/compilation.h"
#include "pipeline/pipeline.h"
#include "value/value.h"

namespace ksc::driver {

enum class Backend : std::uint8_t { kCpp, kInterp, kCuda, kCudaSim };

struct RunOptions {
  Backend backend = Backend::kCpp;
  int threads = 0;  // 0 leaves it to OpenMP.
  pipeline::CompileOptions compile;
  // Unwinding millions of calls takes seconds, which a command that stops at its first error need not wait for.
  bool exits_on_deep_recursion = false;
};

// A library in this process.
struct MachineCode {
  std::string path;  // For another process to read it by.
  std::uintptr_t base = 0;
};

// An entry's argument is the tuple of its parameters, unless it has exactly one. The program prints to C's standard
// output, and a run-time error throws a UserError.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual value::Value call(std::size_t entry, const value::Value& argument) const = 0;
  // Repeats the call for about that long, and gives the least seconds that one took.
  virtual double time(std::size_t entry, const value::Value& argument, double budget_seconds) const = 0;
  // Only a compiled one has any.
  virtual MachineCode machine_code() const { return {}; }
};

// The compilation must outlive the result.
std::unique_ptr<Executable> load_interpreted(const Compilation& compilation, const RunOptions& options);
std::unique_ptr<Executable> load_compiled(const Compilation& compilation, const RunOptions& options);

inline std::unique_ptr<Executable> load(const Compilation& compilation, const RunOptions& options) {
  return (options.backend == Backend::kInterp ? load_interpreted : load_compiled)(compilation, options);
}

}  // namespace ksc::driver
