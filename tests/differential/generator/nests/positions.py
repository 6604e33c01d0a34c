"""Where a loop reads along one axis, and the tests that guard its work."""

from ks_types import Size

from generator.marks import boolean, integer
from generator.nests.inputs import table
from generator.nests.loops import remainder
from generator.nests.writer import Index, Writer


def position(w: Writer, i: Index, tests: list[str]) -> Index:
    """A function of i, with the size of the axis that it reads. It is in range where the tests that it adds hold."""
    n, by = i.size, w.pick(1, 1, 2, 5)
    stride = w.pick("2", "3", "few", "few", "short" if n.at_most < 40 else "4")
    divisor = w.pick("2", "8", "few", "short", "short")

    def guarded(test: str, text: str) -> tuple[str, Size]:
        tests.append(test)
        return text, n

    def shifted_by_a_loop() -> tuple[str, str]:
        j = w.pick(*w.indices)
        return f"(add {i} {j})", f"(add {n} {j.size})" if j.size.at_most <= 3 * n.at_most else ""

    text, size = w.weighted(
        {
            lambda: (f"(add {i} {by})", f"(add {n} {by})"): 2,
            lambda: (f"(add {i} short)", f"(add {n} short)"): 1,
            shifted_by_a_loop: 1,
            lambda: (f"(mul {i} {stride})", f"(mul {n} {stride})"): 2,
            lambda: (f"(add (mul {stride} {i}) 1)", f"(mul {n} {stride})"): 2,
            lambda: (f"(div {i} {divisor})", f"(add (div {n} {divisor}) 1)"): 2,
            lambda: (remainder(w, i.text, divisor), divisor): 2,
            lambda: (f"(sub (sub {n} 1) {i})", n): 1,
            lambda: (f"(max (sub {i} {by}) 0)", n): 1,
            lambda: (f"(min (add {i} {by}) (sub {n} 1))", n): 1,
            lambda: (f"(mod (add {i} {w.pick(by, f'(sub {n} 1)')}) {n})", n): 1,
            lambda: (f"(if (eq {i} (sub {n} 1)) 0 (add {i} 1))", n): 0.5,
            lambda: (f"(index {i} {table(w, n, n)})", n): 1.5,
            lambda: guarded(f"(ne {i} 0)", f"(sub {i} 1)"): 0.5,
            lambda: guarded(f"(gte {i} {by})", f"(sub {i} {by})"): 1,
            lambda: guarded(f"(lt (add {i} {by}) {n})", f"(add {i} {by})"): 1,
        }
    )()
    return Index(integer(text), w.size(str(size))) if size else i


def condition(w: Writer) -> str:
    """A test of the innermost indices: a triangle, a band, a margin, a pattern or a looked-up mask."""
    i, j = w.rng.sample(w.indices[-3:], 2) if len(w.indices) > 1 else w.indices * 2
    tests = {
        lambda: f"({w.pick('lt', 'lte', 'gt', 'gte')} {i} {w.pick(j, j, f'(add {j} 2)', f'(sub {j} 3)')})": 5,
        lambda: f"({w.pick('eq', 'ne', 'ne')} {i} {j})": 1,
        lambda: f"(lt (abs (sub {i} {j})) few)": 1,
        lambda: f"(and (gt {i} 0) (lt {i} (sub {i.size} 1)))": 1,
        lambda: f"(lt (add {i} {j}) {i.size})": 1,
        lambda: f"(ne (mod {i} {w.pick(2, 'few')}) 0)": 1,
        lambda: f"(ne (index {i} {table(w, i.size, w.size('3'))}) 0)": 1,
        lambda: f"(gt {i.size} {w.pick(4, 20)})": 0.5,
    }
    return boolean(w.weighted(tests)())
