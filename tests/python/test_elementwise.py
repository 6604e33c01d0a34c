"""`@ksc.elementwise`, against Python's own evaluation of the same function."""

import functools
import math
import pickle
import runpy
import tempfile
from math import tanh as squash
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from shared import PackageTest, relu3, swish

import ksc

SCALE = 1.5


def undecorated(x, shift=0.25):
    return x + shift


@ksc.elementwise
def statements(x: float, y: float) -> float:
    """Has every form of statement and expression."""
    let: float = SCALE * x
    α = tuple = -y
    if -1 < x <= y or not y:
        let, α = α, let
        only_here = 2
        size = only_here**-2
    elif x and y > 1:
        if y > 2:
            return relu3(y) + defined_later(x)
        size = (x > 0) + (y or 3) + (x and y)
    else:
        size = undecorated(x) if x != y else undecorated(shift=y, x=1)
        size //= 0.75
    let -= min(x, y, 0.5) % 0.75 + max(+x, -math.inf) * abs(tuple) ** 0.5
    return let * size + α * math.pi + squash(x)


@ksc.elementwise
def defined_later(x):
    return x if x < 0.5 else 1 + defined_later(x / 2)


def of_every_function(which, x):
    if which == 0:
        return math.sqrt(x) + math.log(x) + math.log(x, 3) + math.log2(x) + math.log10(x) + math.lgamma(x)
    if which == 1:
        return math.exp(-x) + math.expm1(-x) + math.log1p(x) + math.erf(x) + math.erfc(x) + math.pow(x, 0.3)
    if which == 2:
        x = math.atan(x) / 2
        return math.sin(x) + math.cos(x) + math.tan(x) + math.asin(x) * math.acos(x) + math.sinh(x) * math.cosh(x)
    if which == 3:
        return (
            math.floor(-x) + 2 * math.ceil(x) + 4 * math.trunc(-x) + math.fabs(-x) + math.degrees(x) + math.radians(x)
        )
    if which == 4:
        return math.asinh(-x)
    if which == 5:
        return math.acosh(1 + x) + math.atanh(1 / (2 + x))
    if which == 6:
        return math.hypot(x, -x) + math.hypot(0, 0) + math.atan2(-x, 2) * x
    return math.isnan(x * math.nan) + 2 * math.isinf(x * x) + 4 * math.isfinite(x * x) + float(pow(-2, 3))


