"""The outer loops of a nest, which give its result."""

from ks_types import INTEGER

from generator.marks import nested, parse, real
from generator.nests.loops import flat_loop, loop, shorter, total
from generator.nests.nest import Nest
from generator.nests.ragged import mapped_row
from generator.nests.reads import MOST_ELEMENTS, any_element, any_row, element_wise, nonlinear
from generator.nests.writer import Writer, count_of


def innermost(w: Writer, depth: int) -> str:
    is_element_wise = len(w.indices) > 1 and w.chance(0.1)
    text = element_wise(w, w.indices, depth + 1) if is_element_wise else any_element(w, depth)
    return nonlinear(w, text) if w.chance(0.4) else text


def random_nest(seed: int, depth: int) -> Nest:
    w = Writer(seed)
    # Leaves steps for the loops inside.
    sizes = w.any_sizes(w.weighted({1: 2.5, 2: 6, 3: 1.5}), w.size(w.pick("4", "10", "20")))
    kept = w.weighted({count: 1 + 2 * (count == len(sizes)) for count in range(len(sizes) + 1)})
    while count_of(sizes[:kept]) > MOST_ELEMENTS:
        kept -= 1
    # The last few kept axes may share one flat loop.
    nested_axes = w.rng.randrange(kept - 1) if kept > 1 and w.chance(0.3) else kept
    rank = min(nested_axes + 1, kept)

    def summed(_: object = None) -> str:
        return total(w, sizes[kept:], lambda _: innermost(w, depth))

    def from_axis(axis: int) -> str:
        if axis == kept:
            return summed()
        if axis == nested_axes:
            return flat_loop(w, "build", sizes[axis:kept], summed, is_whole=False)
        if axis == len(sizes) - 1 and w.chance(0.4):
            is_ragged = axis > 0 and w.chance(0.25)
            return mapped_row(w, w.indices[-1], sizes[axis], depth) if is_ragged else any_row(w, sizes[axis], depth)
        count = shorter(w, sizes[axis]) if axis > 0 and w.chance(0.15) else ""
        return loop(w, "build", sizes[axis], lambda _: from_axis(axis + 1), count, rank - axis - 1)

    body = parse(w.close_scope(real(from_axis(0), rank), rank))
    for name in w.lengths:
        if name not in w.literals and name not in w.sources:
            w.sources[name] = w.parameter(INTEGER, lambda _, measure, name=name: measure(name))
    name = f"nest{seed}"
    return Nest(name, nested(rank), {name: (body,)}, tuple(w.parameters), w.lengths, w.sources)
