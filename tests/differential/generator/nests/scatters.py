"""Rows that are made by adding at computed places."""

from ks_types import Size

from generator.marks import integer, real
from generator.nests.inputs import table
from generator.nests.loops import lam, loop
from generator.nests.reads import any_element
from generator.nests.writer import Index, Writer, element, row


def target(w: Writer, k: Index, size: Size) -> str:
    """Below the size, which is positive. Many k may share it."""
    other = w.pick(*w.indices)
    computed = [f"(mod {k} {size})", f"(mod (add (mul {k} 3) {other}) {size})", f"(min (div {k} 2) (sub {size} 1))"]
    return integer(f"(index {k} {table(w, k.size, size)})" if w.chance(0.5) else w.pick(*computed))


@row(2)
def scatter(w: Writer, size: Size, depth: int) -> str | None:
    count = w.any_size()
    if not size.positive:
        return None
    if w.chance(0.5):
        pair = lam(w, count, lambda k: f"(tuple {target(w, k, size)} {any_element(w, depth - 1)})", rank=None)
        return f"(buildFromSparse (constVec {size} (tuple)) {count} {pair})"
    places = f"(build {count} {lam(w, count, lambda k: target(w, k, size), rank=None)})"
    return f"(scatter_add {size} {places} {loop(w, 'build', count, lambda _: any_element(w, depth - 1))})"


@row(1.5)
def sum_of_deltas(w: Writer, size: Size, depth: int) -> str | None:
    count = w.any_size(size, positive=True)
    if not size.positive or not w.affords(count, size):
        return None

    def one(k: Index) -> str:
        place = w.pick(target(w, k, size), str(k), f"(sub {k} 2)")  # A delta may miss the row.
        return real(f"(deltaVec {size} {place} {any_element(w, depth - 1)})", 1)

    return loop(w, "sumbuild", count, one, rank=1)


@element(1.5)
def delta(w: Writer, depth: int) -> str | None:
    if not w.indices:
        return None
    i = w.pick(*w.indices[-2:])

    def term(k: Index) -> str:
        place = w.pick(target(w, k, i.size), str(k), f"(add {k} 1)", f"(mul 2 {k})")
        return real(f"(delta {' '.join(w.rng.sample([str(i), place], 2))} {any_element(w, depth - 1)})")

    return loop(w, "sumbuild", w.any_size(), term)


@element(2)
def scattered_and_read(w: Writer, depth: int) -> str | None:
    """Makes the row outside the innermost loop, which reads it."""
    if not w.indices:
        return None
    i = w.indices[-1]
    with w.outside(w.indices[:-1]):
        made = w.write({scatter: 2, sum_of_deltas: 1}, i.size, depth)
        return made and f"(index {i} {w.bind('t', real(made, 1))})"
