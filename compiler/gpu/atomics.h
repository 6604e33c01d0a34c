#pragma once

#include "gpu/site.h"

namespace ksc::gpu {

// Whether two threads may add to one element of the tensor at the same time.
bool may_collide(ir::Value tensor, const Site& site);

}  // namespace ksc::gpu
