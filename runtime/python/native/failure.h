#pragma once

#include <stdexcept>

namespace ksc::python {

// A status other than KS_OK, or a library that does not load.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The arguments are not fit to pass as they are, and the function has not run.
struct Refusal : Failure {
  using Failure::Failure;
};

}  // namespace ksc::python
