"""The state of a nest that is being written: its sizes, its parameters and its open loops."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ks_types import Size, Type

from generator.marks import real
from generator.nests.nest import Parameter, length_of

# On both sides of the SIMD widths, and past a tile, the longest tile and a block of a product.
LENGTHS = {0: 1, 1: 1, 2: 1, 5: 2, 8: 2, 9: 4, 16: 3, 17: 6, 24: 4, 33: 7, 45: 6, 64: 3, 70: 7, 150: 6, 290: 3, 530: 3}
LENGTHS |= {4200: 1}
# The most times that one expression runs, for the interpreter's sake. Only the larger nests earn threads.
STEPS = {20_000: 4, 60_000: 4, 250_000: 2}
DEEPEST = 4


@dataclass(frozen=True)
class Index:
    text: str
    size: Size  # It is at least 0, and below this.

    def __str__(self) -> str:
        return self.text


Indices = list[Index]
Reader = Callable[[Sequence], str]  # From a position on each axis to the element.


@dataclass
class Scope:
    """The body of the function or of a `lam`."""

    indices: Indices
    trips: int = 1
    bindings: list[str] = field(default_factory=list)
    tensors: list[tuple[list[Size], Reader]] = field(default_factory=list)


# The ways to write a Float and a Vec of a given size, with their weights. One that does not fit gives None.
ELEMENTS: dict[Callable[[Writer, int], str | None], float] = {}
ROWS: dict[Callable[[Writer, Size, int], str | None], float] = {}


def registrar(forms: dict) -> Callable:
    def with_weight(weight: float) -> Callable:
        def register(write: Callable) -> Callable:
            forms[write] = weight
            return write

        return register

    return with_weight


element, row = registrar(ELEMENTS), registrar(ROWS)


def count_of(sizes: Sequence[Size]) -> int:
    return math.prod(max(size.at_most, 1) for size in sizes)


class Writer:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(f"nest {seed}")
        self.serial = itertools.count(1)
        self.most_steps = self.weighted(STEPS)
        self.lengths = {name: self.weighted(LENGTHS) for name in "nmp"}
        self.lengths |= {"short": self.rng.randint(3, 16), "few": self.rng.randint(2, 4)}
        odds_of_literal = {"short": 0.6, "few": 0.5}
        self.literals = {name for name in self.lengths if self.chance(odds_of_literal.get(name, 0.12))}
        self.sources: dict[str, str] = {}
        self.parameters: list[Parameter] = []
        self.scopes = [Scope([])]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def weighted(self, weights: dict):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self.serial)}"

    def parameter(self, type_: Type, make: Callable) -> str:
        self.parameters.append(Parameter(self.fresh("a"), type_, make))
        return self.parameters[-1].name

    @property
    def indices(self) -> Indices:
        return self.scopes[-1].indices

    def size(self, text: str) -> Size:
        length = length_of(text, self.lengths)
        return Size(text, length, length > 0)

    def affords(self, *sizes: Size) -> bool:
        return self.scopes[-1].trips * count_of(sizes) <= self.most_steps

    def has_room(self, loops: int = 1) -> bool:
        return len(self.scopes) - 1 + loops <= DEEPEST and self.affords(*[self.size("2")] * loops)

    def any_size(self, *others: Size, positive: bool = False) -> Size:
        """One that is affordable together with the others."""
        weights = {self.size(name): {"short": 0.8, "few": 0.15}.get(name, 1) for name in self.lengths}
        usable = {s: weight for s, weight in weights.items() if self.affords(s, *others) and s.positive >= positive}
        return self.weighted(usable) if usable else self.size("2")

    def any_sizes(self, count: int, *others: Size) -> list[Size]:
        sizes: list[Size] = []
        for _ in range(count):
            sizes.append(self.any_size(*sizes, *others))
        self.rng.shuffle(sizes)
        return sizes

    def inside(self, indices: Indices, body: Callable[[], str], rank: int | None = 0) -> str:
        """The body of a loop over these indices, after the bindings that it asks for. It has no rank if it
        is not made of Floats."""
        self.scopes.append(Scope(self.indices + indices, self.scopes[-1].trips * count_of([i.size for i in indices])))
        return self.close_scope(body(), rank)

    def close_scope(self, body: str, rank: int | None) -> str:
        for binding in reversed(self.scopes.pop().bindings):
            body = f"(let {binding}\n  {body})"
            body = body if rank is None else real(body, rank)
        return body

    def bind(self, prefix: str, value: str) -> str:
        """Names a value at the start of the innermost scope. It must be safe to compute outside any `if`."""
        name = self.fresh(prefix)
        self.scopes[-1].bindings.append(f"({name} {value})")
        return name

    @contextmanager
    def outside(self, usable: Indices) -> Iterator[None]:
        """Goes back for a while to a scope that has no other indices."""
        places = [k for k, scope in enumerate(self.scopes) if all(index in usable for index in scope.indices)]
        place = self.rng.choice(places) + 1
        self.scopes, inner = self.scopes[:place], self.scopes[place:]
        yield
        self.scopes += inner

    def write(self, forms: dict, *arguments) -> str | None:
        candidates = dict(forms)
        while candidates:
            form = self.weighted(candidates)
            if text := form(self, *arguments):
                return text
            del candidates[form]
        return None
