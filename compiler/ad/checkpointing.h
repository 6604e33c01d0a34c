#pragma once

#include <cstdint>

namespace ksc::ad {

// What a reverse pass keeps from the forward one. See Note [Store or recompute] in primals.h.
enum class Checkpointing : std::uint8_t { kAuto, kStore, kRecompute };

}  // namespace ksc::ad
