// ksc._native. Its types are written in ksc/_native.pyi.
#include <nanobind/stl/string.h>

#include "kernel.h"
#include "threads.h"
#include "xla.h"

NB_MODULE(_native, module) {
  using namespace ksc::python;
  // Kernels and exchanges live in caches until the process ends.
  nb::set_leak_warnings(false);

  const nb::exception<Failure> failure(module, "Failure");
  const nb::exception<Refusal> refusal(module, "Refusal", failure);
  nb::class_<Exchange>(module, "Exchange").def(nb::init<>()).def(nb::init<nb::handle>(), nb::arg("api").none());
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const std::string&, std::string, std::string, bool>())
      .def("call", &Kernel::call)
      .def("call_on_gpu", &Kernel::call_on_gpu)
      .def("release_memory", &Kernel::release_memory);
  module.def("use_openmp_of", use_openmp_of);
  module.def("xla_handler", xla_handler);
  module.def("define_xla_call", define_xla_call, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  watch_for_forks();
  set_main_thread(nb::cast<std::uintptr_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident")));
}
