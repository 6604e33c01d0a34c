"""What a test needs to call a library that `ksc bind` has written."""

import ctypes
import os
import subprocess
from ctypes import POINTER, addressof, c_int, c_int64, c_uint8, c_void_p

from harness import KscTest

CUDA = 2


class Tensor(ctypes.Structure):
    """A DLTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", c_uint8 * 4),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_int64),
    )


def on_gpu(data, dtype, sizes, strides=None):
    axes = c_int64 * len(sizes)
    return Tensor(data, (CUDA, 0), len(sizes), dtype, axes(*sizes), axes(*strides) if strides else None)


def load(path, mode=ctypes.RTLD_LOCAL):
    with path.open("rb") as file:
        return ctypes.CDLL(f"/proc/self/fd/{os.dup(file.fileno())}", mode)  # The loader would expand `$HOME`.


def call(library, tensors, result_count):
    """The status, and the results."""
    results = [POINTER(Tensor)() for _ in range(result_count)]
    places = [c_void_p(addressof(each)) for each in tensors + results]
    return library.ksc_call((c_void_p * len(places))(*map(addressof, places)), None), results


class BindingTest(KscTest):
    def bind(self, source, *flags, status=0):
        library = self.folder / "bound.so"
        command = [self.program, "bind", "--path=f.ks", f"--library={library}", *flags]
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True, "text": True}
        finished = subprocess.run(command, input=source, check=False, **options)
        self.assertEqual(finished.returncode, status, finished.stderr)
        return finished.stderr if status else library
