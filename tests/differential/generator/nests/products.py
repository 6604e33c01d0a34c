"""Matrix products, nests that only look like them, and sums over pairs."""

from generator.marks import real
from generator.nests.loops import loop, total
from generator.nests.reads import element_wise, guarded, nonlinear, read, reader
from generator.nests.writer import Index, Indices, Writer, element

FLAWS = {
    "none": 10,
    "factor": 2,
    "scale": 1,
    "nonlinear": 2,
    "shared": 1.5,
    "guard": 1.5,
    "distance": 1,
    "terms": 1,
    "sign": 3,
}


@element(14)
def product(w: Writer, depth: int) -> str:
    """Each outer index belongs to one factor, or to both as a batch axis. A flaw makes it a near-product."""
    outer, flaw = w.indices, w.weighted(FLAWS)
    sides = [w.pick("left", "left", "right", "right", "both") for _ in outer]
    if len(outer) > 1:
        sides[-2:] = w.rng.sample(["left", "both" if flaw == "shared" else "right"], 2)

    def factor(inner: Indices, other: str) -> str:
        own = [index for index, side in zip(outer, sides, strict=True) if side != other] + inner
        if len(own) > 1 and w.chance(0.15):
            # A matrix that no tensor holds, as that of a kernel or of a Fourier transform.
            return real(f"(sin (mul {read(w, own[-2:-1], 0)} {read(w, own[-1:], 0)}))")
        return (read if w.chance(0.8) else element_wise)(w, own, depth)

    def term(inner: Indices) -> str:
        left, right = factor(inner, "right"), factor(inner, "left")
        plain = real(f"(mul {left} {right})")
        match flaw:
            case "factor":
                return real(f"(mul {plain} {read(w, w.indices, 0)})")
            case "scale":
                return real(f"(mul {read(w, [w.pick(*w.indices)], 0)} {plain})")
            case "nonlinear":
                return nonlinear(w, plain)
            case "guard":
                return guarded(w, plain)
            case "distance":
                return real(f"(pow (sub {left} {right}) 2)")
            case "sign":
                return real(f"(neg {plain})")
            case "terms":
                return real(f"({w.pick('add', 'sub')} {plain} (mul {factor(inner, 'right')} {factor(inner, 'left')}))")
        return plain

    text = total(w, w.any_sizes(2 if w.has_room(2) and w.chance(0.25) else 1), term)
    if w.chance(0.3):
        text = real(f"(add {text} {read(w, outer[-1:], 0)})")
    return guarded(w, text) if w.chance(0.2) else text


@element(1.5)
def pairs(w: Writer, depth: int) -> str | None:
    """A sum over the other bodies, of a function of the distance to each."""
    axis = w.size(w.pick("3", "few", "short"))
    if not w.indices or not w.has_room(2) or not w.affords(w.indices[-1].size, axis):
        return None
    i = w.indices[-1]
    place = reader(w, [i.size, axis], [], depth)
    part = w.pick("before", "after", "all")

    def term(t: Index) -> str:
        other = f"(add (add {i} {t}) 1)" if part == "after" else t

        def square(k: Index | int) -> str:
            return real(f"(pow (sub {place([i, k])} {place([other, k])}) 2)")

        distance = real(f"(add {square(0)} {square(1)})") if w.chance(0.4) else loop(w, "sumbuild", axis, square)
        force = real(f"(div 0.1 (sqrt (add 0.1 {distance})))")
        return real(f"(if (ne {i} {t}) {force} 0.0)") if part == "all" else force

    count = {"before": str(i), "after": f"(sub (sub {i.size} {i}) 1)", "all": ""}[part]
    return loop(w, "sumbuild", i.size, term, count)
