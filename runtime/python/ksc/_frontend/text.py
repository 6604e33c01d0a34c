"""A program as it has been written, with a map from its text to the Python source."""

import bisect
from typing import NamedTuple

from ksc._frontend.code import Fault
from ksc._frontend.source import Site


class Mark(NamedTuple):
    line: int
    column: int
    origin: Site | Fault


class Text(NamedTuple):
    text: str
    entry: str  # The name of the function.
    marks: tuple[Mark, ...]  # In order. Each holds until the next.
    imports: tuple[str, ...]
    called: frozenset[str]  # The built-in functions.

    def origin(self, line: int, column: int) -> Site | Fault | None:
        position = bisect.bisect_right(self.marks, (line, column), key=lambda mark: mark[:2])
        return self.marks[position - 1].origin if position else None

    def site(self, line: int, column: int) -> Site | None:
        origin = self.origin(line, column)
        return origin.site if isinstance(origin, Fault) else origin

    def without_prefix(self, message: str) -> str:
        """With the function under its name in Python."""
        return message.replace(self.entry, self.entry.removeprefix("py_"))
