"""Reads what nvcc makes of generated headers. No GPU is needed."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, KscTest

HERE = Path(__file__).parent
NVCC = shutil.which(os.environ.get("NVCC", "nvcc"))
STRICT = ["-std=c++20", "-Werror", "all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
BOTH = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
ACTIVATIONS = ["vrelu3", "vgelu", "vtanh_gelu", "vsilu", "vmish"]
SKIPPED = 77


class Nvcc(KscTest):
    def setUp(self):
        super().setUp()
        self.flags = [*STRICT, "-I.", f"-I{self.ksc('--include-dir').stdout.strip()}"]

    def nvcc(self, *arguments):
        command = [NVCC, *self.flags, *arguments]
        finished = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(finished.returncode, 0, finished.stderr[:4000])
        return finished.stderr

    def kernels(self, source, names, *flags):
        """For each function, the PTX of each of its kernels. The whole is left in unit.ptx."""
        self.ksc("build", source, "-o", "unit.cuh", *flags, *(word for name in names for word in ("--export", name)))
        self.write("unit.cu", '#include "unit.cuh"\n')
        self.nvcc("-arch=sm_80", "-ptx", "unit.cu")
        entries = re.findall(r"\.entry (\w+)\((.*?)^\}", self.read("unit.ptx"), re.DOTALL | re.MULTILINE)
        patterns = {name: r"\df\d+_" + "_".join(re.findall(r"\w+", name)) + r"_\d+E" for name in names}
        return {name: [ptx for symbol, ptx in entries if re.search(patterns[name], symbol)] for name in names}

    def test_the_code_of_kernels(self):
        maps = [*ACTIVATIONS, *(f"[{mode} {name}]" for mode in ("rev", "fwd") for name in ACTIVATIONS)]
        kernels = self.kernels(ROOT / "bench/cuda/models.ks", [*maps, "total"])
        for name in maps:
            with self.subTest(name):
                (ptx,) = kernels[name]
                self.assertEqual(len(re.findall(r"ld\.global(\.nc)?\.v4\.", ptx)), 2 if name.startswith("[") else 1)
                self.assertEqual(len(re.findall(r"st\.global\.v4\.", ptx)), 1)
                self.assertEqual(re.findall(r"\.local|\.f64|\bcall\b", ptx), [])

        (total,) = kernels["total"]
        self.assertTrue(re.search(r"shfl\.sync", total))
        self.assertTrue(re.search(r"ld\.global(\.nc)?\.v4\.", total))
        self.assertEqual(
            re.findall(r"\s((?:atom|red)\.\S+)", total), ["atom.global.inc.u32"]
        )  # Counts finished blocks.
        self.assert_no_spills("sm_80", "sm_90")

    def assert_no_spills(self, *architectures):
        for architecture in architectures:
            report = self.nvcc(f"-arch={architecture}", "-cubin", "-Xptxas=-v", "unit.ptx")
            frames = re.findall(r"Function properties for \S*\n\s*(.*)", report)
            self.assertEqual(set(frames), {"0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"})

    def test_row_kernels(self):
        source = f"""(import "{ROOT}/bench/kernels/rows.ks")
            (def soft Rows (x : Tensor 2 Float) (softmaxes (rows x)))
            (def norm Rows ((x : Tensor 2 Float) (g : Vec Float) (b : Vec Float)) (layer_norms (rows x) g b))
            (def loss Float ((x : Tensor 2 Float) (t : Vec Integer)) (mean_cross_entropy (rows x) t))"""
        kernels = self.kernels(self.write("dense.ks", source), ["soft", "norm", "[grad loss]", "rotary"])
        for name, (ptx,) in kernels.items():
            with self.subTest(name):
                for access in ("ld", "st"):
                    self.assertRegex(ptx, access + r"\.global(\.nc)?\.v4\.")
                self.assertNotRegex(ptx, r"\s(atom|red)\.\S*add\.f")
        self.assert_no_spills("sm_90")

    def test_fast_math_is_refused(self):
        self.kernels(ROOT / "bench/cuda/models.ks", ["vgelu"])
        command = [NVCC, *self.flags, "--use_fast_math", "-c", "unit.cu"]
        finished = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertNotEqual(finished.returncode, 0)
        self.assertIn("compile_without_use_fast_math", finished.stderr)

    def test_strict_floats_are_not_fused(self):
        self.write("f.ks", "(def f (Vec Float) (v : Vec Float) (map (lam (x : Float) (add (mul x x) 1.0)) v))")
        (strict,) = self.kernels("f.ks", ["f"], "--strict-float")["f"]
        self.assertNotIn("fma.", strict)
        self.assertEqual(strict.count("add.rn.f32"), strict.count("mul.f32"))

    def test_applications_compile_and_link(self):
        self.ksc("build", HERE / "interface.ks", "-o", "library.cuh", "--include", "bodies.cuh")
        self.ksc("build", ROOT / "tests/conformance/extensions/scalar_functions.ks", "-o", "maths.cuh")
        examples = ROOT / "examples/cuda"
        self.ksc("build", examples / "own_kernel.ks", "-o", "own.cuh", "--include", "cubes.cuh")
        self.write(
            "gamma.ks",
            "(def g (Vec Float) (v : Vec Float) (map (lam (x : Float) (mul (lgamma x) (pow (digamma x) 9))) v))",
        )
        self.ksc("build", "gamma.ks", "-o", "gamma.cuh", "--export", "[rev g]", "--namespace", "special")
        # One header in two translation units, beside others.
        self.write("second.cu", "".join(f'#include "{name}.cuh"\n' for name in ("library", "maths", "own", "gamma")))
        folders = [f"-I{folder}" for folder in (HERE, examples, ROOT / "tests/generated")]
        self.nvcc(*BOTH, "--expt-relaxed-constexpr", *folders, HERE / "interface.cu", "second.cu", "-lcublas")
        self.assertTrue((self.folder / "a.out").is_file())


if __name__ == "__main__":
    if NVCC is None:
        print("Skipped: there is no nvcc.")
        sys.exit(SKIPPED)
    unittest.main()
