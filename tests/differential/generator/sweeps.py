"""Random nests of `iterate` that sweep over tables as a loop in NumPy would, each step near the element of its index.

The state is two matrices, a vector and a total. Many of the loops are parallel or simple recurrences, and as many only
just fail to be.
"""

import random
from dataclasses import dataclass, replace

from ks_types import FLOAT, INTEGER, Tensor, tuple_of, vec

from generator.functions import Helper
from generator.marks import like, parse, real
from generator.program import Program
from generator.scope import Variable

AXES = {"a": "nm", "b": "nm", "v": "m"}
STATE = "(a b v t)"
SAME = "(tuple a b v t)"
MATRIX = Tensor((None, None), FLOAT)
RESULT = tuple_of(FLOAT, MATRIX, MATRIX, vec(FLOAT))


@dataclass(frozen=True)
class Sweep:
    position: str
    border: int  # How far it stays from both ends of its axis.


@dataclass(frozen=True)
class Place:
    rng: random.Random
    sweeps: dict[str, Sweep]  # By the size of the axis.
    stray: float  # How often a position has nothing to do with its loop.
    level: int = 0

    def position(self, size: str, is_read: bool) -> str:
        sweep, rng = self.sweeps.get(size), self.rng
        if sweep is None or rng.random() < self.stray:
            other = rng.choice([each.position for each in self.sweeps.values()] or ["p"])
            return rng.choice(["0", f"(- {size} 1)", f"(mod (+ (* 3 {other}) 1) {size})"])
        shift = rng.randint(-sweep.border, sweep.border) if is_read or rng.random() < self.stray else 0
        return f"(+ {sweep.position} {shift})" if shift else sweep.position

    def index(self, name: str, is_read: bool) -> str:
        positions = [self.position(size, is_read) for size in AXES[name]]
        return positions[0] if len(positions) == 1 else f"(tuple {' '.join(positions)})"

    def read(self, written: str) -> str:
        name = self.rng.choice([written, written, "w", "x", "x", *AXES])
        if name == "t":
            return "t" if self.rng.random() < 0.2 else "0.3"
        return real(f"(index {self.index({'w': 'a', 'x': 'v'}.get(name, name), True)} {name})")

    def value(self, written: str) -> str:
        first, second = self.read(written), self.read(written)
        forms = [first, f"(sin (+ {first} {second}))", f"(* 0.5 (- {first} (cos {second})))"]
        forms.append(f"(tanh (* (exp (sin {first})) (- {second} {self.read(written)})))")
        return real(self.rng.choice(forms))

    def update(self, names: str) -> str:
        name = self.rng.choice(names)
        if name == "t":
            new = f"(accumulate t (* 0.05 {self.value(name)}))"
        elif self.rng.random() < 0.6:
            new = f"(set {self.index(name, False)} {self.value(name)} {name})"
        else:
            new = f"(add_at {self.index(name, False)} (* 0.1 {self.value('x')}) {name})"
        return f"(let ({name} {new}) {SAME})"

    def branch(self, names: str, depth: int) -> str:
        other = self.rng.choice([each.position for each in self.sweeps.values()] or ["p"])
        test = self.rng.choice([f"(> {other} 1)", f"(== (mod {other} 2) 0)", f"(> {self.read('x')} 0.123)"])
        return f"(if {test} {self.block(names, depth)} {self.rng.choice([SAME, SAME, self.update(names)])})"

    def loop(self, names: str, depth: int) -> str:
        rng, index = self.rng, f"i{self.level}"
        size = rng.choice([size for size in "nnm" if size not in self.sweeps] or ["time"])
        sweeps, count = dict(self.sweeps), "3"
        if size != "time" and rng.random() < 0.9:
            border = rng.choice([0, 0, 1, 1, 2, 4])
            count, step = f"(- {size} {2 * border})", index
            if rng.random() < 0.1:
                count, step = f"(/ {count} 2)", f"(* 2 {index})"
            elif sweeps and rng.random() < 0.15:
                count = f"(min {count} {next(iter(sweeps.values())).position})"
            count = f"(max 0 {count})"
            sweeps[size] = Sweep(
                rng.choice([f"(+ {step} {border})"] * 3 + [f"(- (- {size} {border + 1}) {step})"]), border
            )
        inner = replace(self, sweeps=sweeps, level=self.level + 1)
        return f"(iterate {count} (lam ({STATE} {index}) {inner.block(names, depth - 1)}) {SAME})"

    def statement(self, names: str, depth: int) -> str:
        if depth > 0 and self.rng.random() < 0.75:
            return self.loop(names, depth)
        return self.branch(names, depth) if self.rng.random() < 0.2 else self.update(names)

    def block(self, names: str, depth: int) -> str:
        steps = [like(SAME, self.statement(names, depth)) for _ in range(self.rng.choice([1, 1, 1, 2]))]
        return f"(let ({' '.join(f'({STATE} {step})' for step in steps)}) {SAME})"


def random_sweeps(seed: int, depth: int) -> Program:
    name = f"sweeps{seed}"
    rng = random.Random(name)
    n, m = (rng.choice([1, 2, 5, 9, 11, 19, 37]) for _ in "nm")
    place = Place(rng, {}, stray=rng.choice([0, 0, 0.05, 0.2]))
    start = rng.choice(["w", "(constVec (size w) 0.0)", "(cos w)"])
    nests = [place.loop(rng.choice(["a", "a", "v", "ab", "at", "avt"]), rng.randint(2, depth + 1)) for _ in "12"]
    steps = " ".join(f"({STATE} {like(SAME, nest)})" for nest in nests)
    body = f"(let (((n m) (size w)) (a {start}) (b w) (v (slice 0 m x)) (t 0.5) {steps}) (tuple t a b v))"
    parameters = (Variable("p", INTEGER), Variable("x", vec(FLOAT)), Variable("w", MATRIX))
    listed = " ".join(f"({parameter.name} : {parameter.type})" for parameter in parameters)
    x, *w = ([round(rng.uniform(-1, 1), 4) for _ in range(m)] for _ in range(n + 1))
    declarations = {name: (parse(f"(def {name} {RESULT} ({listed}) {body})"),)}
    return Program(Helper(name, parameters, RESULT, 1), declarations, [rng.randint(0, 5), x, w])
