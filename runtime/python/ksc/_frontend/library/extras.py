"""More that is translated as composite.py is: searching and counting, grids, filters, and iterators."""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.table import composes, internal

_in_row_major_order, _as_python_number = internal("in_row_major_order"), internal("as_python_number")
_erfc, _gamma, _gammaln = (internal(f"scipy.special.{name}") for name in ("erfc", "gamma", "gammaln"))


class _Flat:
    def __init__(self, array: Any) -> None:
        self.elements = _in_row_major_order(array)

    def __getitem__(self, key: Any) -> Any:
        return self.elements[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        self.elements[key] = value


@composes("ndarray:flat")
def flat(a: Any) -> Any:
    return _Flat(a)


@composes("ndarray.item")
def item(a: Any, *index: Any) -> Any:
    return _as_python_number(
        a if not index else a.flat[index[0]] if np.isscalar(index[0]) and len(index) == 1 else a[index]
    )


@composes("ksc.reduce_where")
def reduce_where(
    reduction: Any,
    fold: Any,
    unit: Any,
    a: Any,
    axis: Any = None,
    *,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    a = np.asarray(a) if where is None else np.where(where, a, initial if unit is None else unit)
    if unit is None:  # So that there is an element.
        a = np.append(a, initial) if axis is None and not keepdims else a
    result = reduction(a, axis, keepdims=keepdims)
    return result if initial is None else fold(result, initial)


@composes("nanmax")
def nanmax(a: Any, axis: Any = None) -> Any:
    return np.where(np.all(np.isnan(a), axis), np.nan, np.max(np.where(np.isnan(a), -np.inf, a), axis))


@composes("nanmin")
def nanmin(a: Any, axis: Any = None) -> Any:
    return -np.nanmax(np.negative(a), axis)


@composes("ediff1d")
def ediff1d(ary: Any) -> Any:
    return np.diff(np.ravel(ary))


@composes("histogram")
def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = False, weights: Any = None) -> Any:
    a = np.ravel(a)
    if np.ndim(bins) == 0:
        low, high = (a.min(), a.max()) if range is None else range
        margin = 0.5 * (low == high)
        bins = np.linspace(low - margin, high + margin, bins + 1)
    edges = np.array(bins)
    is_inside = (a >= edges[0]) & (a <= edges[-1])
    places = np.clip(np.searchsorted(edges, a, "right") - 1, 0, len(edges) - 2)
    counts = np.zeros(len(edges) - 1, int if weights is None else float)
    np.add.at(counts, places, np.where(is_inside, 1 if weights is None else np.ravel(weights), 0))
    return counts / np.diff(edges) / counts.sum() if density else counts, edges


@composes("put")
def put(a: Any, ind: Any, v: Any) -> None:
    values = np.array(v).ravel()
    for k, place in enumerate(np.array(ind).ravel()):
        if not -a.size <= place < a.size:
            raise IndexError("this index is out of range")
        a[np.unravel_index(place % a.size, a.shape)] = values[k % len(values)]


@composes("put_along_axis")
def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    grid = np.ix_(*[np.arange(n) for n in arr.shape])
    arr[tuple([indices if k == axis % arr.ndim else line for k, line in enumerate(grid)])] = values


@composes("fromfunction")
def fromfunction(function: Any, shape: Any, *, dtype: Any = float) -> Any:
    return function(*np.indices(shape).astype(dtype))


@composes("vectorize")
def vectorize(pyfunc: Any) -> Any:
    def vectorized(*args: Any) -> Any:
        spread = np.broadcast_arrays(*args)
        return np.array([pyfunc(*each) for each in zip(*[x.flatten() for x in spread])]).reshape(spread[0].shape)

    return vectorized


def _line(key: Any) -> Any:
    return np.arange(0 if key.start is None else key.start, key.stop, 1 if key.step is None else key.step)


@composes("mgrid")
def mgrid(key: Any) -> Any:
    return np.stack(np.meshgrid(*[_line(x) for x in key], indexing="ij")) if isinstance(key, tuple) else _line(key)


@composes("ogrid")
def ogrid(key: Any) -> Any:
    return np.ix_(*[_line(x) for x in key]) if isinstance(key, tuple) else _line(key)


@composes("ndenumerate")
def ndenumerate(arr: Any) -> Any:
    return ((index, arr[index]) for index in np.ndindex(arr.shape))


@composes("unwrap")
def unwrap(p: Any) -> Any:
    steps = np.diff(p)
    wrapped = (steps + np.pi) % (2 * np.pi) - np.pi
    wrapped = np.where((wrapped == -np.pi) & (steps > 0), np.pi, wrapped)
    return p + np.insert(np.cumsum(np.where(np.abs(steps) < np.pi, 0.0, wrapped - steps), -1), 0, 0, -1)


@composes("hanning")
def hanning(M: Any) -> Any:
    return np.where(M == 1, 1.0, 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(M) / (M - 1)))


