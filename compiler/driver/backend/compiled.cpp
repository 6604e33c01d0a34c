// The compiled back ends: the entries become a shared library, which is cached and loaded into this process.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "driver/backend/executable.h"
#include "driver/backend/run_time_error.h"
#include "driver/backend/shared_library.h"
#include "driver/backend/toolchain.h"
#include "driver/report.h"
#include "driver/system/process.h"
#include "ks/detail/plugin_abi.h"
#include "support/error.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

using ks::detail::Argument, ks::detail::CallEntry, ks::detail::Piece;

struct Reply {
  std::vector<value::Leaf> leaves;
  std::string error;

  static void receive(void* sink, Piece piece, const void* bytes, std::size_t count) {
    Reply& reply = *static_cast<Reply*>(sink);
    if (piece == Piece::kDenseLeaf || piece == Piece::kRaggedLeaf) {
      reply.leaves.push_back({.is_dense = piece == Piece::kDenseLeaf});
    } else if (piece == Piece::kSizes) {
      std::copy_n(static_cast<const std::int64_t*>(bytes), count / sizeof(std::int64_t),
                  std::back_inserter(reply.leaves.back().sizes));
    } else {
      (piece == Piece::kError ? reply.error : reply.leaves.back().scalars)
          .append(static_cast<const char*>(bytes), count);
    }
  }
};

struct Library {
  void* handle = nullptr;
  int file = -1;  // It keeps the debug information, since the file itself may be removed once it is loaded.
};

// The library is never unloaded: OpenMP's threads and the destructors of thread-local arenas outlive the calls.
class Plugin final : public Executable {
 public:
  Plugin(Library library, const Compilation& compilation, int float_bits)
      : library_(library), compilation_(compilation), float_bits_(float_bits) {}

  value::Value call(std::size_t entry, const value::Value& argument) const override {
    value::Value result{compilation_.function(entry).result, float_bits_, serve(entry, argument, nullptr, 0)};
    value::make_dense(result);
    return result;
  }

  double time(std::size_t entry, const value::Value& argument, double budget_seconds) const override {
    double best_seconds = 0;
    serve(entry, argument, &best_seconds, budget_seconds);
    return best_seconds;
  }

  MachineCode machine_code() const override {
    const link_map* loaded = nullptr;
    expect(dlinfo(library_.handle, RTLD_DI_LINKMAP, &loaded) == 0, "a plugin is not loaded");
    return {fmt::format("/proc/{}/fd/{}", getpid(), library_.file), loaded->l_addr};
  }

 private:
  std::vector<value::Leaf> serve(std::size_t entry, const value::Value& argument, double* best, double budget) const {
    auto* function = reinterpret_cast<CallEntry*>(dlsym(library_.handle, fmt::format("ksc_entry_{}", entry).c_str()));
    expect(function != nullptr, "a plugin lacks one of its entries");
    std::vector<Argument> leaves;
    for (const value::Leaf& leaf : argument.leaves)
      leaves.push_back({leaf.sizes.data(), leaf.scalars.data(), leaf.is_dense});
    Reply reply;
    if (function(leaves.data(), best, budget, &reply, Reply::receive) != 0)
      throw run_time_error(reply.error, compilation_.sources(), compilation_.program());
    return std::move(reply.leaves);
  }

  Library library_;
  const Compilation& compilation_;
  int float_bits_;
};

Library find_or_build(const Compilation& compilation, const pipeline::CompileOptions& options) {
  const LibraryRecipe recipe{
      .generate = [&] { return compilation.to_cpp(pipeline::Artifact::kPlugin, "plugin", options); },
      .flags = options.marks_origins ? std::vector<std::string>{"-g1"} : std::vector<std::string>{},
      .cache_tag = "plugin"};
  Library library;
  with_shared_library(compilation, options, recipe, [&](const fs::path& path) {
    library = {open_library(path), open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  });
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
  pipeline::CompileOptions compile = options.compile;
  if (options.backend == Backend::kCuda) compile.machine = pipeline::Machine::kCuda;
  if (options.backend == Backend::kCudaSim) compile.machine = pipeline::Machine::kCudaSim;
  compile.includes = absolute_headers(compile.includes);
  compile.cores = usable_cores();
  const Library library = find_or_build(compilation, compile);
  if (options.exits_on_deep_recursion) exit_on_deep_recursion(library.handle, compilation);
  return std::make_unique<Plugin>(library, compilation, compile.float_bits);
}

}  // namespace ksc::driver
