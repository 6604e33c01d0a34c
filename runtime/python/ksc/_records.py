"""Records: finding the fields of whatever stands for one, and the named tuples that they come back as."""

import collections
import functools
import keyword
from collections.abc import Mapping, Sequence
from typing import Any

from ksc._error import Error

MISSING = object()


def attribute_names(fields: Sequence[str]) -> tuple[str, ...]:
    """A field that a named tuple can spell keeps its name, whatever the others become."""
    taken, names = set(fields), []
    for field in fields:
        name = "".join(c if f"x{c}".isidentifier() else "_" for c in field)
        name = name if name.isidentifier() and not name.startswith("_") else f"field{name}"
        while keyword.iskeyword(name) or (name != field and name in taken):
            name += "_"
        taken.add(name)
        names.append(name)
    return tuple(names)


@functools.cache
def named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    def reduce(values: tuple[Any, ...]) -> tuple[Any, ...]:
        """No module holds the class, so a pickle says how to make it."""
        return record, (name, dict(zip(fields, values)))

    make_class: Any = collections.namedtuple
    kind = make_class(attribute_names([name])[0], attribute_names(fields), module="ksc")
    kind.__reduce__ = reduce
    return kind


def record(name: str, fields: Mapping[str, Any]) -> Any:
    """The named tuple that a record of this name comes back as, with these fields in this order."""
    return named_tuple(name, tuple(fields))(*fields.values())


record.__module__ = "ksc"


def _keys_of(value: Any) -> Any:
    """Those of a mapping, a table or a structured array. None for anything else."""
    if callable(getattr(value, "keys", None)) and hasattr(value, "__getitem__"):
        return value.keys()
    return getattr(getattr(value, "dtype", None), "names", None)


class Fields:
    """The names of a record."""

    def __init__(self, record_name: str, names: Sequence[str], is_needed: Sequence[bool]) -> None:
        self.record_name = record_name
        self.names = tuple(names)
        self.named_tuple = named_tuple(record_name, self.names)
        self.attributes: tuple[str, ...] = self.named_tuple._fields
        self._is_needed = tuple(is_needed)

    def read(self, value: Any, path: str) -> list[Any]:
        """Each field is a key or an attribute, spelled as in the program or as in the named tuple."""
        keys = _keys_of(value)
        # Every tuple has the attributes `count` and `index`.
        own = getattr(value, "_fields", None) if isinstance(value, tuple) else None

        def find(name: str) -> Any:
            if keys is not None:
                return value[name] if name in keys else MISSING
            return getattr(value, name, MISSING) if own is None or name in own or not hasattr(tuple, name) else MISSING

        found = []
        for name, attribute, is_needed in zip(self.names, self.attributes, self._is_needed):
            field = find(name)
            field = find(attribute) if field is MISSING else field
            if field is MISSING and is_needed:
                raise Error(
                    f"`{path}` has the type {type(value).__name__} and no {'attribute' if keys is None else 'key'} "
                    f"`{name}`, but must be a record {self.record_name}, with the fields {', '.join(self.names)}"
                )
            found.append(field)
        return found
