"""More that is translated as composite.py is: searching and counting, grids, filters, and iterators."""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.table import composes, internal

_in_row_major_order, _as_python_number = internal("in_row_major_order"), internal("as_python_number")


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


@composes("scipy.integrate.simpson")
def simpson(y: Any, x: Any = None, *, dx: Any = 1.0, axis: Any = -1) -> Any:
    y = np.moveaxis(np.asarray(y), axis, -1)
    n = y.shape[-1]
    h = np.full(max(n - 1, 0), dx * 1.0) if x is None else np.diff(x if np.ndim(x) == 1 else np.moveaxis(x, axis, -1))
    if n < 3:
        return np.sum(h * (y[..., 1:] + y[..., :-1]) / 2, -1)
    end = n - 2 + n % 2
    a, b = h[..., 0:end:2], h[..., 1:end:2]
    weighted = (
        (2 - b / a) * y[..., 0 : end - 1 : 2]
        + (a + b) ** 2 / (a * b) * y[..., 1:end:2]
        + (2 - a / b) * y[..., 2 : end + 1 : 2]
    )
    total = np.sum((a + b) / 6 * weighted, -1)
    if n % 2:
        return total
    a, b = (
        h[..., -2],
        h[..., -1],
    )  # The last interval is left over, and takes the parabola through the last three points.
    last = (2 * b + 3 * a) / (a + b) * y[..., -1] + (b + 3 * a) / a * y[..., -2] - b * b / (a * (a + b)) * y[..., -3]
    return total + b / 6 * last


@composes("blackman")
def blackman(M: Any) -> Any:
    rise = np.hanning(M)
    return rise - 0.64 * rise * (1 - rise)


@composes("setdiff1d")
def setdiff1d(ar1: Any, ar2: Any) -> Any:
    values = np.unique(ar1)
    return values[~np.isin(values, ar2)]


@composes("intersect1d")
def intersect1d(ar1: Any, ar2: Any) -> Any:
    values = np.unique(ar1)
    return values[np.isin(values, ar2)]


@composes("union1d")
def union1d(ar1: Any, ar2: Any) -> Any:
    return np.unique(np.append(ar1, ar2))


@composes("partition")
def partition(a: Any, kth: Any, axis: Any = -1) -> Any:
    """NumPy leaves the order on each side open."""
    return np.sort(a, axis)


@composes("argpartition")
def argpartition(a: Any, kth: Any, axis: Any = -1) -> Any:
    return np.argsort(a, axis)


@composes("piecewise")
def piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    y, masks = np.zeros_like(x), list(condlist)
    if len(funclist) > len(masks):
        masks.append(~np.any(masks, 0))
    for mask, piece in zip(masks, funclist):
        y[mask] = piece(x[mask]) if callable(piece) else piece
    return y


@composes("numpy.polynomial.chebyshev.chebval")
def chebval(x: Any, c: Any) -> Any:
    nearer, further = np.multiply(x, 0.0), np.multiply(x, 0.0)
    for coefficient in c[:0:-1]:
        nearer, further = coefficient + 2 * x * nearer - further, nearer
    return c[0] + x * nearer - further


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
