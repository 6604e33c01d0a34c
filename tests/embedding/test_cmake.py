"""The installed CMake package, after the installation has been moved."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from applications import ApplicationTest
from harness import KSC, ROOT

CMAKE = os.environ.get("CMAKE", "cmake")

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(app LANGUAGES NONE)
find_package(ksc 0.1 REQUIRED)
ksc_add_library(numbers SOURCES a.ks EXPORT f "[grad f]=slope" WRT x NAMESPACE my::numbers)
"""


class Package(ApplicationTest):
    def setUp(self):
        super().setUp()
        # CMake's own generators cannot cope with the harness's `$`.
        self.folder = Path(tempfile.mkdtemp(prefix="ksc package "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.succeed(CMAKE, "--install", KSC.parents[1], "--prefix", "first")
        (self.folder / "first").rename(self.folder / "moved")

    def configure(self, source):
        self.succeed(CMAKE, "-S", source, "-B", "build", f"-DCMAKE_PREFIX_PATH={self.folder / 'moved'}")

    def test_the_curve_fit_example(self):
        self.configure(ROOT / "examples/curve_fit")
        self.succeed(CMAKE, "--build", "build")
        self.assertIn("amplitude 2.0, decay 0.5, frequency 3.0, phase 0.4", self.succeed("build/curve_fit"))

    def test_a_header_follows_its_sources_and_their_imports(self):
        self.write("CMakeLists.txt", PROJECT)
        self.configure(".")

        def build():
            return "Compiling numbers" in self.succeed(CMAKE, "--build", "build")

        source = '(import "an import.ks") (def f Float ((x : Float) (y : Float)) (mul (g x) {}))'
        self.write("a.ks", source.format("y"))
        self.write("an import.ks", "(def g Float (x : Float) x)")
        self.assertEqual((build(), build()), (True, False))
        header = "build/ksc/numbers/numbers.h"
        self.assert_holds(self.read(header), "namespace my::numbers", "float slope(float x, float y)")

        for file, text, sign in [
            ("a.ks", source.format("(sin y)"), "sin("),
            ("an import.ks", "(def g Float (x : Float) (tanh x))", "tanh("),
        ]:
            self.write(file, text)
            self.assertTrue(build())
            self.assertIn(sign, self.read(header))

    def test_names_and_paths_stay_text(self):
        self.write("it's $x $<y>/a.ks", "(def a$<b> Float (x : Float) x)")
        project = PROJECT.split("ksc_add_library")[0] + 'ksc_add_library(n SOURCES [=[{}/a.ks]=] EXPORT "a$<b>")'
        self.write("CMakeLists.txt", project.format("it's $x $<y>"))
        self.configure(".")
        self.succeed(CMAKE, "--build", "build")
        self.assertIn("float a__b_(float x)", self.read("build/ksc/n/n.h"))
        self.write("CMakeLists.txt", project.format("$(x)"))
        refusal = subprocess.run([CMAKE, "build"], cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        self.assertIn("cannot pass on a path", refusal.stderr)


if __name__ == "__main__":
    unittest.main()
