"""`ksc build -o X.so`."""

import ctypes
import platform
import sys
import unittest

from applications import HERE, LIBRARY, ApplicationTest
from harness import CXX


class CInterface(ApplicationTest):
    def test_a_c_application(self):
        self.ksc("build", LIBRARY, "-o", "library.so")
        self.assert_holds(
            self.read("library_c.h"), "// Scales a vector.", "(k : Float) (v : (Vec Float)) -> (Vec Float)"
        )
        source = ["-x", "c", "-std=c99", HERE / "from_c.c", "-x", "none"]
        self.build_and_run(*CXX, "-fsanitize=address", *source, "library.so", "-Wl,-rpath,$ORIGIN")

    def test_a_library_for_cuda_in_the_simulator(self):
        self.write("ramp.ks", "(def ramp (Vec Float) (n : Integer) (build n (lam (i : Integer) (to_float i))))")
        self.write(
            "picked.ks", "(def picked (Vec Float) (v : Vec Float) (map (lam (x : Float) (index (to_integer x) v)) v))"
        )
        exports = [f"--export={name}" for name in ("ramp", "picked", "scaled", "pick")]
        self.ksc("build", LIBRARY, "ramp.ks", "picked.ks", "-o", "gpu.so", "--backend", "cuda-sim", *exports)
        self.build_and_run(*CXX, "-x", "c", HERE / "on_a_device.c", "-x", "none", "gpu.so", "-Wl,-rpath,$ORIGIN")

    def test_no_exception_of_an_external_function_crosses_the_boundary(self):
        self.write("a.ks", "(edef risky Float Float) (def f Float (x : Float) (risky x))")
        self.write(
            "risky.h", "namespace ks::external { inline double risky(double x) { return x < 0 ? throw 1 : x; } }"
        )
        self.ksc("build", "a.ks", "-o", "a.so", "--namespace", "my::lib", "--float", "64", "--include", "risky.h")
        library = ctypes.CDLL(self.folder / "a.so")
        library.my_lib_last_error.restype = ctypes.c_char_p
        result = ctypes.c_double()
        statuses = [library.my_lib_f(ctypes.c_double(x), ctypes.byref(result), None) for x in (0.1, -1)]
        self.assertEqual((statuses, result.value), ([0, 2], 0.1))
        self.assertIn(b"threw an exception", library.my_lib_last_error())

    @unittest.skipUnless(platform.machine() == "x86_64", "the check is for x86-64")
    def test_a_library_for_another_cpu_gives_an_error(self):
        # Only AMD's processors of before 2017 have XOP.
        self.environment["CXX"] = " ".join([*CXX, "-march=x86-64-v4", "-mxop"])
        self.write("a.ks", "(def f Float (x : Float) (exp x))")
        self.ksc("build", "a.ks", "-o", "a.so")
        library = ctypes.CDLL(self.folder / "a.so")
        library.a_last_error.restype = ctypes.c_char_p
        library.a_release_memory()
        self.assertEqual(library.a_f(ctypes.c_float(1), ctypes.byref(ctypes.c_float()), None), 2)
        self.assertIn(b"needs a CPU with", library.a_last_error())

    def test_a_forked_child_does_not_wait_for_its_parents_threads(self):
        self.write("a.ks", "(def f Float (n : Integer) (sumbuild n (lam (i : Integer) (sin (to_float i)))))")
        self.ksc("build", "a.ks", "-o", "a.so")
        self.environment["OMP_NUM_THREADS"] = "2"
        script = """if True:
            import ctypes, os, signal
            call = lambda: ctypes.CDLL("./a.so").a_f(ctypes.c_int64(10**6), None, None)
            assert call() == 0
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(call())
            assert os.wait()[1] == 0"""
        self.succeed(sys.executable, "-c", script)

    def test_what_c_cannot_express_is_refused(self):
        for source, cause in {
            "(def f Float (x : Float) x) (def f Integer (x : Integer) x)": "would both be `a_f` in C",
            "(def f (Vec Float) (v : Vec Float) v) (def f_into Float (x : Float) x)": "would both be `a_f_into` in C",
            "(def version Integer () 1)": "would both be `a_version` in C",
            "(def f Integer (v : Vec String) (size v))": "a tensor of Strings",
        }.items():
            with self.subTest(source):
                self.write("a.ks", source)
                self.assert_holds(self.ksc("build", "a.ks", "-o", "a.so", status=1).stderr, "a.ks:1:", cause)
                self.assertEqual([path.name for path in self.folder.iterdir()], ["a.ks"])


if __name__ == "__main__":
    unittest.main()
