// Compiles generated code into a shared library, or finds it in the cache.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "driver/compilation.h"

namespace ksc::driver {

struct LibraryRecipe {
  std::function<pipeline::Compiled()> generate;
  std::vector<std::string> flags;
  // Tells it from other libraries of the same entries and options. Without one, it is not cached.
  std::string cache_tag{};
  int terminal = STDERR_FILENO;  // Where a long compile shows its progress.
};

// Passes the library's file to `use`, which throws a UserError if it cannot use it. The file may be gone afterwards.
// The paths in `options.includes` must be absolute.
void with_shared_library(const Compilation& compilation, const pipeline::CompileOptions& options,
                         const LibraryRecipe& recipe, const std::function<void(const std::filesystem::path&)>& use);

// Loads it into this process for good, or throws a UserError.
void* open_library(const std::filesystem::path& path);

}  // namespace ksc::driver
