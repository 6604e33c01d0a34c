"""Calls of decorated functions, compiled: what is translated again, and what is made of a function besides."""

import os
import pickle
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from comparing import interpret
from numpy.testing import assert_allclose
from shared import PackageTest, relu3

import ksc
from ksc._compiler import EXECUTABLE

SCALE = 2.0
TABLE = np.arange(40.0)


@ksc.function
def energy(x, weights, shift=0.5):
    """Has a loop."""
    total = 0
    for i in range(len(x)):
        total += weights[i] * (x[i] - shift) ** 2
    return total


class Filter:
    def __init__(self):
        self.gain, self.taps = 2.0, np.ones(3)

    @ksc.function
    def apply(self, x):
        return self.gain * (self.taps @ x)


def programs_of(function):
    return {variant.function for variant in function._variants.made.values()}


class Calls(PackageTest):
    def test_widths(self):
        x = np.linspace(0, 1, 20)
        gradient = ksc.grad(energy)
        assert_allclose(gradient(x, x), 2 * x * (x - 0.5))
        self.assertEqual(gradient(x.astype("f4"), x).dtype, np.float64)
        self.assertEqual(gradient(x.astype("f4"), x.astype("f4")).dtype, np.float32)

    def test_an_error_at_run_time_is_at_its_line(self):
        line = energy.python.__code__.co_firstlineno + 5
        with self.assert_fails(f"test_python_calls.py:{line}:18: error: index", "out of range", "call of `energy`"):
            energy(np.ones(20), np.ones(10))
        with self.assert_fails(f"test_python_calls.py:{line}:", "NaN"), ksc.debug_nans():
            energy(np.full(20, np.inf), np.zeros(20))

    def test_an_axis_stretches_whose_size_turns_out_to_be_1(self):
        function, x = ksc.function(lambda x, k: x[:k] * x), np.arange(2.0, 22)
        assert_allclose(function(x, 1), 2 * x)
        assert_allclose(function(x, 20), x * x)
        with self.assertRaisesRegex(ValueError, "sizes do not match: 20 and 2"):
            function(x, 2)

    def test_one_translation_serves_all_but_a_few_sizes(self):
        function = ksc.function(lambda points: (points**2).sum(1))
        for n in range(2, 30):
            assert_allclose(interpret(function, np.ones((n, 3))), np.full(n, 3.0))
        self.assertEqual(len(programs_of(function)), 4)
        for n in range(2, 30):
            assert_allclose(interpret(function, np.ones((50, n))), np.full(50, float(n)))
        self.assertLessEqual(len(programs_of(function)), 7)

    def test_a_change_to_a_name_from_outside_is_seen(self):
        global SCALE
        offsets, helper, filter = [1.0], np.sin, Filter()
        function = ksc.function(lambda x: SCALE * helper(x) + offsets[-1] + TABLE[3] + filter.apply(np.ones(3)))
        self.addCleanup(globals().update, SCALE=SCALE, TABLE=TABLE.copy())
        for step in range(8):
            self.assertAlmostEqual(
                interpret(function, 1.0), SCALE * helper(1) + offsets[-1] + TABLE[3] + 3 * filter.gain * filter.taps[0]
            )
            SCALE += step in (0, 6)
            offsets += [5.0] * (step == 1)
            helper = np.cos if step == 2 else helper
            TABLE[3] += step == 3
            filter.gain += step == 4
            filter.taps += step == 5

    def test_a_float_that_keeps_changing_is_passed(self):
        function, programs = ksc.function(lambda x: x * gain), set()
        for gain in (1.0, 2.0, 3.0, 4.0):
            self.assertEqual(interpret(function, 2.0), 2 * gain)
            programs |= programs_of(function)
        self.assertEqual(len(programs), 2)

    def test_it_calls_elementwise_functions(self):
        assert_allclose(
            interpret(lambda x: relu3(x) + relu3(x[2]), np.array([-1.0, 0.5, 2])), [4 / 3, 4 / 3 + 1 / 24, 8 / 3]
        )

    def test_it_is_still_like_a_function(self):
        self.assertEqual((energy.__name__, energy.__doc__), ("energy", "Has a loop."))
        self.assertEqual(energy.python([1.5], [2]), 2)
        self.assertIs(pickle.loads(pickle.dumps(energy)), energy)
        self.assertEqual(interpret(pickle.loads(pickle.dumps(ksc.grad(energy, "shift"))), [1.5], [2]), -4)


class Products(PackageTest):
    def test_source(self):
        source = energy.source(np.ones(20), np.ones(20))
        self.assertIn("(accumulate total (* (index i weights) (pow (- (index i x) 0.5) 2)))", source)
        self.assertIn("py_energy", repr(ksc.compile(source).py_energy))

    def test_explain(self):
        line = energy.python.__code__.co_firstlineno + 4
        report = energy.explain(np.ones(20), np.ones(20))
        self.assertIn(f"test_python_calls.py:{line}:     for i in range(len(x)):\n  column 5: ", report)
        self.assertNotIn("<python>", report)

    def test_a_header_serves_other_sizes(self):
        main = """
            #include <cstdio>
            #include <vector>
            #include "slopes.h"
            int main() {
              const std::vector<double> x = {1, 2, 3};
              std::printf("%g", slopes::grad_energy(x, x)[2]);
            }"""
        with tempfile.TemporaryDirectory() as folder:
            ksc.grad(energy).build(Path(folder, "slopes.h"), np.ones(2), np.ones(2))
            self.assertIn('"test_python_calls.py:', Path(folder, "slopes.h").read_text())
            Path(folder, "main.cpp").write_text(main)
            headers = subprocess.check_output([EXECUTABLE, "--include-dir"], text=True).strip()
            compiler = os.environ.get("CXX", "c++").split()
            subprocess.run([*compiler, "-std=c++20", f"-I{headers}", "main.cpp"], cwd=folder, check=True)
            self.assertEqual(subprocess.check_output([f"{folder}/a.out"], text=True), "15")