@composes("hamming")
def hamming(M: Any) -> Any:
    return 0.08 + 0.92 * np.hanning(M)


@composes("polyder")
def polyder(p: Any) -> Any:
    return np.asarray(p)[:-1] * np.arange(len(p) - 1, 0, -1)


@composes("scipy.signal.lfilter")
def lfilter(b: Any, a: Any, x: Any) -> Any:
    b, a, y = np.atleast_1d(b), np.atleast_1d(a), np.zeros(x.shape)
    for n in range(x.shape[-1]):
        for k in range(min(len(b), n + 1)):
            y[..., n] += b[k] * x[..., n - k]
        for k in range(1, min(len(a), n + 1)):
            y[..., n] -= a[k] * y[..., n - k]
        y[..., n] /= a[0]
    return y


@composes("scipy.signal.convolve2d")
def convolve2d(in1: Any, in2: Any, mode: Any = "full") -> Any:
    (n, m), (p, q) = in1.shape, in2.shape
    if mode not in ("full", "same", "valid") or (mode == "valid" and (n < p or m < q)):
        raise ValueError("this needs a mode of full, same or valid, and for valid the larger array first")
    before = (p - 1, q - 1) if mode == "full" else (p // 2, q // 2) if mode == "same" else (0, 0)
    after = before if mode != "same" else ((p - 1) // 2, (q - 1) // 2)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(in1, tuple(zip(before, after))), (p, q))
    return np.einsum("ijkl,kl->ij", windows, in2[::-1, ::-1])


@composes("scipy.special.beta")
def beta(a: Any, b: Any) -> Any:
    return np.sign(_gamma(a) * _gamma(b) * _gamma(a + b)) * np.exp(_gammaln(a) + _gammaln(b) - _gammaln(a + b))


@composes("scipy.special.factorial")
def factorial(n: Any) -> Any:
    value = _gamma(np.add(n, 1))
    return np.where(np.less(n, 0), 0.0, value if np.asarray(n).dtype.kind == "f" else np.rint(value))


@composes("scipy.special.comb", "scipy.special.binom")
def comb(N: Any, k: Any) -> Any:
    value = np.exp(_gammaln(np.add(N, 1)) - _gammaln(np.add(k, 1)) - _gammaln(np.subtract(N, k) + 1))
    is_whole = np.equal(np.floor(N), N) & np.equal(np.floor(k), k)
    if np.any(np.less(N, 0) | (~is_whole & (np.less(k, 0) | np.greater(k, N)))):
        raise ValueError("this is supported only for 0 <= k <= N, or for whole numbers with N >= 0")
    return np.where(np.less(k, 0) | np.greater(k, N), 0.0, value if np.add(N, k).dtype.kind == "f" else np.rint(value))


@composes("scipy.special.rel_entr")
def rel_entr(x: Any, y: Any) -> Any:
    return np.where((x > 0) & (y > 0), x * np.log(x / y), np.where((x == 0) & (y >= 0), 0.0, np.inf))


@composes("scipy.stats.norm.logpdf")
def normal_logpdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return -0.5 * (np.subtract(x, loc) / scale) ** 2 - np.log(scale) - 0.5 * math.log(2 * math.pi)


@composes("scipy.stats.norm.pdf")
def normal_pdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return np.exp(normal_logpdf(x, loc, scale))


@composes("scipy.stats.norm.cdf")
def normal_cdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return 0.5 * _erfc(np.subtract(loc, x) / (scale * math.sqrt(2)))


@composes("scipy.stats.norm.sf")
def normal_sf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return normal_cdf(loc, x, scale)


@composes("math.isqrt")
def isqrt(n: Any) -> Any:
    root = int(math.sqrt(n))
    while root * root > n:
        root -= 1
    while (root + 1) * (root + 1) <= n:
        root += 1
    return root


@composes("itertools.combinations")
def combinations(iterable: Any, r: Any) -> Any:
    items = list(iterable)
    n = len(items)
    if r == 2:
        return ((items[i], items[j]) for i in range(n) for j in range(i + 1, n))
    if r == 3:
        return ((items[i], items[j], items[k]) for i in range(n) for j in range(i + 1, n) for k in range(j + 1, n))
    raise ValueError("`combinations` is supported for pairs and triples; write nested loops")


@composes("itertools.accumulate")
def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    totals = [] if initial is None else [initial]
    for item in iterable:
        totals.append(item if not totals else totals[-1] + item if func is None else func(totals[-1], item))
    return totals


@composes("itertools.chain")
def chain(*iterables: Any) -> Any:
    return [item for iterable in iterables for item in iterable]


@composes("list.remove")
def remove(items: Any, value: Any) -> None:
    del items[items.index(value)]
