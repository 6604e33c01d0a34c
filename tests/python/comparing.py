"""Compares a decorated function with its undecorated self. The interpreter runs it, which takes no C++ compiler."""

import copy
import dataclasses
import json
import warnings
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose
from shared import PackageTest

import ksc

DTYPES = {"Float": float, "Integer": int, "Bool": bool}


def _leaf(value, kind, ranks):
    if len(ranks) > 1:
        return [_leaf(row, kind, ranks[1:]) for row in value]
    if not ranks:
        return DTYPES[kind](value)
    array = np.array(value, DTYPES[kind])
    return array.reshape(array.shape + (0,) * (ranks[0] - array.ndim))


def _interpret_leaves(function, leaves, _):
    texts = [json.dumps(leaf, default=lambda array: array.tolist()) for leaf in leaves]
    output = function._program.command("call", "--backend=interp", "--float=64", "--", function._name, *texts)
    outputs = function._signature.outputs
    results = json.loads(output) if len(outputs) > 1 else [json.loads(output)]
    return tuple(_leaf(each, leaf.scalar, leaf.ranks) for each, leaf in zip(results, outputs))


def interpret(function, *arguments, **keywords):
    """As a call of the decorated function."""
    with mock.patch.object(ksc.Function, "_call", _interpret_leaves):
        return ksc.function(function)(*arguments, **keywords)


def assert_same(found, expected, rtol=1e-10):
    """In structure, classes, kinds of number and values."""
    if dataclasses.is_dataclass(expected):
        assert type(found) is type(expected), (found, expected)
        assert_same(vars(found), vars(expected), rtol)
    elif isinstance(expected, dict):
        assert list(found) == list(expected), (found, expected)
        assert_same(list(found.values()), list(expected.values()), rtol)
    elif isinstance(expected, tuple | list):
        assert isinstance(found, tuple) == isinstance(expected, tuple), (found, expected)
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None), (found, expected)
        assert len(found) == len(expected), (found, expected)
        for a, b in zip(found, expected):
            assert_same(a, b, rtol)
    elif expected is None or isinstance(expected, str):
        assert found == expected, (found, expected)
    elif np.size(expected) or np.size(found):
        assert np.shape(found) == np.shape(expected), (found, expected)
        # An int may have been widened, where another path gives a float.
        kinds = np.asarray(found).dtype.kind, np.asarray(expected).dtype.kind
        assert kinds[0] == kinds[1] or (kinds == ("f", "i") and not np.ndim(expected)), (found, expected)
        assert_allclose(found, expected, rtol=rtol, atol=1e-12)


def finite_differences(function, x, step=1e-6):
    def slope(k):
        change = step * (np.arange(x.size) == k).reshape(x.shape)
        return (np.asarray(function(x + change)) - function(x - change)) / (2 * step)

    slopes = np.stack([slope(k) for k in range(x.size)], -1)
    return slopes.reshape(slopes.shape[:-1] + x.shape)


class Comparison(PackageTest):
    def same(self, *calls):
        """Decorates a function, which must then agree with Python on each of these tuples of arguments."""

        def check(function):
            for arguments in calls:
                with self.subTest(f"{function.__name__}:{function.__code__.co_firstlineno}"):
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore")
                        expected = function(*copy.deepcopy(arguments))
                    assert_same(interpret(function, *arguments), expected)
            return function

        return check

    def refused(self, arguments, line, *parts, kind=ksc.Error):
        """Decorates a function, which must then fail at the line that holds that text."""

        def check(function):
            with self.subTest(function.__name__):
                with self.assertRaises(kind) as caught:
                    interpret(function, *arguments)
                self.assertIsInstance(caught.exception, ksc.Error)
                message, quoted = str(caught.exception).split("\n")[:2]
                self.assertIn(line, quoted, message)
                for part in (function.__code__.co_filename, *parts):
                    self.assertIn(part, message)
            return function

        return check
