"""Functions that are written in terms of others. They are translated as a user's are, and never run by Python.

Each returns a new array unless NumPy's returns a view.
"""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.table import composes, internal

_logsumexp = internal("logsumexp")

# Making arrays.


@composes("linspace", "torch.linspace")
def linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, retstep: Any = False, dtype: Any = None
) -> Any:
    start, stop = np.asarray(start) * 1.0, np.asarray(stop) * 1.0
    step = (stop - start) / max(num - 1 if endpoint else num, 1)
    k = np.arange(num).reshape((-1,) + (1,) * np.ndim(step))
    points = np.where((k == num - 1) & (k > 0) & endpoint, stop, k * step + start)
    points = points if np.dtype(dtype).kind == "f" else np.floor(points).astype(dtype)
    return (points, step) if retstep else points


@composes("logspace")
def logspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0) -> Any:
    return base ** np.linspace(start, stop, num, endpoint)


@composes("geomspace")
def geomspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Any:
    return start * (stop / start) ** np.linspace(0.0, 1.0, num, endpoint)


@composes("meshgrid")
def meshgrid(*xi: Any, indexing: Any = "xy") -> Any:
    order = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else [*range(len(xi))]
    lines = [np.ravel(x) for x in xi]
    shape = [len(lines[k]) for k in order]
    spread = [line.reshape([len(line) if each == k else 1 for each in order]) for k, line in enumerate(lines)]
    return tuple([np.broadcast_to(line, shape).copy() for line in spread])


@composes("indices")
def indices(dimensions: Any) -> Any:
    return np.stack(np.meshgrid(*[np.arange(n) for n in dimensions], indexing="ij"))


@composes("ix_")
def ix_(*args: Any) -> Any:
    lines = [np.flatnonzero(x) if np.asarray(x).dtype == bool else np.asarray(x) for x in args]
    return tuple([line.reshape((1,) * k + (-1,) + (1,) * (len(args) - k - 1)) for k, line in enumerate(lines)])


@composes("diag", "torch.diag")
def diag(v: Any, k: Any = 0) -> Any:
    v = np.asarray(v)
    if v.ndim == 2:
        return np.diagonal(v, k)
    if v.ndim != 1:
        raise ValueError("`diag` needs a vector or a matrix")
    zero = np.zeros(abs(k), v.dtype)
    line = v if k == 0 else np.concatenate([v, zero])
    matrix = np.eye(len(line), k=k, dtype=bool)
    return np.where(matrix, line[:, None] if k >= 0 else line, np.zeros((), v.dtype))


@composes("tri")
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


