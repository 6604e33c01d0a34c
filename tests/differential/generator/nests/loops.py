"""The ways to go over some sizes: loops in loops, one flat loop, and loops that stop short."""

from collections.abc import Callable, Sequence
from functools import reduce

from ks_types import Size

from generator.marks import integer, real
from generator.nests.inputs import table
from generator.nests.writer import Index, Indices, Writer


def lam(w: Writer, size: Size, body: Callable[[Index], str], rank: int | None = 0) -> str:
    i = Index(w.fresh("i"), size)
    return f"(lam ({i} : Integer)\n  {w.inside([i], lambda: body(i), rank)})"


def loop(w: Writer, primitive: str, size: Size, body: Callable[[Index], str], count: str = "", rank: int = 0) -> str:
    """`count` is at most the size, and `rank` is that of the body."""
    return real(f"({primitive} {count or size} {lam(w, size, body, rank)})", rank + (primitive == "build"))


def shorter(w: Writer, size: Size) -> str:
    """A count from 0 to the size, which differs from row to row: a triangle, a band or a looked-up length."""
    if not w.indices:
        return integer(f"(div {size} 2)")
    i = w.pick(*w.indices[-2:])
    if w.chance(0.3):
        return integer(f"(index {i} {table(w, i.size, w.size(f'(add {size} 1)'))})")
    if i.size == size:
        return integer(w.pick(f"{i}", f"(add {i} 1)", f"(sub {size} {i})", f"(sub (sub {size} {i}) 1)"))
    return integer(
        w.pick(
            f"(min {i} {size})", f"(min (add {i} 1) {size})", f"(max (sub {size} {i}) 0)", f"(mod {i} (add {size} 1))"
        )
    )


def nest(w: Writer, primitive: str, sizes: Sequence[Size], body: Callable[[Indices], str]) -> str:
    if not sizes:
        return body([])
    rank = len(sizes) - 1 if primitive == "build" else 0
    return loop(w, primitive, sizes[0], lambda i: nest(w, primitive, sizes[1:], lambda js: body([i, *js])), rank=rank)


def product_of(sizes: Sequence[Size]) -> str:
    return reduce(lambda a, b: f"(mul {a} {b})", map(str, sizes))


def remainder(w: Writer, k: str, divisor: Size | str) -> str:
    quotient = f"(div {k} {divisor})"
    by_hand = f"(sub {k} {w.pick(f'(mul {quotient} {divisor})', f'(mul {divisor} {quotient})')})"
    return by_hand if w.chance(0.3) else f"(mod {k} {divisor})"


def coordinates(w: Writer, k: str, sizes: Sequence[Size]) -> list[str]:
    """Takes a row-major offset apart, from either end."""
    if len(sizes) == 1:
        return [k]
    if w.chance(0.5):
        return [*coordinates(w, f"(div {k} {sizes[-1]})", sizes[:-1]), remainder(w, k, sizes[-1])]
    rest = product_of(sizes[1:])
    return [f"(div {k} {rest})", *coordinates(w, remainder(w, k, rest), sizes[1:])]


def flat_loop(
    w: Writer, primitive: str, sizes: Sequence[Size], body: Callable[[Indices], str], is_whole: bool = True
) -> str:
    """One loop, whose index is taken apart by div and mod. Unless it is whole, it may go by columns or stop
    in the middle of a row."""
    count = product_of(sizes)
    if not is_whole and w.chance(0.4):
        count = w.pick(f"(max (sub {count} {w.pick(1, 3, 11)}) 0)", f"(div (mul {count} 2) 3)")
    k = w.fresh("k")
    indices = [Index(w.fresh("i"), size) for size in sizes]
    order = -1 if not is_whole and w.chance(0.15) else 1
    parts = coordinates(w, k, sizes[::order])[::order]
    text = w.inside(indices, lambda: body(indices))
    for index, part in zip(indices, parts, strict=True):
        text = real(f"(let ({index} {integer(part)}) {text})")
    return real(f"({primitive} {count} (lam ({k} : Integer)\n  {text}))", int(primitive == "build"))


def total(w: Writer, sizes: Sequence[Size], body: Callable[[Indices], str]) -> str:
    """A sum over the sizes, or over a part of them."""
    if len(sizes) > 1 and w.chance(0.35):
        return flat_loop(w, "sumbuild", sizes, body, is_whole=False)
    if not sizes:
        return body([])
    count = shorter(w, sizes[0]) if w.chance(0.12) else ""
    return loop(w, "sumbuild", sizes[0], lambda i: total(w, sizes[1:], lambda js: body([i, *js])), count)
