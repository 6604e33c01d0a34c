#include "driver/backend/shared_library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/backend/cache.h"
#include "driver/backend/toolchain.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

// Everything that the generated code depends on.
CacheKey key_of(const Compilation& compilation, const pipeline::CompileOptions& options) {
  // Naming every field makes a new option fail to build until it has a place in the key.
  const auto& [machine, float_bits, storage, strict_float, checkpoint, optimize, debug_nans, count_operations, includes,
               dump_after, skip, time_passes, verify] = options;
  CacheKey key;
  key.add(file_identity("/proc/self/exe"));
  key.add(fmt::format("{} {} {} {} {} {} {} {} {}", static_cast<int>(machine), float_bits, strict_float,
                      static_cast<int>(checkpoint), static_cast<int>(optimize), debug_nans, count_operations, verify,
                      fmt::join(skip, " ")));
  key.add(fmt::format("{} {} {}", static_cast<int>(storage.elements), storage.kept_params, storage.kept_results));
  for (const std::string& header : includes) key.add("include").add(header);
  const Sources& sources = compilation.sources();
  for (std::size_t file = 0; file < sources.size(); ++file) {
    key.add("source").add(sources.path(FileId(file))).add(sources.text(FileId(file)));
  }
  for (const EntryRequest& request : compilation.requests()) {
    key.add("entry").add(request.name).add(fmt::format("{}", fmt::join(request.wrt, " ")));
  }
  return key;
}

// dlopen would expand `$LIB` or `$ORIGIN`. It knows a library by its name, so the descriptor is never closed.
std::string literal_name(const fs::path& path) {
  if (path.string().find('$') == std::string::npos) return path;
  return fmt::format("/proc/self/fd/{}", open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

void with_shared_library(const Compilation& compilation, const pipeline::CompileOptions& options,
                         const LibraryRecipe& recipe, const std::function<void(const fs::path&)>& use) {
  const CxxCompiler compiler = CxxCompiler::of(options.machine);
  const Cache cache(recipe.cache_tag.empty() ? fs::path() : Cache::default_folder());
  // The cache watches the text of headers itself.
  const std::string key = key_of(compilation, options)
                              .add(runtime_include_dir().string())
                              .add(compiler.identity())
                              .add(recipe.cache_tag)
                              .text();
  const auto use_cached = [&] {
    try {
      const std::optional<fs::path> path = cache.find(key);
      if (path) use(*path);
      return path.has_value();
    } catch (const UserError&) {
      return false;
    }
  };
  const bool watches_passes = options.time_passes || !options.dump_after.empty();
  if (!watches_passes && use_cached()) return;

  const pipeline::Compiled compiled = recipe.generate();
  const ScratchFolder scratch;
  CxxJob job{.source = scratch / "library.cpp",
             .output = scratch / "library.so",
             .flags = {options.machine == pipeline::Machine::kCudaSim ? "-O1" : "-O2", "-fPIC", "-shared"},
             .wants_openmp = compiled.uses_threads,
             .includes_user_code = !options.includes.empty()};
  job.flags.insert(job.flags.end(), recipe.flags.begin(), recipe.flags.end());
  if (compiled.uses_cublas) job.flags.emplace_back("-lcublas");
  write_file(job.source, compiled.cpp);
  const auto started = fs::file_time_type::clock::now();
  const std::vector<std::string> headers = compiler.compile(job);
  cache.store(key, job.output, headers, started);
  try {
    use(job.output);
  } catch (const UserError&) {
    if (!use_cached()) throw;  // Some systems forbid running code from the temporary folder.
  }
}

void* open_library(const fs::path& path) {
  void* library = dlopen(literal_name(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw UserError(fmt::format("cannot load the compiled program: {}", dlerror()));
  return library;
}

}  // namespace ksc::driver
