"""Decorated functions on JAX's arrays."""

import jax
import numpy as np
from comparing import interpret
from numpy.testing import assert_allclose
from shared import PackageTest

import ksc

X = np.linspace(-1, 2, 12, dtype=np.float32)


@ksc.function
def decay(x, options):
    state, total = 0.0, 0.0
    for value in x:
        assert value < 100, "too large"
        state = state * options["rate"] + np.sin(value)
        total += state**2
    return total


class Transformations(PackageTest):
    def test_values_and_derivatives_are_those_under_numpy(self):
        x, options = jax.numpy.asarray(X), {"rate": 0.5}
        value, slopes = jax.jit(jax.value_and_grad(decay, (0, 1)))(x, options)
        by_x, by_options = interpret(ksc.grad(decay, (0, 1)), X, options)
        assert_allclose(
            [value, slopes[1]["rate"], *slopes[0]], [decay.python(X, options), by_options["rate"], *by_x], 1e-4
        )
        _, curvature = jax.jvp(lambda x: jax.grad(decay)(x, options), (x,), (x,))
        assert_allclose(curvature, interpret(ksc.hessian(decay), X, options) @ X, 1e-3)

    def test_vmap_and_scan(self):
        batch, options = np.stack([X, 2 * X]), {"rate": 0.5}
        expected = [decay.python(x, options) for x in batch]
        assert_allclose(jax.vmap(decay, (0, None))(batch, options), expected, 1e-5)
        assert_allclose(jax.lax.scan(lambda _, x: (0, decay(x, options)), 0, batch)[1], expected, 1e-5)

    def test_an_error_is_at_its_line(self):
        with self.assertRaisesRegex(Exception, r"test_python_jax.py:\d+:9: error: too large"):
            jax.jit(lambda x: decay(x, {"rate": 0.5}))(X + 100).block_until_ready()
