"""Grows a function from the forms, and draws its arguments."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from generator.python import statements
from generator.python.callees import State
from generator.python.expressions import EXPRESSIONS
from generator.python.grammar import BLOCKS, HOLE, VARIABLE, Node

PARAMETERS = {"x": "V", "a": "M", "s": "F", "r": "none", "rows": "none", "k": "I", "p": "K"}
WITH_SLOPES = (0, 1, 2, 3, 4)
_SIMPLEST = {
    "F": "s", "I": "k", "B": "(k > 0)", "i": "0", "j": "0", "d": "2", "slice": ":", "bound": "None", "V": "x",
    "Vnew": "x.copy()", "W": "a[0]", "M": "a", "Mnew": "a.copy()", "S": "x", "N": "p", "Nnew": "p.copy()", "K": "p",
    "Q": "(p > 0)", "L": "[s]", "Lnew": "[s]", "A": "[x]", "Anew": "[x.copy()]", "Fn": "abs", "e": "0",
    "Gnew": "[[s]]", "Onew": "[State(x.copy(), s)]", "extra": "0",
}  # fmt: skip


@dataclass(frozen=True)
class Function:
    name: str
    body: Node
    arguments: tuple

    def __str__(self) -> str:
        return f"def {self.name}({', '.join(PARAMETERS)}):\n    n, m = a.shape\n    out = 0.0\n    {self.body}\n"

    def simpler(self) -> Iterator["Function"]:
        return (replace(self, body=body) for body in self.body.simpler(_SIMPLEST))


@dataclass(frozen=True)
class _Scope:
    variables: tuple[tuple[str, str], ...]  # Names and kinds.
    nesting: int  # How many more blocks may open.
    is_in_loop: bool = False
    is_inner: bool = False  # Whether it is in an inner function.

    def plus(self, variables: list[tuple[str, str]]) -> "_Scope":
        return replace(self, variables=(*self.variables, *variables))


class _NothingFits(Exception):
    """A form needs a kind of variable that is not in scope."""


class _Grower:
    def __init__(self, rng: random.Random, daring_share: float) -> None:
        self.rng, self.numbers = rng, itertools.count(1)
        self.is_daring = rng.random() < daring_share
        self.extra = rng.choice(statements.EXTRAS)

    def expression(self, kind: str, scope: _Scope, depth: int) -> Node:
        if kind == "result":
            if scope.is_inner:
                return self.fill("sum", "out + $F", scope, depth)[0]
            return Node(kind, ("out, ", 0), (self.fill("extra", self.extra, scope, 1)[0],))
        names = [name for name, own in scope.variables if kind in (own, *statements.SERVES.get(own, "").split())]
        share = 0.6 if depth > 0 else 0.3 if depth == 0 and kind in ("F", "I") else 0
        if kind in EXPRESSIONS and depth > -3 and (not names or self.rng.random() < share):
            for form in self.rng.choices(EXPRESSIONS[kind], k=4 if depth >= 0 else 1):
                try:
                    return self.fill(kind, form, scope, depth - 1)[0]
                except _NothingFits:
                    continue
        if not names and kind in _SIMPLEST:
            return Node(kind, (_SIMPLEST[kind],))
        if not names:
            raise _NothingFits
        return Node(kind, (self.rng.choice(names + names[-2:]),))

    def fill(self, kind: str, form: str, scope: _Scope, depth: int) -> tuple[Node, list[tuple[str, str]]]:
        """Also gives the variables that last."""
        declared = [(bool(lasts), stem, own) for lasts, stem, own in VARIABLE.findall(form) if own]
        names = {stem: f"{stem}{next(self.numbers)}" for _, stem, _ in declared}
        form = VARIABLE.sub(lambda match: names[match[2]], form)
        local = [(names[stem], own) for lasts, stem, own in declared if not lasts]
        pieces, children, repeated, end = [], [], {}, 0
        for match in HOLE.finditer(form):
            sigil, hole, label, labelled = match.groups()
            if hole in BLOCKS:
                # The `else` of a loop does not see its variable, which may have no value.
                is_else = form[: match.start()].rstrip().endswith("else:")
                children.append(self.inner_block(hole, scope, [] if is_else else local))
            elif hole or labelled:
                repeated[label] = len(children)
                visible = scope.plus(local) if sigil == "$$" else scope
                # A second try makes `t < t` and `u, u = u, u` rare.
                child = self.expression(hole or labelled, visible, depth)
                children.append(self.expression(child.kind, visible, depth + 1) if child in children else child)
            pieces += [form[end : match.start()], repeated[label] if label else len(children) - 1]
            end = match.end()
        lasting = [(names[stem], own) for lasts, stem, own in declared if lasts]
        return Node(kind, (*pieces, form[end:]), tuple(children)), lasting

    def inner_block(self, kind: str, scope: _Scope, local: list[tuple[str, str]]) -> Node:
        if kind == "body":
            captured = tuple((name, statements.CAPTURED.get(own, own)) for name, own in scope.variables)
            scope = _Scope(captured, scope.nesting, is_inner=True)
        scope = replace(scope.plus(local), nesting=scope.nesting - 1, is_in_loop=scope.is_in_loop or kind == "loop")
        return self.block(kind, scope, [self.table(scope) for _ in range(self.rng.randint(1, 3))])[0]

    def table(self, scope: _Scope) -> list[str]:
        tables = [
            (statements.WRITES, 10),
            (statements.DECLARATIONS, 2),
            (statements.COMPOUNDS, 3 * max(scope.nesting, 0)),
            (statements.JUMPS, 2 * (scope.is_in_loop and scope.nesting >= 0)),
            (statements.EXITS, 0.6 * (scope.nesting >= 0)),
            (statements.DARING, 8 * self.is_daring),
        ]
        return self.rng.choices(*zip(*tables))[0]

    def statement(self, table: list[str], scope: _Scope) -> tuple[Node, list[tuple[str, str]]]:
        for form in self.rng.choices(table, k=30):
            try:
                return self.fill("statement", form, scope, self.rng.choice([1, 1, 2]))
            except _NothingFits:
                continue
        return Node("statement", ("pass",)), []

    def block(self, kind: str, scope: _Scope, tables: list[list[str]]) -> tuple[Node, _Scope]:
        nodes, start = [], len(scope.variables)
        for table in tables:
            node, lasting = self.statement(table, scope)
            nodes.append(node)
            scope = scope.plus(lasting)
        for name, own in scope.variables[start:]:
            # One stale name would have the whole function refused, and hide a wrong value under another.
            if own in statements.OBSERVED and not (self.is_daring and self.rng.random() < 0.4):
                nodes.append(Node("statement", (f"out += {statements.OBSERVED[own].format(name)}",)))
        return Node(kind, (), tuple(nodes)), scope

    def body(self, depth: int) -> Node:
        scope = _Scope(tuple(PARAMETERS.items()), depth)
        tables = [statements.DECLARATIONS] * self.rng.randint(2, 4) + [statements.COMPOUNDS]
        tables += [self.table(scope) for _ in range(self.rng.randint(1, 3))]
        tables += [statements.WRITES] * self.is_daring
        block, scope = self.block("block", scope, tables)
        last = Node("statement", ("return ", 0), (self.expression("result", scope, 1),))
        return replace(block, children=(*block.children, last))


def _arguments(rng: np.random.Generator) -> tuple:
    """Sizes of up to 8 become constants of the program, and larger ones do not."""
    n, m = int(rng.choice([3, 4, 5, 9, 9, 10])), int(rng.choice([2, 3, 3, 4, 9]))
    a = rng.normal(size=(n, m)) if rng.random() < 0.9 else rng.normal(size=(m, n)).T
    rows = [rng.normal(size=rng.integers(2, 12)) for _ in range(rng.choice([2, 3, 9]))]
    state = State(rng.normal(size=n), rng.normal())
    return rng.normal(size=n), a, rng.normal(), state, rows, int(rng.integers(-7, 8)), rng.integers(-n, n, n)


def random_function(seed: int, depth: int, daring_share: float) -> Function:
    body = _Grower(random.Random(f"python {seed}"), daring_share).body(depth)
    return Function(f"f{seed}", body, _arguments(np.random.default_rng(seed)))
