"""Folds and scans: of a Float along a row, and of a row through layers or steps in time."""

from collections.abc import Callable
from itertools import pairwise

from ks_types import FLOAT, Size, Tensor, vec

from generator.marks import nested, real
from generator.nests.inputs import numbers, reader_of, tensor_input
from generator.nests.loops import loop, shorter
from generator.nests.reads import any_element, built_row, read
from generator.nests.writer import Index, Writer, element, row


def over_range(
    w: Writer, primitive: str, size: Size, start: str, rank: int, step: Callable[[str, Index], str], count: str = ""
) -> str:
    """`step` takes the state, of that rank, and the number of the step."""
    pair, state, k = w.fresh("s"), w.fresh("h"), Index(w.fresh("i"), size)
    body = w.inside([k], lambda: step(state, k), rank)
    function = f"(lam ({pair} : Tuple {nested(rank)} Integer) (let (({state} {k}) {pair})\n  {body}))"
    steps = f"(build {count or size} (lam ({k} : Integer) {k}))"
    return real(f"({primitive} {function} {start} {steps})", rank + (primitive == "scan"))


def recurrence(w: Writer, primitive: str, size: Size, depth: int, count: str = "") -> str:
    """It forgets or only adds, so that rounding errors do not grow."""
    update = w.pick("(add (mul 0.5 H) X)", "(add H X)", "(tanh (add (mul 0.8 H) X))", "(mul (sin X) (add H 1.0))")

    def step(h: str, _: Index) -> str:
        return real(update.replace("H", h).replace("X", any_element(w, depth if w.chance(0.3) else depth - 1)))

    return over_range(w, primitive, size, read(w, w.indices, 0) if w.chance(0.5) else "0.25", 0, step, count)


@element(2)
def folded(w: Writer, depth: int) -> str:
    size = w.any_size()
    return recurrence(w, "fold", size, depth, shorter(w, size) if w.chance(0.25) else "")


@row(1.5)
def scanned(w: Writer, size: Size, depth: int) -> str:
    return recurrence(w, "scan", size, depth)


@row(3)
def stepped(w: Writer, size: Size, depth: int) -> str | None:
    """A fold over a range around a nest. The nest reads the state, and may look its weights up by the step."""
    steps = w.size(w.pick("few", "few", "few", "3", "1", "0"))
    if not w.has_room(2) or not w.affords(steps, size):
        return None
    is_layer = w.chance(0.6) and w.affords(steps, size, size) and w.has_room(3)

    def step(h: str, k: Index) -> str:
        w.scopes[-1].tensors += [([size], reader_of(h, [size], "nested"))] * 3

        def entry(i: Index) -> str:
            if is_layer:
                weights, order = tensor_input(w, [steps, size, size]), w.pick(1, 1, -1)
                push = loop(
                    w, "sumbuild", size, lambda j: real(f"(mul {weights([k, *[i, j][::order]])} (index {j} {h}))")
                )
            else:
                push = any_element(w, depth)
            own = w.pick(i, i, f"(mod (add {i} 1) {size})")
            return real(f"(add (mul 0.5 (index {own} {h})) {real(f'(tanh (mul 0.3 {push}))')})")

        return loop(w, "build", size, entry)

    start = built_row(w, size, 0)
    if steps.positive and w.chance(0.3):
        states = over_range(w, "scan", steps, start, 1, step)
        return w.pick(f"(sum {states})", f"(index (sub {steps} 1) {states})")
    return over_range(w, "fold", steps, start, 1, step)


@element(2)
def stepped_and_summed(w: Writer, depth: int) -> str | None:
    made = stepped(w, w.any_size(w.size("few")), depth)
    return made and f"(sum {made})"


@element(1.5)
def layers(w: Writer, depth: int) -> str | None:
    """A fold of matrices over a vector, as a network written for one sample is."""
    count, first, is_square = w.pick(0, 1, 2, 3, 3), w.any_size(w.size("16"), positive=True), w.chance(0.5)
    widths = [first] + [first if is_square else w.size(w.pick("1", "5", "short", "17")) for _ in range(count)]
    if not w.has_room(3) or not all(w.affords(before, after) for before, after in pairwise(widths)):
        return None
    weights = w.parameter(
        vec(Tensor((None, None), FLOAT)),
        lambda rng, measure: [numbers(rng, [measure(after), measure(before)]) for before, after in pairwise(widths)],
    )
    start, state = built_row(w, first, depth - 1), "(Tuple (Vec Float) Float)"
    residual = "(ts_add h z)" if is_square and w.chance(0.5) else "z"
    if w.chance(0.5):
        item, matrix, items = "Integer", f"(index l {weights})", f"(build (size {weights}) (lam (l : Integer) l))"
        push = w.pick("0.1", "total", f"(index l {w.bind('v', built_row(w, w.size('3'), 0))})")
    else:
        item, matrix, items, push = "(Tensor 2 Float)", "l", weights, w.pick("0.1", "total")
    run = (
        f"(lam (step : Tuple {state} {item}) (let (((state l) step) ((h total) state)\n"
        f"  (z (map (lam (x : Float) (tanh (add (mul 0.3 x) {push}))) (mul {matrix} h))))\n"
        f"  (tuple {residual} (add total (mean z))))) (tuple {start} 0.2) {items}"
    )
    score = "(add (mean (get$1$2 state)) (get$2$2 state))"
    if w.chance(0.35):
        return f"(sum (map (lam (state : {state}) {score}) (scan {run})))"
    return f"(let (state (fold {run})) {score})"
