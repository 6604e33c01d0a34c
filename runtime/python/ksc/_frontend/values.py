"""What Python's objects are during translation.

A constant is itself, and a tuple is a tuple of values. Anything that can change is a `Cell`, whose content at each
point of the program is in the heap. So two names for one array hold one cell, as they hold one object in Python.
"""

import math
import numbers
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from types import BuiltinMethodType, MethodType
from typing import Any, NamedTuple, Protocol

import numpy

from ksc._frontend.code import BOOL, FLOAT, INTEGER, Code, Name, next_serial
from ksc._frontend.trace import NeedsConstant, Refusal, refuse

Value = Any


@dataclass(frozen=True)
class Scalar:
    """A number or a truth that is known only at run time."""

    name: Name
    # NumPy's truths add as `or` does, and Python's as integers. None is for what may be either.
    is_numpy: bool | None = field(default=False, compare=False)
    # Bounds of an integer, by which an index needs no wrapping.
    low: float = field(default=-math.inf, compare=False)
    high: float = field(default=math.inf, compare=False)
    shift: "tuple[Scalar, int] | None" = field(default=None, compare=False)  # It is that integer plus this constant.

    def __bool__(self) -> bool:
        refuse("this needs a value that is known when compiling", NeedsConstant)


Size = int | Scalar
Shape = tuple[Size, ...]


class Made:
    """Something that may hold values of the path that made it."""

    def __init__(self) -> None:
        self.serial = next_serial()


class Home(Protocol):
    """The place in a list where a cell's content is kept."""

    def load(self) -> Any: ...
    def store(self, cell: Any, content: Any) -> None: ...


class Cell(Made):
    def __init__(self, initial: Any, read_only: str = "") -> None:
        super().__init__()
        self.initial = initial
        self.name = ""  # What Python calls it.
        self.read_only = read_only  # Why it cannot be written.
        self.aliases: set[Cell] = set()  # Those that may be the same object at run time.
        self.home: Home | None = None


class Variable(Cell):
    """Holds a value."""

    def __init__(self, name: str, initial: Value) -> None:
        super().__init__(initial)
        self.name = name


class Buffer(Cell):
    """The memory of an array. It holds the Name of a tensor, or of a scalar if it has no axes."""

    def __init__(self, initial: Name | None, kind: str, shape: Shape, is_row_major: bool) -> None:
        super().__init__(initial)
        self.kind = kind
        self.shape = shape
        self.is_row_major = is_row_major  # Whether NumPy is sure to lay it out so.


Locate = Callable[[Sequence[Size]], Sequence[Size]]


class Array(Made):
    """A view of a buffer."""

    def __init__(
        self,
        buffer: Buffer,
        shape: Shape | None = None,
        locate: Locate | None = None,
        is_whole: tuple[bool, ...] | None = None,
        is_contiguous: bool = True,
    ) -> None:
        super().__init__()
        self.buffer = buffer
        self.kind = buffer.kind
        self.shape = buffer.shape if shape is None else shape
        self.ndim = len(self.shape)
        self.locate = locate  # From its indices to the buffer's, unless they are the same.
        # For each axis, whether an index out of range is also out of the buffer's range.
        self.is_whole = (True,) * self.ndim if is_whole is None else is_whole
        self.is_contiguous = is_contiguous
        self.read_only = ""

    @property
    def is_packed(self) -> bool:
        return self.is_contiguous and self.buffer.is_row_major


class Pool(Cell):
    """Stands, among aliases, for all the changeable things that a list holds as `Columns`."""

    def __init__(self, owner: "List") -> None:
        super().__init__(None)
        self.owner = owner


class List(Cell):
    """Holds a tuple of its items, or `Columns`."""

    def __init__(self, initial: Any) -> None:
        super().__init__(initial)
        self.pool = Pool(self)
        self.borrowed: list[Cell] = []  # The cells whose home it is.


class Columns(NamedTuple):
    """The items of a list as they are at run time: a vector for each leaf of their layout."""

    element: Any
    vectors: tuple[Name, ...]
    length: Size
    is_tight: bool = True  # Otherwise the vectors have room to spare.
    is_owner: bool = True  # Whether no changeable thing is in it twice.


