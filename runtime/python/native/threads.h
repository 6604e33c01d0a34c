// Runs the parallel loops of compiled functions on an OpenMP runtime that is chosen at run time. Neither this module
// nor those functions link one, so the process can share PyTorch's.
#pragma once

#include <cstdint>
#include <string>

namespace ksc::python {

// Takes the runtime that this library is, or depends on, and returns whether there is one.
bool use_openmp_of(const std::string& library);

// Keeps the loops of a forked process on one thread, also if the fork is already past.
void watch_for_forks();

// As ks::detail::run_chunks. It runs on the calling thread alone until there is a runtime.
void run_chunks(std::int64_t chunks, bool is_uneven, void (*run)(const void*, std::int64_t), const void* body);

}  // namespace ksc::python
