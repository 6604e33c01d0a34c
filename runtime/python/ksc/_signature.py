"""The parameters and result of a function, and the leaves that they come apart into."""

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ksc._error import Error
from ksc._records import Fields


class Leaf:
    """A scalar or a tensor. A tuple has the leaves of its parts, and a tensor of tuples is a tuple of tensors."""

    __slots__ = ("axes", "is_float", "name", "parameter", "ranks", "scalar", "tuple_axes")

    def __init__(self, name: str, scalar: str, ranks: Sequence[int], parameter: int = 0, tuple_axes: int = 0) -> None:
        self.name = name
        self.scalar = scalar  # Float, Integer, Bool, String, or Tuple for a tensor of which only the sizes count.
        self.ranks = tuple(ranks)  # Of each level of a tensor of tensors.
        self.parameter = parameter
        self.tuple_axes = tuple_axes  # How many of its axes are outside some tuple.
        self.axes = sum(ranks)
        self.is_float = scalar == "Float"

    def tangent(self, parameter: int) -> "Leaf":
        return Leaf(f"d_{self.name}", self.scalar, self.ranks, parameter, self.tuple_axes)

    def batched(self, depth: int) -> "Leaf":
        """With a level of one axis after that many of its own."""
        level = [0, *itertools.accumulate(self.ranks)].index(depth)
        ranks = *self.ranks[:level], 1, *self.ranks[level:]
        return Leaf(self.name, self.scalar, ranks, self.parameter, self.tuple_axes + (depth < self.tuple_axes))


class Parts(NamedTuple):
    """A tuple or a record, or a tensor of them."""

    forms: "tuple[Form, ...]"
    axes: int  # Of all the tensors around it.
    fields: Fields | None


# None is what carries nothing, such as the tangent of an Integer.
Form = Leaf | Parts | None


def _read_form(description: Any, parameter: int, tuple_axes: int = 0) -> Form:
    if description and "parts" in description:
        forms = tuple(_read_form(part, parameter, description["axes"]) for part in description["parts"])
        names, is_needed = description["fields"], [form is not None for form in forms]
        return Parts(forms, description["axes"], Fields(description["record"], names, is_needed) if names else None)
    return description and Leaf(**description, parameter=parameter, tuple_axes=tuple_axes)


def _leaves(form: Form) -> list[Leaf]:
    if isinstance(form, Parts):
        return [leaf for part in form.forms for leaf in _leaves(part)]
    return [form] if form else []


def _field_names(form: Form) -> set[str]:
    if not isinstance(form, Parts):
        return set()
    own = {*form.fields.names, *form.fields.attributes} if form.fields else set()
    return own.union(*map(_field_names, form.forms))


def _columns(form: Parts, value: Any, name: str, axes: int) -> Sequence[Any]:
    """A value for each part. Under the axes of a tensor, a list is always an axis and a tuple always the tuple."""
    count = len(form.forms)
    if isinstance(value, list) and axes:
        rows = [_columns(form, row, f"{name}[{k}]", axes - 1) for k, row in enumerate(value)]
        return [[row[position] for row in rows] for position in range(count)]
    # A named tuple goes by its names, in whatever order it has them.
    if form.fields and (not isinstance(value, (tuple, list)) or hasattr(value, "_fields")):
        return form.fields.read(value, name)
    is_tuple = isinstance(value, tuple) or (isinstance(value, list) and not form.axes)
    if not is_tuple or len(value) != count:
        found = f"{len(value)} parts" if is_tuple else f"the type {type(value).__name__}"
        wanted = f"a record {form.fields.record_name} or " if form.fields else ""
        raise Error(f"`{name}` has {found}, but must be {wanted}a tuple of {count}")
    if axes and any(isinstance(part, Leaf) and isinstance(each, tuple) for part, each in zip(form.forms, value)):
        raise Error(f"`{name}` could be rows or columns: pass a list of tuples, or a tuple of arrays or lists")
    return list(value)


def _take_apart(form: Form, value: Any, name: str, values: list[Any]) -> None:
    if isinstance(form, Leaf):
        values.append(value)
    elif form is not None:
        for position, column in enumerate(_columns(form, value, name, form.axes)):
            path = f"{name}.{form.fields.names[position]}" if form.fields else f"{name}[{position}]"
            _take_apart(form.forms[position], column, path, values)


def _put_together(form: Form, values: Iterator[Any]) -> Any:
    if isinstance(form, Parts):
        parts = [_put_together(part, values) for part in form.forms]
        return form.fields.named_tuple(*parts) if form.fields else tuple(parts)
    return next(values) if form else ()


def bind(
    function: str,
    names: Sequence[str],
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    defaults: Mapping[str, Any] = {},
) -> Sequence[Any]:
    """The arguments in the order of their parameters."""
    if len(arguments) == len(names) and not keywords:
        return arguments
    rest = names[len(arguments) :]
    if len(arguments) > len(names):
        problem = f"got {len(arguments)} arguments"
    elif unknown := [name for name in keywords if name not in rest]:
        problem = f"got `{unknown[0]}`" + (" twice" if unknown[0] in names else "")
    elif missing := [name for name in rest if name not in keywords and name not in defaults]:
        problem = f"`{missing[0]}` is missing"
    else:
        return [*arguments, *(keywords[name] if name in keywords else defaults[name] for name in rest)]
    raise Error(f"`{function}` takes ({', '.join(names)}), but {problem}")


class Signature:
    def __init__(self, description: Any) -> None:
        parameters = description["parameters"]
        self.name: str = description["name"]
        self.names: list[str] = [parameter["name"] for parameter in parameters]
        declared = " ".join(f"({parameter['name']} : {parameter['type']})" for parameter in parameters)
        self.text = f"{self.name} {declared or '()'} -> {description['result']['type']}"
        self.comment: str = description["comment"]
        self._parameters = tuple(_read_form(parameter["form"], k) for k, parameter in enumerate(parameters))
        self._result = _read_form(description["result"]["form"], 0)
        self._is_flat = all(isinstance(form, Leaf) for form in self._parameters)
        self.field_names = tuple(sorted(set().union(*map(_field_names, self._parameters))))
        self.inputs = [leaf for form in self._parameters for leaf in _leaves(form)]
        self.outputs = _leaves(self._result)

    def for_python(self) -> inspect.Signature:
        """What editors show, and JAX finds `static_argnames` in. It is open where Python cannot spell the names."""
        parameter = inspect.Parameter
        try:
            return inspect.Signature([parameter(name, parameter.POSITIONAL_OR_KEYWORD) for name in self.names])
        except ValueError:
            return inspect.signature(lambda *arguments, **keywords: None)

    def take_apart(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Sequence[Any]:
        arguments = bind(self.name, self.names, arguments, keywords)
        if self._is_flat:
            return arguments
        values: list[Any] = []
        for form, argument, name in zip(self._parameters, arguments, self.names):
            _take_apart(form, argument, name, values)
        return values

    def put_together(self, values: Iterator[Any]) -> Any:
        return _put_together(self._result, values)
