// The library is loaded only now, so that ksc builds and runs without it.
#include "driver/backend/nvrtc.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "driver/backend/toolchain.h"
#include "support/error.h"

namespace ksc::driver {
namespace {

// From <nvrtc.h>.
constexpr int kInvalidOption = 5;
constexpr int kCompilationError = 6;

class Nvrtc {
 public:
  explicit Nvrtc(const CudaLibraries& libraries) {
    // It opens the first by its bare name, and some of its wheels do not tell the loader where to look.
    for (const char* name : {"nvrtc-builtins", "nvrtc"}) {
      library_ = dlopen(libraries.library(name).c_str(), RTLD_NOW);
      if (library_ == nullptr) throw UserError(fmt::format("cannot load NVRTC: {}", dlerror()));
    }
  }

  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw UserError(fmt::format("this NVRTC has no `{}`", name));
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  // What `nvrtcGet<part>` gives.
  std::string get(const std::string& part, void* program) const {
    std::size_t size = 0;
    call(("nvrtcGet" + part + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call(("nvrtcGet" + part).c_str(), program, bytes.data());
    return bytes;
  }

 private:
  void* library_ = nullptr;
};

}  // namespace

std::string compile_kernels(const CudaLibraries& libraries, const std::string& source,
                            const std::string& architecture) {
  const Nvrtc nvrtc(libraries);
  const std::string own[] = {"--gpu-architecture=" + architecture, "-I" + runtime_include_dir().string(),
                             "-I" + (runtime_include_dir() / "ks/cuda/nvrtc").string()};
  const char* options[] = {
      own[0].c_str(), own[1].c_str(), own[2].c_str(), "--std=c++20", "--device-as-default-execution-space", "-w"};
  void* program = nullptr;
  int status = nvrtc.call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  if (status == 0)
    status = nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(std::size(options)), &options[0]);
  std::string result = program == nullptr ? "" : nvrtc.get(status == 0 ? "CUBIN" : "ProgramLog", program);
  if (program != nullptr) nvrtc.call("nvrtcDestroyProgram", &program);
  if (status == 0) return result;
  if (status == kCompilationError)
    throw InternalError(fmt::format("the generated kernels do not compile:\n{}", result.c_str()));
  if (status == kInvalidOption)
    throw UserError(
        fmt::format("`{}` cannot compile for a GPU of type {}", libraries.library("nvrtc").string(), architecture));
  throw UserError(
      fmt::format("NVRTC failed: {}\n{}", nvrtc.call<const char*>("nvrtcGetErrorString", status), result.c_str()));
}

}  // namespace ksc::driver
