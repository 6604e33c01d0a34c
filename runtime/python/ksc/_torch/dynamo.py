"""Imported only while torch.compile traces, since the decorator loads all of that machinery."""

from collections.abc import Mapping
from typing import Any

import numpy
import torch

from ksc._registry import traceable
from ksc._torch.route import LIBRARY

# Dynamo makes a tensor of an array's own memory, and would drop or delay a plain clone of it.
LIBRARY.define("snapshot(Tensor array) -> Tensor")
LIBRARY.impl("snapshot", torch.clone, "CompositeExplicitAutograd")


def for_graph(value: Any, fields: tuple[str, ...]) -> Any:
    """Copies arrays, since PyTorch cannot see one change before `backward`. An object with fields becomes a dict."""
    if isinstance(value, list):
        return [for_graph(item, fields) for item in value]
    if isinstance(value, tuple):
        items = [for_graph(item, fields) for item in value]
        return type(value)(*items) if fields and hasattr(value, "_fields") else tuple(items)
    if isinstance(value, numpy.ndarray):
        return torch.ops.ksc.snapshot(torch.from_numpy(value)) if torch.is_grad_enabled() else value
    if not fields or isinstance(value, (torch.Tensor, int, float, str)):
        return value
    if isinstance(value, Mapping):
        return {name: for_graph(value[name], fields) for name in fields if name in value}
    return {name: for_graph(getattr(value, name), fields) for name in fields if hasattr(value, name)}


def _find(key: str, name: str | None, wrt: tuple[str, ...]) -> Any:
    function = traceable[key] if name is None else traceable[key][name]
    return function.wrt(*wrt) if wrt else function


def field_names(key: str, name: str | None, wrt: tuple[str, ...]) -> Any:
    return _find(key, name, wrt)._field_names()


def _call(key: str, name: str | None, wrt: tuple[str, ...], arguments: Any, keywords: Any) -> Any:
    return _find(key, name, wrt)(*arguments, **keywords)


# Where the graph breaks at `call`, Dynamo does look inside, and would come back to it without end.
_call_untraced = torch.compiler.disable(_call)


def call(key: str, name: str | None, wrt: tuple[str, ...], arguments: Any, keywords: Any) -> Any:
    """Dynamo does not look inside. The next stage runs it on fake tensors, and records the operators that it calls."""
    return _call_untraced(key, name, wrt, arguments, keywords)


torch.compiler.allow_in_graph(call)
torch.compiler.assume_constant_result(field_names)
