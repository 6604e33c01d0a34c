// The compiled back ends: the entries become a shared library, which is cached and loaded into this process.
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "driver/backend/executable.h"
#include "driver/backend/run_time_error.h"
#include "driver/backend/shared_library.h"
#include "driver/backend/toolchain.h"
#include "driver/data/wire.h"
#include "driver/report.h"
#include "support/error.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

using Write = void(void* sink, const void* bytes, std::size_t count);
using CallEntry = int(const char* input, void* sink, Write* write);
using TimeEntry = int(const char* input, double* best_seconds, double budget_seconds, void* sink, Write* write);

void append_to_string(void* sink, const void* bytes, std::size_t count) {
  static_cast<std::string*>(sink)->append(static_cast<const char*>(bytes), count);
}

// The library is never unloaded: OpenMP's threads and the destructors of thread-local arenas outlive the calls.
class Plugin final : public Executable {
 public:
  Plugin(void* library, const Compilation& compilation, int float_bits)
      : library_(library), compilation_(compilation), float_bits_(float_bits) {}

  value::Value call(std::size_t entry, const value::Value& argument) const override {
    const types::Function& function = compilation_.function(entry);
    const std::string input = to_wire(argument, function.argument, float_bits_);
    std::string output;
    if (symbol<CallEntry>("ksc_entry", entry)(input.data(), &output, append_to_string) != 0) {
      throw run_time_error(output, compilation_.sources(), compilation_.program());
    }
    return from_wire(output, function.result, float_bits_);
  }

  double time(std::size_t entry, const value::Value& argument, double budget_seconds) const override {
    const std::string input = to_wire(argument, compilation_.function(entry).argument, float_bits_);
    std::string output;
    double best_seconds = 0;
    if (symbol<TimeEntry>("ksc_time", entry)(input.data(), &best_seconds, budget_seconds, &output, append_to_string) !=
        0) {
      throw run_time_error(output, compilation_.sources(), compilation_.program());
    }
    return best_seconds;
  }

 private:
  template <class Function>
  Function* symbol(std::string_view prefix, std::size_t entry) const {
    void* address = dlsym(library_, fmt::format("{}_{}", prefix, entry).c_str());
    expect(address != nullptr, "a plugin lacks one of its entries");
    return reinterpret_cast<Function*>(address);
  }

  void* library_;
  const Compilation& compilation_;
  int float_bits_;
};

void* find_or_build(const Compilation& compilation, const CompileOptions& options) {
  const LibraryRecipe recipe{.generate = [&] { return compilation.to_cpp(Artifact::kPlugin, "plugin", options); },
                             .cache_tag = "plugin"};
  void* library = nullptr;
  with_shared_library(compilation, options, recipe, [&](const fs::path& path) { library = open_library(path); });
  return library;
}

// Only a plugin that recurses has the hook, which is in ks/detail/stack.h.
void exit_on_deep_recursion(void* library, const Compilation& compilation) {
  using Hook = void(const char* where, const char* message);
  static const Compilation* running = nullptr;
  running = &compilation;
  if (void* hook = dlsym(library, "ksc_on_deep_recursion")) {
    *static_cast<Hook**>(hook) = [](const char* where, const char* message) {
      const std::string text = fmt::format("{}: error: {}", where, message);
      exit_with(running->sources(), run_time_error(text, running->sources(), running->program()));
    };
  }
}

}  // namespace

std::unique_ptr<Executable> load_compiled(const Compilation& compilation, const RunOptions& options) {
  // OpenMP reads this when the plugin brings it in.
  if (options.threads > 0) setenv("OMP_NUM_THREADS", std::to_string(options.threads).c_str(), 1);
  CompileOptions compile = options.compile;
  if (options.backend == Backend::kCuda) compile.machine = Machine::kCuda;
  if (options.backend == Backend::kCudaSim) compile.machine = Machine::kCudaSim;
  compile.includes = absolute_headers(compile.includes);
  void* library = find_or_build(compilation, compile);
  if (options.exits_on_deep_recursion) exit_on_deep_recursion(library, compilation);
  return std::make_unique<Plugin>(library, compilation, compile.float_bits);
}

}  // namespace ksc::driver
