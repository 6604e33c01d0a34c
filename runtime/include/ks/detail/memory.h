// Where tensors live. A temporary goes in its thread's arena and is released with its scope. A value that outlives its
// scope goes in a counted block, from its thread's pool. Both keep their memory, so a call that has run before asks
// the system for none. When the system has no more, every thread gives back what it keeps idle.
#pragma once

#include "ks/detail/memory/fast_paths.h"

#if !defined(KS_HAS_PREBUILT) || defined(KS_MAKES_PREBUILT)
#include "ks/detail/memory/slow_paths.h"
#endif
