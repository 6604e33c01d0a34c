"""Decorated functions on PyTorch's tensors, and PyTorch's spellings in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from comparing import Comparison, assert_same, interpret
from torch.nn import functional
from torch.testing import assert_close

import ksc

X = torch.linspace(-1, 2, 12, dtype=torch.float64)


@ksc.function
def decay(x, rate):
    state, total = np.zeros(2), 0
    for value in x:
        state[0] = state[0] * rate + np.sin(value)
        state[1] += state[0] ** 2
        total += state[1]
    return total


@dataclass
class Line:
    slope: torch.Tensor
    options: dict


class Fit(NamedTuple):
    values: torch.Tensor
    line: Line


@ksc.function
def fit(line, x):
    return Fit(line.slope * x + line.options["shift"], Line(line.slope.sum(), {"count": None}))


class Frameworks(Comparison):
    def test_values_and_derivatives_are_those_under_numpy(self):
        x = X.clone().requires_grad_()
        assert_close(decay(x, 0.5).item(), decay.python(X.numpy(), 0.5))
        (slope,) = torch.autograd.grad(decay(x, 0.5), x, create_graph=True)
        assert_close(slope.detach().numpy(), interpret(ksc.grad(decay), X.numpy(), 0.5))
        (curvature,) = torch.autograd.grad(slope[0], x)
        assert_close(curvature.numpy(), interpret(ksc.hessian(decay), X.numpy(), 0.5)[0])

    def test_compiled_and_exported(self):
        class Model(torch.nn.Module):
            def forward(self, x):
                return decay(2 * x, rate=0.5)

        x = X.clone().requires_grad_()
        compiled = torch.compile(Model(), fullgraph=True, dynamic=True, backend="aot_eager")
        assert_close(torch.autograd.grad(compiled(x), x), torch.autograd.grad(Model()(x), x))
        assert_close(compiled(x[:10]), Model()(x[:10]))
        assert_close(torch.export.export(Model(), (X,)).module()(X), Model()(X))

    def test_structures_pass_through_a_graph(self):
        def run(x):
            result = fit(Line(x, {"shift": 1.0}), x)
            return result.values * result.line.slope

        assert_close(torch.compile(run, fullgraph=True, backend="aot_eager")(X), (X * X + 1) * X.sum())

    def test_the_parameters_of_a_module_get_their_slopes(self):
        class Layer(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.Sequential(torch.nn.Linear(12, 2, dtype=torch.float64), torch.nn.Tanh())

            def forward(self, x):
                return self.layers(x).sum(dim=0) + self.layers[0].bias[1]

        layer = Layer()
        found, expected = (torch.autograd.grad(f(X), layer.parameters()) for f in (ksc.function(layer), layer))
        assert_close(found, expected)

    def test_spellings(self):
        def spellings(v, m):
            n = v.size(0)
            made = torch.zeros(n, 2) + torch.ones((2,), dtype=v.dtype), torch.arange(n), torch.eye(2), v.new_zeros(2)
            each = torch.sigmoid(v), v.exp(), v.clamp(min=0), v.abs().pow(0.5), functional.gelu(v), torch.relu(v)
            sums = (
                m.sum(dim=1, keepdim=True),
                torch.mean(m, 0),
                tuple(m.max(dim=0)),
                torch.var(m),
                torch.logsumexp(m, 1),
            )
            views = v.view(3, -1), m.permute(1, 0), v.unsqueeze(0).expand(2, -1), torch.transpose(m, 0, 1), m.t()
            joined = (
                torch.cat([m, m], dim=1),
                torch.stack((v, v)),
                torch.flip(m, (0,)),
                torch.roll(v, 2),
                v.detach().clone(),
            )
            order = tuple(torch.sort(m, dim=1, descending=True)), torch.gather(m, 1, torch.argsort(m)[:2, :2])
            algebra = torch.linalg.norm(m, dim=1), torch.einsum("ij,kj->ik", m, m), functional.softmax(m, dim=-1)
            return made, each, sums, views, joined, order, algebra, torch.where(v > 0, v, 0.0), torch.max(v, -v)

        m = torch.sin(X * 7).reshape(3, 4)
        expected = torch.utils._pytree.tree_map(lambda each: each.numpy(), spellings(X, m))
        assert_same(interpret(spellings, X.numpy(), m.numpy()), expected)
