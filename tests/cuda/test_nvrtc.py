"""Kernels go through NVRTC and the rest through the C++ compiler, with only what PyTorch's wheels bring."""

import ctypes
import importlib.util
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from dlpack import BindingTest, call, load, on_gpu
from harness import CXX

HERE = Path(__file__).parent
WHEELS = importlib.util.find_spec("nvidia")
FOLDERS = (
    [file.parents[1] for place in WHEELS.submodule_search_locations for file in Path(place).glob("*/lib/libnvrtc.so*")]
    if WHEELS
    else []
)
SKIPPED = 77
# A check on the device, a sum over the rows, a function of the gamma header, and a product.
SOURCE = """
(def f (Vec (Vec Float)) ((rows : Vec (Vec Float)) (gain : Vec Float) (keys : Vec Integer))
  (map (lam (key : Integer)
         (map2 (lam (pair : Tuple Float Float) (lgamma (mul pair))) (softmax (index key rows)) gain))
       keys))
(def square (Tensor 2 Float) (m : Tensor 2 Float) (matmul m m))
"""


def call_with_a_fake_runtime(runtime, library):
    load(Path(runtime), ctypes.RTLD_GLOBAL)
    bfloat16, int64 = (4, 16, 1, 0), (0, 64, 1, 0)
    rows, tangents = on_gpu(64, bfloat16, [40, 50], [1, 40]), on_gpu(64, bfloat16, [90, 50])
    library = load(Path(library))
    library.ksc_last_error.restype = ctypes.c_char_p
    status, _ = call(library, [rows, on_gpu(64, bfloat16, [50]), on_gpu(64, int64, [90]), tangents], 2)
    sys.exit(library.ksc_last_error().decode() if status else 0)


class Nvrtc(BindingTest):
    def setUp(self):
        super().setUp()
        # A PATH of the C++ compiler and its tools alone.
        (tools := self.folder / "tools").mkdir()
        for tool in (CXX[0], "as", "ld"):
            (tools / Path(tool).name).symlink_to(shutil.which(tool))
        self.environment |= {"KSC_CUDA_PATH": str(FOLDERS[0]), "PATH": str(tools), "NVCC": ""}

    def bind(self, *flags, **options):
        return super().bind(SOURCE, "--backend=cuda", *flags, **options)

    def test_each_kernel_that_the_host_launches_is_in_the_library(self):
        library = self.bind("--name=[rev f]", "--architecture=sm_90", "--elements=bfloat16")
        include = self.ksc("--include-dir").stdout.strip()
        flags = ["-shared", "-fPIC", f"-I{FOLDERS[0]}/include", f"-I{include}/ks/cuda/wheel"]
        subprocess.run([*CXX, *flags, HERE / "fake_runtime.cpp", "-o", self.folder / "fake.so"], check=True)
        command = [sys.executable, "-B", __file__, "--call", self.folder / "fake.so", library]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(finished.returncode, 0, finished.stderr)
        launched = finished.stdout.split()
        self.assertEqual((launched[0], launched[-1]), ("copy_strided_elements", "spoil"))
        self.assertIn("sum_copies", launched)
        self.assertTrue(any("rev_f" in name for name in launched), launched)

    def test_a_library_with_products_finds_the_wheels_cublas(self):
        library = load(self.bind("--name=square", "--architecture=sm_80"))
        self.assertEqual(library.ksc_version(), 1)
        self.assertRegex(Path("/proc/self/maps").read_text(encoding="utf-8"), r"nvidia/.*/libcublas\.so")

    def test_no_header_is_needed_but_those_of_the_runtime_and_cublas(self):
        """Other wheels, or a toolkit, may have put theirs where the compiler finds them."""
        needed = {"crt/host_defines.h", "nv/target"}
        include = Path(self.ksc("--include-dir").stdout.strip())
        flags = ["-std=c++20", "-DKS_KERNELS_APART", f"-I{include}", f"-I{include}/ks/cuda/wheel", "-xc++", "-H"]
        command = [*CXX, *flags, "-isystem", FOLDERS[0] / "include", "-fsyntax-only", "-"]
        source = '#include "ks/cuda/detail/products.h"'
        read = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stderr
        self.assertEqual(set(re.findall(r"/((?:crt|nv|cccl)/\S+)$", read, re.MULTILINE)), needed)

    def test_what_is_missing_is_named(self):
        self.assert_holds(self.bind("--name=square", "--architecture=sm_35", status=1), "libnvrtc", "sm_35")
        self.environment["KSC_CUDA_PATH"] = str(self.folder)
        self.assert_holds(self.bind("--name=square", "--architecture=sm_90", status=1), "`nvcc`", "NVRTC is missing")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        call_with_a_fake_runtime(*sys.argv[2:])
    if not FOLDERS:
        print("Skipped: this Python has no wheel of NVRTC.")
        sys.exit(SKIPPED)
    unittest.main()
