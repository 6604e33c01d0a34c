"""On a GPU, a call behaves as one of PyTorch's own operators does."""

import os
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import torch
from torch.nn import functional as F
from torch.testing import assert_close

import ksc

SOURCE = """
(import "nn.ks")
(def activate (Vec Float) (v : Vec Float) (map (lam (x : Float) (gelu x)) v))
(def pick (Vec Float) ((v : Vec Float) (keys : Vec Integer)) (gather v keys))
(def product (Tensor 2 Float) ((a : Tensor 2 Float) (b : Tensor 2 Float)) (matmul a b))
(def loss Float ((scale : Float) (x : Tensor 2 Float) (w : Tensor 2 Float))
  (mul scale (sum (map (lam (row : Vec Float) (logsumexp row)) (rows (matmul x w))))))
"""
ours = ksc.compile(SOURCE)
CYCLES_OF_A_PAUSE = 10**9


def normal(*shape):
    return torch.randn(shape, device="cuda")


def their_loss(scale, x, w):
    return scale * (x @ w).logsumexp(1).sum()


def leaves():
    return [normal(*shape).requires_grad_() for shape in ((), (300, 70), (70, 50))]


def step(loss, inputs):
    value = loss(*inputs)
    return [value.detach(), *torch.autograd.grad(value, inputs)]


def agree(found, expected):
    assert_close(found, expected, rtol=1e-3, atol=1e-3)


class InsidePytorch(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.addCleanup(torch.cuda.synchronize)

    def test_memory_is_pytorchs(self):
        x = normal(1 << 22)
        ours.activate(x)
        before = torch.cuda.memory_allocated()
        y = ours.activate(x)
        self.assertAlmostEqual(torch.cuda.memory_allocated() - before, y.nbytes, delta=1 << 21)
        del y
        self.assertEqual(torch.cuda.memory_allocated(), before)

    def test_running_out_of_memory_is_pytorchs_error(self):
        with self.assertRaises(torch.cuda.OutOfMemoryError):
            ours.product(torch.ones(1 << 19, 1).cuda(), torch.ones(1, 1 << 19).cuda())
        assert_close(ours.product(torch.ones(2, 1).cuda(), torch.ones(1, 2).cuda()), torch.ones(2, 2).cuda())

    def test_a_call_goes_on_the_current_stream_and_does_not_wait(self):
        inputs = leaves()
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            stream.wait_stream(torch.cuda.default_stream())
            step(ours.loss, [2 * leaf for leaf in inputs])
            torch.cuda._sleep(CYCLES_OF_A_PAUSE)
            late = [2 * leaf for leaf in inputs]
            found = step(ours.loss, late)
            self.assertFalse(stream.query())
            agree(found, step(their_loss, late))

    def test_record_stream_protects_a_result(self):
        x = normal(1 << 20)
        y, other = ours.activate(x), torch.cuda.Stream()
        other.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(other):
            torch.cuda._sleep(CYCLES_OF_A_PAUSE)
            copy = y.clone()
        y.record_stream(other)
        del y
        ours.activate(-x)
        other.synchronize()
        agree(copy, F.gelu(x))

    def test_a_graph_captures_both_passes(self):
        step(ours.loss, leaves())
        inputs = leaves()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            found = step(ours.loss, inputs)
        for _ in range(3):
            for leaf in inputs:
                leaf.detach().normal_()
            graph.replay()
            agree(found, step(their_loss, [leaf.detach().requires_grad_() for leaf in inputs]))

    def test_torch_compile_with_graphs(self):
        compiled = torch.compile(lambda *inputs: ours.loss(*inputs) + 0, mode="reduce-overhead", fullgraph=True)
        for _ in range(4):
            inputs = leaves()
            agree(step(compiled, inputs), step(their_loss, inputs))

    def test_narrow_tensors_are_not_copied(self):
        for dtype in torch.bfloat16, torch.float16:
            x = normal(1 << 22).to(dtype)
            torch.cuda.reset_peak_memory_stats()
            before = torch.cuda.memory_allocated()
            y = ours.activate(x)
            self.assertLess(torch.cuda.max_memory_allocated() - before, 1.5 * y.nbytes)
            assert_close(y, F.gelu(x))
            a = torch.randint(-3, 4, (64, 64)).cuda().to(dtype)
            assert_close(ours.product(a, a), a @ a)

    def test_tf32_only_when_pytorch_allows_it(self):
        a = normal(512, 512)

        def error():
            return float((ours.product(a, a) - a.double() @ a.double()).abs().max())

        self.assertLess(error(), 1e-3)
        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        torch.set_float32_matmul_precision("high")
        self.assertGreater(error(), 1e-3)
        self.assertLess(error(), 1e-1)

    def test_a_deterministic_scatter_repeats(self):
        v, keys, seed = normal(100).requires_grad_(), torch.randint(100, (1 << 20,)).cuda(), normal(1 << 20)
        expected = torch.zeros(100, dtype=torch.double).cuda().index_add(0, keys, seed.double()).float()
        self.addCleanup(torch.use_deterministic_algorithms, False)
        torch.use_deterministic_algorithms(True)
        first, *rest = (torch.autograd.grad(ours.pick(v, keys), v, seed)[0] for _ in range(5))
        assert_close(first, expected)
        self.assertTrue(all(torch.equal(first, each) for each in rest))

    def test_a_bad_index_gives_nan_and_then_an_error_in_any_thread(self):
        v, good = normal(5), torch.tensor([4, 0]).cuda()
        self.assertTrue(ours.pick(v, torch.tensor([1, 5]).cuda()).isnan().all())
        with ThreadPoolExecutor() as pool, self.assertRaisesRegex(ksc.Error, r":4:.*index 5"):
            pool.submit(ours.pick, v, good).result()
        assert_close(ours.pick(v, good), v[good])

    def test_a_first_call_needs_no_nvcc(self):
        x = normal(1000)
        with tempfile.TemporaryDirectory() as cache:
            with mock.patch.dict(os.environ, KSC_CACHE_DIR=cache, PATH=os.defpath):
                start = time.perf_counter()
                y = ksc.compile(SOURCE).activate(x)
            print(f"From source to a launch: {time.perf_counter() - start:.2f} s")
        agree(y, F.gelu(x))


if __name__ == "__main__":
    unittest.main()
