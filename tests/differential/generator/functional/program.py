"""Fills the holes of forms with other forms, and makes a program and its twin."""

import itertools
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from checks import Subject
from ks_types import FLOAT, INTEGER, Tensor, tuple_of, vec

from generator.expression import form
from generator.functional.forms import FORMS, KINDS
from generator.functions import Helper
from generator.marks import boolean, integer, like, parse, real
from generator.program import Program
from generator.scope import Variable

BUDGET = 60  # The most that the costs of nested forms multiply to.
# At a size that is not known when compiling, a factorisation has the C++ compiler read Eigen.
RUN_TIME_FACTORISATIONS = 0.02
PARAMETERS = (
    Variable("n", INTEGER),
    Variable("c", FLOAT),
    Variable("x", vec(FLOAT)),
    Variable("y", vec(FLOAT)),
    Variable("m", Tensor((None, None), FLOAT)),
)
RESULT = tuple_of(FLOAT, vec(FLOAT))
INPUTS = {"F": ["c"], "V": ["x", "y"], "M": ["m"], "I": ["n", "1", "2"], "K": []}
MARKS = {
    "F": real,
    "V": lambda text: like("x", text),
    "M": lambda text: like("m", text),
    "I": integer,
    "K": lambda text: like("0", text),
    "B": boolean,
}


def read_definitions(*files: str) -> dict[str, str]:
    """By name. Each starts in the first column."""
    found = {}
    for file in files:
        source = re.sub(r";.*", "", Path(__file__).with_name(file).read_text())
        for text in re.split(r"\n(?=\()", source)[1:]:
            name = text.split()[1]
            found[name] = found.get(name, "") + " ".join(text.split())
    return found


LIBRARY = read_definitions("library.ks", "plain.ks")
PLAIN = "|".join(name.removeprefix("@plain_") for name in LIBRARY if name.startswith("@plain_"))


@dataclass(frozen=True)
class Twinned(Program):
    def source(self) -> str:
        return f'(import "linalg.ks")\n{super().source()}'

    def subject(self) -> Subject:
        [definition] = self.declarations[self.name]
        plain = re.sub(rf"\((?:{self.name}_)?({PLAIN}) ", rf"({self.name}_plain_\1 ", str(definition))
        twin = replace(self, declarations=self.declarations | {self.name: (form(None, plain),)})
        call = super().subject().call
        return Subject(call, twin=replace(call, definitions=twin.source()))


class Writer:
    def __init__(self, rng: random.Random, may_factorise: bool) -> None:
        self.rng = rng
        self.may_factorise = may_factorise
        self.serials = itertools.count()

    def leaf(self, kind: str, seen: tuple[str, ...]) -> str:
        """The newest variables are the likeliest, so that a lam uses its parameters."""
        rng = self.rng
        own = [name for name in seen if KINDS[name[0]] in (kind, "K" if kind == "I" else kind)]
        if kind == "B":
            return f"(> {self.leaf('F', seen)} 0.123)"
        if own and rng.random() < 0.8:
            return rng.choice(own + own[-2:] * 2)
        if kind == "K":
            return f"(mod {self.leaf('I', seen)} N)"
        if kind == "F" and rng.random() < 0.8:
            return f"(index {self.leaf('K', seen)} {self.leaf('V', seen)})"
        if kind == "V" and seen and rng.random() < 0.5:
            return f"(* {self.leaf('F', seen)} {rng.choice(INPUTS[kind])})"
        if kind == "M" and rng.random() < 0.5:
            return f"(+ m (outer {self.leaf('V', seen)} y))"
        return rng.choice(INPUTS[kind])

    def write(self, kind: str, depth: int, budget: float, seen: tuple[str, ...] = ()) -> str:
        if depth <= 0 or kind == "K":
            return MARKS[kind](self.leaf(kind, seen))
        usable = [each for each in FORMS[kind] if each.cost <= budget and (self.may_factorise or not each.factorises)]
        chosen, serial = self.rng.choice(usable), next(self.serials)

        def fill(hole: re.Match) -> str:
            new = tuple(f"{letter}{serial}" for letter in hole[2].split())
            deeper = depth - (1 if self.rng.random() < (0.9 if new else 0.5) else 2)
            return self.write(hole[1], deeper, budget / chosen.cost, seen + new)

        text = re.sub(r"%(\w+)", rf"\g<1>{serial}", chosen.text)
        return MARKS[kind](re.sub(r"<([A-Z])([a-z ]*)>", fill, text))


def random_functional(seed: int, depth: int) -> Program:
    name = f"functional{seed}"
    rng = random.Random(name)
    is_constant = rng.random() < 0.5
    may_factorise = is_constant or rng.random() < RUN_TIME_FACTORISATIONS
    n = rng.randint(2, 4) if may_factorise else rng.choice([1, 2, 3, 5, 9])
    writer = Writer(rng, may_factorise)
    body = f"(tuple {writer.write('F', depth, BUDGET)} {writer.write('V', depth, BUDGET)})"
    if is_constant:
        known = "(x (build N (lam k (index k x)))) (y (slice 0 N y)) (m (slice (tuple 0 0) (tuple N N) m))"
        body = f"(let ({known}) {body})"
    body = re.sub(r"\bN\b", str(n) if is_constant else "n", body)
    listed = " ".join(f"({parameter.name} : {parameter.type})" for parameter in PARAMETERS)
    sources = LIBRARY | {name: f"(def {name} {RESULT} ({listed}) {body})"}
    declarations = {
        owner.replace("@", f"{name}_"): (parse(source.replace("@", f"{name}_")),) for owner, source in sources.items()
    }

    def numbers() -> list[float]:
        return [round(rng.uniform(-1, 1), 4) for _ in range(n)]

    point = [n, numbers()[0], numbers(), numbers(), [numbers() for _ in range(n)]]
    return Twinned(Helper(name, PARAMETERS, RESULT, 1), declarations, point)
