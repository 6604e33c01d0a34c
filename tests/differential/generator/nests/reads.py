"""Reads of inputs and temporaries, and the element-wise arithmetic on them."""

from collections.abc import Sequence

from ks_types import Size

from generator.marks import integer, real
from generator.nests.inputs import reader_of, tensor_input
from generator.nests.loops import flat_loop, loop, nest
from generator.nests.positions import condition, position
from generator.nests.writer import ELEMENTS, ROWS, Index, Indices, Reader, Writer, count_of, element, row

MOST_ELEMENTS = 20_000  # Of a tensor that goes through JSON, where there is a choice.


def any_element(w: Writer, depth: int) -> str:
    """A Float. `depth` is how many forms with loops may feed one another in it."""
    text = w.write(ELEMENTS, depth) if depth > 0 and w.has_room() else None
    return real(text) if text else element_wise(w, w.indices, 0)


def any_row(w: Writer, size: Size, depth: int) -> str:
    return real(w.write(ROWS, size, depth), 1)


@row(6)
def built_row(w: Writer, size: Size, depth: int) -> str:
    return loop(w, "build", size, lambda _: any_element(w, depth))


def dense_build(w: Writer, sizes: Sequence[Size], depth: int) -> str:
    indices, whole = [Index(w.fresh("i"), size) for size in sizes], w.fresh("k")
    body = f"(let (({' '.join(map(str, indices))}) {whole}) {w.inside(indices, lambda: any_element(w, depth))})"
    return f"(build (tuple {' '.join(map(str, sizes))}) (lam ({whole} : Tuple{' Integer' * len(sizes)})\n  {body}))"


def temporary(w: Writer, sizes: Sequence[Size], depth: int) -> Reader:
    layout = w.pick("nested", "nested", "dense", "flat") if len(sizes) > 1 else "nested"
    if layout == "dense":
        made = dense_build(w, sizes, depth)
    elif layout == "flat":
        made = flat_loop(w, "build", sizes, lambda _: any_element(w, depth))
    else:
        made = rows_of(w, sizes, depth)
    w.scopes[-1].tensors.append((list(sizes), reader_of(w.bind("t", made), sizes, layout)))
    return w.scopes[-1].tensors[-1][1]


def rows_of(w: Writer, sizes: Sequence[Size], depth: int) -> str:
    if len(sizes) > 1:
        return loop(w, "build", sizes[0], lambda _: rows_of(w, sizes[1:], depth), rank=len(sizes) - 1)
    return any_row(w, sizes[0], depth) if depth > 0 else nest(w, "build", sizes, lambda _: any_element(w, 0))


def reader(w: Writer, sizes: Sequence[Size], usable: Indices, depth: int) -> Reader:
    """Of a tensor that exists already, a new input, or a temporary that depends on no indices but the usable ones."""
    known = [read for scope in w.scopes for have, read in scope.tensors if have == list(sizes)]
    if known and w.chance(0.4):
        return w.pick(*known)
    if depth > 0 and w.chance(0.5 if depth > 1 else 0.15):
        with w.outside(usable):
            if w.affords(*sizes) and w.has_room(len(sizes)):
                return temporary(w, sizes, depth - 1)
    return tensor_input(w, sizes)


def read(w: Writer, indices: Indices, depth: int) -> str:
    """An element that depends on the last few of these indices, and perhaps on the rest through a temporary."""
    if not indices:
        return real(tensor_input(w, [w.size("few")])(["1"]))
    axes = indices[-w.weighted({1: 1, 2: 6, 3: 3}) :]
    while len(axes) > 1 and count_of([axis.size for axis in axes]) > MOST_ELEMENTS:
        axes = axes[1:]
    captured = indices[: -len(axes)]
    if w.chance(0.5):
        w.rng.shuffle(axes)
    tests: list[str] = []
    at = list(axes)
    if w.chance(0.35):
        moved = w.rng.randrange(len(at))
        at[moved] = position(w, at[moved], tests)
    text = real(reader(w, [axis.size for axis in at], captured, depth)([integer(axis.text) for axis in at]))
    for test in tests:
        text = real(f"(if {test} {text} {w.pick('0.0', '0.5')})")
    return text


def nonlinear(w: Writer, value: str) -> str:
    """Continuous, and of about the value's magnitude or less."""
    x = w.fresh("x")
    named = [
        f"(div {x} (add 1.0 (mul {x} {x})))",
        f"(mul {x} (min (abs {x}) 1.0))",
        f"(if (lt {x} 0.0) 0.0 (tanh {x}))",
    ]
    if w.chance(0.4):
        return real(f"(let ({x} {value}) {w.pick(*named)})")
    return real(f"({w.pick('tanh', 'tanh', 'sin', 'sigmoid')} {value})")


def guarded(w: Writer, value: str) -> str:
    if not w.indices:
        return value
    branches = [value, w.pick("0.0", "0.0", "0.5") if w.chance(0.8) else read(w, w.indices, 0)]
    return real(f"(if {condition(w)} {' '.join(branches[:: w.pick(1, 1, -1)])})")


def element_wise(w: Writer, indices: Indices, depth: int) -> str:
    text = read(w, indices, depth)
    if w.chance(0.5):
        other = [index for index in indices if w.chance(0.7)] or indices
        text = real(f"({w.pick('add', 'sub', 'mul', 'mul')} {text} {read(w, other, depth)})")
    if w.chance(0.3):
        text = nonlinear(w, text)
    return guarded(w, text) if w.chance(0.1) else text


@element(2.5)
def transposed(w: Writer, depth: int) -> str | None:
    """Reads one matrix along its rows and another, or the same, down its columns."""
    if len(w.indices) < 2:
        return None
    i, j = w.indices[-2:]
    along = reader(w, [i.size, j.size], w.indices[:-2], depth)
    down = along if i.size == j.size and w.chance(0.5) else reader(w, [j.size, i.size], w.indices[:-2], depth)
    return f"({w.pick('add', 'mul')} {real(along([i, j]))} {real(down([j, i]))})"
