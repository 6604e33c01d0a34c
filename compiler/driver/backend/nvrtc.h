// Compiles kernels by NVRTC, which needs neither nvcc nor a GPU.
#pragma once

#include <string>

#include "driver/backend/cuda_libraries.h"

namespace ksc::driver {

// The machine code, for an architecture such as `sm_90`.
std::string compile_kernels(const CudaLibraries& libraries, const std::string& source, const std::string& architecture);

}  // namespace ksc::driver
