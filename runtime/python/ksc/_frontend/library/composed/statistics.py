"""The distributions of `scipy.stats`, and SciPy's special functions that are written in terms of others."""

import functools
import math
from typing import Any

import numpy as np

from ksc._frontend import calls
from ksc._frontend.library.table import add, composes, internal, run

_erfc, _gamma, _gammaln, _xlogy = (internal(f"scipy.special.{name}") for name in ("erfc", "gamma", "gammaln", "xlogy"))
_stop_gradient, _solve_lower = internal("stop_gradient"), internal("solve_lower")
_LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)


@composes("scipy.special.ndtr", "torch.special.ndtr")
def ndtr(x: Any) -> Any:
    return 0.5 * _erfc(np.negative(x) / math.sqrt(2))


@composes("scipy.special.log_ndtr", "torch.special.log_ndtr")
def log_ndtr(x: Any) -> Any:
    """Far to the left, by Laplace's continued fraction, since `ndtr` would vanish."""
    far = np.maximum(np.negative(x), 5.0)
    fraction = far
    for k in range(40, 0, -1):
        fraction = far + k / fraction
    tail = -0.5 * far**2 - _LOG_ROOT_2_PI - np.log(fraction)
    near = np.maximum(x, -6.0)
    return np.where(np.less(x, -5), tail, np.where(near > 0, np.log1p(-ndtr(-np.abs(near))), np.log(ndtr(near))))


@composes("scipy.special.ndtri", "torch.special.ndtri")
def ndtri(p: Any) -> Any:
    """By Newton's method on the log of the smaller tail, which rises to the root from any start to its left."""
    target = np.log(np.where(np.less_equal(p, 0.5), p, np.subtract(1, p)))
    x = -np.sqrt(-2 * _stop_gradient(target))
    for _ in range(9):
        level = log_ndtr(x)
        x = x - (level - target) * np.exp(level + 0.5 * x * x + _LOG_ROOT_2_PI)
    return np.where(target == -np.inf, -np.inf, x) * np.where(np.less_equal(p, 0.5), 1, -1)


@composes("scipy.special.betaln")
def betaln(a: Any, b: Any) -> Any:
    return _gammaln(a) + _gammaln(b) - _gammaln(np.add(a, b))


@composes("scipy.special.beta")
def beta(a: Any, b: Any) -> Any:
    return np.sign(_gamma(a)) * np.sign(_gamma(b)) * np.sign(_gamma(np.add(a, b))) * np.exp(betaln(a, b))


@composes("scipy.special.xlog1py")
def xlog1py(x: Any, y: Any) -> Any:
    return x * np.log1p(np.where(np.equal(x, 0) & np.less_equal(y, -1), 0.0, y))


@composes("scipy.special.entr")
def entr(x: Any) -> Any:
    return np.where(np.less(x, 0), -np.inf, -_xlogy(x, x))


@composes("scipy.special.rel_entr")
def rel_entr(x: Any, y: Any) -> Any:
    return np.where((x > 0) & (y > 0), x * np.log(x / y), np.where((x == 0) & (y >= 0), 0.0, np.inf))


@composes("scipy.special.factorial")
def factorial(n: Any) -> Any:
    value = _gamma(np.add(n, 1))
    return np.where(np.less(n, 0), 0.0, value if np.asarray(n).dtype.kind == "f" else np.rint(value))


def _log_ways(n: Any, k: Any) -> Any:
    return _gammaln(np.add(n, 1)) - _gammaln(np.add(k, 1)) - _gammaln(np.subtract(n, k) + 1)


@composes("scipy.special.comb")
def comb(N: Any, k: Any) -> Any:
    value = np.exp(_log_ways(N, k))
    return np.where(np.less(k, 0) | np.greater(k, N), 0.0, value if np.add(N, k).dtype.kind == "f" else np.rint(value))


def _where_valid(is_valid: Any, is_inside: Any, log: Any) -> Any:
    return np.where(is_valid, np.where(is_inside, log, -np.inf), np.nan)


class Continuous:
    """A distribution with its parameters. A subclass gives the log of the density of its standard form."""

    def __init__(self, loc: Any = 0, scale: Any = 1) -> None:
        self.loc, self.scale = np.array(loc), np.where(np.greater(scale, 0), scale, np.nan)

    def standard(self, z: Any) -> Any:
        raise NotImplementedError

    def logpdf(self, x: Any) -> Any:
        return self.standard((x - self.loc) / self.scale) - np.log(self.scale)

    def pdf(self, x: Any) -> Any:
        return np.exp(self.logpdf(x))


