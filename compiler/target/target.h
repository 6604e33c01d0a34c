// The facts of a machine that passes decide by. What is a matter of judgement is in tuning.h.
#pragma once

#include <cstdint>

namespace ksc {

struct Target {
  // It runs kernels, which make no calls, and its library takes a batch of matrix products at once.
  bool is_gpu = false;
  // One text serves every SIMD width, so costs are worked out for the usual one, and buffers for the widest. Both are
  // in 32-bit lanes.
  std::int64_t usual_lanes = 8;
  std::int64_t most_lanes = 16;
  std::int64_t vector_registers = 16;  // That every SIMD machine has.
  // The largest tensor that may live on the stack, or in a GPU thread's registers.
  std::int64_t stack_elements = 1024;
};

inline constexpr Target kCpuTarget{};
inline constexpr Target kGpuTarget{.is_gpu = true, .usual_lanes = 1, .most_lanes = 1, .stack_elements = 32};

}  // namespace ksc
