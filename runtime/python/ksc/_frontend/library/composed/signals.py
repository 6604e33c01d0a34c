"""Differences, integrals, filters and windows."""

from typing import Any

import numpy as np

from ksc._frontend.library.composed.joining import along
from ksc._frontend.library.table import composes


@composes("diff")
def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    a = np.asarray(a)
    edge = [1 if k == axis % a.ndim else size for k, size in enumerate(a.shape)]
    if prepend is not None:
        a = np.concatenate((np.full(edge, prepend) if np.isscalar(prepend) else prepend, a), axis)
    if append is not None:
        a = np.concatenate((a, np.full(edge, append) if np.isscalar(append) else append), axis)
    for _ in tuple(range(n)):
        later, earlier = along(a, axis, slice(1, None)), along(a, axis, slice(None, -1))
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@composes("ediff1d")
def ediff1d(ary: Any) -> Any:
    return np.diff(np.ravel(ary))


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
    # The last interval is left over, and takes the parabola through the last three points.
    a, b = h[..., -2], h[..., -1]
    last = (2 * b + 3 * a) / (a + b) * y[..., -1] + (b + 3 * a) / a * y[..., -2] - b * b / (a * (a + b)) * y[..., -3]
    return total + b / 6 * last


@composes("unwrap")
def unwrap(p: Any) -> Any:
    steps = np.diff(p)
    wrapped = (steps + np.pi) % (2 * np.pi) - np.pi
    wrapped = np.where((wrapped == -np.pi) & (steps > 0), np.pi, wrapped)
    return p + np.insert(np.cumsum(np.where(np.abs(steps) < np.pi, 0.0, wrapped - steps), -1), 0, 0, -1)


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
    sums = [sum(a[k - j] * v[j] for j in range(max(k - n + 1, 0), min(k + 1, m))) for k in terms]
    return np.array(sums, np.result_type(a, v))


@composes("correlate")
def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    if len(a) < len(v):
        return np.convolve(v, np.flip(a), mode)[::-1].copy()
    return np.convolve(a, np.flip(v), mode)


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


@composes("hanning")
def hanning(M: Any) -> Any:
    return np.where(M == 1, 1.0, 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(M) / (M - 1)))


@composes("hamming")
def hamming(M: Any) -> Any:
    return 0.08 + 0.92 * np.hanning(M)


@composes("blackman")
def blackman(M: Any) -> Any:
    rise = np.hanning(M)
    return rise - 0.64 * rise * (1 - rise)
