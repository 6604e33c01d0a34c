"""The program that translation makes: Knossos in which each operation has a binding of its own."""

import itertools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ksc._frontend.source import Site

FLOAT, INTEGER, BOOL = "Float", "Integer", "Bool"

# Names, cells and other things that a path makes are numbered. So what is older than a branch is in scope after it.
next_serial = itertools.count(1).__next__


class Type(NamedTuple):
    """A scalar, under tensors of these ranks from the outside in."""

    kind: str
    ranks: tuple[int, ...] = ()

    def __str__(self) -> str:
        text = self.kind
        for rank in reversed(self.ranks):
            text = f"(Vec {text})" if rank == 1 else f"(Tensor {rank} {text})"
        return text

    def in_vector(self) -> "Type":
        return Type(self.kind, (1, *self.ranks))

    def element(self) -> "Type":
        return Type(self.kind, self.ranks[1:])


class Name:
    """A variable of the program, which is bound once."""

    __slots__ = ("hint", "serial", "stem", "type")

    def __init__(self, type: Type, hint: str = "", stem: str = "t") -> None:
        self.type = type
        self.hint = hint  # What Python calls it.
        self.stem = stem  # What it is called if Python has no name for it.
        self.serial = next_serial()


# A literal or a function's name as a str, a Name, a tuple for a form in brackets, or one of the classes below.
Code = Any


class Fault(NamedTuple):
    """What Python would raise."""

    kind: Any  # The class of the exception.
    message: str
    site: Site


class Bind(NamedTuple):
    names: list[Name]  # Several take a tuple apart.
    code: Code
    site: Site


class Check(NamedTuple):
    """Guards the rest of its block."""

    condition: Code
    fault: Fault


@dataclass(eq=False)
class Block:
    statements: list[Bind | Check] = field(default_factory=list)
    results: list[Code] = field(default_factory=list)  # Several make a tuple.


@dataclass(eq=False)
class Lam:
    parameters: list[Name]  # Several take a tuple apart.
    body: Block


@dataclass(eq=False)
class Branch:
    condition: Code
    then: Block
    otherwise: Block


@dataclass(eq=False)
class Loop:
    """An `iterate` if it has a counter, and then its limit is a count. Otherwise a `while`, and that is a Block."""

    state: list[Name]
    initial: list[Code]
    counter: Name | None
    limit: Code
    body: Block


@dataclass(eq=False)
class Definition:
    """A function. Any other Name that its body reads becomes a further parameter."""

    hint: str
    site: Site
    parameters: list[Name] = field(default_factory=list)
    body: Block = field(default_factory=Block)
    result: str = ""
    rules: "dict[str, Definition]" = field(default_factory=dict)  # By derivation.


@dataclass(eq=False)
class Call:
    definition: Definition
    arguments: list[Code]


def packed(parts: list[Code]) -> Code:
    return parts[0] if len(parts) == 1 else ("tuple", *parts)


def packed_type(types: list[Any]) -> str:
    return str(types[0]) if len(types) == 1 else f"({' '.join(['Tuple', *map(str, types)])})"
