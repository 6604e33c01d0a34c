#pragma once

#include <string>

#include "pipeline/options.h"

namespace ksc::driver {

// That of the first GPU, as nvcc names it: "sm_90". With no GPU or no driver it throws a UserError.
std::string gpu_architecture(const pipeline::CompileOptions& options);

}  // namespace ksc::driver
