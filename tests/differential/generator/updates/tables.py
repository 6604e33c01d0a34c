"""The types of a program's tables, and the expressions that read and update them."""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from generator.marks import boolean, integer, like, real


@dataclass(frozen=True)
class Element:
    type: str
    make: str  # From the Float X, the Integer K and the Bool C.
    read: str  # The element E as a Float.
    can_add: bool = True
    record: str = ""


# An @ stands for the program's name, since many programs share a file.
ELEMENTS = [
    *[Element("Float", "X", "E")] * 9,
    Element("(Tuple Float Float)", "(tuple X X)", "(let ((u v) E) (- u (* 0.5 v)))"),
    Element("(Tuple Float Integer)", "(tuple X K)", "(let ((u v) E) (* u (cos (to_float v))))"),
    Element("(Tuple Bool Float)", "(tuple C X)", "(let ((u v) E) (if u v (* v v)))", can_add=False),
    Element("(Tuple Float (Vec Float))", "(tuple X (Vec_init X t))", "(let ((u v) E) (* u (index 1 v)))"),
    Element("(Vec Float)", "(* X x)", "(index (- n 1) E)"),
    Element("Integer", "K", "(sin (to_float E))"),
    Element("Bool", "C", "(if E 0.7 -0.4)", can_add=False),
    Element("@Cell", "(@Cell X X)", "(let (u E) (* (.p u) (.q u)))", record="(p : Float) (q : Float)"),
    Element(
        "@Cell", "(@Cell K X)", "(let (u E) (+ (sin (to_float (.p u))) (.q u)))", record="(p : Integer) (q : Float)"
    ),
]
LAYOUTS = ["vec", "vec", "vec", "grid", "grid", "rows", "rows", "ragged"]


@dataclass(frozen=True)
class Plan:
    """What holds throughout one program."""

    name: str
    rng: random.Random
    layout: str
    element: Element
    n: str
    m: str
    aliasing: float  # How often a choice falls on what may need a copy.
    helpers: dict[str, str] = field(default_factory=dict)
    serials: Iterator[int] = field(default_factory=itertools.count)

    @property
    def has_rows(self) -> bool:
        return self.layout in ("rows", "ragged")

    def type_of(self, variable: str) -> str:
        element = self.element.type
        row = f"(Vec {element})"
        table = {"vec": row, "grid": f"(Tensor 2 {element})"}.get(self.layout, f"(Vec {row})")
        return {"a": table, "b": table, "r": row, "t": "Float"}[variable]


