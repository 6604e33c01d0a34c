#include "driver/backend/shared_library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>

#include "codegen/context.h"
#include "driver/backend/cache.h"
#include "driver/backend/cuda_libraries.h"
#include "driver/backend/gpu.h"
#include "driver/backend/nvrtc.h"
#include "driver/backend/toolchain.h"
#include "driver/backend/units.h"
#include "driver/system/process.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

// Everything that the generated code depends on.
CacheKey key_of(const Compilation& compilation, const pipeline::CompileOptions& options) {
  // Naming every field makes a new option fail to build until it has a place in the key.
  const auto& [machine, architecture, float_bits, storage, results, strict_float, deterministic, tf32, checkpoint,
               optimize, debug_nans, count_operations, includes, dump_after, skip, time_passes, marks_origins, cores,
               verify] = options;
  CacheKey key;
  key.add(file_identity("/proc/self/exe")).add(architecture).add(marks_origins ? "marked" : "");
  key.add(fmt::format("{} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(machine), float_bits, strict_float,
                      deterministic, tf32, static_cast<int>(checkpoint), static_cast<int>(optimize), debug_nans,
                      count_operations, verify, fmt::join(skip, " ")));
  const auto& [elements, kept_params, kept_results, cell_params, gives_cells] = storage;
  key.add(fmt::format("{} {} {} {} {} {}", static_cast<int>(elements), kept_params, kept_results, gives_cells,
                      static_cast<int>(results), fmt::join(cell_params, " ")));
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

// The libraries for compiling kernels by NVRTC, unless nvcc is asked for, or is needed for the user's own CUDA or for a
// library that is to be taken elsewhere.
std::optional<CudaLibraries> find_nvrtc(const pipeline::CompileOptions& options, const LibraryRecipe& recipe) {
  if (options.machine != pipeline::Machine::kCuda || recipe.cache_tag.empty() || !options.includes.empty() ||
      !environment("NVCC").empty())
    return std::nullopt;
  const CudaLibraries libraries;
  return libraries.can_do_without_nvcc() ? std::optional(libraries) : std::nullopt;
}

// The host's code and the kernels are compiled at the same time. Gives the headers that were read.
std::vector<std::string> compile_apart(const CudaLibraries& libraries, const pipeline::Compiled& compiled,
                                       const std::string& architecture, const CxxJob& whole) {
  CxxJob link = whole;
  link.source = whole.source.parent_path() / "kernels.cpp";
  CxxJob host = whole;
  host.output = whole.source.string() + ".o";
  std::erase(host.flags, "-shared");
  std::ranges::replace(host.flags, std::string("-O2"), "-O1");  // It only launches kernels.
  host.flags.insert(host.flags.end(), {"-c", "-DKS_KERNELS_APART"});
  std::ranges::copy(libraries.include_flags(), std::back_inserter(host.flags));
  link.libraries = {host.output};
  std::ranges::copy(libraries.link_flags("cudart"), std::back_inserter(link.libraries));
  if (compiled.uses_cublas) std::ranges::copy(libraries.link_flags("cublas"), std::back_inserter(link.libraries));

  auto image = std::async(std::launch::async, compile_kernels, libraries, compiled.kernels, architecture);
  std::vector<std::string> headers = CxxCompiler().compile(host);
  write_file(link.source, fmt::format("extern \"C\" {{ [[gnu::visibility(\"hidden\")]] alignas(64) extern const char "
                                      "ksc_kernels[] = {}; }}\n",
                                      codegen::quote(image.get())));
  CxxCompiler().compile(link);
  for (const char* folder : {"ks/cuda/detail/device", "ks/cuda/nvrtc"}) {
    for (const fs::path& header : fs::directory_iterator(runtime_include_dir() / folder)) headers.push_back(header);
  }
  return headers;
}

}  // namespace

void with_shared_library(const Compilation& compilation, const pipeline::CompileOptions& options,
                         const LibraryRecipe& recipe, const std::function<void(const fs::path&)>& use) {
  const std::optional<CudaLibraries> nvrtc = find_nvrtc(options, recipe);
  const std::string architecture = nvrtc ? gpu_architecture(options) : "";
  const CxxCompiler compiler = nvrtc ? CxxCompiler() : CxxCompiler::of(options);
  const Cache cache(recipe.cache_tag.empty() ? fs::path() : Cache::default_folder());
  // The cache watches the text of headers itself.
  const std::string key =
      key_of(compilation, options)
          .add(runtime_include_dir().string())
          .add(compiler.identity())
          .add(nvrtc ? architecture + file_identity(nvrtc->library("nvrtc")) + nvrtc->library("cudart").string() : "")
          .add(recipe.cache_tag)
          .text();
  const auto use_cached = [&] {
    try {
      const std::optional<Cache::Entry> entry = cache.find(key);
      if (entry) use(entry->file);
      return entry.has_value();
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
             .includes_user_code = !options.includes.empty()};
  job.flags.insert(job.flags.end(), recipe.flags.begin(), recipe.flags.end());
  if (compiled.uses_threads && compiler.has_openmp()) job.flags.emplace_back("-fopenmp");
  if (compiled.uses_cublas) job.libraries = {"-lcublas"};
  // It is found where it was when the library was built.
  if (compiled.uses_cublas && CudaLibraries().has("cublas"))
    job.libraries.insert(job.libraries.end(),
                         {"-Xlinker", "-rpath=" + CudaLibraries().library("cublas").parent_path().string()});
  write_file(job.source, compiled.cpp);
  const auto started = fs::file_time_type::clock::now();
  const auto compile = [&] {
    Progress progress(recipe.terminal, compiled.cpp);
    if (compiled.units) return compile_units(compiler, job, *compiled.units, progress);
    if (nvrtc && !compiled.kernels.empty()) return compile_apart(*nvrtc, compiled, architecture, job);
    return CxxCompiler::of(options).compile(job);
  };
  cache.store(key, job.output, compile(), started);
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
