// What a kernel can hold.
#pragma once

#include <string>

#include "ir/ir.h"

namespace ksc::gpu {

// Whether values of the type can be in device memory.
bool is_portable(ir::Type type);

// Whether it calls an `edef` of numbers alone, whose body is a __device__ function.
bool calls_device_function(const ir::Inst& inst);

// The tensors that need memory of a kernel's own if the instruction runs in one: those that it allocates, and the
// carried ones that must be copied from one iteration to the next, before the next overwrites what they were made in.
ir::Values find_temporaries(const ir::Inst& inst);

// Why an instruction of a region at `host_depth` cannot run in a kernel, as a clause. Empty if it can.
std::string find_obstacle(const ir::Inst& inst, int host_depth, const ir::Module& module);
// The same, whatever the sizes of its temporaries.
std::string find_obstacle_of_kind(const ir::Inst& inst, const ir::Module& module);

}  // namespace ksc::gpu
