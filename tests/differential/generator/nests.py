"""Random loop nests of the kinds that the optimiser reshapes: products, layers, stencils and rows, at sizes that fill
SIMD registers and tiles."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from ks_types import FLOAT, INTEGER, Size, Tensor, Type, Value, tuple_of, vec
from runner import Call

LENGTHS = [0, 1, 2, 3, 5, 9, 12, 17, 20, 33, 45, 70, 150]
LENGTH_WEIGHTS = [1, 2, 2, 4, 4, 6, 6, 6, 6, 6, 4, 3, 3]
MOST_STEPS = 25_000  # Of one nest, for the interpreter's sake.


@dataclass(frozen=True)
class Index:
    name: str
    size: Size


Indices = list[Index]


def steps(indices: Indices) -> int:
    return math.prod(max(index.size.at_most, 1) for index in indices)


def size_of(text: str, length: int) -> Size:
    return Size(text, length, length > 0)


class NestWriter:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(f"nest {seed}")
        self.parameters: list[tuple[str, Type, Value]] = []
        self.names = 0
        rows, columns, length = self.rng.choices(LENGTHS, LENGTH_WEIGHTS, k=3)
        matrix = self.parameter(Tensor((None, None), FLOAT), self.numbers([max(rows, 1), columns]))
        vector = self.parameter(vec(FLOAT), self.numbers([length]))
        constant = self.rng.choice([3, 10, 40])
        self.sizes = [
            size_of(f"(get$1$2 (size {matrix}))", max(rows, 1)),
            size_of(f"(get$2$2 (size {matrix}))", columns),
            size_of(f"(size {vector})", length),
            size_of(str(constant), constant),
        ]
        self.inputs: dict[tuple, Callable[[list[str]], str]] = {
            tuple(self.sizes[:2]): lambda at: f"(index (tuple {' '.join(at)}) {matrix})",
            (self.sizes[2],): lambda at: f"(index {at[0]} {vector})",
        }
        # What each open `lam` binds before its body, with the indices that are in scope there.
        self.scopes: list[tuple[Indices, list[str]]] = [([], [])]

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def numbers(self, lengths: list[int]) -> Value:
        return [self.numbers(lengths[1:]) for _ in range(lengths[0])] if lengths else round(self.rng.uniform(-1, 1), 3)

    def parameter(self, type_: Type, value: Value) -> str:
        self.parameters.append((self.fresh("p"), type_, value))
        return self.parameters[-1][0]

    def index(self, around: Indices) -> Index:
        fitting = [size for size in self.sizes if steps(around) * size.at_most <= MOST_STEPS]
        return Index(self.fresh("i"), self.rng.choice(fitting[:3] * 3 + fitting[3:] or [size_of("2", 2)]))

    def loop(self, primitive: str, index: Index, around: Indices, body: Callable[[], str], count: str = "") -> str:
        self.scopes.append(([*around, index], []))
        text = self.close_scope(body())
        return f"({primitive} {count or index.size} (lam ({index.name} : Integer)\n  {text}))"

    def close_scope(self, body: str) -> str:
        for binding in reversed(self.scopes.pop()[1]):
            body = f"(let {binding}\n  {body})"
        return body

    def around(self) -> Indices:
        return self.scopes[-1][0]

    def nest(self, primitives: list[str], indices: Indices, body: Callable[[], str]) -> str:
        if not indices:
            return body()
        return self.loop(primitives[0], indices[0], self.around(), lambda: self.nest(primitives[1:], indices[1:], body))

    def input_reader(self, sizes: list[Size]) -> Callable[[list[str]], str]:
        if tuple(sizes) in self.inputs and self.rng.random() < 0.6:
            return self.inputs[tuple(sizes)]
        lengths = [size.at_most for size in sizes]
        form = self.rng.choice(["dense", "nested", "flat"] if all(lengths) else ["nested", "flat"])
        type_: Type = Tensor((None,) * len(sizes), FLOAT) if form == "dense" else vec(FLOAT)
        for _ in sizes[1:] if form == "nested" else []:
            type_ = vec(type_)
        name = self.parameter(type_, self.numbers([math.prod(lengths)] if form == "flat" else lengths))

        def read(at: list[str]) -> str:
            if form == "flat":
                offset = at[0]
                for position, size in zip(at[1:], sizes[1:], strict=True):
                    offset = f"(add (mul {offset} {size}) {position})"
                return f"(index {offset} {name})"
            return f"(index (tuple {' '.join(at)}) {name})" if form == "dense" and at[1:] else self.rows(name, at)

        self.inputs[tuple(sizes)] = read
        return read

    @staticmethod
    def rows(tensor: str, at: list[str]) -> str:
        for position in at:
            tensor = f"(index {position} {tensor})"
        return tensor

    def reader(self, sizes: list[Size], usable: Indices, depth: int) -> Callable[[list[str]], str]:
        """Reads an input, or a tensor that is made where only `usable` indices need be in scope."""
        places = [k for k, (around, _) in enumerate(self.scopes) if all(index in usable for index in around)]
        place = self.rng.choice(places)
        axes = [Index(self.fresh("i"), size) for size in sizes]
        if depth <= 0 or self.rng.random() < 0.3 or steps(self.scopes[place][0] + axes) > MOST_STEPS:
            return self.input_reader(sizes)
        inner, self.scopes = self.scopes[place + 1 :], self.scopes[: place + 1]
        name = self.fresh("t")
        made = self.nest(["build"] * len(axes), axes, lambda: self.element(self.around(), depth - 1))
        self.scopes[-1][1].append(f"({name} {made})")
        self.scopes += inner
        return lambda at: self.rows(name, at)

    def read(self, indices: Indices, depth: int) -> str:
        if not indices:
            return "0.75"
        # The outer indices that are left out may be captured by the tensor instead.
        axes = indices[-self.rng.choice([1, 2, 2, 3]) :]
        captured = indices[: -len(axes)]
        self.rng.shuffle(axes)
        reader = self.reader([axis.size for axis in axes], captured, depth)
        tests: list[str] = []
        element = reader([self.position(axis, tests) if self.rng.random() < 0.25 else axis.name for axis in axes])
        for test in tests:
            element = f"(if {test} {element} 0.5)"
        return element

    def position(self, index: Index, tests: list[str]) -> str:
        i, n, by = index.name, index.size, self.rng.choice([1, 1, 2])
        match self.rng.randrange(10):
            case 0:
                return f"(sub (sub {n} 1) {i})"
            case 1:
                return f"(max (sub {i} {by}) 0)"
            case 2:
                return f"(min (add {i} {by}) (sub {n} 1))"
            case 3:
                return f"(mod (add {i} {self.rng.choice([by, f'(sub {n} 1)'])}) {n})"
            case 4:
                table = [self.rng.randrange(n.at_most) for _ in range(n.at_most)]
                return f"(index {i} {self.parameter(vec(INTEGER), table)})"
            case 5:
                tests.append(f"(ne {i} 0)")
                return f"(sub {i} 1)"
            case 6:
                tests.append(f"(gte {i} {by})")
                return f"(sub {i} {by})"
            case 7:
                return f"(if (eq {i} (sub {n} 1)) 0 (add {i} 1))"
            case 8:
                return f"({self.rng.choice(['div', 'mod'])} {i} (max {self.rng.choice(self.sizes)} 1))"
        tests.append(f"(lt (add {i} {by}) {n})")
        return f"(add {i} {by})"

    def product(self, indices: Indices, depth: int) -> str:
        inner = [self.index(self.around())]
        if self.rng.random() < 0.2:
            inner.append(self.index(self.around() + inner))
        sides = [self.rng.choice(["left", "left", "right", "right", "both"]) for _ in indices]
        if len(indices) > 1 and self.rng.random() < 0.8:
            sides[-2:] = self.rng.sample(["left", "right"], 2)

        def factor(other: str) -> str:
            own = [index for index, side in zip(indices, sides, strict=True) if side != other] + inner
            return self.read(own, depth) if self.rng.random() < 0.7 else self.element(own, min(depth - 1, 1))

        def terms() -> str:
            return self.nest(["sumbuild"], inner[1:], lambda: f"(mul {factor('right')} {factor('left')})")

        count = f"(min {indices[-1].name} {inner[0].size})" if indices and self.rng.random() < 0.1 else ""
        total = f"(mul 0.25 {self.loop('sumbuild', inner[0], self.around(), terms, count)})"
        if len(indices) < 2 or self.rng.random() < 0.7:
            return total
        i, j = self.rng.sample([index.name for index in indices[-2:]], 2)
        test = f"({self.rng.choice(['lt', 'lte'])} {i} (add {j} {self.rng.choice([0, 0, 2, -3])}))"
        return f"(if {test} {' '.join(self.rng.sample([total, '0.5'], 2))})"

    def layers(self, indices: Indices, depth: int) -> str:
        """A fold of matrices over a vector, as a network written for one sample is."""
        count = self.rng.choice([0, 1, 2, 3, 3])
        first = self.index(self.around())
        is_square = self.rng.random() < 0.5
        widths = [max(first.size.at_most, 1)]
        widths += [widths[0] if is_square else self.rng.choice([1, 5, 9, 17]) for _ in range(count)]
        if first.size.at_most == 0 or steps(self.around()) * max(widths) ** 2 > MOST_STEPS:
            return self.read(indices, depth)
        matrices = [self.numbers([after, before]) for before, after in pairwise(widths)]
        weights = self.parameter(vec(Tensor((None, None), FLOAT)), matrices)
        start = self.nest(["build"], [first], lambda: self.read(self.around(), depth - 1))
        push = self.nest(["build"], [Index(self.fresh("i"), size_of("3", 3))], lambda: self.read(self.around(), 0))
        residual = "(ts_add h z)" if is_square and self.rng.random() < 0.5 else "z"
        pushed = self.rng.choice(["0.1", "(index l push)", "total"])
        state = "(Tuple (Vec Float) Float)"
        step = (
            f"(lam (step : Tuple {state} Integer) (let (((state l) step) ((h total) state)\n"
            f"  (z (map (lam (x : Float) (tanh (add (mul 0.3 x) {pushed}))) (mul (index l {weights}) h))))\n"
            f"  (tuple {residual} (add total (mean z)))))"
        )
        run = f"{step} (tuple {start} 0.2) (build (size {weights}) (lam (l : Integer) l))"
        score = f"(lam (state : {state}) (add (mean (get$1$2 state)) (get$2$2 state)))"
        states = self.rng.choice([f"(scan {run})", f"(Vec_init (fold {run}) (tuple (constVec 1 0.0) 0.0))"])
        return f"(let (push {push}) (sum (map {score} {states})))"

    def pairs(self, indices: Indices, depth: int) -> str:
        """A sum over the other bodies, of a function of the distance to each."""
        body = indices[-1]
        if steps(self.around()) * body.size.at_most * 3 > MOST_STEPS:
            return self.read(indices, depth)
        step, axis = Index(self.fresh("i"), body.size), Index(self.fresh("i"), size_of("3", 3))
        reader = self.reader([body.size, axis.size], [], depth - 1)
        i, t = body.name, step.name
        count, other, test = self.rng.choice(
            [(i, t, ""), (f"(sub (sub {body.size} {i}) 1)", f"(add (add {i} {t}) 1)", ""), ("", t, f"(ne {i} {t})")]
        )

        def square(k: str) -> str:
            return f"(pow (sub {reader([i, k])} {reader([other, k])}) 2)"

        def term() -> str:
            is_unrolled = self.rng.random() < 0.5
            total = f"(add {square('0')} {square('2')})"
            total = total if is_unrolled else self.nest(["sumbuild"], [axis], lambda: square(axis.name))
            return f"(if {test or 'true'} (div 0.1 (sqrt (add 0.1 {total}))) 0.0)"

        return self.loop("sumbuild", step, self.around(), term, count)

    def window(self, indices: Indices, depth: int) -> str:
        axes = indices[-self.rng.choice([1, 2]) :]
        width = self.rng.choice([1, 3, 4])
        weights = self.parameter(vec(FLOAT), self.numbers([width]))
        size = size_of(self.rng.choice([str(width), f"(size {weights})"]), width)
        offsets = [Index(self.fresh("d"), size) for _ in axes]
        is_padded = self.rng.random() < 0.5
        longer = [size_of(f"(sub (add {axis.size} {size}) 1)", axis.size.at_most + width - 1) for axis in axes]
        reader = self.reader([axis.size for axis in axes] if is_padded else longer, indices[: -len(axes)], depth)

        def term() -> str:
            at = [f"(add {axis.name} {offset.name})" for axis, offset in zip(axes, offsets, strict=True)]
            at = [f"(sub {position} (div {size} 2))" for position in at] if is_padded else at
            element = reader(at)
            for position, axis in zip(at if is_padded else [], axes, strict=False):
                element = f"(if (and (gte {position} 0) (lt {position} {axis.size})) {element} 0.0)"
            return f"(mul (index {offsets[-1].name} {weights}) {element})"

        return self.nest(["sumbuild"] * len(axes), offsets, term)

    def element(self, indices: Indices, depth: int) -> str:
        choice = self.rng.random()
        if depth > 0 and choice < 0.1:
            return self.layers(indices, depth)
        if depth > 0 and choice < 0.42:
            return self.product(indices, depth)
        if depth > 0 and choice < 0.48 and indices:
            return self.pairs(indices, depth)
        if depth > 0 and choice < 0.6 and indices:
            return self.window(indices, depth)
        if depth > 0 and choice < 0.8:
            x = self.fresh("x")
            shape = self.rng.choice([f"(tanh {x})", f"(mul {x} (sin {x}))", f"(if (lt {x} 0.0001) 0.0 {x})"])
            return f"(let ({x} {self.element(indices, depth)}) {shape})"
        if choice < 0.9 and depth >= 0:
            operator = self.rng.choice(["add", "sub", "mul"])
            return f"({operator} {self.element(indices, depth - 1)} {self.read(indices, depth)})"
        return self.read(indices, depth)


def random_nest(seed: int, depth: int) -> Call:
    writer = NestWriter(seed)
    indices: Indices = []
    for _ in range(writer.rng.choice([1, 2, 2, 2, 3])):
        indices.append(writer.index(indices))
    kept = writer.rng.randint(0, len(indices))
    primitives = ["build"] * kept + ["sumbuild"] * (len(indices) - kept)
    body = writer.close_scope(writer.nest(primitives, indices, lambda: f"(sin {writer.element(indices, depth)})"))
    result: Type = FLOAT
    for _ in range(kept):
        result = vec(result)
    names, types, values = zip(*writer.parameters, strict=True)
    declared = " ".join(f"({name} : {type_})" for name, type_ in zip(names, types, strict=True))
    name = f"nest{seed}"
    return Call(f"(def {name} {result} ({declared})\n  {body})", name, tuple_of(*types), result, list(values))
