// Asks the NVIDIA driver, which is loaded only now, so that ksc builds and runs without it.
#include "driver/backend/gpu.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "support/error.h"

namespace ksc::driver {
namespace {

// From <cuda.h>.
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;

[[noreturn]] void refuse(std::string_view cause) {
  throw UserError(fmt::format(
      "`--backend cuda` needs an NVIDIA GPU, but {}; `--backend cuda-sim` runs the same code on the CPU", cause));
}

template <class... Arguments>
int call(void* driver, const char* name, Arguments... arguments) {
  void* function = dlsym(driver, name);
  if (function == nullptr) refuse(fmt::format("the driver has no `{}`", name));
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

std::string gpu_architecture(const pipeline::CompileOptions& options) {
  if (!options.architecture.empty()) return options.architecture;
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) refuse("there is no driver (libcuda.so.1)");
  int device = 0;
  int major = 0;
  int minor = 0;
  int error = call(driver, "cuInit", 0U);
  if (error == 0) error = call(driver, "cuDeviceGet", &device, 0);
  if (error == 0) error = call(driver, "cuDeviceGetAttribute", &major, kComputeCapabilityMajor, device);
  if (error == 0) error = call(driver, "cuDeviceGetAttribute", &minor, kComputeCapabilityMinor, device);
  if (error != 0) refuse(fmt::format("the driver finds none (its error is {})", error));
  return fmt::format("sm_{}{}", major, minor);
}

}  // namespace ksc::driver