class Normal(Continuous):
    def standard(self, z: Any) -> Any:
        return -0.5 * z**2 - _LOG_ROOT_2_PI

    def cdf(self, x: Any) -> Any:
        return ndtr((x - self.loc) / self.scale)

    def sf(self, x: Any) -> Any:
        return ndtr((self.loc - x) / self.scale)

    def logcdf(self, x: Any) -> Any:
        return log_ndtr((x - self.loc) / self.scale)

    def logsf(self, x: Any) -> Any:
        return log_ndtr((self.loc - x) / self.scale)

    def ppf(self, q: Any) -> Any:
        return self.loc + self.scale * ndtri(q)


class Exponential(Continuous):
    def standard(self, z: Any) -> Any:
        return np.where(z < 0, -np.inf, -z)


class Laplace(Continuous):
    def standard(self, z: Any) -> Any:
        return -np.abs(z) - math.log(2)


class Gamma(Continuous):
    def __init__(self, a: Any, loc: Any = 0, scale: Any = 1) -> None:
        super().__init__(loc, scale)
        self.a = np.array(a)

    def standard(self, z: Any) -> Any:
        return _where_valid(self.a > 0, ~(z < 0), _xlogy(self.a - 1, z) - z - _gammaln(self.a))


class Beta(Continuous):
    def __init__(self, a: Any, b: Any, loc: Any = 0, scale: Any = 1) -> None:
        super().__init__(loc, scale)
        self.a, self.b = np.array(a), np.array(b)

    def standard(self, z: Any) -> Any:
        log = _xlogy(self.a - 1, z) + xlog1py(self.b - 1, -z) - betaln(self.a, self.b)
        return _where_valid((self.a > 0) & (self.b > 0), ~((z < 0) | (z > 1)), log)


class Student(Continuous):
    def __init__(self, df: Any, loc: Any = 0, scale: Any = 1) -> None:
        super().__init__(loc, scale)
        self.df = np.array(df)

    def standard(self, z: Any) -> Any:
        return -(self.df + 1) / 2 * np.log1p(z**2 / self.df) - 0.5 * np.log(self.df) - betaln(self.df / 2, 0.5)


class MultivariateNormal(Continuous):
    def __init__(self, mean: Any, cov: Any = 1) -> None:
        self.mean = np.array(mean, ndmin=1)
        self.factor = np.linalg.cholesky(cov if np.ndim(cov) == 2 else np.eye(len(self.mean)) * cov)

    def logpdf(self, x: Any) -> Any:
        gaps = np.asarray(x) - self.mean
        white = _solve_lower(self.factor, gaps.reshape(-1, len(self.mean)).T)
        log = -0.5 * np.sum(white**2, 0) - np.sum(np.log(np.diagonal(self.factor))) - len(self.mean) * _LOG_ROOT_2_PI
        return np.squeeze(log.reshape(gaps.shape[:-1])) + 0.0


class Discrete:
    def logpmf(self, k: Any) -> Any:
        raise NotImplementedError

    def pmf(self, k: Any) -> Any:
        return np.exp(self.logpmf(k))


class Poisson(Discrete):
    def __init__(self, mu: Any) -> None:
        self.mu = np.array(mu)

    def logpmf(self, k: Any) -> Any:
        is_count = np.greater_equal(k, 0) & np.equal(np.floor(k), k)
        return _where_valid(self.mu >= 0, is_count, _xlogy(k, self.mu) - self.mu - _gammaln(np.add(k, 1)))


class Binomial(Discrete):
    def __init__(self, n: Any, p: Any) -> None:
        self.n, self.p = np.array(n), np.array(p)

    def logpmf(self, k: Any) -> Any:
        is_count = np.greater_equal(k, 0) & (k <= self.n) & np.equal(np.floor(k), k)
        log = _log_ways(self.n, k) + _xlogy(k, self.p) + xlog1py(self.n - k, -self.p)
        return _where_valid((self.p >= 0) & (self.p <= 1), is_count, log)


@composes("ksc.method_of_distribution")
def method_of_distribution(cls: Any, name: Any, x: Any, /, *parameters: Any, **options: Any) -> Any:
    return getattr(cls(*parameters, **options), name)(x)


_DISTRIBUTIONS = {
    "norm": Normal,
    "expon": Exponential,
    "laplace": Laplace,
    "gamma": Gamma,
    "beta": Beta,
    "t": Student,
    "multivariate_normal": MultivariateNormal,
    "poisson": Poisson,
    "binom": Binomial,
}
for _name, _cls in _DISTRIBUTIONS.items():
    add(f"scipy.stats.{_name}", functools.partial(calls.call, _cls))
    for _method in ("pdf", "logpdf", "pmf", "logpmf", "cdf", "logcdf", "sf", "logsf", "ppf"):
        if hasattr(_cls, _method):
            add(f"scipy.stats.{_name}.{_method}", functools.partial(run, "ksc.method_of_distribution", _cls, _method))
