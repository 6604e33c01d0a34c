"""Generated headers beside Eigen, and under many threads."""

import unittest

from applications import HERE, LIBRARY, ApplicationTest
from harness import CXX


class Headers(ApplicationTest):
    def setUp(self):
        super().setUp()
        self.ksc("build", LIBRARY, "-o", "library.h")

    def test_eigen_needs_no_other_include_path(self):
        self.build_and_run(*CXX, "-std=c++20", "-march=native", HERE / "with_eigen.cpp")

    def test_an_application_keeps_its_own_eigen(self):
        self.write("Eigen/Core", "inline int own_eigen() { return 0; }")
        self.write("app.cpp", "#include <Eigen/Core>\nint main() { return own_eigen(); }")
        self.build_and_run(*CXX, "app.cpp")

    def test_threads_do_not_race_and_memory_stays_flat(self):
        counting = "-Wl,--wrap=_ZnwmSt11align_val_tRKSt9nothrow_t"
        self.build_and_run(*CXX, "-std=c++20", "-O1", "-fsanitize=thread", counting, HERE / "many_threads.cpp")

    def test_the_header_opens_with_its_interface(self):
        interface = self.read("library.h").partition("namespace ks::detail")[0]
        self.assert_holds(
            interface,
            "// Scales a vector.\n// scaled (k : Float) (v : (Vec Float)) -> (Vec Float)\n",
            "inline void scaled(float k, ks::View<const float, 1> v, ks::Out<float, 1> out);",
        )


if __name__ == "__main__":
    unittest.main()
