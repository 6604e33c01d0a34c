#!/usr/bin/env python3
"""Shows that each check of a Python function can fail, and that the random functions find a fault and shrink it."""

import tempfile
import types
import unittest
from pathlib import Path

import numpy as np
from generator.python import random_function
from python_checks import AGREES, AT_A_KINK, RAISES, examine, interpret
from random_python import load, shrink

import ksc

ARGUMENTS = random_function(0, 2, 0).arguments


def in_place(x, a, s, r, rows, k, p):
    v = w = x.copy()
    v += s
    return w.sum(), p // 2


def rebinding(x, a, s, r, rows, k, p):
    v = w = x.copy()
    v = v + s
    return w.sum(), p // 2


def with_floats(x, a, s, r, rows, k, p):
    return (x + s).sum(), p // 2 * 1.0


def raising(x, a, s, r, rows, k, p):
    raise ValueError("planted")


def writing(x, a, s, r, rows, k, p):
    x[0] = s
    return x.sum(), 0


@ksc.function
def sine(t):
    return np.sin(t)


@sine.vjp
def _(t, d_result):
    return 1.001 * np.cos(t) * d_result


def instead(other):
    return lambda _, *arguments: interpret(other, *arguments)


class Checks(unittest.TestCase):
    def test_right_functions_pass(self):
        self.assertEqual(examine(in_place, ARGUMENTS), AGREES)
        self.assertEqual(examine(raising, ARGUMENTS), RAISES)

    def test_wrong_results(self):
        for function, other, outcome in [
            (in_place, rebinding, "fault: the value differs"),
            (in_place, with_floats, "fault: the value differs"),
            (in_place, raising, "fault: an error from the value"),
            (raising, in_place, "fault: an exception is lost"),
        ]:
            self.assertEqual(examine(function, ARGUMENTS, instead(other)).outcome, outcome)

    def test_a_traceback_is_no_refusal(self):
        self.assertEqual(examine(in_place, ARGUMENTS, lambda *_: {}[0]).outcome, "fault: a traceback from the value")
        self.assertRegex(examine(writing, ARGUMENTS).outcome, "^refused: this writes to the argument")

    def test_a_wrong_slope(self):
        def run(function, *arguments):
            return interpret(ksc.grad(ruled, (0, 1, 2, 3, 4)) if function is not plain else plain, *arguments)

        def plain(x, a, s, r, rows, k, p):
            return np.sin(r.v).sum(), 0

        def ruled(x, a, s, r, rows, k, p):
            return sine(r.v).sum()

        self.assertEqual(examine(plain, ARGUMENTS, run).outcome, "fault: the gradient differs")

    def test_a_kink_is_counted(self):
        at = ARGUMENTS[2]
        self.assertEqual(examine(lambda x, a, s, r, rows, k, p: (s if s > at else at, 0), ARGUMENTS), AT_A_KINK)

    def test_a_lost_alias_is_found_and_shrunk(self):
        def run(function, *arguments):
            """As a front end would that gave a callee a copy of its argument."""
            if not isinstance(function, types.FunctionType):
                return interpret(function, *arguments)
            names = function.__globals__ | {"halved": lambda v: v * 0.5}
            return interpret(types.FunctionType(function.__code__, names), *arguments)

        with tempfile.TemporaryDirectory() as folder:

            def judge(function):
                return examine(load(function, Path(folder)), function.arguments, run)

            functions = (random_function(seed, 1, 0) for seed in range(100))
            failing = next(each for each in functions if "halved" in str(each) and judge(each).is_fault)
            small, verdict = shrink(failing, judge(failing), judge, seconds=60)
        self.assertEqual(verdict.outcome, "fault: the value differs")
        self.assertIn("halved", str(small))
        self.assertLess(len(str(small)), len(str(failing)))


if __name__ == "__main__":
    unittest.main()
