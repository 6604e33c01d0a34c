"""Arrays that hold ints on one path and floats on another.

Such an array is kept as floats, and reading it gives the right numbers. But NumPy would truncate what is written to it
on one path and not on the other. So it cannot be written, and neither can an array that takes its dtype from it.
"""

from collections.abc import Iterable

from ksc._frontend import heap
from ksc._frontend.code import FLOAT
from ksc._frontend.trace import current
from ksc._frontend.values import Array, List, Value, element_kind

MIXED = "an array whose dtype depends on the path taken; give it one dtype from the start, or use `.astype(float)`"


def is_in_library() -> bool:
    """Whether the innermost Python function is one of library/composed, whose use of dtypes is right on both paths."""
    activations = current().activations
    return bool(activations) and activations[-1].closure.file.is_library


def is_mixed(value: Value) -> bool:
    return isinstance(value, Array) and MIXED in (value.read_only, value.buffer.read_only)


def _flat(values: Iterable[Value]) -> Iterable[Value]:
    for value in values:
        items = heap.peek(value) if isinstance(value, List) else value
        yield from _flat(items) if type(items) is tuple else [value]


def inherit(result: Value, operands: Iterable[Value]) -> Value:
    """Marks a result as mixed too, if all the operands that hold floats are."""
    # The library writes to the arrays that it makes. What it returns is marked at the user's call.
    if isinstance(result, Array) and result.kind == FLOAT and not is_in_library():
        floats = [each for each in _flat(operands) if element_kind(each) == FLOAT]
        if floats and all(map(is_mixed, floats)):
            result.read_only = result.read_only or MIXED
    return result
