"""Rows that are read more than once: a maximum and then exponentials, the place of an extreme, and normalisation."""

from ks_types import Size

from generator.marks import integer, real
from generator.nests.inputs import tensor_input
from generator.nests.loops import loop, shorter
from generator.nests.reads import any_element, any_row, element_wise, read, reader
from generator.nests.writer import Writer, element, row


def scores(w: Writer, size: Size, depth: int, count: str = "") -> str:
    """Names a row. It may have loops of its own, as the scores of attention do."""
    inner = depth if w.chance(0.25) else depth - 1
    return w.bind("v", loop(w, "build", size, lambda _: any_element(w, inner), count))


def exponentials(w: Writer, size: Size, v: str) -> tuple[str, str]:
    """Names the maximum of a row that is not empty, and the sum of the exponentials below that."""
    pair = w.fresh("s")
    by_fold = f"(fold (lam ({pair} : Tuple Float Float) (max (get$1$2 {pair}) (get$2$2 {pair}))) -1e30 {v})"
    top = w.bind("top", real(w.pick(f"(max {v})", f"(max {v})", f"(index (imax {v}) {v})", by_fold)))
    by_hand = loop(w, "sumbuild", size, lambda j: real(f"(exp (sub (index {j} {v}) {top}))"), f"(size {v})")
    return top, w.bind("z", w.pick(by_hand, by_hand, real(f"(sum (exp (sub {v} {top})))")))


@element(3)
def log_sum_exp(w: Writer, depth: int) -> str:
    size = w.any_size(positive=True)
    v = scores(w, size, depth, f"(max {shorter(w, size)} 1)" if w.chance(0.2) else "")
    if w.chance(0.4):
        return f"(logsumexp {v})"
    top, z = exponentials(w, size, v)
    return f"(add {top} (log {z}))"


@row(2.5)
def softmax(w: Writer, size: Size, depth: int) -> str | None:
    if not size.positive:
        return None
    v = scores(w, size, depth)
    if w.chance(0.5):
        return f"(softmax {v})"
    top, z = exponentials(w, size, v)
    return loop(w, "build", size, lambda j: real(f"(div (exp (sub (index {j} {v}) {top})) {z})"))


@row(1.5)
def normalised(w: Writer, size: Size, depth: int) -> str | None:
    if not size.positive:
        return None
    v = scores(w, size, depth)
    mean = w.bind("mean", real(f"(mean {v})"))
    spread = w.bind("z", loop(w, "sumbuild", size, lambda j: real(f"(pow (sub (index {j} {v}) {mean}) 2)")))
    return loop(w, "build", size, lambda j: real(f"(div (sub (index {j} {v}) {mean}) (sqrt (add 0.1 {spread})))"))


@element(3)
def weighted_row(w: Writer, depth: int) -> str:
    """Uses any kind of row, which is made here or further out."""
    size, outer = w.any_size(), w.indices
    with w.outside(outer if w.chance(0.5) else outer[:-1]):
        v = w.bind("v", any_row(w, size, depth - 1))
    return loop(w, "sumbuild", size, lambda j: real(f"(mul (index {j} {v}) {read(w, [*outer[-1:], j], 0)})"))


@element(3)
def masked_attention(w: Writer, depth: int) -> str | None:
    """Scores that are products, with minus infinity where a mask is shut."""
    size, width = w.any_size(positive=True), w.size("short")
    if not w.indices or not w.has_room(2) or not w.affords(size, width):
        return None
    i, shift = w.indices[-1], w.pick(0, 0, 1, 20)
    kind = w.pick("causal", "causal", "late", "window", "ends")

    def masked(j, text: str, filler: str) -> str:
        sees = {
            "causal": f"(lte {j} (add {i} {shift}))",
            "late": f"(gt {j} (sub {i} {shift}))",
            "window": f"(and (lte {j} {i}) (gte {j} (sub {i} {shift})))",
            "ends": f"(or (lt {j} 2) (gt {j} (add {i} {shift})))",
        }[kind]
        return f"(if {sees} {text} {filler})"

    def score(j) -> str:
        dot = loop(w, "sumbuild", width, lambda k: real(f"(mul {read(w, [i, k], 0)} {read(w, [j, k], 0)})"))
        return masked(j, dot, w.pick("(neg (inf))", "(neg (inf))", "(neg (inf))", "-20.0"))

    v = w.bind("v", loop(w, "build", size, score))
    is_never_empty = kind in ("causal", "ends")
    shares = w.bind("v", f"(softmax {v})" if is_never_empty and w.chance(0.7) else f"(exp {v})")
    masks_again = w.chance(0.5)

    def term(j) -> str:
        plain = real(f"(mul (index {j} {shares}) {read(w, [j], 0)})")
        return masked(j, plain, "0.0") if masks_again else plain

    return loop(w, "sumbuild", size, term)


@element(2.5)
def extreme(w: Writer, depth: int) -> str:
    """Rounding must not pick the winner. So a row is either an input, with exact ties, or has noise added."""
    size, outer = w.any_size(positive=True), w.indices[-1:]
    is_input = w.chance(0.5)
    noise = tensor_input(w, [*(index.size for index in outer), size], w.pick(10, 100_000) if is_input else 100_000)
    w.scopes[0].tensors.pop()  # Arithmetic on ties would make near ties.

    def entry(j) -> str:
        own = real(noise([*outer, j]))
        return own if is_input else real(f"(add {own} (sin {element_wise(w, w.indices, depth)}))")

    v, name = w.bind("v", loop(w, "build", size, entry)), w.pick("max", "min")
    place = integer(f"(i{name} {v})")
    if w.chance(0.3):
        return f"({name} {v})"
    if w.chance(0.3):
        return f"(mul (index {place} {v}) (div (to_float {place}) (to_float {size})))"
    return f"(mul ({name} {v}) {real(reader(w, [size], w.indices, 0)([place]))})"


@element(1.5)
def plain_sum(w: Writer, depth: int) -> str:
    size = w.size("short") if w.affords(w.size("short")) else w.any_size()
    return loop(w, "sumbuild", size, lambda _: element_wise(w, w.indices, depth))
