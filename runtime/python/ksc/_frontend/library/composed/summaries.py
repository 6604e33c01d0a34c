"""Statistics along axes."""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.table import composes, internal

_logsumexp = internal("logsumexp")


@composes("size")
def size(a: Any, axis: Any = None) -> Any:
    return np.asarray(a).size if axis is None else np.shape(a)[axis]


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


@composes("nanmax")
def nanmax(a: Any, axis: Any = None) -> Any:
    return np.where(np.all(np.isnan(a), axis), np.nan, np.max(np.where(np.isnan(a), -np.inf, a), axis))


@composes("nanmin")
def nanmin(a: Any, axis: Any = None) -> Any:
    return -np.nanmax(np.negative(a), axis)


@composes("quantile")
def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    if keepdims:
        return np.expand_dims(
            quantile(a, q, axis), tuple(range(-np.ndim(a), 0)) if axis is None else axis % np.ndim(a) - np.ndim(a)
        )
    ordered = np.sort(a, None) if axis is None else np.moveaxis(np.sort(a, axis), axis, 0)
    if np.any(np.less(q, 0) | np.greater(q, 1)):
        raise ValueError("a quantile must be between 0 and 1")
    place = np.multiply(q, len(ordered) - 1.0)
    below = np.floor(place).astype(int)
    low, high = ordered[below], ordered[np.ceil(place).astype(int)]
    share = np.reshape(place - below, np.shape(q) + (1,) * (ordered.ndim - 1))
    return np.where(np.isnan(ordered[-1]), np.nan, np.where(share == 0, low, low + share * (high - low)))


@composes("percentile")
def percentile(a: Any, q: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.quantile(a, np.divide(q, 100), axis, keepdims=keepdims)


@composes("median")
def median(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.quantile(a, 0.5, axis, keepdims=keepdims)


@composes("cov")
def cov(m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> Any:
    rows = np.vstack([x if rowvar or np.ndim(x) == 1 else x.T for x in ((m,) if y is None else (m, y))])
    centred = rows - rows.mean(1, keepdims=True)
    result = centred @ centred.T / (rows.shape[1] - ((0 if bias else 1) if ddof is None else ddof))
    return np.squeeze(result) + 0.0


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
