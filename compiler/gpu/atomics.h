#pragma once

#include "gpu/site.h"

namespace ksc::gpu {

// Whether two threads may add to one element of the tensor at the same time.
bool may_collide(ir::Value tensor, const Site& site);

// Whether it is the host's, and the kernel does nothing to it but add. The additions may then go to a copy.
bool is_only_added_to(ir::Value tensor, const Site& site);

}  // namespace ksc::gpu
