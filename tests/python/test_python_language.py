"""`@ksc.function` on Python's statements and values."""

import bisect
import functools
import itertools
import math
import operator
from collections import namedtuple
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from comparing import Comparison

rng = np.random.default_rng(0)
SHORT, LONG, MATRIX = rng.normal(size=3), rng.normal(size=11), rng.normal(size=(10, 9))
VECTORS = (SHORT,), (LONG,)
Pair = namedtuple("Pair", "left right", defaults=[2.0])


class Vector(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, k):
        return Vector(k * self.x, k * self.y)

    @property
    def length(self):
        return math.hypot(*self)


@dataclass
class Body:
    mass: float
    position: np.ndarray
    trail: list = field(default_factory=list)

    def __post_init__(self):
        self.weight = 9.8 * self.mass

    def move(self, by):
        self.trail.append(self.position.sum())
        self.position = self.position + by

    @staticmethod
    def unit():
        return 1.0

    @classmethod
    def at_rest(cls, n):
        return cls(cls.unit(), np.zeros(n))


class Counter:
    start = 3

    def __init__(self, step):
        self.step, self.count = step, self.start

    def __call__(self):
        self.count += self.step
        return self.count


class Doubler(Counter):
    def __init__(self, step):
        super().__init__(2 * step)


class Numbers(Comparison):
    def test_integer_arithmetic(self):
        @self.same(*itertools.product([7, -7, 0], [2, -3]))
        def arithmetic(a, b):
            bits = a & b, a | b, a ^ b, ~a, a << 2, a >> 1
            return a // b, a % b, a / b, divmod(a, b), a**2, b ** abs(a), b**-1, 2 ** -abs(a), bits, math.gcd(a, b)

        @self.same((2.5,), (-3.5,), (0.49,), (2.675,), (0.125,), (-0.285,))
        def rounding(x):
            return (
                int(x),
                round(x),
                round(x, 2),
                math.floor(x),
                math.ceil(x),
                x // 2,
                x % -2,
                bool(x),
                np.round(x),
            )

        @self.refused((1, 0), "a // b", "by zero", kind=ZeroDivisionError)
        def by_zero(a, b):
            return a // b

        @self.refused((2, -1), "a**b", "make the base a float")
        def negative_power(a, b):
            return a**b

    def test_truths_of_python_and_of_numpy(self):
        @self.same((np.array([1.0, 2.0]), 1.0))
        def truths(x, y):
            return (x[0] > 0) + (x[1] > 0), (y > 0) + (y > -1), ~(x[0] > 0), sum(x > 0), (float(x[0]) > 0) * 2, y or 3

        @self.same((SHORT,))
        def after_a_branch(x):
            least = x[0] if x[0] < x[1] else x[1]
            return ~(least > 0), ~any(x > 0)

        @self.refused((SHORT, 1.0), "t + t", "Python's bool or NumPy's")
        def either(x, y):
            t = x[0] > 0 if y > 0 else y > 1
            return t + t

    def test_a_variable_may_change_its_type(self):
        @self.same((MATRIX,), (MATRIX[:2],))
        def sums(m):
            total, count, best = 0, 0, None
            for row in m:
                total += row
                count += row[0]
                if best is None or row[1] > best[1]:
                    best = row
            m = len(m)
            return total, count, best, m

        @self.same((np.sin(np.arange(100)),), (-np.ones(100),), (SHORT,))
        def some_terms(x):
            total, out = 0, np.ones(2)
            for value in x:
                if value > 0:
                    total += np.array([value, 1])
            out -= total
            return total / 2, out + total, total is None

        @self.refused((SHORT,), "return y", "a float in one case and an array of rank 1")
        def two_types(x):
            y = x[0] if x[0] > 0 else x
            return y * 2

        @self.refused((LONG,), "x[key]", "of bools in one case")
        def mask_or_indices(x):
            key = x > 0 if x[0] > 0 else np.arange(3)
            return x[key]

        @self.refused((LONG,), "x[i]", "must be an int")
        def widened(x):
            i = 0
            while i < 3:
                i += 0.5
            return x[i]