class Translation(PackageTest):
    def test_statements_and_operators(self):
        x = np.arange(-2, 3.1, 0.5)
        expected = [[statements.__wrapped__(float(a), float(b)) for b in x] for a in x]
        assert_allclose(statements(x[:, None], x), expected, rtol=1e-13)

    def test_the_functions_of_math(self):
        which, x = np.meshgrid(np.arange(8.0), [2**-30, 0.25, 1.5, 7, 1e12, 1e200])
        with np.errstate(all="ignore"):
            expected = np.vectorize(of_every_function)(which, x)
        assert_allclose(ksc.elementwise(of_every_function)(which, x), expected, rtol=1e-13)

    def test_logarithms_are_exact_at_powers_of_their_base(self):
        logarithm = ksc.elementwise(lambda x, base: math.log2(x) if base == 2 else math.log10(x))
        for dtype in (np.float32, np.float64):
            for base, powers in [(2, range(-120, 121)), (10, range(-30, 31))]:
                x = np.array([float(base) ** n for n in powers] + [0, math.inf], dtype)
                assert_array_equal(logarithm(x, base), [*powers, -math.inf, math.inf])
        assert_allclose(
            logarithm(np.array([8192.001, np.finfo(float).max]), 2), [math.log2(8192.001), 1024], rtol=1e-15
        )

    def assert_is_pythons(self, function, *columns, dtype=np.float64):
        columns = [np.asarray(column, dtype).ravel() for column in np.meshgrid(*columns)]
        expected = np.array([function(*map(float, row)) for row in zip(*columns)], dtype)
        found = ksc.elementwise(function)(*columns)
        assert_allclose(found, expected, rtol=2 * np.finfo(dtype).eps)
        assert_array_equal(np.signbit(found[expected == 0]), np.signbit(expected[expected == 0]))

    def test_constants_are_rounded_once(self):
        def ratio(x, big, bigger=1e61):
            return x * (bigger / big)

        def scaled(x):
            tiny = 1e-60
            if tiny == 0 or not 2**53 + 1 > 2**53:
                return 0.0
            exact = (16777217 - 16777216) * (7 // 2) + math.exp(100) / math.exp(99)
            return x * (tiny / 1e-59) + ratio(x, 1e60) + exact + ratio(1e-70, 1e-9)

        self.assert_is_pythons(scaled, [0.381, 7], dtype=np.float32)

    def test_the_edges_of_operators(self):
        def operators(which, a, b):
            if which < 2:
                return a % b if which == 0 else a // b
            if which < 4:
                return min(a, b, 1) if which == 2 else max(a, b)
            return math.hypot(a, b)

        divisors = [0.1, -0.1, 3, -3, 1e-300, math.inf, -math.inf, math.nan]
        self.assert_is_pythons(operators, range(5), [0.0, -0.0, 1, -1, 6, -5, 1e17, 1e300, *divisors], divisors)
        rounding = [0.0, -0.0, -0.5, 0.5, -2.5]
        self.assert_is_pythons(lambda x, k: math.floor(x) if k else math.ceil(x) + 0 * math.trunc(-x), rounding, [0, 1])
        self.assert_is_pythons(lambda x: math.asinh(x), rounding)

    def test_a_name_from_outside_is_read_once(self):
        gain = 2.0

        def helper(x):
            return gain * x

        amplify = ksc.elementwise(lambda x: helper(x) + gain)
        gain = 3.0
        self.assertEqual(ksc.elementwise(lambda x: amplify(x) + helper(x))(1.0), 7)

    def test_a_wrapper_of_a_decorated_function_is_not_skipped(self):
        @functools.wraps(relu3)
        def doubled(x):
            return 2 * relu3(x)

        self.assertEqual(ksc.elementwise(lambda x: doubled(x))(3.0), 2 * relu3(3.0))
        self.assertEqual(ksc.elementwise(doubled)(3.0), 2 * relu3(3.0))

    def test_a_file_that_was_edited_after_its_import_is_refused(self):
        text = "import math\ndef inner(x):\n    return math.sin({})\ndef outer(x):\n    return inner(x)  {}\n"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edited.py")
            path.write_text(text.format("2.0 * x", ""))
            outer = runpy.run_path(str(path))["outer"]
            path.write_text(text.format("3.0 * x", ""))
            with self.assert_fails("edited.py:2:", "`inner` has changed"):
                ksc.elementwise(outer)
            path.write_text(text.format("2.0 * x", "# A comment changes nothing."))
            self.assertAlmostEqual(ksc.elementwise(outer)(1.0), math.sin(2))

    def test_a_call_is_recursive_only_if_python_would_make_it_so(self):
        class Activations:
            @staticmethod
            def squash(x):
                return 2 * squash(x)

        def inner(y=5.0):
            return y + 1

        @functools.wraps(inner)
        def doubled(x=3.0):
            return 2 * inner(x)

        def step(x):
            return x + 1 if x > 0 else step(x + 1)

        earlier, step = step, inner
        self.assertEqual(ksc.elementwise(earlier)(-5.0), earlier(-5.0))
        assert_allclose(ksc.elementwise(Activations.squash)(0.5), 2 * math.tanh(0.5))
        self.assertEqual(ksc.elementwise(doubled)(x=1.0), 4)
        self.assertEqual(ksc.elementwise(lambda x: x + doubled())(1.0), 9)

    def test_loops(self):
        def halvings(x):
            count = 0
            while x > 1:
                x, count = x / 2, count + 1
            return count + x

        self.assert_is_pythons(halvings, [0.5, 3, 1000])

    def test_many_nested_returns(self):
        step = """
    if x > {0}:
        z = y - {0}
        if z < 0:
            return z
    else:
        z = x
    y += z / 64
"""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "steps.py")
            path.write_text("def steps(x, y):\n" + "".join(map(step.format, range(30))) + "    return y * z\n")
            steps = runpy.run_path(str(path))["steps"]
            compiled = ksc.elementwise(steps)
        x, y = np.meshgrid(np.arange(-1.5, 40, 4), np.arange(-1.5, 40, 4))
        assert_allclose(compiled(x, y), np.vectorize(steps)(x, y), rtol=1e-12)

    def test_what_it_cannot_take_is_reported_at_its_line(self):
        def guarded(x):
            try:
                return 1 / x
            finally:
                pass

        def unknown_call(x):
            return math.ulp(x)

        def text(x):
            return x + "1"

        def falls_off(x):  # noqa: RET503
            if x > 0:
                return x

        def method(x):
            return x.is_integer()

        def wrong_count(x):
            return relu3(x, x)

        def variadic(*x):
            return 1.0

        for function, line, message in [
            (guarded, 1, "`try:` is not supported"),
            (unknown_call, 1, "`math.ulp` is not supported"),
            (text, 1, 'needs a number or an array\n            return x + "1"\n                   ^^^^^^^'),
            (falls_off, 0, "can end without returning"),
            (method, 1, "`.is_integer` of a float"),
            (wrong_count, 1, "too many positional arguments"),
            (variadic, 0, "a name of its own"),
            (lambda x: [x], 0, "returns a list"),
        ]:
            place = f"test_elementwise.py:{function.__code__.co_firstlineno + line}:"
            with self.subTest(message), self.assert_fails(place, message):
                ksc.elementwise(function)

        undefined = ksc.elementwise(lambda x: x * nowhere)  # noqa: F821
        with self.assert_fails("`nowhere` is not defined"):
            undefined(1.0)
        with self.assert_fails("cannot read the source"):
            ksc.elementwise(eval("lambda x: x"))


class Calls(PackageTest):
    def test_any_rank_and_layout(self):
        cube = np.linspace(-1, 2, 24).reshape(2, 3, 4)
        for x in (cube, cube.transpose(2, 0, 1), cube[:, ::2, 1], cube[1, 1, 1, ...], cube[:, :0]):
            expected = np.vectorize(relu3.__wrapped__, otypes=[float])(x)
            self.assertEqual(relu3(x).shape, x.shape)
            assert_allclose(relu3(x), expected)

    def test_broadcasting(self):
        x = np.linspace(-1, 2, 6).reshape(2, 3)
        for beta in (2, np.array(2.0), np.array([1.0, 2.0, 3.0]), np.ones((4, 1, 1))):
            assert_allclose(swish(x, beta=beta), x / (1 + np.exp(-beta * x)))
        assert_allclose(swish(x), swish(x, 1))
        with self.assert_fails("`beta` has shape (2,), which does not broadcast with `x` of shape (2, 3)"):
            swish(x, np.ones(2))

    def test_it_is_still_like_a_function(self):
        self.assertEqual((relu3.__name__, relu3(3)), ("relu3", 3 - 2 / 3))
        self.assertIs(pickle.loads(pickle.dumps(relu3)), relu3)
