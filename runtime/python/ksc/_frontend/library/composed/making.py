"""Grids, and matrices of a pattern."""

from typing import Any

import numpy as np

from ksc._frontend.library.table import composes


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


def _line(key: Any) -> Any:
    return np.arange(0 if key.start is None else key.start, key.stop, 1 if key.step is None else key.step)


@composes("mgrid")
def mgrid(key: Any) -> Any:
    return np.stack(np.meshgrid(*[_line(x) for x in key], indexing="ij")) if isinstance(key, tuple) else _line(key)


@composes("ogrid")
def ogrid(key: Any) -> Any:
    return np.ix_(*[_line(x) for x in key]) if isinstance(key, tuple) else _line(key)


@composes("fromfunction")
def fromfunction(function: Any, shape: Any, *, dtype: Any = float) -> Any:
    return function(*np.indices(shape).astype(dtype))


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


@composes("diagflat")
def diagflat(v: Any, k: Any = 0) -> Any:
    return np.diag(np.ravel(v), k)


@composes("tri")
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


@composes("tril", "torch.tril")
def tril(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(np.tri(m.shape[-min(m.ndim, 2)], m.shape[-1], k, bool), m, np.zeros((), m.dtype))


@composes("triu", "torch.triu")
def triu(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(np.tri(m.shape[-min(m.ndim, 2)], m.shape[-1], k - 1, bool), np.zeros((), m.dtype), m)


@composes("tril_indices")
def tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(np.tri(n, m, k, bool))


@composes("triu_indices")
def triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(~np.tri(n, m, k - 1, bool))


@composes("tril_indices_from")
def tril_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.tril_indices(rows, k, columns)


@composes("triu_indices_from")
def triu_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.triu_indices(rows, k, columns)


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