class Control(Comparison):
    def test_jumps(self):
        @self.same(*VECTORS, (-np.abs(LONG),), (np.abs(LONG),))
        def jumps(x):
            total = 0.0
            for i in range(len(x)):
                for j in range(i, -1, -2):
                    if x[j] > 1.2:
                        break
                    if x[j] < 0:
                        total -= 1
                        if x[i] < -1.25:
                            return total, i
                        continue
                    total += x[j]
                else:
                    total *= 0.5
                    if total > 2:
                        break
                    continue
                total += 10
            return total, j

        @self.same((27,), (1,))
        def collatz(n):
            steps = 0
            while True:
                if n == 1:
                    return steps
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                steps += 1

        @self.same((100.0,), (0.5,))
        def walrus(x):
            while (x := x / 2) > 1:
                pass
            else:
                x += 1
            return x

        @self.same((3.0,), (1e9,))
        def far_limit(x):
            for k in range(10**15):
                if k * k > x:
                    break
            return k

        @self.same(*VECTORS)
        def none_if_not_found(x):
            for value in x:
                if value < -1:
                    return value
            return None

    def test_iterators(self):
        @self.same(*VECTORS)
        def iterators(x):
            pairs = [a * b + k for k, (a, b) in enumerate(zip(x, reversed(x[1:])), start=1)]
            nested = [x[i] - x[j] for i in range(len(x)) if x[i] > 0 for j in range(i)]
            folds = any(v > 1 for v in x), all(v > -9 for v in x), min(x), max(v * v for v in x if v > 0)
            best = max(range(len(x)), key=lambda i: x[i]), min([], default=4), sorted(x, reverse=True)
            grid = sum(i * x[j] for i, j in itertools.product(range(2), range(len(x))))
            first, *rest, last = x
            folded = functools.reduce(lambda a, b: a / 2 + b, map(abs, x)), math.prod(x), list(range(9, 0, -2)[1:])
            found = next(k for k, v in enumerate(x) if v > 0), next((v for v in x if v > 9), None)
            tools = sum(a * b for a, b in itertools.combinations(x, 2)), list(itertools.accumulate(x, max))
            return found, tools, pairs, nested, folds, best, grid, (first, rest, last), folded, 2 in [1, len(x) - 1]

        @self.refused((SHORT,), "lambda v", "k=k")
        def late_binding(x):
            return [f(x[0]) for f in [lambda v: v * k for k in range(3)]]  # noqa: B023

        @self.refused((LONG,), "sum(squares) + ", "used already")
        def twice(x):
            squares = (v * v for v in x)
            return sum(squares) + sum(squares)

    def test_order(self):
        @self.same(*VECTORS)
        def tuples(x):
            ties = (x[0], 1) < (x[0], 2), (x[0], 1) >= (x[0], 1), (x[0], 1) <= (x[0],), (x[0], 9) > (x[1], 0)
            return ties, min((abs(v), k) for k, v in enumerate(x)), max(zip(np.sign(x), x))

        @self.same(*VECTORS)
        def keys(x):
            best = max(enumerate(x), key=operator.itemgetter(1))
            return best, operator.itemgetter(2, 0)(x), sorted(range(len(x)), key=x.__getitem__)

        @self.same(*VECTORS)
        def searches(x):
            return bisect.bisect(sorted(x), x[1]), bisect.bisect_left(np.sort(x), x[1]), bisect.bisect([0, 1], x[0])

    def test_generators_and_match(self):
        def states(x):
            state = x.copy()
            yield from (x, -x)
            while True:
                state *= 0.5
                yield state

        @self.same(*VECTORS)
        def consumer(x):
            total = 0.0
            for k, state in enumerate(states(x)):
                match k % 3:
                    case 0 | 1 if k > 1:
                        total += state[0]
                    case _:
                        total *= 2
                if k > len(x):
                    break
            return total, [w * s[1] for w, s in zip(x, states(x))], sorted((round(v), -v) for v in x)

    def test_a_choice_among_constants(self):
        @self.same(*VECTORS, (np.sin(np.arange(100)),))
        def machine(x):
            mode, last, time, history = "idle", None, {"idle": 0, "up": 0, "down": 0}, []
            for k, value in enumerate(x):
                if value > 0 and mode in ("idle", "down"):
                    mode = "up"
                elif mode == "up":
                    mode = "down"
                time[mode] += [np.sin, abs, lambda v: 2 * v][k % 3](value) + (last == mode)
                history.append(last := mode)
            return mode, time, history, isinstance(mode, str), callable(last)

    def test_a_view_of_a_dict_is_live(self):
        @self.same((SHORT,))
        def live(x):
            table, total = {"a": x[0], None: x[1]}, 0
            values = table.values()
            for _, value in table.items():
                table[None] = 5.0
                total += value
            return total, sum(values), "a" in table, len(table.keys())

    def test_errors_are_those_of_python(self):
        @self.refused((LONG,), "raise", "too small: {value}", kind=ValueError)
        def validates(x):
            for value in x:
                if value < -1:
                    raise ValueError(f"too small: {value}")
            return 1.0

        @self.refused((LONG,), "assert", "positive", kind=AssertionError)
        def asserts(x):
            for i in range(len(x)):
                assert x[i] > 0, "must be positive"
            return x[0]

        def checked(value):
            assert value < 0.5, "too large"
            return value

        @self.refused((LONG,), "assert", "too large")
        def unused_comprehension(x):
            [checked(value) for value in x]
            return 1.0

        @self.refused((LONG,), "assert", "too large")
        def unused_sum(x):
            sum(checked(value) for value in x)
            return 1.0

        @self.refused((LONG,), "assert", "too large")
        def unused_loop(x):
            i = 0
            while checked(x[i]) < 9:
                i += 1
            return 1.0

        @self.same((-np.abs(LONG),))
        def passes_its_checks(x):
            return [checked(value) * x for value in x], sum(checked(value) for value in x)

        @self.refused((LONG, -12), "x[i]", "out of range", kind=IndexError)
        def out_of_range(x, i):
            return x[i]

        @self.refused((LONG, 4), "x[:4][i]", "out of range", kind=IndexError)
        def out_of_a_view(x, i):
            return x[:4][i]

        @self.refused((0,), "return i", "`i` has no value", kind=UnboundLocalError)
        def unbound(n):
            for i in range(n):  # noqa: B007
                pass
            return i

        @self.refused((LONG,), "print", "no effects")
        def prints(x):
            print(x)

        @self.refused((LONG,), "random", "pass them as an argument")
        def draws(x):
            return x + np.random.normal()


