"""Translates one function for one kind of call."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from ksc._frontend import arrays, boundary, callees, calls, control, foreign, inference, layouts, scalars, writer
from ksc._frontend.code import Definition, Name, packed_type
from ksc._frontend.layouts import Dense, Fixed, Group, Layout, OneOf, Optional, Repeated
from ksc._frontend.outside import Outside, Read
from ksc._frontend.source import Site
from ksc._frontend.text import Text
from ksc._frontend.trace import Stopped, Trace, active, error_class, refuse
from ksc._frontend.values import Made, Value, noun

_ARGUMENT = "the argument `{0}`, which a compiled function cannot change; write to a copy, as in `{0} = {0}.copy()`"


class Signature(NamedTuple):
    """All that a translation knows of a call."""

    arguments: tuple[Layout, ...]
    keywords: tuple[str, ...]  # The names of the last arguments.
    dtype: str | None
    may_reorder: bool
    stretches: bool = False


class Translation(NamedTuple):
    text: Text
    result: Layout
    reads: list[Read]  # The parameters for their leaves come after those of the arguments.
    programs: list[Any]
    float_dtype: Any


@contextlib.contextmanager
def tracing(site: Site, outside: Outside, dtype: str | None) -> Iterator[Trace]:
    """What always raises is an error already when compiling."""
    trace = Trace(site, outside, callees.resolve, numpy.dtype("float32" if dtype == "bfloat16" else dtype))
    token, limit = active.set(trace), sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 5000))  # Each call and each block of the source takes several frames here.
    try:
        yield trace
    except Stopped as stopped:
        kind, message, where = stopped.fault
        raise error_class(kind)(where.report(message)) from None
    except RecursionError:
        refuse("this is nested too deeply to compile")
    finally:
        active.reset(token)
        sys.setrecursionlimit(limit)


def identifier(title: str) -> str:
    return re.sub(r"\W+", "_", title).strip("_") or "function"


def _state_sizes(layout: Layout, names: Iterator[Name]) -> None:
    """Tells the compiler, and the callers of a header, the sizes that the program takes for granted."""
    for part in layout.parts if isinstance(layout, Group) else ():
        _state_sizes(part, names)
    own = [] if isinstance(layout, Group) else [next(names) for _ in layout.types()]
    if isinstance(layout, Dense):
        for size, found in zip(layout.shape, arrays.sizes_of(own[0])):
            if size is not None:
                message = f"`{own[0].hint}` does not have the small sizes that this was compiled for"
                scalars.require(scalars.compare("==", found, size), ValueError, message)


def _check_returnable(layout: Layout) -> None:
    if isinstance(layout, Fixed) and isinstance(layout.value, Made | slice):
        refuse(
            f"this returns {noun(layout.value)}, but a compiled function can only return numbers and their containers"
        )
    for option in layout.options.values() if isinstance(layout, OneOf) else ():
        _check_returnable(Fixed(option))
    for part in layout.parts if isinstance(layout, Group) else ():
        _check_returnable(part)
    if isinstance(layout, Repeated | Optional):
        _check_returnable(layout.element if isinstance(layout, Repeated) else layout.inner)


def finish(trace: Trace, title: str, parameters: list[Name], run: Callable[[], Value]) -> Translation:
    """Writes the function whose body `run` translates."""
    site = trace.site
    with control.checks_apart():
        value = run()
        trace.site = site
        result = inference.as_data(value)
        _check_returnable(result)
        results = layouts.flatten(result, value)
    reads = list(trace.outside.reads.values())
    parameters = [*parameters, *(name for read in reads for name in read.names)]
    trace.scope.block.results = results or ["0"]
    entry = Definition(title, site, parameters, trace.scope.block, packed_type(result.types() or ["Integer"]))
    text = writer.write(entry, f"py_{identifier(title)}", [foreign.path_of(program) for program in trace.programs])
    foreign.check_nothing_is_hidden(text, trace.programs)
    return Translation(text, result, reads, trace.programs, trace.float_dtype)


def translate(callee: Any, title: str, site: Site, signature: Signature, outside: Outside) -> Translation:
    with tracing(site, outside, signature.dtype) as trace:
        trace.may_reorder, trace.stretches = signature.may_reorder, signature.stretches
        function = calls.resolve(callee)
        count = len(signature.arguments) - len(signature.keywords)
        names: Sequence[str] = [*function.parameter_names(), *["argument"] * count][:count] + list(signature.keywords)
        parameters, values = [], []
        for name, layout in zip(names, signature.arguments):
            own = boundary.parameters(layout, name)
            _state_sizes(layout, iter(own))
            parameters += own
            values.append(boundary.admit(layout, own, _ARGUMENT.format(name)))
        keywords = dict(zip(signature.keywords, values[count:]))
        return finish(trace, title, parameters, lambda: function.apply(values[:count], keywords))
