"""Functions that were not written for ksc, against their undecorated selves and finite differences."""

import dataclasses

import numpy as np
from comparing import assert_same, finite_differences, interpret
from fields import CASES
from numpy.testing import assert_allclose
from shared import PackageTest

import ksc

# What the message about each must say.
REFUSED = {"optics": "the real and the imaginary part", "audio": "np.cos"}


def flattened(value):
    value = vars(value) if dataclasses.is_dataclass(value) else value
    value = list(value.values()) if isinstance(value, dict) else value
    return np.concatenate([flattened(part) for part in value]) if isinstance(value, list) else np.ravel(value)


def filled(value, numbers):
    if dataclasses.is_dataclass(value):
        return type(value)(**filled(vars(value), numbers))
    if isinstance(value, dict):
        return {key: filled(part, numbers) for key, part in value.items()}
    if isinstance(value, list):
        return [filled(part, numbers) for part in value]
    return np.fromiter(numbers, float, value.size).reshape(value.shape) if np.ndim(value) else next(numbers)


class Fields(PackageTest):
    def compare(self, function, first, *rest):
        assert_same(interpret(function, first, *rest), function(first, *rest))
        # Round inputs may lie on a kink: two of the atoms are exactly half a box apart.
        point = flattened(first)
        point = point + 1e-3 * np.sin(np.arange(point.size))
        gradient = interpret(ksc.grad(function), filled(first, iter(point)), *rest)
        expected = finite_differences(lambda x: function(filled(first, iter(x)), *rest), point)
        assert_allclose(flattened(gradient), expected, rtol=1e-5, atol=1e-7)

    def test_values_and_gradients(self):
        for name, (function, arguments) in CASES.items():
            if name not in REFUSED:
                with self.subTest(name):
                    self.compare(function, *arguments)

    def test_refusals(self):
        for name, advice in REFUSED.items():
            function, arguments = CASES[name]
            with self.subTest(name), self.assert_fails("fields.py:", advice):
                interpret(function, *arguments)
