"""Random folds, scans and recursions that swap, pick, pass on and sometimes rebuild the Vecs of their state."""

import random

from ks_types import FLOAT, tuple_of, vec

from generator.functions import Helper
from generator.marks import boolean, nested, parse, real
from generator.program import Program
from generator.scope import Variable

STATE = "(Tuple (Vec Float) (Vec Float) Float)"
INPUTS = "(x : Vec Float) (y : Vec Float) (m : Vec (Vec Float))"


class AliasWriter:
    """Each expression may name the inputs, the state (a, b, t) and the Integer i. Inner ones hide outer ones."""

    def __init__(self, name: str) -> None:
        self.rng = random.Random(name)
        self.name = name
        self.helpers: dict[str, str] = {}

    def number(self, below: str) -> str:
        return f"(mod (add (mul i {self.rng.randint(1, 5)}) {self.rng.randint(0, 9)}) {below})"

    def condition(self) -> str:
        return boolean(f"(eq 0 {self.number(str(self.rng.choice([2, 3, 7])))})")

    def element(self, tensor: str) -> str:
        return f"(let (v {tensor}) (index {self.number('(size v)')} v))"

    def vector(self, depth: int) -> str:
        def inner() -> str:
            return self.vector(depth - 1)

        if depth <= 0 or self.rng.random() < 0.4:
            return real(self.rng.choice(["a", "a", "a", "b", "b", "b", "x", "y", self.element("m")]), 1)
        forms = [
            *[lambda: f"(if {self.condition()} {inner()} {inner()})"] * 4,
            lambda: f"(if {self.condition()} (map (lam (e : Float) (sin (add e t))) {inner()}) {inner()})",
            lambda: self.element(f"(Vec_init {inner()} {inner()})"),
            lambda: self.element(f"(if {self.condition()} m (Vec_init {inner()} {inner()}))"),
            lambda: f"(checkpoint {inner()})",
        ]
        return real(self.rng.choice(forms)(), 1)

    def scalar(self) -> str:
        forms = [
            *[lambda: self.element(self.vector(1))] * 4,
            lambda: f"(if {self.condition()} (mul 0.1 (sum {self.vector(1)})) t)",
            lambda: f"(mul 0.1 (sum {self.vector(1)}))",
        ]
        return real(f"(sin (add t (mul {self.rng.choice(forms)()} {self.element(self.vector(0))})))")

    def then(self, first: str, second: str) -> str:
        return f"(let ((a b t) {first}) {second})"

    def loop(self, primitive: str, depth: int) -> str:
        step = f"(lam (p : Tuple {STATE} Integer) (let (((s i) p) ((a b t) s)) {self.state(depth - 1)}))"
        return f"({primitive} {step} (tuple a b t) (build (add 1 {self.number('6')}) (lam (k : Integer) (add i k))))"

    def recursion(self, depth: int) -> str:
        step, after, base = self.state(depth - 1), self.state(0), self.rng.choice(["(tuple a b t)", self.state(0)])
        name = f"{self.name}_{len(self.helpers)}"
        again = self.then(step, f"({name} x y m a b t (sub i 1))")
        body = f"(if (lte i 0) {base} {self.rng.choice([again, self.then(again, after)])})"
        self.helpers[name] = (
            f"(def {name} {STATE} ({INPUTS} (a : Vec Float) (b : Vec Float) (t : Float) (i : Integer))\n  {body})"
        )
        return f"({name} x y m a b t {self.number('5')})"

    def state(self, depth: int) -> str:
        if depth <= 0:
            return f"(tuple {self.vector(2)} {self.vector(1)} {self.scalar()})"
        forms = [
            *[lambda: self.loop("fold", depth)] * 3,
            lambda: self.element(self.loop("scan", depth)),
            lambda: self.recursion(depth),
            lambda: self.then(self.recursion(depth), self.state(0)),
            lambda: self.then(self.state(0), self.loop("fold", depth)),
            lambda: f"(if {self.condition()} {self.state(depth - 1)} {self.loop('fold', depth)})",
        ]
        return self.rng.choice(forms)()

    def numbers(self, count: int) -> list[float]:
        return [round(self.rng.uniform(-1, 1), 3) for _ in range(count)]


def random_aliases(seed: int, depth: int) -> Program:
    name = f"aliases{seed}"
    writer = AliasWriter(name)
    rng = writer.rng
    state = writer.state(rng.randint(1, depth))
    start = f"(let ((a x) (b (map (lam (e : Float) (mul e e)) y)) (t 0.5) (i (size x))) {state})"
    result = f"(let (i (size y)) (tuple {writer.scalar()} {rng.choice(['a', 'x'])}))"
    sources = writer.helpers | {
        name: f"(def {name} (Tuple Float (Vec Float)) ({INPUTS})\n  {writer.then(start, result)})"
    }
    rows = [writer.numbers(length) for length in rng.choice([(3, 3, 3), (2, 5, 1)])]
    point = [writer.numbers(rng.randint(1, 9)), writer.numbers(rng.randint(1, 9)), rows]
    parameters = (Variable("x", nested(1)), Variable("y", nested(1)), Variable("m", nested(2)))
    function = Helper(name, parameters, tuple_of(FLOAT, vec(FLOAT)), 1)
    return Program(function, {owner: (parse(source),) for owner, source in sources.items()}, point)