class Record(Cell):
    """A dict or an instance of a class. It holds a dict of values."""

    def __init__(self, cls: type, initial: dict[Any, Value]) -> None:
        super().__init__(initial)
        self.cls = cls


class Maybe(Made):
    """The value if the flag is true, and else None, UNBOUND, or the zero that a sum of arrays started from."""

    def __init__(self, flag: Value, value: Value, absent: Value) -> None:
        super().__init__()
        self.flag, self.value, self.absent = flag, value, absent


class Choice(Made):
    """One of a few strings, functions or other constants. Each has a number, which is the same throughout a program."""

    def __init__(self, number: Scalar, options: dict[int, Value]) -> None:
        super().__init__()
        self.number, self.options = number, options


class Function(Made):
    """Something that can be called."""

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        raise NotImplementedError

    def parameter_names(self) -> list[str]:
        """Of those that can be given by position."""
        return []

    def default(self, name: str) -> Value:
        return UNBOUND


@dataclass(eq=False)
class Stale:
    """Stands for what is no longer known. Only reading it is an error."""

    reason: str
    kind: type[Refusal] = Refusal


UNBOUND = object()  # In a variable that has not been assigned.
BLANK = object()  # In one that no path reads.


def kind_of(value: Value) -> str | None:
    """That of a number or a truth."""
    if isinstance(value, Scalar):
        return value.name.type.kind
    if isinstance(value, bool | numpy.bool_):
        return BOOL
    if isinstance(value, numbers.Integral):
        return INTEGER
    return FLOAT if isinstance(value, float | numpy.floating) else None


def element_kind(value: Value) -> str | None:
    """That of an array's elements, or of a number."""
    return value.kind if isinstance(value, Array) else kind_of(value)


def widest(*kinds: str) -> str:
    return max(kinds, key=[BOOL, INTEGER, FLOAT].index)


def is_dict(value: Value) -> bool:
    return isinstance(value, Record) and issubclass(value.cls, dict)


def is_instance(value: Value) -> bool:
    """Whether it is an object whose content is its attributes."""
    return isinstance(value, Record) and not is_dict(value)


def is_constant(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if isinstance(value, slice):
        return is_constant((value.start, value.stop, value.step))
    return not isinstance(value, Scalar | Made | Stale)


def are_same_keys(a: Collection[Any], b: Collection[Any]) -> bool:
    """Of two dicts or sets, in their order. Equality alone would take 1 for True or 1.0, even inside a key."""
    return len(a) == len(b) and all(
        x is y or (type(x) is type(y) and x == y and repr(x) == repr(y)) for x, y in zip(a, b)
    )


def is_same(a: Value, b: Value) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, slice):
        return all(map(is_same, (a.start, a.stop, a.step), (b.start, b.stop, b.step)))
    if isinstance(a, frozenset):
        return are_same_keys(a, b)
    if isinstance(a, Scalar | str | MethodType | BuiltinMethodType):
        return bool(a == b)
    # Equality would take 0.0 for -0.0, and one range for another with the same items.
    return (kind_of(a) is not None or isinstance(a, range)) and repr(a) == repr(b)


def literal(value: Value) -> Code:
    """The code of a scalar."""
    if isinstance(value, Scalar):
        return value.name
    kind = kind_of(value)
    if kind == BOOL:
        return "true" if value else "false"
    if kind == INTEGER:
        return str(int(value))
    if math.isfinite(value):
        return repr(float(value))
    return ("nan",) if math.isnan(value) else ("inf",) if value > 0 else ("-", ("inf",))


def noun(value: Value) -> str:
    """For messages."""
    if kind := kind_of(value):
        return {FLOAT: "a float", INTEGER: "an int", BOOL: "a bool"}[kind]
    if isinstance(value, Array):
        return f"an array of rank {value.ndim}"
    if value is None:
        return "None"
    if isinstance(value, Function):
        return "a function"
    name = value.cls.__name__ if isinstance(value, Record) else type(value).__name__
    name = name.lower() if isinstance(value, Made) and not isinstance(value, Record) else name
    return f"an {name}" if name[0] in "aeiouAEIOU" else f"a {name}"
