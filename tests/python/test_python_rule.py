"""Where a decorated function could most easily differ from its undecorated self without a word."""

import collections
import copy
import dataclasses
import functools
from unittest import mock

import numpy as np
from comparing import Comparison, assert_same, interpret

import ksc

FLOATS, INTS = np.array([1.5, -2.0, 3.25, 0.5]), np.array([3, -7, 200, 2**40 + 1])


class Dtypes(Comparison):
    def test_a_conversion_to_a_narrow_int_wraps(self):
        @self.same((INTS,))
        def narrowed(a):
            signed = a.astype(np.int8), np.asarray(a, np.int16), np.array(a, "int32"), np.int8(a[2])
            return signed, a.astype(np.uint8).astype(int), a.astype(np.uint32).astype(int)

    def test_a_product_that_wraps_may_be_negative(self):
        @self.same((INTS,))
        def draws(a):
            state = abs(a[0])
            for _ in range(5):
                state = state * 6364136223846793005 + 1442695040888963407
            return state % 2**32, state // 7, state < 0, (abs(a[0]) << 62) % 7

    def test_a_natural_that_wraps_still_divides_by_the_floor(self):
        @self.same((21,), (93,), (95,))
        def low_bits(n):
            code, a, b = 0, 0, 1
            for i in range(n):
                code, a, b = code * 31 + i, b, a + b
            return code % 1024, a % 16

        self.same((INTS,))(lambda a: divmod(abs(a[3]) * abs(a[2] + 2**23), 1000))

    def test_python_compares_an_int_with_a_float_exactly(self):
        ints = 3, 2**53, 2**53 + 1, 2**53 + 3, -(2**53) - 1, 2**63 - 1, -(2**63)
        pairs = [(n, float(n)) for n in ints] + [(2**53 + 1, x) for x in (0.5, np.nan, np.inf, 2.0**53 + 2)]

        @self.same(*pairs, (np.int64(2**53 + 1), 2.0**53), (2**53 + 1, np.float64(2**53)))
        def ordered(n, x):
            constants = n > 2.0**53, x < 2**53 + 1, x == 2**53
            return n == x, n != x, n < x, n >= x, x < n, x >= n, n in (0.25, x), (n, 0) > (x, 1), constants

        self.same((np.inf,), (1e308,))(lambda x: (x > 10**400, x == 10**308))

        @self.refused((2**53 + 1, 2.0**53, FLOATS), "return n ==", "Python and NumPy", kind=ValueError)
        def of_either(n, x, a):
            return n == (x if a[0] > 0 else a[0])

        self.same((3, 3.0, FLOATS), (2**53 + 1, 3.0, FLOATS))(of_either)

    def test_numpy_has_no_negative_power_of_an_int(self):
        self.refused((INTS,), "a**-1", "negative", kind=ValueError)(lambda a: a**-1)

    def test_a_conversion_may_or_may_not_copy(self):
        @self.same((FLOATS,))
        def usual_width(x):
            a = x.copy()
            np.asarray(a, float)[0] = 7.0
            np.float64(a)[1] = 8.0
            np.array(a, np.float32)[2] = 9.0
            return a

        @self.refused((FLOATS,), "a.sum()", "another name")
        def other_width(x):
            a = x.copy()
            np.asarray(a, np.float32)[0] = 7.0
            return a.sum()

    def test_an_array_of_ints_or_floats_is_not_written(self):
        def mixed(x):
            a = np.arange(4) if x[0] > 0 else x
            return a if x[1] < 0 else -a

        def write(x, make):
            b = make(mixed(x))
            b[0] = 2.5
            return b

        for make in (np.copy, np.zeros_like, abs, lambda a: 2 * a, lambda a: a[[0]], lambda a: np.hstack([a, a])):
            self.refused((FLOATS, make), "b[0] = 2.5", "dtype depends on the path")(write)
        self.refused((FLOATS, lambda a: np.zeros(2, a.dtype)), "a.dtype", "dtype depends on the path")(write)
        for make in (np.exp, lambda a: a.astype(float), lambda a: a / 2, lambda a: a * 1.0):
            self.same((FLOATS, make))(write)
        self.same((-FLOATS,))(lambda x: (np.pad(mixed(x), 1), np.diag(mixed(x)), np.maximum.accumulate(mixed(x))))


def checked(y):
    for v in y:
        assert v < 3
    return np.sin(y).sum()


class Checks(Comparison):
    def test_they_run_in_a_form_whose_result_is_unused(self):
        def unused(x, form):
            form(checked)(x)
            return 1.0

        for form in (ksc.grad, ksc.hessian, ksc.checkpoint, lambda f: lambda x: ksc.jvp(f, x, x)):
            self.refused((FLOATS, form), "assert v < 3", kind=AssertionError)(unused)
            self.assertEqual(interpret(unused, FLOATS / 2, form), 1.0)

    def test_they_leave_the_slope_of_a_checkpoint_alone(self):
        assert_same(interpret(ksc.grad(ksc.checkpoint(checked)), FLOATS / 2), np.cos(FLOATS / 2))


