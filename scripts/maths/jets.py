"""Exact values with their first and second derivatives, over mpmath."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mpmath import mp, mpf


@dataclass(frozen=True)
class Jet:
    value: mpf
    slopes: Sequence[mpf]
    hessian: Sequence[mpf]  # Row by row.

    @staticmethod
    def variables(point: Sequence[mpf]) -> list["Jet"]:
        count = len(point)
        return [Jet(x, [int(i == k) for i in range(count)], [0] * count**2) for k, x in enumerate(point)]

    def chain(self, value: mpf, slope: mpf, curvature: mpf) -> "Jet":
        """A function of it that has this value and these derivatives."""
        squares = (a * b for a in self.slopes for b in self.slopes)
        hessian = [slope * own + curvature * square for own, square in zip(self.hessian, squares)]
        return Jet(value, [slope * each for each in self.slopes], hessian)

    def __add__(self, other: "Jet | float") -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.slopes, self.hessian)
        slopes = [a + b for a, b in zip(self.slopes, other.slopes)]
        return Jet(self.value + other.value, slopes, [a + b for a, b in zip(self.hessian, other.hessian)])

    def __mul__(self, other: "Jet | float") -> "Jet":
        if not isinstance(other, Jet):
            return self.chain(self.value * other, mpf(other), 0)
        pairs = list(zip(self.slopes, other.slopes))
        mixed = (a * d + b * c for a, b in pairs for c, d in pairs)
        hessian = [a * other.value + self.value * b + both for a, b, both in zip(self.hessian, other.hessian, mixed)]
        return Jet(self.value * other.value, [a * other.value + self.value * b for a, b in pairs], hessian)

    def __pow__(self, n: float) -> "Jet":
        x = self.value
        return self.chain(x**n, n * x ** (n - 1), n * (n - 1) * x ** (n - 2))

    def __sub__(self, other: "Jet") -> "Jet":
        return self + other * -1

    def __truediv__(self, other: "Jet") -> "Jet":
        return self * other**-1


def total(terms: Sequence[Jet]) -> Jet:
    return sum(terms[1:], terms[0])


def _polygamma(order: int, x: mpf) -> mpf:
    """mpmath would step up from a negative argument one by one."""
    if x > 0:
        return mp.psi(order, x)
    cotangent = mp.cospi(x) / mp.sinpi(x)
    periodic = [cotangent, -(1 + cotangent**2), 2 * cotangent * (1 + cotangent**2)][order]
    return (-1) ** order * mp.psi(order, 1 - x) - mp.pi ** (order + 1) * periodic


def _gaussian(x: mpf) -> mpf:
    return 2 / mp.sqrt(mp.pi) * mp.exp(-x * x)


def _sigmoid(x: mpf) -> mpf:
    return 1 / (1 + mp.exp(-x))


def _sigmoid_slope(x: mpf) -> mpf:
    return _sigmoid(x) * _sigmoid(-x)


# Each function with its two derivatives, in forms that do not cancel.
UNARY: dict[str, Callable[[mpf], tuple[mpf, mpf, mpf]]] = {
    "sqrt": lambda x: (mp.sqrt(x), 0.5 / mp.sqrt(x), -0.25 / mp.sqrt(x) / x),
    "exp": lambda x: (mp.exp(x), mp.exp(x), mp.exp(x)),
    "expm1": lambda x: (mp.expm1(x), mp.exp(x), mp.exp(x)),
    "log": lambda x: (mp.log(x), 1 / x, -1 / x**2),
    "log1p": lambda x: (mp.log1p(x), 1 / (1 + x), -1 / (1 + x) ** 2),
    "sin": lambda x: (mp.sin(x), mp.cos(x), -mp.sin(x)),
    "cos": lambda x: (mp.cos(x), -mp.sin(x), -mp.cos(x)),
    "tan": lambda x: (mp.tan(x), mp.sec(x) ** 2, 2 * mp.tan(x) * mp.sec(x) ** 2),
    "asin": lambda x: (mp.asin(x), (1 - x * x) ** -0.5, x * (1 - x * x) ** -1.5),
    "acos": lambda x: (mp.acos(x), -((1 - x * x) ** -0.5), -x * (1 - x * x) ** -1.5),
    "atan": lambda x: (mp.atan(x), 1 / (1 + x * x), -2 * x / (1 + x * x) ** 2),
    "sinh": lambda x: (mp.sinh(x), mp.cosh(x), mp.sinh(x)),
    "cosh": lambda x: (mp.cosh(x), mp.sinh(x), mp.cosh(x)),
    "tanh": lambda x: (mp.tanh(x), mp.sech(x) ** 2, -2 * mp.tanh(x) * mp.sech(x) ** 2),
    "erf": lambda x: (mp.erf(max(-1e5, min(x, 1e5))), _gaussian(x), -2 * x * _gaussian(x)),
    "erfc": lambda x: (mp.erfc(max(-1e5, min(x, 1e5))), -_gaussian(x), 2 * x * _gaussian(x)),
    "lgamma": lambda x: (mp.loggamma(x).real, _polygamma(0, x), _polygamma(1, x)),
    "digamma": lambda x: (_polygamma(0, x), _polygamma(1, x), _polygamma(2, x)),
    "sigmoid": lambda x: (_sigmoid(x), _sigmoid_slope(x), -mp.tanh(x / 2) * _sigmoid_slope(x)),
    "softplus": lambda x: (mp.log1p(mp.exp(x)), _sigmoid(x), _sigmoid_slope(x)),
}


def apply(name: str, x: Jet) -> Jet:
    return x.chain(*UNARY[name](x.value))
