// Runs compiled functions for XLA, without Python. ksc/_jax/lowering.py is the other side.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "kernel.h"

namespace ksc::python {

// The capsule to register for a platform. A custom call has one attribute, the key of a definition.
nb::capsule xla_handler(bool is_cuda);

// The kernel writes into given tensors. `arguments` and `results` have an item for each of its slots: None for XLA's
// next buffer, a constant, or the outer sizes and the items of a ragged tensor. `context` follows an error's message.
// Unless `reword` is None, a call that has failed takes the GIL, and reports what that gives for the message.
void define_xla_call(const std::string& key, const Kernel& kernel, nb::handle arguments, nb::handle results,
                     std::string context, nb::object reword);

}  // namespace ksc::python
