"""Calls with PyTorch's tensors."""

from unittest import mock

import numpy as np
import torch
from shared import PackageTest, m, relu3
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

import ksc
from ksc import _native
from ksc._torch import execute

X = torch.linspace(-1, 2, 6, dtype=torch.float64)


class Tensors(PackageTest):
    def test_every_dtype(self):
        for dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
            x = X.to(dtype, copy=True).requires_grad_()
            y = m.waves(3, x, x)
            (slope,) = torch.autograd.grad(y.sum(), x)
            wide = x.double()
            assert_close(y, (3 * wide * wide.sin()).to(dtype))
            tolerance = 8 * torch.finfo(dtype).eps
            assert_close(slope, (3 * wide.sin() + 3 * wide * wide.cos()).to(dtype), rtol=tolerance, atol=tolerance)

    def test_every_layout(self):
        negated = torch.complex(X, X).conj().imag
        for x in (X[1::2], X[2].expand(4), X[:0], negated, torch.nn.Parameter(X)):
            assert_close(m.waves(1, x, x), x * x.sin())
        matrix = X.view(2, 3).t()
        assert_close(m.layer(matrix, X[:2]), (matrix @ X[:2]).tanh())
        assert_close(relu3(matrix), relu3(matrix.contiguous()))

    def test_a_contiguous_argument_is_not_copied(self):
        source = "(edef address Integer (Vec Float)) (def f Integer (v : Vec Float) (address v))"
        address = ksc.compile(source, include=[__file__.replace("test_tensors.py", "address.h")]).f
        self.assertEqual((address(X[1:]), address(X[1:].numpy())), (X[1:].data_ptr(),) * 2)

    def test_numbers_lists_and_arrays_join_tensors(self):
        assert_close(m.waves(X[0], X.tolist(), X), -X * X.sin())
        assert_close(m.waves(1, np.flip(X.numpy()), list(X)), X.flip(0) * X.sin())
        x = X[:2].float()
        assert_close(m.waves(1, [x[0], x[1].item()], x), x * x.sin())
        assert_close(m.energy(X, torch.tensor([5, 0], dtype=torch.int32)), torch.tensor(7.0, dtype=torch.float64))

    def test_a_pytorch_without_the_quick_exchange(self):
        x = X.clone().requires_grad_()
        with mock.patch.object(execute, "EXCHANGE", _native.Exchange(None)):
            assert_close(m.waves(1, x[::2], x[1::2]), x[::2] * x[1::2].sin())

    def test_results_are_on_the_device_of_the_arguments(self):
        with FakeTensorMode():
            here, there = torch.empty(3), torch.empty(3, device="cuda:0")
            self.assertEqual([m.waves(1, there, there).device, relu3(there).device], [there.device] * 2)
            with self.assert_fails("`x` is on the device cuda:0, but `w` is on cpu"):
                m.waves(1, here, there)

    def test_a_wrong_argument_is_named(self):
        for x, message in [
            (X.float(), "`x` has dtype torch.float32, but `w` has torch.float64"),
            (X.long(), "`x` has dtype torch.int64, but must hold floats"),
            (X[None], "`x` has rank 2"),
            (X[:4], "`x` of shape (4,)"),
            (X.to("meta"), "`x` is on the device meta, but `w` is on cpu"),
            (X.to_sparse(), "`x` is a sparse"),
        ]:
            with self.subTest(message), self.assert_fails(message):
                m.waves(1, X, x)
