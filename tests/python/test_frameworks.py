"""One Python function has the same values, and first and second derivatives, under NumPy, PyTorch and JAX."""

import math

import jax
import numpy as np
import torch
from jax import numpy as jnp
from shared import PackageTest

import ksc


@ksc.function
def smoothed(x, rate):
    assert rate > 0, "the rate must be positive"
    levels = np.zeros(len(x) + 1)
    for i in range(len(x)):
        if x[i] > 0:
            levels[i + 1] = math.tanh(levels[i] + rate * x[i])
        else:
            levels[i + 1] = levels[i] * math.exp(x[i])
    return (levels**2).sum()


RATE = 0.7
POINTS = np.array([[0.5, -1.0, 2.0, 0.3], [1.5, 0.2, -0.4, -0.9]])
X = POINTS[0]
DIRECTION = np.array([1.0, -2.0, 0.5, 3.0])


def differences(function, x, step=1e-4):
    return np.array([(function(x + step * e) - function(x - step * e)) / (2 * step) for e in np.eye(len(x))])


def expected_at(x):
    """From the undecorated function alone."""

    def value(x):
        return smoothed.python(x, RATE)

    return value(x), differences(value, x), differences(lambda x: differences(value, x), x) @ DIRECTION


def f(x):
    return smoothed(x, RATE)


def by_autograd(function, x):
    x = torch.tensor(x, requires_grad=True)
    value = function(x)
    (gradient,) = torch.autograd.grad(value, x, create_graph=True)
    return value.detach(), gradient.detach(), torch.autograd.grad(gradient, x, torch.tensor(DIRECTION))[0]


def by_jax(x):
    return f(x), *jax.jvp(jax.grad(f), [x], [jnp.asarray(DIRECTION)])


class OneFunction(PackageTest):
    def assert_right(self, found, expected=None):
        for ours, theirs in zip(found, expected or expected_at(X), strict=True):
            np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-6, atol=1e-6)

    def test_numpy(self):
        self.assert_right([f(X), ksc.grad(smoothed)(X, RATE), ksc.hessian(smoothed)(X, RATE) @ DIRECTION])

    def test_pytorch(self):
        self.assert_right(by_autograd(f, X))

    def test_pytorch_compiled(self):
        # A compiled graph has no second backward pass, so the first derivative is in the graph.
        both = torch.compile(torch.func.grad_and_value(f), fullgraph=True, backend="aot_eager")
        x = torch.tensor(X, requires_grad=True)
        gradient, value = both(x)
        self.assert_right(
            [value.detach(), gradient.detach(), *torch.autograd.grad(gradient, x, torch.tensor(DIRECTION))]
        )

    def test_pytorch_exported(self):
        model = type("Model", (torch.nn.Module,), {"forward": lambda _, x: f(x)})()
        self.assert_right(by_autograd(torch.export.export(model, (torch.tensor(POINTS[1]),)).module(), X))

    def test_jax(self):
        with jax.enable_x64():
            x, points = jnp.asarray(X), jnp.asarray(POINTS)
            self.assert_right(by_jax(x))
            self.assert_right(jax.jit(by_jax)(x))
            for_each = [np.array(each) for each in zip(*map(expected_at, POINTS))]
            self.assert_right(jax.jit(jax.vmap(by_jax))(points), for_each)
            self.assert_right(jax.lax.scan(lambda _, x: (None, by_jax(x)), None, points)[1], for_each)

            def total(points):
                return jax.lax.scan(lambda total, x: (total + f(x), None), 0.0, points)[0]

            self.assert_right(jax.jvp(jax.grad(total), [points], [jnp.tile(DIRECTION, (2, 1))]), for_each[1:])

    def test_an_error_inside_xla_names_the_python_line(self):
        with (
            jax.enable_x64(),
            self.assertRaisesRegex(jax.errors.JaxRuntimeError, "test_frameworks.py:16:.*the rate must be positive"),
        ):
            jax.jit(smoothed)(X, -1.0).block_until_ready()
