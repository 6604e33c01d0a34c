#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace ksc::driver {

// An address in the running instruction, and then one in each call that led there, up to some depth.
using CallStack = std::vector<std::uintptr_t>;

// Runs `work`, and notes where this thread is at even steps of real time, for about the first `seconds`. Time that it
// waits for other threads counts too.
std::vector<CallStack> sample_stacks(double seconds, const std::function<void()>& work);

}  // namespace ksc::driver