class Calls(Comparison):
    def test_arguments_and_closures(self):
        def affine(x, /, scale=2.0, *more, shift=0.0, **others):
            return x * scale + shift + sum(more) + others.get("extra", 0)

        @self.same((SHORT,), (SHORT, np.ones(3)))
        def calls(x, weights=None):
            if weights is None:
                weights = np.full(3, 2)
            count = 0

            def bump(by=x.size):
                nonlocal count
                count += by

            for _ in x:
                bump()
            half = functools.partial(affine, scale=0.5)
            return affine(x, 3, 1, 2, extra=4), half(*[x], shift=weights), count

        @self.same((MATRIX, 0, "sum"), (MATRIX, 1, "max"))
        def options(m, axis, how):
            return {"sum": np.sum, "max": np.max}[how](m, axis=axis)

        @self.same((SHORT, True), (SHORT, False))
        def flag_picks_the_result(x, with_sum):
            f = np.sin if with_sum else np.cos
            return (f(x), x.sum()) if with_sum else f(x)

        def integral(f, n):
            return sum(f(k / n) for k in range(n)) / n

        @self.same((20,))
        def double_integral(n):
            return integral(lambda x: integral(lambda y: x * y + 1, n), n)

    def test_recursion(self):
        def is_even(n):
            return n == 0 or is_odd(n - 1)

        def is_odd(n):
            return n != 0 and is_even(n - 1)

        def pairwise(x):
            return x[0] if len(x) == 1 else pairwise(x[: len(x) // 2]) + pairwise(x[len(x) // 2 :])

        def quicksort(a, low, high):
            if low < high:
                split = low
                for k in range(low, high):
                    if a[k] < a[high]:
                        a[split], a[k] = a[k], a[split]
                        split += 1
                a[split], a[high] = a[high], a[split]
                quicksort(a, low, split - 1)
                quicksort(a, split + 1, high)

        @self.same(*VECTORS)
        def recursions(x):
            def fibonacci(n):
                return x[0] if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

            def smoothed(v, n):
                return v if n == 0 else smoothed((v + v[::-1]) / 3, n - 1)

            ordered = x.copy()
            quicksort(ordered, 0, len(x) - 1)
            return is_even(len(x)), pairwise(x), ordered, fibonacci(len(x)), fibonacci(15), smoothed(x, len(x))

    def test_records(self):
        @self.same((Body(2.0, SHORT), {"steps": 12, "by": Pair(0.5)}))
        def records(body, options):
            own, counter = replace(body, trail=[]), Doubler(1)
            v = Vector(0.0, 1.0)
            for _ in range(options["steps"]):
                own.move(options["by"].left * counter())
                v = v + 0.5 * Vector(own.weight, v.length)
            table = {f"k{k}": v[k] for k in range(2)}
            table["rest"] = Body.at_rest(2).position
            for key, value in table.items():
                table[key] = value * 2
            return own, v._replace(x=1.0), table, Pair(right=1, left=None)


class Lists(Comparison):
    def test_lists_grow_and_shrink(self):
        @self.same(*VECTORS)
        def growing(x):
            path, pairs, stack = [x[:2]], [], [0]
            for k, value in enumerate(x):
                path.append(path[-1] * value)
                if value > 0:
                    pairs += [(k, value)]
                while len(stack) > 1 and stack[-1] > value:
                    stack.pop()
                stack.append(value)
            stack.insert(1, 7)
            stack.reverse()
            return np.array(path), pairs, stack[::2] + [1.5] * len(x), np.concatenate(path), np.stack(path, 1)

        @self.same((1e-30,), (2.0,))
        def without_a_count(least):
            x, halves = np.ones(2), []
            while x[0] > least:
                x = x / 2
                halves += [x, -x]
            return halves

        @self.same(([1, 2, 3, 2], [2, 2, 1]), (list(range(12)), list(range(20, 0, -2))))
        def table(a, b):
            best = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
            for i in range(1, len(a) + 1):
                above, row = best[i - 1], best[i]
                for j in range(1, len(b) + 1):
                    row[j] = above[j - 1] + 0.5 if a[i - 1] == b[j - 1] else max(above[j], best[i][j - 1])
            return best

        @self.same(([LONG[:k] for k in range(1, 11)],), ([SHORT, LONG],))
        def ragged(rows):
            sums = [np.zeros(len(row)) for row in rows]
            for k in range(len(rows)):
                sums[k] += rows[k]
                sums[k - 1][0] -= 1
            sums[0], sums[-1] = sums[-1], sums[0]
            return sums

        @self.same((SHORT,), (np.linspace(0, 1, 70),))
        def objects_in_a_list(x):
            bodies = [Body(value, np.array([value, 1.0])) for value in x]
            for step in range(len(x) // 30 + 1):
                for k, body in enumerate(bodies):
                    before = body.position
                    body.move(bodies[k - 1].position[0] / 4)
                    body.position[1] += before[0]
                    body.position *= 0.5
                    body.mass += step
            return bodies

        @self.same((70,))
        def three_levels(n):
            grid = [[np.zeros(2) for _ in range(n // 30)] for _ in range(n)]
            for k in range(n):
                old = grid[k][k % 2]
                grid[k][k % 2] = old + 1
                grid[k - 1][0][1] = old[0] + k
            return grid

        @self.refused((70,), "return grid", "through another name")
        def changed_after_it_was_put_in(n):
            grid, own = [[np.zeros(2) for _ in range(n)] for _ in range(n)], np.ones(2)
            grid[n - 1][n - 2] = own
            own[0] = 5
            return grid[n - 1][n - 2]

        @self.refused((70,), "grid[0][1][0] = ", "one object twice")
        def twice_in_an_inner_list(n):
            grid = [[np.zeros(2) for _ in range(n)] for _ in range(n)]
            grid[0][0] = grid[0][1]
            grid[0][1][0] = 9
            return grid[0][0]

        @self.refused((12,), "rows[k][0] = ", "one object twice")
        def shared_rows(n):
            rows = [[0.0] * n] * n
            for k in range(n):
                rows[k][0] = k
            return rows

        @self.refused((LONG,), "for value in", "changes its length")
        def grows_in_its_loop(x):
            items = list(x)
            for value in items:
                if value > 1:
                    items.append(0.0)
            return items


class Aliases(Comparison):
    def test_two_names_for_one_array(self):
        def halve(a):
            a /= 2
            a = a + 1
            a[0] = 9
            return a

        @self.same((MATRIX,), (MATRIX[:3, :3],))
        def views(m):
            a = m.copy()
            same, row, column, flat = a, a[1], a.T[2], a.reshape(-1)
            before = row[2]
            same += 1
            row[::-1] = row
            column *= flat[-1]
            a[0][1] = 5
            a[1:] += a[:-1]
            other = halve(a[-1, 1:])
            for each in a:
                each[0] = each.sum()
            a[0], a[1] = a[1], a[0]
            return a, row, column, flat, before, other

        @self.same((LONG, 0), (LONG, 4))
        def rotating(x, n):
            a, b, c = x.copy(), np.zeros_like(x), np.ones_like(x)
            for _ in range(n):
                c[1:] = a[:-1] - b[1:]
                a, b, c = c, a, b
            a[0] = 3
            return a, b, c

        @self.same(*VECTORS)
        def scalars_and_rank_0(x):
            a = b = np.zeros(())
            p = q = x[0]
            for value in x:
                a += value
                p += value
            return a, b, p, q

    def test_what_cannot_be_proved_is_refused(self):
        @self.refused((SHORT,), "x[0] = ", "the argument `x`", "x = x.copy()")
        def argument(x):
            x[0] = 1.0
            return x

        @self.refused((LONG,), "y += 1", "may write to the argument `x`")
        def perhaps_argument(x):
            y = x if x[0] > 0 else x * 2
            y += 1
            return y

        @self.refused((LONG,), "return a", "through another name")
        def chosen(x):
            a, b = x * 1, x * 2
            c = a if x[0] > 0 else b
            c[0] = 0
            return a + c

        @self.refused((np.ones(100),), "path.append(state)", "through another name")
        def kept_and_changed(x):
            state, path = np.zeros(2), []
            for value in x:
                state += value
                path.append(state)
            return np.array(path)

        @self.refused((np.ones(100),), "old[", "through another name")
        def same_buffer(x):
            old, new = x * 1, x * 2
            for k in range(len(x)):
                new[k] = 1
                new[0] = old[k]
                old = new
            return new

        @self.refused((MATRIX,), "return a", "through another name")
        def view_or_copy(m):
            a = m.T + 1
            a.reshape(-1)[0] = 0
            return a + 1

        @self.refused((LONG,), "return part", "through another name")
        def strided_or_not(x):
            part = (x + 1)[::2] if x[0] > 0 else (x + 1)[:6]
            part.ravel()[0] = 9
            return part + 1

        @self.refused((SHORT,), "LONG[0] = ", "from outside")
        def outside(x):
            LONG[0] = x[0]
