"""Calls of Python functions while torch.compile traces. A graph can hold neither a class nor a result's structure."""

import types
from typing import Any

import torch

from ksc._frontend.boundary import dataclass_attributes, instance
from ksc._registry import traceable
from ksc._torch import dynamo

_classes = types.ModuleType("classes")  # Not a dict, since Dynamo would not see what is added while it traces.
_last_structures: dict[str, Any] = {}  # Of each function's result.


def _key_of(cls: type) -> str:
    setattr(_classes, key := f"class_{id(cls)}", cls)
    return key


def _last_structure(key: str) -> Any:
    return _last_structures[key]


def _parts(value: Any) -> tuple[tuple[Any, ...] | None, list[Any]] | None:
    """The keys of a container, if it has any, and its parts."""
    if isinstance(value, (tuple, list)):
        return None, list(value)
    if isinstance(value, dict):
        return tuple(value), list(value.values())
    if (names := dataclass_attributes(value)) is not None:
        return names, [getattr(value, name) for name in names]
    return None


def _take_apart(value: Any, leaves: list[Any], in_graph: bool) -> Any:
    """Gives its structure: None for a leaf, a constant in a tuple, or a class, keys and the structures of the parts."""
    if (found := _parts(value)) is not None:
        return _key_of(type(value)), found[0], tuple([_take_apart(part, leaves, in_graph) for part in found[1]])
    if value is None or isinstance(value, str):
        return (value,)
    leaves.append(value if in_graph else dynamo.for_graph(value, ()))
    return None


def _put_together(structure: Any, leaves: list[Any]) -> Any:
    if structure is None or len(structure) == 1:
        return leaves.pop(0) if structure is None else structure[0]
    key, keys, parts = structure
    return instance(getattr(_classes, key), keys, [_put_together(part, leaves) for part in parts])


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run(key: str, structure: Any, leaves: list[Any]) -> list[Any]:
    arguments, keywords = _put_together(structure, list(leaves))
    results: list[Any] = []
    _last_structures[key] = _take_apart(traceable[key](*arguments, **keywords), results, True)
    return results


def _node(key: str, structure: Any, leaves: list[Any]) -> list[Any]:
    """Dynamo does not look inside. It runs this on fake tensors as it adds the node."""
    return _run(key, structure, leaves)  # type: ignore[no-any-return]


def call(key: str, arguments: Any, keywords: Any) -> Any:
    leaves: list[Any] = []
    structure = _take_apart((arguments, keywords), leaves, False)
    results = _node(key, structure, leaves)
    return _put_together(_last_structure(key), list(results))


torch.compiler.allow_in_graph(_node)
for _constant in (_key_of, _last_structure):
    torch.compiler.assume_constant_result(_constant)
