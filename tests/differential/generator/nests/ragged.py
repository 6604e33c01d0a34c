"""Rows of different lengths, empty ones among them: as Vecs of Vecs, and end to end with a table of their bounds."""

import random
from itertools import accumulate

from ks_types import INTEGER, Size, vec

from generator.marks import integer, nested, real
from generator.nests.inputs import numbers, table, tensor_input
from generator.nests.loops import loop, shorter
from generator.nests.reads import any_element, nonlinear, read, reader
from generator.nests.writer import Index, Writer, element


def row_lengths(rng: random.Random, rows: int, longest: int) -> list[int]:
    return [rng.choice([0, longest, *rng.choices(range(longest + 1), k=4)]) for _ in range(rows)]


def ragged_rows(w: Writer, rows: Size, longest: Size, depth: int) -> str:
    """Names an input or a temporary."""
    if w.chance(0.6):
        return w.parameter(
            nested(2),
            lambda rng, measure: [numbers(rng, [n]) for n in row_lengths(rng, measure(rows), measure(longest))],
        )

    def one_row(_: Index) -> str:
        return loop(w, "build", longest, lambda _: any_element(w, depth - 1), shorter(w, longest))

    with w.outside([]):
        return w.bind("t", loop(w, "build", rows, one_row, rank=1))


def mapped_row(w: Writer, i: Index, longest: Size, depth: int) -> str:
    """A function of row i of a ragged Vec, and as long."""
    v = w.bind("v", f"(index {i} {ragged_rows(w, i.size, longest, depth)})")
    if w.chance(0.25):
        x = w.fresh("x")
        return real(w.pick(f"(softmax {v})", f"(map (lam ({x} : Float) {nonlinear(w, x)}) {v})"), 1)

    def entry(j: Index) -> str:
        return real(f"(mul {real(f'(index {j} {v})')} {read(w, [*(k for k in w.indices if k != i)], depth)})")

    return loop(w, "build", longest, entry, f"(size {v})")


@element(4)
def ragged_reduction(w: Writer, depth: int) -> str | None:
    if not w.indices:
        return None
    v = w.bind("v", mapped_row(w, w.pick(*w.indices[-2:]), w.any_size(), depth))
    if_any = w.pick(f"(logsumexp {v})", f"(mean {v})", f"(index (sub (size {v}) 1) {v})")
    return w.pick(f"(sum {v})", f"(dot {v} {v})", f"(if (gt (size {v}) 0) {if_any} 0.0)")


@element(2)
def sparse_product(w: Writer, depth: int) -> str | None:
    """A row of a matrix in compressed sparse rows, times a vector or a column."""
    if not w.indices:
        return None
    i, *others = w.rng.sample(w.indices[-2:], len(w.indices[-2:]))
    longest, columns = w.any_size(), w.any_size(positive=True)
    entries = w.size(f"(mul {i.size} {longest})")
    bounds = w.parameter(
        vec(INTEGER), lambda rng, measure: [0, *accumulate(row_lengths(rng, measure(i.size), measure(longest)))]
    )
    values, places = tensor_input(w, [entries]), table(w, entries, columns)
    dense = reader(w, [columns, *(other.size for other in others)], [], depth)
    start = w.bind("start", f"(index {i} {bounds})")

    def term(j: Index) -> str:
        k = f"(add {start} {j})"
        return real(f"(mul {real(values([k]))} {real(dense([integer(f'(index {k} {places})'), *others]))})")

    return loop(w, "sumbuild", longest, term, f"(sub (index (add {i} 1) {bounds}) {start})")
