// Finds NVIDIA's libraries and headers, in a toolkit or in the wheels that PyTorch brings.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ksc::driver {

class CudaLibraries {
 public:
  // It looks in each folder of $KSC_CUDA_PATH, or else in the first of $CUDA_HOME, $CUDA_PATH, that of nvcc and
  // /usr/local/cuda that exists.
  CudaLibraries();

  // Whether they are all there, and can load kernels at run time.
  bool can_do_without_nvcc() const;
  bool has(std::string_view name) const { return !find(name).empty(); }
  // The file of `lib<name>.so`, of any version. Throws a UserError that names it if there is none.
  std::filesystem::path library(std::string_view name) const;
  // What a C++ compiler needs for host code that calls these libraries.
  std::vector<std::string> include_flags() const;
  std::vector<std::string> link_flags(std::string_view name) const;

 private:
  std::filesystem::path find(std::string_view name) const;

  std::vector<std::filesystem::path> roots_;
};

}  // namespace ksc::driver
