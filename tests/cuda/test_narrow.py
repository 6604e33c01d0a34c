"""Kernels load and store 16-bit elements, which only the Python package's `ksc bind` asks for."""

import ctypes
import math
import os
import re
import shutil
import struct
import unittest
from ctypes import c_size_t, c_uint16, c_void_p
from pathlib import Path

from dlpack import BindingTest, call, load, on_gpu

NVCC = shutil.which(os.environ.get("NVCC", "nvcc"))
CODES = {"float16": 2, "bfloat16": 4}
# A map, a sum along each row, and a product.
SOURCE = """
(def f (Tuple (Vec Float) (Vec Float) (Tensor 2 Float)) ((v : Vec Float) (m : Tensor 2 Float))
  (let ((rows columns) (size m))
    (tuple (ts_scale 1.5 v)
           (build rows (lam (i : Integer) (sumbuild columns (lam (j : Integer) (index (tuple i j) m)))))
           (matmul m (transpose m)))))
"""


def rounded(elements, number):
    """The bits of the nearest element to a float that is in range."""
    if elements == "float16":
        return struct.unpack("H", struct.pack("e", number))[0]
    return round(struct.unpack("I", struct.pack("f", number))[0] / 2**16)


class Narrow(BindingTest):
    def bind(self, elements, *flags):
        return super().bind(SOURCE, "--name=f", f"--elements={elements}", *flags)

    def call(self, elements, *arguments):
        """Each argument is its sizes and its numbers. Gives the bits of each result."""
        header = Path(__file__).with_name("device_memory.cuh")
        library = load(self.bind(elements, "--backend=cuda-sim", f"--include={header}"))
        library.upload.restype = c_void_p
        dtype = CODES[elements], 16, 1, 0
        tensors = []
        for sizes, numbers in arguments:
            bits = (c_uint16 * len(numbers))(*(rounded(elements, number) for number in numbers))
            data = library.upload(bits, c_size_t(ctypes.sizeof(bits)))
            tensors.append(on_gpu(data, dtype, sizes))
        status, results = call(library, tensors, 3)
        self.assertEqual(status, 0)
        for tensor in (result.contents for result in results):
            self.assertEqual(tuple(tensor.dtype), dtype)
            bits = (c_uint16 * math.prod(tensor.shape[: tensor.ndim]))()
            library.download(bits, c_void_p(tensor.data), c_size_t(ctypes.sizeof(bits)))
            yield list(bits)

    def test_results_are_rounded_once(self):
        v = [(k % 255 - 127) * 2.0 ** (k % 31 - 24) for k in range(1003)]
        rows = [[(i * j) % 23 - 3 for j in range(301)] for i in range(37)]
        products = [sum(map(math.prod, zip(a, b))) for a in rows for b in rows]
        for elements in CODES:
            results = self.call(elements, ([len(v)], v), ([37, 301], [x for row in rows for x in row]))
            for bits, numbers in zip(results, ([1.5 * x for x in v], map(sum, rows), products), strict=True):
                self.assertEqual(bits, [rounded(elements, number) for number in numbers])

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_nvcc_moves_four_elements_at_once(self):
        self.environment |= {"NVCC": f"{NVCC} -arch=sm_80 --keep", "KSC_CACHE_DIR": "cache"}
        for elements in CODES:
            self.bind(elements, "--backend=cuda")
            ptx = self.read("library.ptx")
            for access in ("ld", "st"):
                self.assertTrue(re.search(access + r"\.global(\.nc)?\.(v4\.[ub]16|v2\.[ub]32)", ptx), access)
            self.assertEqual("cvt.rn.f16.f32" in ptx, elements == "float16")


if __name__ == "__main__":
    unittest.main()
