"""Modules and functions by the keys that stand for them in a graph."""

import itertools
import weakref
from typing import Any

# torch.compile cannot put an object in its graph, and would make a number that varies symbolic.
traceable: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_keys = itertools.count()


def register(callee: object) -> str:
    traceable[key := str(next(_keys))] = callee
    return key
