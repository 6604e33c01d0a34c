"""A whole program: the first state, a block, and what is read from the last state."""

import random

from ks_types import FLOAT, INTEGER, Tensor, tuple_of, vec

from generator.functions import Helper
from generator.marks import nested, parse, real
from generator.program import Program
from generator.scope import Variable
from generator.updates.statements import block, loop
from generator.updates.tables import ELEMENTS, LAYOUTS, Place, Plan

# Chains side by side: on both sides of a SIMD width, and enough for threads.
WIDTHS = [3, 8, 9, 17, 37, 37, 70, 600]
RESULT = tuple_of(FLOAT, vec(FLOAT))


def first_table(place: Place, given: str) -> str:
    plan = place.plan

    def element(inner: Place) -> str:
        return inner.make(lambda: real(f"(sin (+ {inner.input()} (to_float {inner.integer()})))"))

    constant = place.make(lambda: place.pick("0.0", "t"))
    uniform = {
        "vec": f"(constVec {plan.n} {constant})",
        "grid": f"(constVec (tuple {plan.n} {plan.m}) {constant})",
    }.get(plan.layout, f"(constVec {plan.n} (constVec {plan.m} {constant}))")
    forms = [place.new_table(element)] * 2 + [uniform] + [given] * 2 * (plan.element.type == "Float")
    if plan.layout == "vec" and plan.n.isdigit():
        forms.append(f"(Vec_init {' '.join(element(place) for _ in range(int(plan.n)))})")
    return place.pick(*forms)


def readings(place: Place, variable: str) -> str:
    """A Vec of n Floats, to which every element of the table contributes."""
    plan = place.plan
    if plan.layout == "vec" and plan.element.type == "Float":
        return variable
    if plan.layout == "vec":
        return f"(map (lam e {place.as_float('e')}) {variable})"
    size, element = f"(size (index j {variable}))", f"(index k (index j {variable}))"
    if plan.layout == "grid":
        size, element = plan.m, f"(index (tuple j k) {variable})"
    return f"(build {plan.n} (lam j (sumbuild {size} (lam k (sin (+ (to_float k) {place.as_float(element)}))))))"


def chain(place: Place, depth: int) -> str:
    given = "x" if place.plan.layout == "vec" else "w"
    row = place.new_row(lambda inner: inner.make(inner.input))
    second = "a" if place.aliases() else first_table(place, given)
    start = f"(t {place.input()}) (a {first_table(place, given)}) (b {second}) (r {row})"
    part = place.pick("at", "abt", "abrt")
    steps = f"({' '.join(loop(place, part, depth - 1))})"
    if place.chance(0.6):
        steps = f"(({' '.join(part)}) {block(place, part, depth)})"
    others = f"(sum {readings(place, 'b')}) (sum (map (lam e {place.as_float('e')}) r))"
    total = place.pick("t", f"(+ t {place.read()})", f"(+ t {place.total()} {others})")
    if place.plan.aliasing and place.chance(0.6):
        total = f"(+ t {others})"
    return f"(let ({start} {steps}) (tuple {real(total)} {readings(place, 'a')}))"


def random_updates(seed: int, depth: int) -> Program:
    name = f"updates{seed}"
    rng = random.Random(name)
    width = rng.choice(WIDTHS) if rng.random() < 0.35 else 0
    is_constant = rng.random() < 0.35
    n, m = (
        rng.randint(2, 4) if is_constant else rng.choice([1, 2, 3, 5] if width else [1, 3, 5, 6, 9, 17]) for _ in "nm"
    )
    sizes = (str(n), str(m)) if is_constant else ("n", "m")
    plan = Plan(
        name, rng, rng.choice(LAYOUTS), rng.choice(ELEMENTS), *sizes, aliasing=rng.choice([0, 0, 0.15, 0.3, 0.4])
    )
    place = Place(plan, trips=3 if width > 100 else 15 if width or n * m > 50 else 60)

    inner = chain(place, rng.randint(1, depth))
    body = f"(let (i p) {inner})"
    if width:
        own = place.pick("x", "(map (lam e (sin (+ e (to_float i)))) x)")
        each = f"(lam i (let (x {own}) {inner}))"
        chains = place.pick(f"(build p {each})", f"(map {each} (range p))")
        summary = f"(let (all {chains}) (tuple t (map (lam (t v) (+ t (sum (sin v)))) all)))"
        body = place.pick(f"(sumbuild p {each})", f"(let (t 0.5) {summary})", f"(let (t 0.5) {summary})")

    def numbers(count: int) -> list[float]:
        return [round(rng.uniform(-1, 1), 4) for _ in range(count)]

    rows = [numbers(rng.randint(1, 4) if plan.layout == "ragged" else m) for _ in range(n)]
    table = Tensor((None, None), FLOAT) if plan.layout == "grid" else nested(2)
    parameters = (*(Variable(size, INTEGER) for size in "nmp"), Variable("x", nested(1)), Variable("w", table))
    listed = " ".join(f"({parameter.name} : {parameter.type})" for parameter in parameters)
    sources = plan.helpers | {name: f"(def {name} {RESULT} ({listed}) {body})"}
    if plan.element.record:
        sources["@Cell"] = f"(deftype @Cell (Record {plan.element.record}))"
    declarations = {
        owner.replace("@", f"{name}_"): (parse(source.replace("@", f"{name}_")),) for owner, source in sources.items()
    }
    return Program(Helper(name, parameters, RESULT, 1), declarations, [n, m, width or 1, numbers(n), rows])
