"""Statements, which bind part of the state anew, and blocks of them."""

from collections.abc import Callable
from dataclasses import replace

from generator.marks import like
from generator.updates.tables import Place

# Some of the state, by the letters of its variables.
PARTS = ["a", "a", "at", "at", "ta", "ab", "abt", "ar", "abrt"]
INPUTS = "(n : Integer) (m : Integer) (x : Vec Float)"

Binding = tuple[str, str]  # A pattern and its value.


def pattern(part: str) -> str:
    return part if len(part) == 1 else f"({' '.join(part)})"


def value(part: str) -> str:
    return part if len(part) == 1 else f"(tuple {' '.join(part)})"


def type_of(place: Place, part: str) -> str:
    types = " ".join(map(place.plan.type_of, part))
    return types if len(part) == 1 else f"(Tuple {types})"


def block(place: Place, part: str, depth: int, length: int = 0) -> str:
    """Gives that part of the state, after some statements."""
    length = length or place.plan.rng.randint(1, 3)
    if place.aliases():
        is_row = place.chance(0.4)
        old = place.fresh("old")
        kept = (old, place.row() if is_row else place.table())
        seeing = {"old_rows": (*place.old_rows, old)} if is_row else {"old_tables": (*place.old_tables, old)}
        rest = block(replace(place, **seeing), part, depth, length + place.chance(0.5))
        return like(value(part), f"(let ({' '.join(kept)}) {rest})")
    bound = " ".join(statement(place, part, depth))
    rest = block(place, part, depth - place.chance(0.6), length - 1) if length > 1 else like(value(part), value(part))
    return like(value(part), f"(let ({bound}) {rest})")


def statement(place: Place, part: str, depth: int) -> Binding:
    rng = place.plan.rng
    if depth > 0 and place.trips >= 1 and place.chance(0.7):
        inner = rng.choice([part, part, rng.choice(PARTS)])
        return rng.choice(COMPOUNDS)(place, inner, depth - 1)
    if place.aliases():
        return aliasing(place)
    target = rng.choice(part + "a")
    if target == "t":
        return "t", place.pick(place.scalar, lambda: f"(accumulate t (* 0.2 {place.scalar()}))")
    if target == "r":
        return "r", place.pick(place.any_row, lambda: place.update_row("r"))
    updated = like(target, place.update(target))
    return target, place.pick(
        *[updated] * 4,
        lambda: f"(if {place.condition()} {updated} {target})",
        lambda: f"(if {place.condition()} {target} {updated})",
        lambda: f"(if {place.condition()} {updated} {like(target, place.update(target))})",
    )


def aliasing(place: Place) -> Binding:
    def version() -> str:
        return place.pick(place.table, place.table, lambda: place.update(place.table()))

    if place.chance(0.2):
        return "(a b)", place.pick("(tuple b a)", "(tuple a a)", lambda: f"(tuple {version()} {version()})")
    if place.chance(0.25):
        return "r", place.any_row()
    target = place.pick("a", "b", "b")
    table = place.pick(
        version,
        version,
        lambda: f"(if {place.condition()} {version()} {version()})",
        lambda: f"(index {place.position('2')} (Vec_init {version()} {version()}))",
        lambda: f"(index {place.position('3')} (constVec 3 {version()}))",
        lambda: f"(checkpoint {version()})",
        lambda: place.new_table(Place.element),
    )
    return target, like(target, table)


def count(place: Place) -> str:
    plan = place.plan
    return place.pick(plan.n, plan.n, plan.m, "2", "5", f"(mod {place.integer()} 4)", *place.below_n[-1:])


def loop(place: Place, part: str, depth: int) -> Binding:
    trips = count(place)
    index, inner = place.looping(trips)
    step = f"(lam ({pattern(part)} {index}) {block(inner, part, depth)})"
    forms = [f"(iterate {trips} {step} {value(part)})"] * 2 + [f"(fold {step} {value(part)} (range {trips}))"]
    return pattern(part), place.pick(*forms)