@composes("tril", "torch.tril")
def tril(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(np.tri(m.shape[-2], m.shape[-1], k, bool), m, np.zeros((), m.dtype))


@composes("triu", "torch.triu")
def triu(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(np.tri(m.shape[-2], m.shape[-1], k - 1, bool), np.zeros((), m.dtype), m)


@composes("tril_indices")
def tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(np.tri(n, m, k, bool))


@composes("triu_indices")
def triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(~np.tri(n, m, k - 1, bool))


@composes("diag_indices")
def diag_indices(n: Any) -> Any:
    return np.arange(n), np.arange(n)


@composes("diag_indices_from")
def diag_indices_from(arr: Any) -> Any:
    return np.diag_indices(len(arr))


@composes("fill_diagonal")
def fill_diagonal(a: Any, val: Any) -> None:
    values = np.array(val).ravel()
    for i in range(min(a.shape)):
        a[(i,) * a.ndim] = values[i % len(values)]


@composes("vander")
def vander(x: Any, N: Any = None, increasing: Any = False) -> Any:
    powers = np.arange(len(x) if N is None else N)
    return np.asarray(x)[:, None] ** (powers if increasing else powers[::-1])


# Joining and splitting.


def _at_least(a: Any, rank: Any) -> Any:
    a = np.asarray(a)
    return a[(None,) * (rank - a.ndim)] if a.ndim < rank else a


@composes("atleast_1d")
def atleast_1d(a: Any) -> Any:
    return _at_least(a, 1)


@composes("atleast_2d")
def atleast_2d(a: Any) -> Any:
    return _at_least(a, 2)


@composes("ksc.concatenate_many")
def concatenate_many(parts: Any, axis: Any) -> Any:
    pieces = [np.ravel(part) if axis is None else np.moveaxis(np.asarray(part), axis, 0) for part in parts]
    result = np.zeros((sum([len(piece) for piece in pieces]), *pieces[0].shape[1:]), pieces[0].dtype)
    start = 0
    for piece in pieces:
        result[start : start + len(piece)] = piece
        start += len(piece)
    return result if axis is None else np.moveaxis(result, 0, axis)


@composes("hstack", "torch.hstack")
def hstack(tup: Any) -> Any:
    parts = [_at_least(part, 1) for part in tup]
    return np.concatenate(parts, 0 if parts[0].ndim == 1 else 1)


@composes("vstack", "row_stack", "torch.vstack")
def vstack(tup: Any) -> Any:
    return np.concatenate([_at_least(part, 2) for part in tup])


@composes("column_stack", "torch.column_stack")
def column_stack(tup: Any) -> Any:
    return np.concatenate([_at_least(part, 2).T if np.ndim(part) < 2 else part for part in tup], 1)


@composes("dstack")
def dstack(tup: Any) -> Any:
    return np.concatenate([_at_least(part, 2)[..., None] if np.ndim(part) < 3 else part for part in tup], 2)


@composes("block")
def block(arrays: Any) -> Any:
    if isinstance(arrays[0], list):
        return np.concatenate([np.concatenate([_at_least(part, 2) for part in row], -1) for row in arrays], -2)
    return np.concatenate([_at_least(part, 1) for part in arrays], -1)


@composes("r_")
def r_(key: Any) -> Any:
    return np.concatenate([_at_least(part, 1) for part in (key if isinstance(key, tuple) else (key,))])


@composes("c_")
def c_(key: Any) -> Any:
    return np.column_stack(key if isinstance(key, tuple) else (key,))


@composes("append")
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


def _along(a: Any, axis: Any, key: Any) -> Any:
    return a[(slice(None),) * (axis % a.ndim) + (key,)]


@composes("insert")
def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    a = np.ravel(arr) if axis is None else np.moveaxis(np.asarray(arr), axis, 0)
    if not -len(a) <= obj <= len(a):
        raise IndexError("this index is out of range")
    new = _at_least(np.asarray(values, a.dtype), a.ndim)
    result = np.concatenate((a[:obj], np.broadcast_to(new, (len(new), *a.shape[1:])), a[obj:]))
    return result if axis is None else np.moveaxis(result, 0, axis)


@composes("delete")
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, axis = (np.ravel(arr), 0) if axis is None else (np.asarray(arr), axis)
    is_kept = np.ones(a.shape[axis], bool)
    is_kept[obj] = False
    return _along(a, axis, is_kept)


@composes("array_split")
def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    n, parts = ary.shape[axis], indices_or_sections
    ends = [k * (n // parts) + min(k, n % parts) for k in range(parts + 1)] if np.isscalar(parts) else [0, *parts, n]
    return [_along(ary, axis, slice(ends[k], ends[k + 1])) for k in range(len(ends) - 1)]


@composes("split")
def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    if np.isscalar(indices_or_sections) and ary.shape[axis] % indices_or_sections != 0:
        raise ValueError("this split does not give equal parts")
    return np.array_split(ary, indices_or_sections, axis)


@composes("take")
def take(a: Any, indices: Any, axis: Any = None) -> Any:
    picked = np.ravel(a)[indices] if axis is None else _along(np.asarray(a), axis, indices)
    return picked.copy()


@composes("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    grid = np.ix_(*[np.arange(n) for n in arr.shape])
    return arr[tuple([indices if k == axis % arr.ndim else line for k, line in enumerate(grid)])]


@composes("roll")
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    a = np.asarray(a)
    if axis is None:
        return np.roll(a.ravel(), shift, 0).reshape(a.shape)
    if isinstance(axis, tuple):
        for k, each in enumerate(axis):
            a = np.roll(a, shift[k] if isinstance(shift, tuple) else shift, each)
        return a
    n = a.shape[axis]
    return _along(a, axis, np.arange(n) - shift % max(n, 1))


@composes("repeat")
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    a, axis = (np.ravel(a), 0) if axis is None else (np.asarray(a), axis)
    if np.ndim(repeats) == 0:
        return _along(a, axis, np.arange(a.shape[axis] * repeats) // repeats)
    counts = np.broadcast_to(repeats, a.shape[axis])
    return _along(a, axis, np.searchsorted(np.cumsum(counts), np.arange(counts.sum()), "right"))


@composes("tile", "torch.tile")
def tile(A: Any, reps: Any) -> Any:
    counts = (reps,) if np.isscalar(reps) else tuple(reps)
    a = _at_least(A, len(counts))
    counts = (1,) * (a.ndim - len(counts)) + counts
    return a[np.ix_(*[np.arange(n * count) % n for n, count in zip(a.shape, counts)])]


def _padded(a: Any, axis: Any, before: Any, after: Any, mode: Any, values: Any) -> Any:
    n = a.shape[axis]
    if mode == "constant":
        first, last = ((*a.shape[:axis], size, *a.shape[axis + 1 :]) for size in (before, after))
        return np.concatenate((np.full(first, values[0], a.dtype), a, np.full(last, values[1], a.dtype)), axis)
    k = np.arange(n + before + after) - before
    if mode == "edge":
        return _along(a, axis, np.clip(k, 0, n - 1))
    if mode == "wrap":
        return _along(a, axis, k % n)
    if mode == "reflect":
        return _along(a, axis, n - 1 - abs(k % max(2 * n - 2, 1) - (n - 1)))
    if mode == "symmetric":
        return _along(a, axis, np.minimum(k % (2 * n), 2 * n - 1 - k % (2 * n)))
    raise ValueError("`pad` is supported with the modes constant, edge, wrap, reflect and symmetric")


def _pair(given: Any, axis: Any) -> Any:
    """Of what may be one number, one pair, or a pair for each axis."""
    if np.isscalar(given):
        return given, given
    own = given if np.isscalar(given[0]) else given[axis if len(given) > 1 else 0]
    return own[0], own[-1]


@composes("pad")
def pad(array: Any, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    a = np.asarray(array)
    for axis in tuple(range(a.ndim)):
        before, after = _pair(pad_width, axis)
        a = _padded(a, axis, before, after, mode, _pair(constant_values, axis))
    return a


@composes("rot90")
def rot90(m: Any, k: Any = 1) -> Any:
    for _ in tuple(range(k % 4)):
        m = np.swapaxes(np.flip(m, 1), 0, 1)
    return m


@composes("argwhere")
def argwhere(a: Any) -> Any:
    return np.stack(np.nonzero(a), 1)


@composes("unravel_index")
def unravel_index(indices: Any, shape: Any) -> Any:
    return tuple([indices // math.prod(shape[k + 1 :]) % n for k, n in enumerate(shape)])


# Element by element.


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


@composes("isin")
def isin(element: Any, test_elements: Any) -> Any:
    return np.any(np.asarray(element)[..., None] == np.ravel(test_elements), -1)


@composes("polyval")
def polyval(p: Any, x: Any) -> Any:
    y = 0 * np.asarray(x)
    for coefficient in p:
        y = y * x + coefficient
    return y


@composes("numpy.polynomial.polynomial.polyval")
def rising_polyval(x: Any, c: Any) -> Any:
    return np.polyval(c[::-1], x)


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


@composes("digitize")
def digitize(x: Any, bins: Any, right: Any = False) -> Any:
    if bins[0] > bins[-1]:
        raise ValueError("`digitize` is supported only with rising bins")
    return np.searchsorted(bins, x, "left") if right else np.searchsorted(bins, x, "right")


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


@composes("math.dist")
def dist(p: Any, q: Any) -> Any:
    return float(np.linalg.norm(np.subtract(p, q)))


# Along axes.


@composes("size")
def size(a: Any, axis: Any = None) -> Any:
    return np.asarray(a).size if axis is None else np.shape(a)[axis]


@composes("var")
def var(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    a = np.asarray(a)
    squares = np.sum((a - np.mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    count = a.size if axis is None else math.prod([a.shape[k] for k in (axis if isinstance(axis, tuple) else (axis,))])
    return squares / max(count - ddof, 0)


@composes("std")
def std(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


@composes("average")
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    a, weights = np.asarray(a), np.asarray(weights)
    if weights.ndim < a.ndim:
        return np.sum(np.moveaxis(a, axis, -1) * weights, -1) / np.sum(weights)
    return np.sum(a * weights, axis) / np.sum(weights, axis)


@composes("ptp")
def ptp(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@composes("nansum")
def nansum(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(np.where(np.isnan(a), 0, a), axis, keepdims=keepdims)


@composes("nanmean")
def nanmean(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.nansum(a, axis, keepdims=keepdims) / np.sum(~np.isnan(a), axis, keepdims=keepdims)


@composes("quantile")
def quantile(a: Any, q: Any, axis: Any = None) -> Any:
    ordered = np.sort(a, None) if axis is None else np.moveaxis(np.sort(a, axis), axis, 0)
    if np.any(np.less(q, 0) | np.greater(q, 1)):
        raise ValueError("a quantile must be between 0 and 1")
    place = np.multiply(q, len(ordered) - 1.0)
    below = np.floor(place).astype(int)
    low, high = ordered[below], ordered[np.ceil(place).astype(int)]
    share = np.reshape(place - below, np.shape(q) + (1,) * (ordered.ndim - 1))
    return np.where(np.isnan(ordered[-1]), np.nan, np.where(share == 0, low, low + share * (high - low)))


@composes("percentile")
def percentile(a: Any, q: Any, axis: Any = None) -> Any:
    return np.quantile(a, np.divide(q, 100), axis)


@composes("median")
def median(a: Any, axis: Any = None) -> Any:
    return np.quantile(a, 0.5, axis)


@composes("diff")
def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    a = np.asarray(a)
    edge = [1 if k == axis % a.ndim else size for k, size in enumerate(a.shape)]
    if prepend is not None:
        a = np.concatenate((np.full(edge, prepend) if np.isscalar(prepend) else prepend, a), axis)
    if append is not None:
        a = np.concatenate((a, np.full(edge, append) if np.isscalar(append) else append), axis)
    for _ in tuple(range(n)):
        later, earlier = _along(a, axis, slice(1, None)), _along(a, axis, slice(None, -1))
        a = later != earlier if a.dtype == bool else later - earlier
    return a


def _slope(f: Any, spacing: Any, axis: Any) -> Any:
    f = np.moveaxis(f, axis, -1)
    h = spacing if np.ndim(spacing) == 0 else np.diff(spacing)
    slopes = np.diff(f) / h
    before, after = (h, h) if np.ndim(spacing) == 0 else (h[:-1], h[1:])
    inner = (after * slopes[..., :-1] + before * slopes[..., 1:]) / (before + after)
    return np.moveaxis(np.concatenate((slopes[..., :1], inner, slopes[..., -1:]), -1), -1, axis)


@composes("gradient")
def gradient(f: Any, *varargs: Any, axis: Any = None) -> Any:
    f = np.asarray(f)
    axes = tuple(range(f.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    slopes = [_slope(f, varargs[k if len(varargs) > 1 else 0] if varargs else 1.0, each) for k, each in enumerate(axes)]
    return slopes[0] if len(axes) == 1 else tuple(slopes)


def _trapezoids(y: Any, x: Any, dx: Any, axis: Any) -> Any:
    y = np.moveaxis(np.asarray(y), axis, -1)
    width = dx if x is None else np.diff(x if np.ndim(x) == 1 else np.moveaxis(x, axis, -1))
    return width * (y[..., 1:] + y[..., :-1]) / 2


@composes("trapezoid", "trapz", "scipy.integrate.trapezoid", "torch.trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    return np.sum(_trapezoids(y, x, dx, axis), -1)


@composes("scipy.integrate.cumulative_trapezoid")
def cumulative_trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1, initial: Any = None) -> Any:
    areas = np.cumsum(_trapezoids(y, x, dx, axis), -1)
    return np.moveaxis(areas if initial is None else np.insert(areas, 0, 0, -1), -1, axis)


@composes("convolve")
def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    a, v = np.asarray(a), np.asarray(v)
    n, m = len(a), len(v)
    shorter, longer = min(n, m), max(n, m)
    if mode not in ("full", "same", "valid") or shorter == 0:
        raise ValueError("this needs vectors that are not empty, and a mode of full, same or valid")
    start = 0 if mode == "full" else (shorter - 1) // 2 if mode == "same" else shorter - 1
    count = n + m - 1 if mode == "full" else longer if mode == "same" else longer - shorter + 1
    terms = range(start, start + count)
    return np.array([sum(a[k - j] * v[j] for j in range(max(k - n + 1, 0), min(k + 1, m))) for k in terms])


@composes("correlate")
def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    if len(a) < len(v):
        return np.convolve(v, np.flip(a), mode)[::-1].copy()
    return np.convolve(a, np.flip(v), mode)


@composes("bincount")
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    if np.any(np.less(x, 0)):
        raise ValueError("`bincount` needs integers that are not negative")
    counts = np.zeros(max(np.max(x) + 1 if len(x) else 0, minlength), int if weights is None else float)
    np.add.at(counts, x, 1 if weights is None else weights)
    return counts


@composes("unique")
def unique(ar: Any, *, return_inverse: Any = False, return_counts: Any = False) -> Any:
    ordered = np.sort(ar, None)
    previous = np.roll(ordered, 1)
    is_new = (ordered != previous) & (previous == previous) | (np.arange(len(ordered)) == 0)
    results = (ordered[is_new],)
    if return_inverse:
        results += (np.searchsorted(results[0], ar),)  # type: ignore[assignment]
    if return_counts:
        results += (np.diff(np.flatnonzero(is_new), append=len(ordered)),)  # type: ignore[assignment]
    return results if len(results) > 1 else results[0]


@composes("cov")
def cov(m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> Any:
    rows = np.vstack([x if rowvar or np.ndim(x) == 1 else x.T for x in ((m,) if y is None else (m, y))])
    centred = rows - rows.mean(1, keepdims=True)
    result = centred @ centred.T / (rows.shape[1] - ((0 if bias else 1) if ddof is None else ddof))
    return result[0, 0] if np.ndim(m) == 1 and y is None else result


@composes("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: Any = True) -> Any:
    c = np.cov(x, y, rowvar)
    scale = np.sqrt(np.diag(c))
    return c / scale[:, None] / scale


@composes("apply_along_axis")
def apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any) -> Any:
    lanes = np.moveaxis(arr, axis, -1)
    results = np.array([func1d(lane, *args) for lane in lanes.reshape(-1, lanes.shape[-1])])
    results = results.reshape(lanes.shape[:-1] + results.shape[1:])
    extra = range(arr.ndim - 1, results.ndim)
    return np.moveaxis(results, tuple(extra), tuple([k - arr.ndim + 1 + axis % arr.ndim for k in tuple(extra)]))


@composes("scipy.special.logsumexp")
def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: Any = False) -> Any:
    if b is None:
        return _logsumexp(a, axis, keepdims=keepdims)
    shift = np.max(a + 0.0 * b, axis, keepdims=True)
    result = np.log(np.sum(b * np.exp(a - shift), axis, keepdims=True)) + shift
    return result if keepdims else np.sum(result, axis)


@composes("builtins.sorted")
def sorted_(iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(iterable)
    if not items:
        return items
    keys = np.array(items if key is None else [key(item) for item in items])
    order = np.arange(len(keys))
    for column in keys.reshape(len(keys), -1).T[::-1]:  # Tuples go by their first parts, so those are sorted last.
        order = order[np.argsort(-1 * column[order] if reverse else column[order])]
    return [items[k] for k in order]


@composes("list.index", "tuple.index")
def index(items: Any, value: Any) -> Any:
    for k, item in enumerate(items):
        if item == value:
            return k
    raise ValueError("this value is not among the items")


@composes("list.count", "tuple.count")
def count(items: Any, value: Any) -> Any:
    return sum(item == value for item in items)


# The methods of NumPy's element-wise functions.


@composes("ufunc.outer")
def ufunc_outer(function: Any, a: Any, b: Any) -> Any:
    return function(np.reshape(a, np.shape(a) + (1,) * np.ndim(b)), b)


@composes("ufunc.accumulate")
def ufunc_accumulate(function: Any, array: Any, axis: Any = 0) -> Any:
    if function is np.add:
        return np.cumsum(array, axis)
    result = np.moveaxis(np.asarray(array), axis, 0).copy()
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
