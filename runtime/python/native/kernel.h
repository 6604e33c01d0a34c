#pragma once

#include <string>

#include "exchange.h"
#include "interrupts.h"

namespace ksc::python {

union SlotValue {
  const DLTensor* tensor;
  DLManagedTensor* result;
  void* place;  // Of a scalar of the result.
  float single;
  double number;
  std::int64_t integer;
  bool truth;
  const char* text;
};

// For a slot with that letter. A String is borrowed.
SlotValue read_scalar(char letter, nb::handle argument);

// One compiled function, in a library that `ksc bind` wrote. The library is never unloaded, since results outlive it.
class Kernel {
 public:
  // `inputs` and `outputs` have a letter for each slot: a `t`ensor, `f`loat, `d`ouble, `i`nteger, `b`ool or `s`tring.
  // An elementwise kernel takes contiguous tensors of one shape as vectors, and gives its results that shape.
  Kernel(const std::string& path, std::string inputs, std::string outputs, bool is_elementwise);

  nb::list call(const Exchange& exchange, nb::handle arguments) const {
    return make_call(exchange, arguments, nullptr, nullptr);
  }
  // Each tensor of the result is as a Lender over `allocate` describes it.
  nb::list call_on_gpu(const Exchange& exchange, nb::handle arguments, std::uintptr_t stream,
                       nb::handle allocate) const;
  void release_memory() const { release_memory_(); }

  const std::string& inputs() const { return inputs_; }
  const std::string& outputs() const { return outputs_; }
  bool is_elementwise() const { return is_elementwise_; }
  // These two need no GIL, and cannot be interrupted. The second waits for the stream.
  void run_without_python(void* const* slots, void* stream) const;
  void download(void* host, const void* device, std::size_t bytes, void* stream) const;

 private:
  nb::list make_call(const Exchange& exchange, nb::handle arguments, void* stream, const Lender* lender) const;
  void run(void* const* slots, void* stream) const;

  std::string inputs_;
  std::string outputs_;
  bool is_elementwise_;
  ks_status (*call_)(void* const* slots, void* stream);
  ks_status (*download_)(void* host, const void* device, std::size_t bytes, void* stream);  // Null for most.
  const char* (*last_error_)();
  void (*release_memory_)();
  InterruptFlag* interrupt_flag_;  // Null if the function has no loop that could be long.
};

}  // namespace ksc::python
