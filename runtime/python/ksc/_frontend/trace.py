"""The state of a translation: where it is in the source, the block that it adds to, and what each cell holds."""

import contextlib
import functools
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

from ksc._error import Error
from ksc._frontend.code import Bind, Block, Code, Fault, Name, Type
from ksc._frontend.source import Site

Heap = dict[Any, Any]


class Refusal(Error):
    """The function has no translation that is sure to mean the same."""


class Mismatch(Refusal):
    """What is read has different types on the paths that lead here."""


class NeedsConstant(Refusal):
    """It might do with more of the arguments as constants."""


class UndefinedName(Refusal):
    pass


class Unstretched(ValueError):
    """Two sizes differ at run time, which is no error if one of them is 1."""


class Stopped(Exception):
    """The path that is being translated always raises."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@functools.cache
def error_class(kind: type[BaseException]) -> type[Error]:
    """A `ksc.Error` that is also caught by whatever would catch Python's own exception."""
    if issubclass(kind, Error) or kind is Exception:
        return Error

    def reduce(error: Error) -> Any:
        return Error, error.args  # No module holds this class.

    return type("Error", (Error, kind), {"__module__": "ksc", "__init__": Error.__init__, "__reduce__": reduce})


class Scope:
    """A block, and the bindings that code in it may use again."""

    def __init__(self, around: "Scope | None" = None) -> None:
        self.block = Block()
        self.known: ChainMap[Code, Any] = around.known.new_child() if around else ChainMap()


class Trace:
    def __init__(self, site: Site, outside: Any, resolve: Callable[[Any], Any], float_dtype: Any) -> None:
        self.site = site
        self.outside = outside
        self.float_dtype = float_dtype
        self.resolve = resolve  # From a value to the `Function` that a call of it runs.
        self.is_elementwise = False
        self.scope = Scope()
        self.heap: Heap = {}  # Only the cells that have changed since they were made.
        self.checks: Any = None  # See control.demand.
        self.depth = 0  # Of the branches and loops around this point.
        self.loops: list[Any] = []
        self.activations: list[Any] = []
        self.ruled: dict[Any, Any] = {}  # The definitions that have hand-written rules.
        self.options: list[Any] = []  # See values.Choice.
        self.programs: list[Any] = []  # Those of the modules whose functions are called.
        # Whether NumPy may by now be giving results that are not in row-major order.
        self.may_reorder = False
        # Whether an axis may turn out at run time to have size 1, and stretch. That slows loops, so it is a second try.
        self.stretches = False


active: ContextVar[Trace] = ContextVar("trace")
current = active.get


def refuse(message: str, kind: type[Refusal] = Refusal) -> NoReturn:
    raise kind(current().site.report(message))


def fail(kind: type[BaseException], message: str) -> NoReturn:
    """Python would raise here too. That is an error of the program only if it gets here."""
    raise Stopped(Fault(kind, message, current().site))


def bind(names: list[Name], code: Code) -> None:
    trace = current()
    trace.scope.block.statements.append(Bind(names, code, trace.site))


def emit_parts(types: Sequence[Type], code: Code) -> list[Name]:
    known = current().scope.known
    if code not in known:
        known[code] = [Name(each) for each in types]
        bind(known[code], code)
    return list(known[code])


def emit(type: Type, *code: Code) -> Name:
    return emit_parts([type], code)[0]


@contextlib.contextmanager
def entered(scope: Scope, heap: Heap | None = None) -> Iterator[Scope]:
    """Adds to that scope for a while. With a heap, the present one is put back afterwards."""
    trace = current()
    before = trace.scope, trace.heap
    trace.scope, trace.heap = scope, trace.heap if heap is None else heap
    try:
        yield scope
    finally:
        trace.scope, trace.heap = before[0], trace.heap if heap is None else before[1]


def nested() -> contextlib.AbstractContextManager[Scope]:
    return entered(Scope(current().scope))


def splice(scope: Scope) -> None:
    """Makes a nested scope part of the present one."""
    present = current().scope
    present.block.statements += scope.block.statements
    present.known.update(scope.known.maps[0])


@contextlib.contextmanager
def attempt() -> Iterator[None]:
    """Leaves no mark if it is given up."""
    trace = current()
    heap, site, statements = dict(trace.heap), trace.site, trace.scope.block.statements
    count, known = len(statements), trace.scope.known.maps[0]
    known_count = len(known)
    try:
        yield
    except Stopped:
        raise
    except Exception:
        trace.heap, trace.site = heap, site
        del statements[count:]
        while len(known) > known_count:
            known.popitem()
        raise
