"""Convolutions and stencils: windows that are padded, strided or dilated, over channels or without them."""

from generator.marks import integer, real
from generator.nests.inputs import tensor_input
from generator.nests.loops import total
from generator.nests.reads import reader
from generator.nests.writer import Indices, Writer, element


def padded(w: Writer, value: str, at: list[str], sizes: list) -> str:
    tests = [f"(and (gte {position} 0) (lt {position} {size}))" for position, size in zip(at, sizes, strict=True)]
    if len(tests) == 2 and w.chance(0.5):
        tests = [f"(and {tests[0]} {tests[1]})"]
    for test in tests:
        value = real(f"(if {test} {value} 0.0)")
    return value


@element(5)
def window(w: Writer, depth: int) -> str | None:
    if not w.indices:
        return None
    axes = w.indices[-w.pick(1, 2) :]
    outer = w.indices[: -len(axes)]
    width = w.size(w.pick("3", "3", "few", "few", "5", "1" if len(axes) > 1 else "short"))
    widths = [width] * len(axes)
    if not w.affords(*widths):
        return None
    channels = [w.any_size(*widths)] if w.chance(0.6) and w.affords(*widths, w.size("2")) else []
    stride, dilation = w.weighted({("1", "1"): 6, ("2", "1"): 2, ("few", "1"): len(axes) == 1, ("1", "2"): 1})
    is_padded, is_channel_last, is_guard_outside = w.chance(0.65), w.chance(0.4), w.chance(0.4)

    def times(factor: str, x: object) -> str:
        return str(x) if factor == "1" else f"(mul {x} {factor})"

    def arranged(channel: list, spatial: list) -> list:
        return spatial + channel if is_channel_last else channel + spatial

    reach = times(dilation, f"(sub {width} 1)")
    extents = [times(stride, axis.size) for axis in axes]
    extents = [w.size(extent if is_padded else f"(add {extent} {reach})") for extent in extents]
    image = reader(w, arranged(channels, extents), outer, depth)
    filters = outer[-1:] if w.chance(0.8) else []

    def term(inner: Indices) -> str:
        offsets = inner[: len(axes)] if is_channel_last else inner[len(channels) :]
        at = [f"(add {times(stride, x)} {times(dilation, d)})" for x, d in zip(axes, offsets, strict=True)]
        at = [integer(f"(sub {position} (div {reach} 2))" if is_padded else position) for position in at]
        pixel = real(image(arranged([index for index in inner if index not in offsets], at)))
        weight = real(tensor_input(w, [index.size for index in filters + inner])(filters + inner))
        if is_padded and is_guard_outside:
            return padded(w, real(f"(mul {weight} {pixel})"), at, extents)
        return real(f"(mul {weight} {padded(w, pixel, at, extents) if is_padded else pixel})")

    return total(w, arranged(channels, widths), term)


@element(1.5)
def stencil(w: Writer, depth: int) -> str | None:
    """A few neighbours written out, with zeros or a branch at the border."""
    if len(w.indices) < 2:
        return None
    axes = w.indices[-2:]
    sizes = [axis.size for axis in axes]
    grid, has_border = reader(w, sizes, w.indices[:-2], depth), w.chance(0.5)
    text = centre = real(grid(axes))
    for steps in w.rng.sample([(-1, 0), (1, 0), (0, -1), (0, 1), (1, -1)], w.pick(2, 3, 4)):
        at = [f"(add {axis} {step})" if step else str(axis) for axis, step in zip(axes, steps, strict=True)]
        neighbour = real(grid(at))
        text = real(f"({w.pick('add', 'sub')} {text} {neighbour if has_border else padded(w, neighbour, at, sizes)})")
    inside = " ".join(f"(and (gt {axis} 0) (lt {axis} (sub {axis.size} 1)))" for axis in axes)
    return f"(if (and {inside}) {text} {centre})" if has_border else text
