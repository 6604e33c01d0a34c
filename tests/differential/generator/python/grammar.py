"""Forms, which are pieces of Python with holes, and the trees that are made of them.

$K       an expression of kind K, or a block         @x:K     a new variable, which `@x` names again
$$K      one that may use the form's variables       @+x:K    one that lasts after the statement
%x:K     an expression that `%x` repeats
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

HOLE = re.compile(r"(\$\$?)(\w+)|%([a-z])(?::(\w+))?")
VARIABLE = re.compile(r"@(\+?)([a-z]\w*)(?::(\w+))?")
BLOCKS = ("block", "loop", "body")


def forms(table: str) -> list[str]:
    """Forms are apart by ` ; `. On a line that starts with `3|`, each is three times as likely."""
    found = []
    for line in table.strip().splitlines():
        weight, rest = re.fullmatch(r"\s*(?:(\d)\| )?(.*)", line).groups()
        found += [form.replace(" -> ", "\n    ").replace(" <- ", "\n") for form in rest.split(" ; ")] * int(weight or 1)
    return found


@dataclass(frozen=True)
class Node:
    kind: str
    pieces: tuple[str | int, ...]  # Text, and the numbers of children.
    children: tuple["Node", ...] = ()

    def __str__(self) -> str:
        if self.kind in BLOCKS:
            return textwrap.indent("\n".join(map(str, self.children)) or "pass", "    ").lstrip()
        return "".join(piece if isinstance(piece, str) else str(self.children[piece]) for piece in self.pieces)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def simpler(self, simplest: dict[str, str]) -> Iterator["Node"]:
        """Trees with one part left out or replaced, the largest parts first. Not all are valid."""

        def spliced(k: int, *nodes: Node) -> Node:
            return replace(self, children=(*self.children[:k], *nodes, *self.children[k + 1 :]))

        if self.kind in BLOCKS:
            for k, statement in reversed(list(enumerate(self.children))):
                yield spliced(k)
                yield from (spliced(k, *inner.children) for inner in statement.children if inner.kind in BLOCKS)
        else:
            if self.kind in simplest and len(simplest[self.kind]) < len(str(self)):
                yield Node(self.kind, (simplest[self.kind],))
            yield from (inner for inner in self.descendants() if inner.kind == self.kind)
        for k, child in enumerate(self.children):
            yield from (spliced(k, each) for each in child.simpler(simplest))