@dataclasses.dataclass
class Point:
    x: float
    rest: tuple = ()

    def __copy__(self):
        return Point(0.0)

    def __getattr__(self, name):
        return 4.0

    @property
    def twice(self):
        return 2 * self.x

    @functools.cached_property
    def first(self):
        return self.x


@dataclasses.dataclass
class Doubling:
    x: float

    def __setattr__(self, name, value):
        object.__setattr__(self, name, 2 * value)


@dataclasses.dataclass
class Weights:
    w: np.ndarray
    inner: list


class Descriptor:
    def __get__(self, owner, cls=None):
        return 1.0 if owner is None else 2.0


class Described:
    value = Descriptor()

    def __deepcopy__(self, memo):
        return self


class Nines(dict):
    def get(self, key):
        return 9.0


class Threes(list):
    def __getitem__(self, index):
        return 3.0


@functools.cache
def table(n):
    return np.ones(n)


class Objects(Comparison):
    def test_hooks_that_are_followed(self):
        self.same((1.5,))(lambda x: (copy.copy(Point(x)).x, Point(x).missing))
        assert_same(interpret(lambda d: d.get("a"), Nines(a=1.0)), 9.0)

    def test_hooks_that_are_refused(self):
        self.refused((1.5,), "Point(x).first", "cached_property")(lambda x: Point(x).first)
        self.refused((1.5,), "hasattr", "__getattr__")(lambda x: hasattr(Point(x), "missing"))
        self.refused((1.5,), "Doubling(x)", "__setattr__")(lambda x: Doubling(x).x)
        self.refused((1.5,), "Described().value", "__get__")(lambda x: x * Described().value)
        self.refused((1.5,), "deepcopy", "__deepcopy__")(lambda x: copy.deepcopy([x, Described()])[0])
        self.refused((collections.defaultdict(float, a=1.0),), 'd["b"]', "all its keys")(lambda d: d["b"])
        with self.assert_fails("Threes", "pass a list"):
            interpret(lambda items: items[0], Threes([1.0]))

    def test_a_cached_result_is_shared(self):
        self.same((FLOATS,))(lambda x: x + table(4))
        self.refused((FLOATS,), "fill", "cached function")(lambda x: table(4).fill(x[0]))

    def test_the_fields_of_a_dataclass(self):
        @self.same((Weights(FLOATS, [Weights(INTS, []), 2.0]),))
        def apart(net):
            names = [each.name for each in dataclasses.fields(net)]
            return getattr(net, names[0]), dataclasses.asdict(net), dataclasses.astuple(net)

    def test_a_translation_serves_only_what_it_was_made_for(self):
        stop = ksc.function(lambda steps: steps.stop)
        self.assertEqual([interpret(stop, range(0, n, 2)) for n in (3, 4)], [3, 4])
        twice = ksc.function(lambda x: Point(x).twice)
        self.assertEqual(interpret(twice, 1.5), 3.0)
        with mock.patch.object(Point, "twice", property(lambda point: -point.x)):
            self.assertEqual(interpret(twice, 1.5), -1.5)

    def test_keys_that_are_equal_are_still_told_apart(self):
        keys = [1, True, 1.0, np.float64(1), 0.0, -0.0, (1, "a"), (True, "a"), frozenset([1]), frozenset([1.0])]
        same, first = ksc.function(lambda d: d), ksc.function(lambda items: items[0])
        outside, read = {}, ksc.function(lambda x: dict(zip(outside, [x])))
        for key in keys:
            outside = {key: 2.0}
            self.assertEqual(repr(interpret(same, outside)), repr(outside))
            self.assertEqual(repr(interpret(read, 2.0)), repr(outside))
            self.assertEqual(repr(interpret(first, [outside] + [{1: 3.0}] * 9)), repr(outside))
        added = ksc.function(lambda d: sum(key + 2**53 for key in d))
        self.assertEqual([interpret(added, {key: 0.5}) for key in (1, 1.0)], [2**53 + 1, 2.0**53])
        self.refused((1.5,), "{1: x} if", "a dict of 1 in one case")(lambda x: ({1: x} if x > 0 else {True: x}).keys())

    def test_sets_and_slices_that_are_equal_are_still_told_apart(self):
        same, start = ksc.function(lambda members: members), ksc.function(lambda part: part.start)
        for one in (1, True, 1.0):
            self.assertEqual(repr(interpret(same, frozenset([one]))), repr(frozenset([one])))
            self.assertEqual(repr(interpret(start, slice(one, None))), repr(one))