def scan(place: Place, part: str, depth: int) -> Binding:
    trips = place.pick(place.plan.n, "3")
    index, inner = place.looping(trips)
    states = f"(scan (lam ({pattern(part)} {index}) {block(inner, part, depth)}) {value(part)} (range {trips}))"
    if place.chance(0.5):
        return pattern(part), f"(index {place.position(trips)} {states})"
    total = f"(* 0.2 (sum (map (lam {pattern(part)} {place.scalar()}) states)))"
    rest = part.replace("t", "")
    last = f"(let ({pattern(part)} (index (- {trips} 1) states)) (tuple {' '.join(rest)} {total}))"
    return pattern(rest + "t"), f"(let (states {states}) {last})"


def while_loop(place: Place, part: str, depth: int) -> Binding:
    trips = count(place)
    index, inner = place.looping(trips)
    state = f"({pattern(part)} {index})"
    test = place.pick(f"(< {index} {trips})", lambda: f"(&& (< {index} {trips}) (< {inner.read()} 0.789))")
    step = f"(tuple {block(inner, part, depth)} (+ {index} 1))"
    return pattern(part), f"(get$1$2 (while (lam {state} {test}) (lam {state} {step}) (tuple {value(part)} 0)))"


def branch(place: Place, part: str, depth: int) -> Binding:
    sides = [block(place, part, depth), place.pick(value(part), lambda: block(place, part, depth))]
    place.plan.rng.shuffle(sides)
    return pattern(part), f"(if {place.condition()} {' '.join(sides)})"


def function(place: Place, part: str, depth: int) -> Binding:
    """A call of a new function, which may call itself."""
    plan, name = place.plan, place.fresh("@f")
    inner = Place(plan, place.trips / 3)
    step, again = block(inner, part, depth), f"({name} n m x a b r t (- i 1))"
    after = f"(let ({pattern(part)} {again}) {block(inner, part, 0, 1)})"
    recursion = f"(if (<= i 0) {value(part)} (let ({pattern(part)} {step}) {place.pick(again, again, after)}))"
    state = " ".join(f"({variable} : {plan.type_of(variable)})" for variable in "abrt")
    body = place.pick(step, recursion, recursion)
    plan.helpers[name] = f"(def {name} {type_of(place, part)} ({INPUTS} {state} (i : Integer)) {body})"
    return pattern(part), f"({name} n m x a b r t (mod {place.integer()} 5))"


def side_chains(place: Place, part: str, depth: int) -> Binding:
    """Each iteration of a parallel loop starts a chain of its own from the same tables."""

    def term(inner: Place) -> str:
        return f"(let ({pattern(part)} {block(inner, part, depth)}) {inner.scalar()})"

    return "t", f"(sin (+ t {place.build(count(place), term, 'sumbuild')}))"


def scatter(place: Place, part: str, depth: int) -> Binding:
    """A loop that only adds to its state, and so may run in any order. It reads the tables as they were before it."""
    plan, total, table = place.plan, place.fresh("total"), place.fresh("table")
    if not plan.element.can_add:
        return loop(place, part, depth)
    state = f"({table} {total})"
    unchanged = f"(tuple {table} {total})"

    def adding(outer: Place, trips: str, depth: int) -> str:
        index, inner = outer.looping(trips)
        inner = replace(inner, trips=0)
        step = f"(tuple {inner.addition(table)} (accumulate {total} (* 0.01 {inner.scalar()})))"
        if depth > 0 and inner.chance(0.5):
            step = f"(let ({state} {step}) {adding(inner, count(inner), 0)})"
        step = inner.pick(step, step, f"(if {inner.condition()} {step} {unchanged})")
        return like(unchanged, f"(iterate {trips} (lam ({state} {index}) {step}) {unchanged})")

    is_long = place.trips >= 15 and place.chance(0.5)
    trips = f"(+ {place.pick('40', '700')} n)" if is_long else count(place)
    return "(a t)", f"(let ({state} (tuple a t)) {adding(place, trips, 1)})"


def checkpointed(place: Place, part: str, depth: int) -> Binding:
    return pattern(part), f"(checkpoint {block(place, part, depth)})"


COMPOUNDS: list[Callable[[Place, str, int], Binding]] = [
    *[loop] * 8,
    *[while_loop, branch, function] * 3,
    scan,
    scan,
    scatter,
    scatter,
    side_chains,
    checkpointed,
]
