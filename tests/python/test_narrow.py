"""Tensors of 16-bit Floats give the float32 result, rounded once."""

from pathlib import Path
from unittest import mock

import numpy as np
import torch
from shared import PackageTest, m, swish
from torch.autograd import forward_ad
from torch.testing import assert_close

import ksc
from ksc import _native
from ksc._torch import execute

layers = ksc.load(Path(__file__).with_name("layers.ks"))
own = ksc.load(Path(__file__).with_name("narrow.ks"))
BOTH = (torch.bfloat16, torch.float16)


def samples(dtype, *shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator).to(dtype) for shape in shapes]


def results_and_gradients(function, arguments, dtype):
    leaves = [each.detach().requires_grad_() for each in arguments]
    results = function(*leaves)
    results = results if isinstance(results, list) else [results]
    seeds = samples(dtype, *(each.shape for each in results))
    return [*results, *torch.autograd.grad(results, leaves, [seed.to(leaves[0].dtype) for seed in seeds])]


class Narrow(PackageTest):
    def check(self, function, *shapes, dtype=torch.bfloat16):
        arguments = samples(dtype, *shapes)
        wide = results_and_gradients(function, [each.float() for each in arguments], dtype)
        narrow = results_and_gradients(function, arguments, dtype)
        assert_close(narrow, [each.to(dtype) for each in wide], rtol=0, atol=0)

    def test_every_element_rounds_as_pytorch_does(self):
        for dtype in BOTH:
            every = torch.arange(-(2**15), 2**15).short().view(dtype)
            for factor in (1.0, 1.5, 2.0**-9, 3.0):  # A half more, or less than the least normal, makes ties.
                expected = (every.float() * factor).to(dtype)
                assert_close(own.scaled(every, factor), expected, rtol=0, atol=0, equal_nan=True)

    def test_numpy_has_float16(self):
        x = np.arange(1, 38, dtype=np.float16) / 7
        for view in (x, x[1:], x[::-3], x[:0]):
            result = own.scaled(view, 1.1)
            self.assertEqual(result.dtype, np.float16)
            np.testing.assert_array_equal(result, own.scaled(view.astype(np.float32), 1.1).astype(np.float16))

    def test_a_pytorch_without_the_quick_exchange(self):
        with mock.patch.object(execute, "EXCHANGE", _native.Exchange(None)):
            for dtype in BOTH:
                (x,) = samples(dtype, 5)
                assert_close(own.scaled(x, 2.0), 2 * x)

    def test_a_tangent_may_be_wider_than_its_primal(self):
        (x,) = samples(torch.bfloat16, 5)
        with forward_ad.dual_level():
            assert_close(forward_ad.unpack_dual(own.scaled(forward_ad.make_dual(x, x.float()), 2.0)).tangent, 2 * x)

    def test_elementwise_at_odd_sizes(self):
        for dtype in BOTH:
            for shape in (0, 1, 15, 17, (3, 43), 100_003):
                self.check(swish, shape, dtype=dtype)

    def test_rows_with_kept_sums(self):
        for rows, columns in ((1, 1), (37, 3), (67, 131)):
            self.check(own.norms, (rows, columns), columns, columns)

    def test_rows_in_lanes(self):
        for shape in ((37, 3), (35, 41)):
            self.check(own.decays, shape, dtype=torch.float16)

    def test_a_product(self):
        for rows, inputs, outputs in ((5, 3, 4), (67, 33, 45)):
            self.check(layers.dense, (rows, inputs), (outputs, inputs), outputs)

    def test_a_stack_of_layers(self):
        def deep(x, first, second, *biases):
            return layers.deep(x, ([first, second], list(biases)))

        self.check(deep, (67, 33), (45, 33), (19, 45), 45, 19)

    def test_ragged_rows(self):
        self.check(lambda *rows: m.squared_rows(list(rows)), 3, 0, 37, 1)
        self.check(lambda *rows: own.decays(list(rows)), *range(40), dtype=torch.float16)

    def test_repeated_indices_add_in_32_bits(self):
        keys = torch.arange(3001) % 3
        self.check(lambda table: m.energy(table, keys), 5)
