"""The handler for CUDA. The simulator stands in for the device, and xla_caller.cpp for XLA."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import jax
import numpy as np
from shared import PackageTest

import ksc
from ksc._jax import lowering
from ksc._operator import Gpu

HERE = Path(__file__).parent
SIMULATOR = "--backend=cuda-sim", f"--include={HERE.absolute().parent}/cuda/device_memory.cuh"
SOURCE = """
(def f (Tuple Float (Vec (Vec Float))) ((k : Float) (rows : Vec (Vec Float)) (keys : Vec Integer) (first : Integer))
  (tuple (mul k (sum (gather (index first rows) keys))) (map (lam (row : Vec Float) (ts_scale k row)) rows)))
"""
ARGUMENTS = np.float32(2), [np.float32([1, 2]), np.float32([3])], np.int64([1, 1]), np.int64(0)
ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)
RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Buffer(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_char_p),
        ("rank", ctypes.c_int64),
        ("dims", ctypes.POINTER(ctypes.c_int64)),
    )


class InTheSimulator(PackageTest):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++20", "-shared", "-fPIC"]
            subprocess.run(
                [*compiler, f"-I{jax.ffi.include_dir()}", HERE / "xla_caller.cpp", "-o", f"{folder}/xla.so"], check=True
            )
            cls.xla = ctypes.CDLL(f"{folder}/xla.so")
        cls.xla.call.restype = ctypes.c_char_p

        function = ksc.compile(SOURCE).f
        flags, load = Gpu.flags, ksc._native.Kernel

        def open_too(path, *slots):
            cls.gpu = ctypes.CDLL(path)
            return load(path, *slots)

        traced = jax.jit(function).trace(*ARGUMENTS)
        with (
            mock.patch.object(lowering, "_architecture", return_value="sm_90"),
            mock.patch.object(Gpu, "flags", lambda gpu: [*SIMULATOR, *flags(gpu)[2:]]),
            mock.patch.object(ksc._native, "Kernel", open_too),
        ):
            cls.text = traced.lower(lowering_platforms=("cuda",)).as_text()
        cls.gpu.upload.restype = ctypes.c_void_p

    def upload(self, data):
        return self.gpu.upload(data, ctypes.c_size_t(len(data)))

    def call(self, keys, has_memory=True):
        """Gives the message and the results."""
        self.lent, self.returned = [], []

        def allocate(size):
            self.lent.append((self.upload(bytes(size)), size))
            return self.lent[-1][0] if has_memory else None

        k, rows, _, first = ARGUMENTS
        arguments, results = [k, *rows, np.int64(keys), first], [np.zeros(each.shape, "f") for each in (k, *rows)]
        buffers = [
            Buffer(self.upload(a.tobytes()), a.dtype.name.encode(), a.ndim, (ctypes.c_int64 * a.ndim)(*a.shape))
            for a in (*arguments, *results)
        ]
        message = self.xla.call(
            ctypes.c_void_p(capsule_pointer(ksc._native.xla_handler(True), None)),
            self.text.split('key = "')[1].split('"')[0].encode(),
            (Buffer * len(buffers))(*buffers),
            len(arguments),
            len(results),
            ALLOCATE(allocate),
            RELEASE(lambda *block: self.returned.append(block)),
        )
        for result, buffer in zip(results, buffers[len(arguments) :]):
            self.gpu.download(*map(ctypes.c_void_p, (result.ctypes.data, buffer.data, result.nbytes)))
        return message.decode(), [result.tolist() for result in results]

    def test_results_go_into_xlas_buffers_and_temporaries_come_from_its_allocator(self):
        self.assertEqual(self.call([1, 1]), ("", [8, [2, 4], [6]]))
        self.assertTrue(self.lent)
        self.assertCountEqual(self.returned, self.lent)
        self.assertIn("memory", self.call([1, 1], has_memory=False)[0])

    def test_a_bad_index_gives_nan_and_then_an_error(self):
        message, (total, *_) = self.call([0, 5])
        self.assertEqual((message, np.isnan(total)), ("", True))
        self.assertRegex(self.call([0, 0])[0], "<source>:3:.*index 5")
        self.assertEqual(self.call([0, 0])[1][0], 4)
