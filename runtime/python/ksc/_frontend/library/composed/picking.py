"""Reading and writing by positions, and sets of values."""

import math
from typing import Any

import numpy as np

from ksc._frontend.library.composed.joining import along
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


@composes("take")
def take(a: Any, indices: Any, axis: Any = None) -> Any:
    picked = np.ravel(a)[indices] if axis is None else along(np.asarray(a), axis, indices)
    return picked.copy()


def _key_along(arr: Any, indices: Any, axis: Any) -> Any:
    grid = np.ix_(*[np.arange(n) for n in arr.shape])
    return tuple([indices if k == axis % arr.ndim else line for k, line in enumerate(grid)])


@composes("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    return arr[_key_along(arr, indices, axis)]


@composes("put")
def put(a: Any, ind: Any, v: Any) -> None:
    values = np.array(v).ravel()
    for k, place in enumerate(np.array(ind).ravel()):
        if not -a.size <= place < a.size:
            raise IndexError("this index is out of range")
        a[np.unravel_index(place % a.size, a.shape)] = values[k % len(values)]


@composes("put_along_axis")
def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    arr[_key_along(arr, indices, axis)] = values


@composes("choose")
def choose(a: Any, choices: Any) -> Any:
    picks, *options = np.broadcast_arrays(a, *choices)
    if np.any(picks < 0) or np.any(picks >= len(options)):
        raise ValueError("this is not the position of a choice")
    return np.take_along_axis(np.stack(options), picks[None], 0)[0]


@composes("compress")
def compress(condition: Any, a: Any, axis: Any = None) -> Any:
    return np.take(a, np.flatnonzero(condition), axis)


@composes("extract")
def extract(condition: Any, arr: Any) -> Any:
    return np.compress(np.ravel(condition), arr)


@composes("lexsort")
def lexsort(keys: Any) -> Any:
    order = np.arange(len(keys[0]))
    for key in keys:
        order = order[np.argsort(np.asarray(key)[order])]
    return order


@composes("argwhere")
def argwhere(a: Any) -> Any:
    return np.stack(np.nonzero(a), 1)


@composes("unravel_index")
def unravel_index(indices: Any, shape: Any) -> Any:
    return tuple([indices // math.prod(shape[k + 1 :]) % n for k, n in enumerate(shape)])


@composes("isin")
def isin(element: Any, test_elements: Any) -> Any:
    return np.any(np.asarray(element)[..., None] == np.ravel(test_elements), -1)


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


@composes("digitize")
def digitize(x: Any, bins: Any, right: Any = False) -> Any:
    if bins[0] > bins[-1]:
        raise ValueError("`digitize` is supported only with rising bins")
    return np.searchsorted(bins, x, "left") if right else np.searchsorted(bins, x, "right")


@composes("bincount")
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    if np.any(np.less(x, 0)):
        raise ValueError("`bincount` needs integers that are not negative")
    counts = np.zeros(max(np.max(x) + 1 if len(x) else 0, minlength), int if weights is None else float)
    np.add.at(counts, x, 1 if weights is None else weights)
    return counts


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
