"""The functions that the sweep takes, each with its exact form and the points to try."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jets import UNARY, Jet, apply, total
from mpmath import mp


class Points(random.Random):
    def __init__(self, bits: int) -> None:
        super().__init__(bits)
        self.least, self.most, self.exp_range = (-149, 127.99, 110) if bits == 32 else (-1074, 1023.99, 760)
        self.least_normal = -126 if bits == 32 else -1022

    def any_scale(self) -> float:
        return self.choice((-1, 1)) * math.pow(2, self.uniform(self.least, self.most))

    def anywhere(self) -> float:
        """Half are of any scale, subnormal ones included, and the rest where functions bend, saturate or end."""
        near_one = self.choice((-1, 1)) * (1 + self.uniform(-1, 1) * 2 ** self.uniform(-50, 0))
        ordinary = [self.uniform(-reach, reach) for reach in (1, 8, 30, self.exp_range)]
        return self.any_scale() if self.random() < 0.5 else self.choice([near_one, *ordinary])

    def spread(self, count: int, reach: float) -> list[float]:
        return [self.uniform(-reach, reach) for _ in range(count)]

    def gaps(self, count: int) -> list[float]:
        return self.spread(count, self.choice((1e-6, 1, 10, self.exp_range / 2)))

    def offset(self) -> float:
        return self.choice(
            (0, self.uniform(-100, 100), self.choice((-1, 1)) * 2 ** self.uniform(0, 24), self.any_scale())
        )


@dataclass(frozen=True)
class Case:
    name: str
    expression: str  # Of the Floats a, b, c and so on, or of all of them as the Vec v.
    exact: Callable[[Sequence[Jet]], Jet]
    sample: Callable[[Points], list[float]]
    # It takes a Vec. Each derivative is then judged against the largest of its order.
    is_of_a_vec: bool = False
    # So many of its first inputs share an offset, which the result does not depend on, so is no excuse for an error.
    offset_inputs: int = 0


def _scalar(name: str, expression: str, exact: Callable[..., Jet], count: int = 1) -> Case:
    return Case(name, expression, lambda x: exact(*x), lambda points: [points.anywhere() for _ in range(count)])


def _unary(name: str) -> Case:
    return _scalar(name, f"({name} a)", lambda a: apply(name, a))


def _angle(a: Jet, b: Jet) -> Jet:
    turn = apply("atan", a / b) if abs(a.value) < abs(b.value) else apply("atan", b / a) * -1
    return Jet(mp.atan2(a.value, b.value), turn.slopes, turn.hessian)


def _remainder(a: Jet, b: Jet) -> Jet:
    return a - b * int(a.value / b.value)


def _power_sample(points: Points) -> list[float]:
    """Neither the base nor the power underflows."""
    least = points.least_normal * math.log(2)
    while True:
        base = abs(points.anywhere())
        within_range = points.uniform(-1, 1) * points.exp_range / (abs(math.log(base)) or 1)
        exponent = points.choice((points.anywhere(), points.uniform(-3, 3), within_range))
        if min(math.log(base), exponent * math.log(base)) > least:
            return [base, exponent]


def _softmax(v: Sequence[Jet]) -> list[Jet]:
    top = max(x.value for x in v)
    weights = [apply("exp", x + -top) for x in v]
    return [weight / total(weights) for weight in weights]


def _logsumexp(v: Sequence[Jet]) -> Jet:
    return v[0] - apply("log", _softmax(v)[0])


def _mean(v: Sequence[Jet]) -> Jet:
    mean: Jet = total(v) * (1 / mp.mpf(len(v)))
    return mean


def _layer_norm(x: Sequence[Jet]) -> Jet:
    *row, gain = x
    centred = [each - _mean(row) for each in row]
    return gain * centred[0] * (_mean([each * each for each in centred]) + 1e-5) ** -0.5


def _row_sample(points: Points) -> list[float]:
    return [*points.spread(4, points.choice((1e-4, 1, 1e4, abs(points.any_scale())))), points.uniform(0.5, 2)]


def _attention(x: Sequence[Jet]) -> Jet:
    query, key_0, key_1, value_0, value_1 = x
    first, second = _softmax([query * key_0, query * key_1])
    return first * value_0 + second * value_1


def _products(points: Points) -> list[float]:
    """Of any scale whose square is in range."""
    return points.spread(4, math.sqrt(abs(points.any_scale())) / 4)


def _dot(x: Sequence[Jet]) -> Jet:
    return x[0] * x[2] + x[1] * x[3]


_ROW = "(reshape (tuple 1 2) (Vec_init a b))"
_COLUMN = "(Vec_init (Vec_init {}) (Vec_init {}))"
_ATTENTION = f"(attention (Vec_init (Vec_init a)) {_COLUMN.format('b', 'c')} {_COLUMN.format('d', 'e')} false)"
_CONVOLUTION = (
    "(conv2d (tuple (reshape (tuple 1 1 1 2) (Vec_init a b)) (Vec_init 0.0)) 1 (reshape (tuple 1 1 2) (Vec_init c d)))"
)

CASES = [
    *map(_unary, UNARY),
    _scalar("gelu", "(gelu a)", lambda a: a * apply("erfc", a * -mp.sqrt(0.5)) * 0.5),
    _scalar("swish", "(swish a)", lambda a: a * apply("sigmoid", a)),
    _scalar("mul", "(mul a b)", lambda a, b: a * b, 2),
    _scalar("div", "(div a b)", lambda a, b: a / b, 2),
    _scalar("mod", "(mod a b)", _remainder, 2),
    _scalar("atan2", "(atan2 a b)", _angle, 2),
    Case("pow", "(pow a b)", lambda x: apply("exp", x[1] * apply("log", x[0])), _power_sample),
    _scalar("pow by 5", "(pow a 5)", lambda a: a**5),
    _scalar("pow by 19", "(pow a 19)", lambda a: a**19),
    _scalar("pow by -3", "(pow a -3)", lambda a: a**-3),
    _scalar("revpow", "(revpow a 4 1.0)", lambda a: a**3 * 4),
    Case("logsumexp", "(logsumexp v)", _logsumexp, lambda points: points.gaps(4), True, 4),
    Case("softmax", "(index 0 (softmax v))", lambda v: _softmax(v)[0], lambda points: points.gaps(4), True, 4),
    Case(
        "cross_entropy",
        "(cross_entropy v 0)",
        lambda v: apply("log", _softmax(v)[0]) * -1,
        lambda points: points.gaps(4),
        True,
        4,
    ),
    Case(
        "layer_norm",
        "(index 0 (layer_norm (tuple (constVec 4 e) (constVec 4 0.0)) (Vec_init a b c d)))",
        _layer_norm,
        _row_sample,
        True,
        4,
    ),
    Case(
        "attention",
        f"(index 0 (index 0 {_ATTENTION}))",
        _attention,
        lambda points: points.spread(5, points.choice((1, 4, 8))),
        True,
    ),
    Case("mean", "(mean v)", _mean, lambda points: points.spread(4, abs(points.any_scale()) / 4), True),
    Case(
        "mean_squared_error",
        "(mean_squared_error (Vec_init a b) (Vec_init c d))",
        lambda x: _mean([(x[k] - x[k + 2]) * (x[k] - x[k + 2]) for k in (0, 1)]),
        _products,
        True,
        4,
    ),
    Case("dot", "(dot (Vec_init a b) (Vec_init c d))", _dot, _products, True),
    Case("matmul", f"(sum (matmul {_ROW} (reshape (tuple 2 1) (Vec_init c d))))", _dot, _products, True),
    Case("linear", f"(sum (linear (tuple {_ROW} (Vec_init 0.0)) (Vec_init c d)))", _dot, _products, True),
    Case("conv2d", f"(sum {_CONVOLUTION})", _dot, _products, True),
]
