"""A whole random program: one function to test, its helpers, and a point to test it at."""

import random
import re
import textwrap
from dataclasses import dataclass

from checks import Subject
from ks_types import BOOL, FLOAT, INTEGER, Size, Tuple, Type, Value, holds, inner_axes, vec
from runner import Call

from generator import scalars  # noqa: F401 (it registers productions)
from generator.bindings import using
from generator.expression import Expression
from generator.functions import SKEWED, Helper, define
from generator.scope import Draft, Scope, Variable

# On both sides of each SIMD width.
LENGTHS = [0, 1, 2, 3, 4, 5, 7, 8, 9, 11, 15, 16, 17, 23, 31, 32, 33, 40]


@dataclass(frozen=True)
class Program:
    function: Helper
    declarations: dict  # As in Draft.
    point: list

    @property
    def name(self) -> str:
        return self.function.name

    def reachable(self) -> list[str]:
        """The names of the declared functions that the tested one needs, itself first."""
        names = [self.name]
        for name in names:
            words = re.findall(r"\w+", " ".join(map(str, self.declarations[name])))
            names += [word for word in dict.fromkeys(words) if word in self.declarations and word not in names]
        return names

    def source(self) -> str:
        declarations = [str(declaration) for name in self.reachable() for declaration in self.declarations[name]]
        return "\n".join(
            textwrap.fill(text, 120, subsequent_indent="    ", break_on_hyphens=False) for text in declarations
        )

    def subject(self) -> Subject:
        source, function = self.source(), self.function
        call = Call(source, function.name, function.argument, function.result, self.point)
        return Subject(call, slopes_are_true=SKEWED not in source and "stop_gradient" not in source)


def random_value(rng: random.Random, type_: Type) -> Value:
    if type_ == FLOAT:
        return round(rng.uniform(-1.5, 1.5), 6)
    if type_ == INTEGER:
        return rng.randint(-3, 12)
    if type_ == BOOL:
        return rng.random() < 0.5
    if isinstance(type_, Tuple):
        return [random_value(rng, part) for part in type_.parts]
    size = type_.sizes[0]
    return [random_value(rng, inner_axes(type_)) for _ in range(size.at_most if size else rng.randint(0, 9))]


def float_holding_type(scope: Scope, for_json: bool = False) -> Type:
    while not holds(type_ := scope.any_type(for_json=for_json), FLOAT):
        pass
    return type_


def random_program(seed: int, depth: int) -> Program:
    rng = random.Random(seed)
    lengths = {"n": rng.choice(LENGTHS), "m": rng.choice(LENGTHS[1:9]), "k": rng.randint(1, 3)}
    sizes = [Variable(name, INTEGER, size=Size(name, length, length > 0)) for name, length in lengths.items()]
    scope = Scope(Draft(f"f{seed}", rng), depth, tuple(sizes))

    types = [scope.any_type(for_json=True) for _ in range(rng.randint(1, 3))] + [vec(FLOAT, sizes[0].size), FLOAT]
    rng.shuffle(types)
    others = [Variable(scope.fresh("x"), type_) for type_ in types]
    function = Helper(scope.draft.prefix, (*sizes, *others), float_holding_type(scope, for_json=True), 1)

    # A chain of bindings, as people write, gives values that are used more than once.
    def chain(inner: Scope, length: int) -> Expression:
        if length == 0:
            return inner.write(function.result)
        return inner.let(
            inner.write(float_holding_type(inner)), lambda rest, x: using(rest, [x], chain(rest, length - 1))
        )

    define(scope, function, chain(scope.having(*others), rng.randint(1, 3)))
    point = [*lengths.values(), *(random_value(rng, type_) for type_ in types)]
    return Program(function, scope.draft.declarations, point)
