"""The parameters of a nest: tensors of Floats in each layout, and tables of indices."""

import math
import random
from collections.abc import Sequence

from ks_types import FLOAT, INTEGER, Size, Tensor, Value, vec

from generator.expression import index_text
from generator.marks import nested
from generator.nests.writer import Reader, Writer


def numbers(rng: random.Random, lengths: Sequence[int], steps: int = 100_000) -> Value:
    """Between -1 and 1, in that many steps to the unit."""
    if len(lengths) > 1:
        return [numbers(rng, lengths[1:], steps) for _ in range(lengths[0])]
    return [int((2 * rng.random() - 1) * steps) / steps for _ in range(lengths[0])]


def table(w: Writer, size: Size, below: Size) -> str:
    """A Vec of indices. `below` must be positive wherever one is used."""
    return w.parameter(vec(INTEGER), lambda rng, measure: rng.choices(range(measure(below) or 1), k=measure(size)))


def reader_of(name: str, sizes: Sequence[Size], layout: str) -> Reader:
    def read(at: Sequence) -> str:
        if layout == "dense":
            return f"(index {index_text(at)} {name})"
        if layout == "flat":
            offset = at[0]
            for position, size in zip(at[1:], sizes[1:], strict=True):
                offset = f"(add (mul {offset} {size}) {position})"
            return f"(index {offset} {name})"
        text = name
        for position in at:
            text = f"(index {position} {text})"
        return text

    return read


def offer_sizes(w: Writer, name: str, sizes: Sequence[Size], layout: str) -> None:
    """Lets lengths come from this tensor, as people write them, so that some checks can be proven."""
    for axis, size in enumerate(sizes):
        if size.text not in w.lengths or size.text in w.literals or w.chance(0.2):
            continue
        if layout == "dense" and len(sizes) > 1:
            w.sources.setdefault(size.text, f"(get${axis + 1}${len(sizes)} (size {name}))")
        elif len(sizes) == 1 or (layout == "nested" and all(outer.positive for outer in sizes[:axis])):
            w.sources.setdefault(size.text, f"(size {reader_of(name, sizes, 'nested')([0] * axis)})")


def tensor_input(w: Writer, sizes: Sequence[Size], steps: int = 100_000) -> Reader:
    # JSON cannot give the other sizes of a dense tensor that has no rows.
    layout = w.weighted({"dense": 2 * all(size.positive for size in sizes), "nested": 1, "flat": 1})
    type_ = {"dense": Tensor((None,) * len(sizes), FLOAT), "nested": nested(len(sizes)), "flat": vec(FLOAT)}[layout]

    def make(rng: random.Random, measure) -> Value:
        lengths = list(map(measure, sizes))
        return numbers(rng, [math.prod(lengths)] if layout == "flat" else lengths, steps)

    name = w.parameter(type_, make)
    offer_sizes(w, name, sizes, layout)
    w.scopes[0].tensors.append((list(sizes), reader_of(name, sizes, layout)))
    return w.scopes[0].tensors[-1][1]
