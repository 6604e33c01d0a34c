"""Compiles C++ applications against generated headers, and runs them."""

import platform
import subprocess
import unittest
from pathlib import Path

from harness import ACTIVATIONS, CXX, KscTest

HERE = Path(__file__).parent
STRICT = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
SANITIZE = ["-O1", "-fsanitize=address"]
INSTRUCTION_SETS = {"sse2": "x86-64", "avx2": "x86-64-v3", "avx512vl": "x86-64-v4"}


class Headers(KscTest):
    def compile(self, source, *flags):
        include = self.ksc("--include-dir").stdout.strip()
        command = [*CXX, *STRICT, *flags, "-I", include, "-I", self.folder, "-I", HERE, HERE / source, "-o", "app"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def run_application(self, source, *flags):
        compiled = self.compile(source, *flags)
        self.assertEqual(compiled.returncode, 0, compiled.stderr[:4000])
        finished = subprocess.run([self.folder / "app"], capture_output=True, text=True, check=False)
        self.assertEqual((finished.returncode, finished.stderr), (0, ""))

    def run_on_every_instruction_set(self, source):
        if platform.machine() != "x86_64":
            self.run_application(source, *SANITIZE)
        features = Path("/proc/cpuinfo").read_text().split()
        for feature, level in INSTRUCTION_SETS.items():
            if feature in features:
                with self.subTest(level):
                    self.run_application(source, *SANITIZE, f"-march={level}")

    def build_activations(self):
        exports = [word for name in ("vrelu3", "vgelu") for word in ("--export", name, "--export", f"[rev {name}]")]
        self.ksc("build", ACTIVATIONS, "-o", "activations.h", *exports, "--export", "gelu", "--export", "[rev gelu]")

    def test_every_length_and_alignment(self):
        self.build_activations()
        self.run_on_every_instruction_set("lengths.cpp")

    def test_the_kernel_of_matrix_products(self):
        self.run_on_every_instruction_set("product_kernel.cpp")

    def test_fast_math_is_refused(self):
        self.build_activations()
        self.assertIn("-ffast-math", self.compile("lengths.cpp", "-ffast-math", "-fsyntax-only").stderr)
        self.write("tiny.cpp", '#include "ks/ks.h"\nint main() {}')
        for flags in (
            "-fassociative-math -fno-signed-zeros -fno-trapping-math",
            "-ffast-math -fno-finite-math-only",
            "-freciprocal-math",
            "-fno-signed-zeros",
        ):
            self.assertIn("IEEE 754", self.compile(self.folder / "tiny.cpp", "-O2", *flags.split()).stderr)
        self.run_application(self.folder / "tiny.cpp", "-O2", "-fno-math-errno", "-fno-trapping-math")

    def test_the_interface(self):
        self.ksc("build", HERE / "interface.ks", "-o", "library.h", "--include", "bodies.h")
        self.run_application("interface.cpp", "-O2", "-march=native", "-fopenmp")

    def test_matrix_products(self):
        exports = ["--export", "[grad loss]", "--wrt", "first,second,table"]
        self.ksc("build", HERE / "products.ks", "-o", "products.h", *exports)
        self.run_application("products.cpp", "-O1", "-march=native", "-fopenmp")


if __name__ == "__main__":
    unittest.main()
