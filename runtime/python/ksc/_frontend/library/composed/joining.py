"""Joining, splitting and padding arrays."""

from typing import Any

import numpy as np

from ksc._frontend.library.table import composes


def at_least(a: Any, rank: Any) -> Any:
    a = np.asarray(a)
    return a[(None,) * (rank - a.ndim)] if a.ndim < rank else a


def along(a: Any, axis: Any, key: Any) -> Any:
    return a[(slice(None),) * (axis % a.ndim) + (key,)]


@composes("atleast_1d")
def atleast_1d(a: Any) -> Any:
    return at_least(a, 1)


@composes("atleast_2d")
def atleast_2d(a: Any) -> Any:
    return at_least(a, 2)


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
    parts = [at_least(part, 1) for part in tup]
    return np.concatenate(parts, 0 if parts[0].ndim == 1 else 1)


@composes("vstack", "row_stack", "torch.vstack")
def vstack(tup: Any) -> Any:
    return np.concatenate([at_least(part, 2) for part in tup])


@composes("column_stack", "torch.column_stack")
def column_stack(tup: Any) -> Any:
    return np.concatenate([at_least(part, 2).T if np.ndim(part) < 2 else part for part in tup], 1)


@composes("dstack")
def dstack(tup: Any) -> Any:
    return np.concatenate([at_least(part, 2)[..., None] if np.ndim(part) < 3 else part for part in tup], 2)


@composes("block")
def block(arrays: Any) -> Any:
    if isinstance(arrays[0], list):
        return np.concatenate([np.concatenate([at_least(part, 2) for part in row], -1) for row in arrays], -2)
    return np.concatenate([at_least(part, 1) for part in arrays], -1)


@composes("r_")
def r_(key: Any) -> Any:
    return np.concatenate([at_least(part, 1) for part in (key if isinstance(key, tuple) else (key,))])


@composes("c_")
def c_(key: Any) -> Any:
    return np.column_stack(key if isinstance(key, tuple) else (key,))


@composes("append")
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


@composes("insert")
def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    a = np.ravel(arr) if axis is None else np.moveaxis(np.asarray(arr), axis, 0)
    if not -len(a) <= obj <= len(a):
        raise IndexError("this index is out of range")
    new = at_least(np.asarray(values, a.dtype), a.ndim)
    result = np.concatenate((a[:obj], np.broadcast_to(new, (len(new), *a.shape[1:])), a[obj:]))
    return result if axis is None else np.moveaxis(result, 0, axis)


@composes("delete")
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, axis = (np.ravel(arr), 0) if axis is None else (np.asarray(arr), axis)
    is_kept = np.ones(a.shape[axis], bool)
    is_kept[obj] = False
    return along(a, axis, is_kept)


@composes("array_split")
def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    n, parts = ary.shape[axis], indices_or_sections
    ends = [k * (n // parts) + min(k, n % parts) for k in range(parts + 1)] if np.isscalar(parts) else [0, *parts, n]
    return [along(ary, axis, slice(ends[k], ends[k + 1])) for k in range(len(ends) - 1)]


@composes("split")
def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    if np.isscalar(indices_or_sections) and ary.shape[axis] % indices_or_sections != 0:
        raise ValueError("this split does not give equal parts")
    return np.array_split(ary, indices_or_sections, axis)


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
    return along(a, axis, np.arange(n) - shift % max(n, 1))


@composes("repeat")
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    a, axis = (np.ravel(a), 0) if axis is None else (np.asarray(a), axis)
    if np.ndim(repeats) == 0:
        return along(a, axis, np.arange(a.shape[axis] * repeats) // max(repeats, 1))
    counts = np.broadcast_to(repeats, a.shape[axis])
    return along(a, axis, np.searchsorted(np.cumsum(counts), np.arange(counts.sum()), "right"))


@composes("tile", "torch.tile")
def tile(A: Any, reps: Any) -> Any:
    counts = (reps,) if np.isscalar(reps) else tuple(reps)
    a = at_least(A, len(counts))
    counts = (1,) * (a.ndim - len(counts)) + counts
    return a[np.ix_(*[np.arange(n * count) % n for n, count in zip(a.shape, counts)])]


def _padded(a: Any, axis: Any, before: Any, after: Any, mode: Any, values: Any) -> Any:
    n = a.shape[axis]
    if mode == "constant":
        first, last = ((*a.shape[:axis], size, *a.shape[axis + 1 :]) for size in (before, after))
        return np.concatenate((np.full(first, values[0], a.dtype), a, np.full(last, values[1], a.dtype)), axis)
    k = np.arange(n + before + after) - before
    if mode == "edge":
        return along(a, axis, np.clip(k, 0, n - 1))
    if mode == "wrap":
        return along(a, axis, k % n)
    if mode == "reflect":
        return along(a, axis, n - 1 - abs(k % max(2 * n - 2, 1) - (n - 1)))
    if mode == "symmetric":
        return along(a, axis, np.minimum(k % (2 * n), 2 * n - 1 - k % (2 * n)))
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
