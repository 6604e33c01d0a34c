#include "kernel.h"

#include <dlfcn.h>

#include <cstring>
#include <optional>
#include <utility>

#include "threads.h"

namespace ksc::python {
namespace {

using Sizes = std::vector<std::int64_t>;

template <class T>
T* symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw Failure(std::string("a compiled library lacks ") + name);
  return reinterpret_cast<T*>(address);
}

struct Slot {
  SlotValue value{};
  void* place = &value;  // C takes a result's address.
  std::unique_ptr<Borrowed> borrowed;
  Shared result;

  void read(char kind, nb::handle argument, const Exchange& exchange) {
    if (kind == 't') {
      value.tensor = &(borrowed = exchange.borrow(argument))->tensor;
    } else {
      value = read_scalar(kind, argument);
    }
  }

  void own_result() {
    result = Shared(&value.result->dl_tensor, [managed = value.result](const DLTensor*) { managed->deleter(managed); });
  }

  nb::object scalar(char kind) const {
    switch (kind) {
      case 'f': return nb::float_(value.single);
      case 'd': return nb::float_(value.number);
      case 'i': return nb::int_(value.integer);
      case 'b': return nb::bool_(value.truth);
      default:
        return nb::steal(PyUnicode_DecodeUTF8(value.text, static_cast<Py_ssize_t>(std::strlen(value.text)), "replace"));
    }
  }
};

// Makes a tensor a vector. `sizes` are those that it had, and that any tensor before it had.
void flatten(Borrowed& borrowed, std::optional<Sizes>& sizes) {
  if (sizes && *sizes != borrowed.sizes) throw Refusal("the arguments differ in shape");
  std::int64_t count = 1;
  bool is_contiguous = true;
  for (std::size_t axis = borrowed.sizes.size(); axis-- > 0; count *= borrowed.sizes[axis])
    is_contiguous &= borrowed.strides.empty() || borrowed.strides[axis] == count || borrowed.sizes[axis] == 1;
  if (!is_contiguous && count > 0) throw Refusal("an argument is not contiguous");
  sizes = std::exchange(borrowed.sizes, {count});
  borrowed.tensor.ndim = 1;
  borrowed.tensor.shape = borrowed.sizes.data();
  borrowed.tensor.strides = nullptr;
}

}  // namespace

SlotValue read_scalar(char letter, nb::handle argument) {
  switch (letter) {
    case 'f': return {.single = static_cast<float>(nb::cast<double>(argument))};
    case 'd': return {.number = nb::cast<double>(argument)};
    case 'i': return {.integer = nb::cast<std::int64_t>(argument)};
    case 'b': return {.truth = nb::cast<bool>(argument)};
    default: return {.text = nb::cast<const char*>(argument)};
  }
}

Kernel::Kernel(const std::string& path, std::string inputs, std::string outputs, bool is_elementwise)
    : inputs_(std::move(inputs)), outputs_(std::move(outputs)), is_elementwise_(is_elementwise) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Failure(dlerror());
  if (symbol<int()>(library, "ksc_version")() != KS_C_VERSION) throw Failure("it is for another version of ksc");
  call_ = symbol<ks_status(void* const*, void*)>(library, "ksc_call");
  download_ = reinterpret_cast<decltype(download_)>(dlsym(library, "ksc_download"));
  last_error_ = symbol<const char*()>(library, "ksc_last_error");
  release_memory_ = symbol<void()>(library, "ksc_release_memory");
  *symbol<decltype(&run_chunks)>(library, "ksc_run_chunks") = run_chunks;
  *symbol<decltype(&stop_if_interrupted)>(library, "ksc_stop_if_interrupted") = stop_if_interrupted;
  interrupt_flag_ = static_cast<InterruptFlag*>(dlsym(library, "ksc_interrupt_flag"));
  if (void* set_allocator = dlsym(library, "ksc_set_allocator"))
    reinterpret_cast<void (*)(const ks_allocator*)>(set_allocator)(&DeviceMemory::kAllocator);
}

void Kernel::run_without_python(void* const* slots, void* stream) const {
  if (call_(slots, stream) != KS_OK) throw Failure(last_error_());
}

void Kernel::download(void* host, const void* device, std::size_t bytes, void* stream) const {
  if (download_ == nullptr) throw Failure("the function was not compiled for a GPU");
  if (download_(host, device, bytes, stream) != KS_OK) throw Failure(last_error_());
}

// Python's handler runs once the function has stopped. If it raises nothing, the function starts again.
void Kernel::run(void* const* slots, void* stream) const {
  for (;;) {
    {
      const nb::gil_scoped_release released;
      const InterruptWatch watch(interrupt_flag_);
      const ks_status status = call_(slots, stream);
      if (status == KS_OK) return;
      if (status == KS_INVALID_ARGUMENT) throw Refusal(last_error_());
      if (!watch.has_fired()) throw Failure(last_error_());
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

nb::list Kernel::call_on_gpu(const Exchange& exchange, nb::handle arguments, std::uintptr_t stream,
                             nb::handle allocate) const {
  Lender lender(allocate);
  try {
    return make_call(exchange, arguments, reinterpret_cast<void*>(stream), &lender);
  } catch (const Failure&) {
    lender.rethrow();
    throw;
  }
}

nb::list Kernel::make_call(const Exchange& exchange, nb::handle arguments, void* stream, const Lender* lender) const {
  if (nb::len(arguments) != inputs_.size()) throw Refusal("a kernel has the wrong number of arguments");
  std::vector<Slot> slots(inputs_.size() + outputs_.size());
  std::vector<void*> pointers(slots.size());
  std::optional<Sizes> sizes;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (k < inputs_.size()) slots[k].read(inputs_[k], arguments[k], exchange);
    if (is_elementwise_ && slots[k].borrowed) flatten(*slots[k].borrowed, sizes);
    pointers[k] = k < inputs_.size() ? slots[k].place : &slots[k].place;
  }

  run(pointers.data(), stream);

  Slot* const outputs = slots.data() + inputs_.size();
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    if (outputs_[k] == 't') outputs[k].own_result();
  }
  nb::list results;
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const Slot& slot = outputs[k];
    results.append(slot.result ? exchange.adopt(slot.result, sizes ? &*sizes : nullptr, lender)
                               : slot.scalar(outputs_[k]));
  }
  return results;
}

}  // namespace ksc::python