@dataclass(frozen=True)
class Place:
    """The variables that an expression may name, besides the inputs, the state and the Integer i."""

    plan: Plan
    trips: float  # How often an expression here can afford to be repeated.
    integers: tuple[str, ...] = ("i",)
    below_n: tuple[str, ...] = ()
    below_m: tuple[str, ...] = ()
    old_tables: tuple[str, ...] = ()
    old_rows: tuple[str, ...] = ()

    def pick(self, *choices: str | Callable[[], str]) -> str:
        choice = self.plan.rng.choice(choices)
        return choice() if callable(choice) else choice

    def chance(self, probability: float) -> bool:
        return self.plan.rng.random() < probability

    def aliases(self) -> bool:
        return self.chance(self.plan.aliasing)

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.plan.serials)}"

    def looping(self, count: str = "") -> tuple[str, Place]:
        """The index of a loop with that count, and the place inside it."""
        index = self.fresh("i")
        return index, replace(
            self,
            trips=self.trips / 4,
            integers=(*self.integers, index, index),
            below_n=self.below_n + (index,) * (count == self.plan.n),
            below_m=self.below_m + (index,) * (count == self.plan.m),
        )

    def build(self, count: str, body: Callable[[Place], str], primitive: str = "build") -> str:
        index, inner = self.looping(count)
        return f"({primitive} {count} (lam {index} {body(inner)}))"

    def integer(self) -> str:
        rng = self.plan.rng
        return integer(f"(+ (* {self.pick(*self.integers)} {rng.randint(1, 5)}) {rng.randint(0, 9)})")

    def position(self, size: str, known: tuple[str, ...] = ()) -> str:
        if known and self.chance(0.7):
            index = self.pick(known[-1], *known)
            return self.pick(index, index, index, f"(max 0 (- {index} 1))", f"(- (- {size} 1) {index})")
        return integer(self.pick("0", f"(- {size} 1)", *[f"(mod {self.integer()} {size})"] * 3))

    def row_position(self) -> str:
        return self.position(self.plan.n, self.below_n)

    def position_in(self, row: str) -> str:
        if self.plan.layout == "ragged":
            return self.position(f"(size {row})")
        return self.row_position() if self.plan.layout == "vec" else self.position(self.plan.m, self.below_m)

    def condition(self) -> str:
        def on_integers() -> str:
            return f"(== 0 (mod {self.integer()} {self.pick('2', '3', '7')}))"

        return boolean(self.pick(on_integers, on_integers, lambda: f"(> {self.read()} 0.123)"))

    def table(self) -> str:
        if self.old_tables and self.chance(0.5):
            return self.pick(*self.old_tables)
        return self.pick("a", "a", "b")

    def row(self) -> str:
        """One that exists already."""
        if self.old_rows and self.chance(0.5):
            return self.pick(*self.old_rows)
        if self.plan.layout == "grid" or self.chance(0.2):
            return "r"
        return f"(index {self.row_position()} {self.table()})" if self.plan.has_rows else self.table()

    def old_element(self) -> str:
        if self.plan.layout == "grid" and self.chance(0.8):
            return f"(index (tuple {self.row_position()} {self.position_in('')}) {self.table()})"
        row = self.fresh("row")
        return f"(let ({row} {self.row()}) (index {self.position_in(row)} {row}))"

    def as_float(self, element: str) -> str:
        return self.plan.element.read.replace("E", element)

    def read(self) -> str:
        return real(self.as_float(self.old_element()))

    def input(self) -> str:
        return real(f"(index {self.row_position()} x)")

    def total(self) -> str:
        size = self.pick(self.plan.n, self.plan.m, *self.below_n[-1:])
        return real(
            self.pick(
                lambda: self.build(size, lambda inner: f"(* 0.3 {inner.read()} {inner.read()})", "sumbuild"),
                lambda: f"(* 0.2 (sum (map (lam e {self.as_float('e')}) {self.row()})))",
                lambda: f"(fold (lam (s e) (sin (+ s {self.as_float('e')}))) t {self.row()})",
                lambda: f"(max (map (lam e {self.as_float('e')}) {self.row()}))",
            )
        )

    def scalar(self) -> str:
        def term() -> str:
            return self.pick("t", self.input, *[self.read] * 4, self.total if self.trips >= 1 else self.read)

        return real(
            self.pick(
                self.input,
                lambda: f"(* 0.7 {self.read()})",
                lambda: f"(sin (+ {term()} {term()}))",
                lambda: f"(sin (+ {self.input()} (* {term()} {term()})))",
                lambda: f"(cos (* {term()} {term()}))",
            )
        )

    def make(self, scalar: Callable[[], str]) -> str:
        parts = {"X": scalar, "K": self.integer, "C": lambda: f"(== 0 (mod {self.integer()} 3))"}
        return re.sub(r"\b[XKC]\b", lambda found: parts[found[0]](), self.plan.element.make)

    def element(self) -> str:
        return self.old_element() if self.chance(0.15) else self.make(self.scalar)

    def changed(self, tensor: str) -> str:
        """A new one of the same size."""
        scalar = f"(sin (+ t {self.as_float('e')}))"
        return f"(map (lam e {self.make(lambda: scalar)}) {tensor})"

    def new_row(self, element: Callable[[Place], str]) -> str:
        ragged = f"(+ 1 (mod {self.integer()} 4))"
        return self.build({"vec": self.plan.n, "ragged": ragged}.get(self.plan.layout, self.plan.m), element)

    def any_row(self) -> str:
        forms = [self.row, lambda: self.changed(self.row()), lambda: self.new_row(Place.element)]
        return like("r", self.pick(*forms, lambda: self.update_row(self.row())))

    def new_table(self, element: Callable[[Place], str]) -> str:
        plan = self.plan
        if plan.layout == "vec":
            return self.new_row(element)
        if plan.has_rows:
            return self.build(plan.n, lambda inner: inner.new_row(element))
        row, outer = self.looping(plan.n)
        column, inner = outer.looping(plan.m)
        return f"(build (tuple {plan.n} {plan.m}) (lam ({row} {column}) {element(inner)}))"

    def operation(self) -> str:
        return "add_at" if self.plan.element.can_add and self.chance(0.4) else "set"

    def update_row(self, row: str) -> str:
        name = self.fresh("row")
        return f"(let ({name} {row}) ({self.operation()} {self.position_in(name)} {self.element()} {name}))"

    def cell(self) -> str:
        """An index into a table that is no Vec of rows."""
        at = self.row_position()
        return at if self.plan.layout == "vec" else f"(tuple {at} {self.position_in('')})"

    def addition(self, table: str) -> str:
        """Adds to a table of the shape of `a`, without reading it."""
        if not self.plan.has_rows:
            return f"(add_at {self.cell()} {self.element()} {table})"
        k = self.fresh("k")
        return f"(let ({k} {self.row_position()}) (add_at {k} {self.changed(f'(index {k} a)')} {table}))"

    def update(self, table: str) -> str:
        """The table is a variable."""
        operation = self.operation()
        if not self.plan.has_rows:
            return f"({operation} {self.cell()} {self.element()} {table})"
        k, at = self.fresh("k"), self.row_position()
        own = f"(index {k} {table})"
        if self.chance(0.4):
            return f"(let ({k} {at}) (set {k} {self.update_row(own)} {table}))"
        keeps_size = operation == "add_at" and self.plan.layout == "ragged"
        row = self.pick(own, self.changed(own)) if keeps_size else self.any_row()
        return f"(let ({k} {at}) ({operation} {k} {row} {table}))"
