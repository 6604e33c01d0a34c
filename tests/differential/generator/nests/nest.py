"""A finished nest. Its input is a function of a few named lengths, so that the shrinker can lower those."""

from __future__ import annotations

import operator
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from checks import Subject
from ks_types import Size, Type, Value, argument_type
from runner import Call

Lengths = dict[str, int]
OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.floordiv, "max": max}


def length_of(size: Size | str, lengths: Lengths) -> int:
    """A size is arithmetic on literals and the named lengths."""
    words = iter(re.findall(r"\w+", str(size)))

    def operand() -> int:
        word = next(words)
        if word in OPERATIONS:
            return OPERATIONS[word](operand(), operand())
        return lengths[word] if word in lengths else int(word)

    return operand()


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    make: Callable[[random.Random, Callable[[Size], int]], Value]  # Its second argument measures a size.


@dataclass(frozen=True)
class Nest:
    name: str
    result: Type
    declarations: dict  # The body, in the place of a Program's declaration.
    parameters: tuple[Parameter, ...]
    lengths: Lengths
    sources: dict[str, str]  # The expression that gives each length. One that has none is a literal.

    def reachable(self) -> list[str]:
        return [self.name]

    def value_of(self, parameter: Parameter) -> Value:
        rng = random.Random(f"{self.name} {parameter.name}")
        return parameter.make(rng, lambda size: length_of(size, self.lengths))

    def subject(self) -> Subject:
        body = str(self.declarations[self.name][0])
        for name, length in self.lengths.items():
            if re.search(rf"\b{name}\b", body):
                body = f"(let ({name} {self.sources.get(name, length)})\n  {body})"
        words = set(re.findall(r"\w+", body))
        used = [parameter for parameter in self.parameters if parameter.name in words] or self.parameters[:1]
        declared = " ".join(f"({parameter.name} : {parameter.type})" for parameter in used)
        source = f"(def {self.name} {self.result} ({declared})\n  {body})"
        values = [self.value_of(parameter) for parameter in used]
        type_ = argument_type([parameter.type for parameter in used])
        return Subject(Call(source, self.name, type_, self.result, values if len(used) > 1 else values[0]))
