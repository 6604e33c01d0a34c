"""The outer loops of a nest, which give its result."""

from ks_types import INTEGER

from generator.marks import nested, parse, real
from generator.nests.loops import flat_loop, loop, shorter, total
from generator.nests.nest import Nest
from generator.nests.products import product
from generator.nests.ragged import mapped_row
from generator.nests.reads import MOST_ELEMENTS, any_element, any_row, element_wise, nonlinear
from generator.nests.writer import Indices, Writer, count_of


def random_nest(seed: int, depth: int) -> Nest:
    w = Writer(seed)
    # By chance alone, too few nests would come near a matrix product.
    is_product = w.chance(0.2)
    outer_loops = w.weighted({1: 0 if is_product else 3, 2: 6, 3: 1.5})
    room_inside = w.size(w.pick("10", "20", "70", "150"))
    sizes = w.any_sizes(outer_loops, room_inside)
    kept = len(sizes) if is_product or w.chance(0.35) else w.rng.randint(0, len(sizes))
    while count_of(sizes[:kept]) > MOST_ELEMENTS:
        kept -= 1
    # The last few kept axes may share one flat loop.
    nested_axes = w.rng.randrange(kept - 1) if kept > 1 and w.chance(0.1 if is_product else 0.35) else kept
    rank = min(nested_axes + 1, kept)

    def innermost(_: Indices) -> str:
        if is_product:
            text = real(product(w, depth))
        elif len(w.indices) > 1 and w.chance(0.1):
            text = element_wise(w, w.indices, depth + 1)
        else:
            text = any_element(w, depth)
        return nonlinear(w, text) if w.chance(0.4) else text

    def summed(_: Indices) -> str:
        return total(w, sizes[kept:], innermost)

    def from_axis(axis: int) -> str:
        if axis == kept:
            return summed([])
        if axis == nested_axes:
            return flat_loop(w, "build", sizes[axis:kept], summed, is_whole=False)
        if axis == len(sizes) - 1 and not is_product and w.chance(0.5):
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
