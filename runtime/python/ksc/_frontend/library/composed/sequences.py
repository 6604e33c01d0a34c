"""Functions of Python's lists and iterators."""

from typing import Any

import numpy as np

from ksc._frontend.library.table import composes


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


@composes("list.remove")
def remove(items: Any, value: Any) -> None:
    del items[items.index(value)]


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


@composes("ndenumerate")
def ndenumerate(arr: Any) -> Any:
    return ((index, arr[index]) for index in np.ndindex(arr.shape))


@composes("operator.itemgetter")
def itemgetter(item: Any, /, *others: Any) -> Any:
    return lambda owner: tuple([owner[key] for key in (item, *others)]) if others else owner[item]


@composes("ndarray.__getitem__", "list.__getitem__", "tuple.__getitem__")
def getitem(owner: Any, key: Any, /) -> Any:
    return owner[key]


def _first_not(is_before: Any, low: Any, high: Any) -> Any:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if is_before(middle) else (low, middle)
    return low


@composes("bisect.bisect_left")
def bisect_left(a: Any, x: Any) -> Any:
    return _first_not(lambda k: a[k] < x, 0, len(a))


@composes("bisect.bisect_right")
def bisect_right(a: Any, x: Any) -> Any:
    return _first_not(lambda k: not x < a[k], 0, len(a))
