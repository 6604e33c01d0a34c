#include "driver/backend/cuda_libraries.h"

#include <fmt/core.h>

#include <sstream>

#include "driver/backend/toolchain.h"
#include "driver/system/process.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {

namespace fs = std::filesystem;

CudaLibraries::CudaLibraries() {
  std::istringstream listed(environment("KSC_CUDA_PATH"));
  for (std::string folder; std::getline(listed, folder, ':');) roots_.emplace_back(folder);
  if (!roots_.empty()) return;
  const std::optional<fs::path> nvcc = find_program("nvcc");
  for (const fs::path& root :
       {fs::path(environment("CUDA_HOME")), fs::path(environment("CUDA_PATH")),
        nvcc ? fs::canonical(*nvcc).parent_path().parent_path() : "", fs::path("/usr/local/cuda")}) {
    if (roots_.empty() && !root.empty() && fs::is_directory(root)) roots_.push_back(root);
  }
}

fs::path CudaLibraries::find(std::string_view name) const {
  const std::string prefix = fmt::format("lib{}.so.", name);
  fs::path found;
  for (const fs::path& root : roots_) {
    for (const char* folder : {"lib64", "lib"}) {
      std::error_code missing;
      for (const fs::path& file : fs::directory_iterator(root / folder, missing)) {
        if (file.filename().string().starts_with(prefix) && (found.empty() || file < found)) found = file;
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

// cudaLibraryLoadData came with CUDA 12.8.
bool CudaLibraries::can_do_without_nvcc() const {
  for (const fs::path& root : roots_) {
    const fs::path header = root / "include/cuda_runtime_api.h";
    if (fs::is_regular_file(header))
      return read_file(header).find("cudaLibraryLoadData") != std::string::npos && has("nvrtc") && has("cudart");
  }
  return false;
}

fs::path CudaLibraries::library(std::string_view name) const {
  if (fs::path found = find(name); !found.empty()) return found;
  throw UserError(
      fmt::format("cannot find NVIDIA's library lib{}.so; set KSC_CUDA_PATH to the folder above its `lib`", name));
}

std::vector<std::string> CudaLibraries::include_flags() const {
  std::vector<std::string> flags;
  for (const fs::path& root : roots_) {
    for (const char* folder : {"include", "include/cccl"}) flags.insert(flags.end(), {"-isystem", root / folder});
  }
  flags.insert(flags.end(), {"-idirafter", runtime_include_dir() / "ks/cuda/wheel"});
  return flags;
}

std::vector<std::string> CudaLibraries::link_flags(std::string_view name) const {
  const fs::path file = library(name);
  return {file, "-Xlinker", "-rpath", "-Xlinker", file.parent_path()};
}

}  // namespace ksc::driver
