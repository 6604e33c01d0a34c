"""Functions of each element, and the methods of NumPy's own."""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.table import composes


@composes("clip", "torch.clamp", "torch.clip")
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    a = np.positive(a) if low is None else np.maximum(a, low)
    return a if high is None else np.minimum(a, high)


@composes("isclose")
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)) & np.isfinite(b) | np.equal(a, b)


@composes("allclose")
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


@composes("math.isclose")
def math_isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    return bool(a == b or (math.isfinite(a - b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


@composes("array_equal")
def array_equal(a1: Any, a2: Any) -> Any:
    return np.shape(a1) == np.shape(a2) and bool(np.all(np.equal(a1, a2)))


@composes("nan_to_num")
def nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if np.result_type(x).kind != "f":
        return np.positive(x)
    most = np.finfo(np.result_type(x)).max
    ends = np.where(x > 0, most if posinf is None else posinf, -most if neginf is None else neginf)
    return np.where(np.isnan(x), nan, np.where(np.isinf(x), ends, x))


@composes("heaviside")
def heaviside(x1: Any, x2: Any) -> Any:
    return np.where(x1 == 0, x2, np.maximum(np.sign(x1), 0.0))


@composes("select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    result = default
    for condition, choice in zip(condlist[::-1], choicelist[::-1]):
        result = np.where(condition, choice, result)
    return result


@composes("piecewise")
def piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    y, masks = np.zeros_like(x), list(condlist)
    if len(funclist) > len(masks):
        masks.append(~np.any(masks, 0))
    for mask, piece in zip(masks, funclist):
        y[mask] = piece(x[mask]) if callable(piece) else piece
    return y


@composes("vectorize")
def vectorize(pyfunc: Any) -> Any:
    def vectorized(*args: Any) -> Any:
        spread = np.broadcast_arrays(*args)
        return np.array([pyfunc(*each) for each in zip(*[x.flatten() for x in spread])]).reshape(spread[0].shape)

    return vectorized


@composes("polyval")
def polyval(p: Any, x: Any) -> Any:
    y = 0 * np.asarray(x)
    for coefficient in p:
        y = y * x + coefficient
    return y


@composes("numpy.polynomial.polynomial.polyval")
def rising_polyval(x: Any, c: Any) -> Any:
    return np.polyval(c[::-1], x)


@composes("polyder")
def polyder(p: Any) -> Any:
    return np.asarray(p)[:-1] * np.arange(len(p) - 1, 0, -1)


@composes("numpy.polynomial.chebyshev.chebval")
def chebval(x: Any, c: Any) -> Any:
    nearer, further = np.multiply(x, 0.0), np.multiply(x, 0.0)
    for coefficient in c[:0:-1]:
        nearer, further = coefficient + 2 * x * nearer - further, nearer
    return c[0] + x * nearer - further


@composes("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = np.asarray(x), np.asarray(xp), np.asarray(fp)
    if len(xp) != len(fp):
        raise ValueError("`xp` and `fp` differ in length")
    i = np.clip(np.searchsorted(xp, x, "right") - 1, 0, max(len(xp) - 2, 0))
    j = np.minimum(i + 1, len(xp) - 1)
    width = np.where(xp[j] > xp[i], xp[j] - xp[i], 1.0)
    inside = np.where(x == xp[j], fp[j], fp[i]) + (fp[j] - fp[i]) / width * (x - np.where(x == xp[j], xp[j], xp[i]))
    return np.where(
        x < xp[0], fp[0] if left is None else left, np.where(x > xp[-1], fp[-1] if right is None else right, inside)
    )


@composes("scipy.special.logit")
def logit(x: Any) -> Any:
    return np.log(x) - np.log1p(np.negative(x))


@composes("math.factorial")
def factorial(n: Any) -> Any:
    if not 0 <= n <= 20:
        raise ValueError("this factorial is not an integer of 64 bits; use `math.gamma`")
    return math.prod(range(1, n + 1))


@composes("math.comb")
def comb(n: Any, k: Any) -> Any:
    ways = 1 if k <= n else 0
    for i in range(min(k, n - k)):
        ways = ways * (n - i) // (i + 1)
    return ways


@composes("math.isqrt")
def isqrt(n: Any) -> Any:
    root = int(math.sqrt(n))
    while root * root > n:
        root -= 1
    while (root + 1) * (root + 1) <= n:
        root += 1
    return root


@composes("math.dist")
def dist(p: Any, q: Any) -> Any:
    return float(np.linalg.norm(np.subtract(p, q)))


@composes("ufunc.outer")
def ufunc_outer(function: Any, a: Any, b: Any) -> Any:
    return function(np.reshape(a, np.shape(a) + (1,) * np.ndim(b)), b)


@composes("ufunc.accumulate")
def ufunc_accumulate(function: Any, array: Any, axis: Any = 0) -> Any:
    if function is np.add:
        return np.cumsum(array, axis)
    items = np.moveaxis(np.asarray(array), axis, 0)
    result = items.astype(function(np.ones(1, items.dtype), np.ones(1, items.dtype)).dtype)
    for i in range(1, len(result)):
        result[i] = function(result[i - 1], result[i])
    return np.moveaxis(result, 0, axis)


@composes("ufunc.reduce")
def ufunc_reduce(function: Any, array: Any, axis: Any = 0) -> Any:
    if function is np.add or function is np.multiply:
        return np.sum(array, axis) if function is np.add else np.prod(array, axis)
    items = np.ravel(array) if axis is None else np.moveaxis(np.asarray(array), axis, 0)
    result = items[0].copy()
    for item in items[1:]:
        result = function(result, item)
    return result


@composes("ufunc.at")
def ufunc_at(function: Any, a: Any, indices: Any, b: Any) -> None:
    places = np.broadcast_arrays(*(indices if isinstance(indices, tuple) else (indices,)))
    rest = a.shape[len(places) :]
    values = np.broadcast_to(b, places[0].shape + rest).copy().reshape((places[0].size, *rest))
    flat = [np.flatnonzero(place) if place.dtype == bool else place.flatten() for place in places]
    for k in range(len(values)):
        at = tuple([place[k] for place in flat])
        if function is np.add:
            a[at] += values[k]
        elif function is np.subtract:
            a[at] -= values[k]
        else:
            a[at] = function(a[at], values[k])


@composes("divmod")
def divmod_(x1: Any, x2: Any) -> Any:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)
