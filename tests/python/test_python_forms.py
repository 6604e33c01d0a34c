"""The derivatives and other forms of Python functions."""

import math
import unittest
from dataclasses import dataclass

import numpy as np
from comparing import Comparison, assert_same, finite_differences, interpret
from numpy.testing import assert_allclose

import ksc

try:
    import scipy.sparse
except ImportError:
    scipy = None

rng = np.random.default_rng(2)
X, M = rng.normal(size=10), rng.normal(size=(2, 3))


@dataclass(frozen=True)
class Model:
    layers: list
    options: dict


def chain(x, stiffness=2.0):
    energy = 0
    for i in range(1, len(x)):
        energy += stiffness * math.sin(x[i] - x[i - 1]) ** 2
    return energy


def mixing(m):
    out = np.zeros((len(m), 2))
    for i, row in enumerate(m):
        out[i] = row[:2] * row.sum() + out[i - 1]
    return out


@ksc.function
def clipped(x, limit=1):
    return np.minimum(x, limit)


@clipped.vjp
def _(x, limit, d):
    return 10 * d * clipped(x, limit), None


@clipped.jvp
def _(x, limit, dx, _):
    return 20 * dx


class Derivatives(Comparison):
    def test_against_finite_differences(self):
        gradient = finite_differences(chain, X)
        assert_allclose(interpret(ksc.grad(chain), X), gradient, atol=1e-7)
        value, (by_x, by_stiffness) = interpret(ksc.value_and_grad(chain, ("x", "stiffness")), X)
        assert_allclose([value, by_stiffness, *by_x], [chain(X), chain(X) / 2, *gradient], atol=1e-7)
        assert_allclose(interpret(ksc.grad(chain, 1), X, stiffness=3), chain(X) / 2)
        assert_allclose(interpret(ksc.grad(chain), [1, 2.5]), finite_differences(chain, np.array([1, 2.5])))
        jacobian = finite_differences(mixing, M)
        assert_allclose(interpret(ksc.jacobian(mixing), M), jacobian, atol=1e-7)
        assert_allclose(interpret(ksc.jvp, mixing, M, M * M), np.tensordot(jacobian, M * M), atol=1e-7)
        assert_allclose(interpret(ksc.vjp, mixing, M, M[:, :2]), np.tensordot(M[:, :2], jacobian), atol=1e-7)
        hessian = finite_differences(lambda x: finite_differences(chain, x, 1e-4), X, 1e-4)
        assert_allclose(interpret(ksc.hessian(chain), X), hessian, atol=1e-5)
        assert_allclose(interpret(ksc.jacobian(ksc.grad(chain)), X), hessian, atol=1e-5)

    def test_a_gradient_has_the_structure_of_its_argument(self):
        def loss(model):
            return model.options["gain"] * sum((w @ b) ** model.options["power"] for w, b in model.layers)

        for count in (2, 12):
            layers = [(X[: k + 1], X[-k - 1 :]) for k in range(10)] * 2
            model = Model(layers[:count], {"gain": 0.5, "power": 2})
            slopes = [(w @ b * b, w @ b * w) for w, b in model.layers]
            expected = Model(slopes, {"gain": 2 * loss(model), "power": None})
            assert_same(interpret(ksc.grad(loss), model), expected)
            assert_allclose(interpret(ksc.jvp, loss, model, model), 5 * loss(model))

    def test_several_arguments_and_results(self):
        def polar(r, angle):
            return {"x": r * math.cos(angle), "y": r * math.sin(angle)}

        expected = {"x": (math.cos(1), -2 * math.sin(1)), "y": (math.sin(1), 2 * math.cos(1))}
        assert_same(interpret(ksc.jacobian(polar, (0, 1)), 2, 1.0), expected)
        assert_same(interpret(ksc.vjp, polar, (2.0, 1.0), {"x": 0, "y": 1}), expected["y"])
        assert_same(interpret(ksc.hessian(lambda a, b: a * a * b, (0, 1)), 2.0, 3.0), ((6.0, 4.0), (4.0, 0.0)))

    def test_forms_nest_and_reach_what_closures_hold(self):
        def outer(a):
            def square_root(x):
                y = 1.0
                for _ in range(20):
                    y = (y + ksc.stop_gradient(x) / y) / 2
                return ksc.root(lambda y: y * y - x, y)

            slope = ksc.grad(lambda x: a * x * ksc.grad(lambda y: x * y * y)(x))(2)
            return slope + ksc.checkpoint(square_root)(a) + a * ksc.stop_gradient(a)

        assert_allclose(interpret(ksc.value_and_grad(outer), 4.0), (96 + 2 + 16, 24 + 0.25 + 4))

    def test_vmap(self):
        def scaled(pair, k):
            return {"sum": (pair[0] * k).sum(), "row": pair[0] + pair[1]}

        found = interpret(ksc.vmap(scaled, (0, None)), (M, X[:2]), 3.0)
        assert_same(found, {"sum": 3 * M.sum(1), "row": M + X[:2, None]})
        assert_same(interpret(ksc.vmap(ksc.grad(lambda v: v @ v), 1), M), 2 * M.T)

    @unittest.skipUnless(scipy, "needs SciPy")
    def test_sparse_derivatives(self):
        hessian, dense = interpret(ksc.sparse_hessian(chain), X), interpret(ksc.hessian(chain), X)
        self.assertIsInstance(hessian, scipy.sparse.csr_array)
        self.assertEqual(hessian.nnz, 28)
        assert_allclose(hessian.toarray(), dense)
        assert_allclose(interpret(lambda x: ksc.sparse_hessian(chain)(x) @ x, X), dense @ X)
        assert_allclose(
            interpret(ksc.sparse_jacobian(mixing), M).toarray(), finite_differences(mixing, M).reshape(4, 6)
        )

    def test_hand_written_rules(self):
        def total(x):
            return clipped(x).sum() + clipped(x[0])

        self.assertAlmostEqual(interpret(total, X), np.minimum(X, 1).sum() + X[0])
        assert_allclose(interpret(ksc.grad(total), X), 10 * np.minimum(X, 1) * [2, *[1] * 9])
        self.assertAlmostEqual(interpret(ksc.jvp, total, X, X), 20 * (X.sum() + X[0]))

    def test_functions_of_a_module(self):
        module = ksc.compile("""
            (deftype Spring (Record (k : Float) (ends : Vec Float)))
            (def stretch (Tuple Float Integer) ((s : Spring) (n : Integer))
              (tuple (* (.k s) (sum (.ends s))) (+ n 1)))""")

        def caller(x):
            energy, count = module.stretch({"k": 2, "ends": x[::2]}, n=3)
            return energy * count

        assert_allclose(interpret(ksc.grad(caller), X), [8, 0] * 5)

    def test_what_has_no_derivative(self):
        @self.refused((X,), "ksc.grad(", "returns a float, not an array")
        def of_a_vector(x):
            return ksc.grad(lambda v: v * 2)(x)

        @self.refused((X,), "ksc.grad(", "changes something")
        def of_a_write(x):
            seen = []
            return ksc.grad(lambda v: seen.append(1) or v[0])(x)

        @self.refused((-X,), "assert", "assertion failed")
        def keeps_its_checks(x):
            def checked(v):
                for value in v:
                    assert value > 0
                return v[0]

            return ksc.grad(checked)(x)
