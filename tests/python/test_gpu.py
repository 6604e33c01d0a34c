"""The package's side of a call on a GPU. The simulator stands in for the device, or else the CPU does."""

import contextlib
import ctypes
import struct
import tempfile
import weakref
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from shared import LIBRARY, PackageTest
from torch.testing import assert_close

import ksc
from ksc import _compiler, _native
from ksc._torch import device, execute

MEMORY = Path(__file__).parents[1] / "cuda/device_memory.cuh"
SOURCE = """
(def f (Tuple Float (Vec (Vec Float))) ((k : Float) (rows : Vec (Vec Float)) (keys : Vec Integer))
  (tuple (mul k (sum (gather (index 0 rows) keys))) (map (lam (row : Vec Float) (ts_scale k row)) rows)))
(def halves Float (x : Float) (if (lt x 1.0) x (mul (halves (div x 3.0)) (halves (div x 2.0)))))
(def deep (Vec Float) (v : Vec Float) (map (lam (x : Float) (halves x)) v))
"""
ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p
ctypes.pythonapi.PyCapsule_GetPointer.argtypes = ctypes.py_object, ctypes.c_char_p


class Simulated:
    """A library for the simulator, and memory of its device."""

    def __init__(self, folder, name, *flags, slots):
        program = _compiler.Program.read("f.ks", SOURCE.encode(), _compiler.Options(include=(str(MEMORY),)))
        program.write_library([f"--name={name}", "--backend=cuda-sim", *flags], path := f"{folder}/{name}.so")
        self.kernel = _native.Kernel(path, *slots, False)
        self.library = ctypes.CDLL(path)
        self.library.upload.restype = ctypes.c_void_p
        self.lent = weakref.WeakSet()

    def allocate(self, size):
        storage = Storage(self.library.upload(bytes(size), ctypes.c_size_t(size)))
        self.lent.add(storage)
        return storage

    def tensor(self, numbers, dtype=np.float32):
        host = np.array(numbers, dtype)
        address = self.library.upload(host.tobytes(), ctypes.c_size_t(host.nbytes))

        def lend(_self, **_):
            capsule = host.__dlpack__()
            ctypes.memmove(
                ctypes.pythonapi.PyCapsule_GetPointer(capsule, b"dltensor"), struct.pack("Pii", address, 2, 0), 16
            )
            return capsule

        return type("OnGpu", (), {"__dlpack__": lend})()

    def read(self, result):
        storage, offset, sizes = result
        host = np.empty(sizes, np.float32)
        self.library.download(
            ctypes.c_void_p(host.ctypes.data), ctypes.c_void_p(storage.address + offset), ctypes.c_size_t(host.nbytes)
        )
        return host.tolist()


class Storage:
    def __init__(self, address):
        self.address = address

    def data_ptr(self):
        return self.address


class InTheSimulator(PackageTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name

    def test_a_call_keeps_its_numbers_on_the_device_and_in_the_callers_memory(self):
        gpu = Simulated(self.folder, "f", "--cell=0", slots=("ttt", "tt"))
        rows = (2,), (gpu.tensor([1, 2]), gpu.tensor([3]))

        def call(keys, allocate=gpu.allocate):
            return gpu.kernel.call_on_gpu(
                _native.Exchange(), [gpu.tensor([2]), rows, gpu.tensor(keys, np.int64)], 0, allocate
            )

        total, (_, scaled) = call([1, 1])
        self.assertEqual([gpu.read(each) for each in (total, *scaled)], [[8], [2, 4], [6]])
        self.assertEqual(set(gpu.lent), {total[0], scaled[0][0]})
        with self.assertRaises(torch.OutOfMemoryError):
            call([0], mock.Mock(side_effect=torch.OutOfMemoryError))

    def test_a_bad_index_gives_nan_and_then_an_error(self):
        gpu = Simulated(self.folder, "f", slots=("ftt", "tt"))

        def call(keys):
            arguments = [2.0, gpu.tensor([[1, 2]]), gpu.tensor(keys, np.int64)]
            return gpu.kernel.call_on_gpu(_native.Exchange(), arguments, 0, gpu.allocate)

        self.assertTrue(all(np.isnan(gpu.read(result)).all() for result in call([0, 5])))
        with self.assertRaisesRegex(_native.Failure, "f.ks:3:.*index 5"):
            call([0])
        self.assertEqual(gpu.read(call([0])[0]), [2])

    def test_a_loop_on_the_host_is_a_warning_even_from_the_cache(self):
        for _ in range(2):
            with self.assertWarnsRegex(RuntimeWarning, "f.ks:5:.*runs on the host"):
                Simulated(self.folder, "deep", slots=("t", "t"))


class FromPytorch(PackageTest):
    @contextlib.contextmanager
    def on_a_fake_gpu(self, results):
        """Takes the CPU for a GPU, whose kernel gives those arrays."""

        def call_on_gpu(_exchange, _values, _stream, allocate):
            storages = [allocate(16 + result.nbytes) for result in results]
            for storage, result in zip(storages, results):
                ctypes.memmove(storage.data_ptr() + 16, result.tobytes(), result.nbytes)
            return [(storage, 16, result.shape) for storage, result in zip(storages, results)]

        with (
            mock.patch.object(execute, "device_of", return_value=torch.device("cpu")),
            mock.patch.object(device, "_architecture_of", return_value="sm_90"),
            mock.patch("torch.cuda.device") as entered,
            mock.patch("torch.cuda.current_stream", return_value=mock.Mock(cuda_stream=42)),
            mock.patch("ksc._kernels.load") as load,
        ):
            load.return_value.call_on_gpu.side_effect = call_on_gpu
            yield load
        entered.assert_called_with(torch.device("cpu"))

    def test_a_result_is_a_tensor_over_pytorchs_own_storage(self):
        x = torch.ones(3)
        with self.on_a_fake_gpu([np.arange(3, dtype=np.float32)]) as load:
            y = ksc.load(LIBRARY).waves(torch.tensor(2.0), x, x)
        assert_close(y, torch.arange(3.0))
        self.assertFalse(y._is_view())
        self.assertEqual(y.storage_offset(), 4)
        self.assertLessEqual({"--backend=cuda", "--architecture=sm_90", "--cell=0"}, set(load.call_args.args[1]))
        self.assertEqual(load.call_args.args[2:4], ("ttt", "t"))
        _, (k, *_), stream, _ = load.return_value.call_on_gpu.call_args.args
        self.assertEqual((k.shape, stream), ((1,), 42))

    def test_pytorchs_switches_are_followed(self):
        function, x = ksc.load(LIBRARY).waves, torch.ones(3)

        def switches():
            with self.on_a_fake_gpu([np.ones(3, np.float32)]) as load:
                function(2.0, x, x)
            return {"--deterministic", "--tf32"} & set(load.call_args.args[1])

        self.assertEqual(switches(), set())
        self.addCleanup(torch.use_deterministic_algorithms, False)
        torch.use_deterministic_algorithms(True)
        self.assertEqual(switches(), {"--deterministic"})
        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        torch.set_float32_matmul_precision("high")
        self.assertEqual(switches(), {"--deterministic", "--tf32"})

    def test_a_number_comes_back_in_a_tensor(self):
        with self.on_a_fake_gpu([np.array([7], dtype=np.float32)]) as load:
            total = ksc.load(LIBRARY).energy(torch.ones(3), torch.tensor([1]))
        assert_close(total, torch.tensor(7.0))
        self.assertEqual(load.call_args.args[2:4], ("tt", "t"))
