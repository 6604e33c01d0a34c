#!/usr/bin/env python3
"""Prints the worst errors of the built-in functions and their derivatives, against mpmath. See docs/maths.md."""

import argparse
import itertools
import json
import math
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import CASES, Case, Points
from jets import Jet
from mpmath import mp, mpf

# Enough for a result that is left when two terms cancel across the whole range of a double.
mp.prec = 2400
# The flags of each way to run a function. Without lanes, compiled code calls the C library.
ROUTES = {
    "vector": [],
    "scalar": ["--skip=choose-lanes"],
    "interp": ["--backend=interp"],
    "cuda-sim": ["--backend=cuda-sim"],
}
# The order of each result of a row: the value, both modes, and each mode over each.
ORDERS = [0, 1, 1, 2, 2, 2, 2]
# The columns of the table. The last has the results of any order that should be subnormal.
KINDS = ["value", "first", "second", "subnormal"]


@dataclass(frozen=True)
class Width:
    bits: int

    def round(self, x: float) -> float:
        try:
            return float(x) if self.bits == 64 else struct.unpack("f", struct.pack("f", x))[0]
        except OverflowError:
            return math.copysign(math.inf, x)

    def ulp(self, x: mpf) -> mpf:
        digits, least = (24, -149) if self.bits == 32 else (53, -1074)
        return mp.ldexp(1, max(mp.frexp(x)[1] - digits, least) if x else least)

    def is_subnormal(self, x: mpf) -> bool:
        return bool(self.ulp(2 * x) == self.ulp(mpf(0)))

    def holds(self, x: mpf) -> bool:
        return bool(abs(x) < mp.ldexp(1, 127 if self.bits == 32 else 1023))


@dataclass(frozen=True)
class Sample:
    point: list[float]
    exact: list[Sequence[mpf]]  # By order.
    units: list[Sequence[mpf]]  # The error that counts as 1, for each of those.


def by_order(jet: Jet) -> list[Sequence[mpf]]:
    return [[jet.value], jet.slopes, jet.hessian]


def make_sample(case: Case, width: Width, points: Points) -> Sample | None:
    """None outside the function's domain. It stops at the first order that has a number too large for a Float."""
    gaps = case.sample(points)
    offset = points.offset() if case.offset_inputs else 0
    offsets = [offset] * case.offset_inputs + [0] * (len(gaps) - case.offset_inputs)
    point = [width.round(gap + shared) for gap, shared in zip(gaps, offsets)]
    if not all(map(math.isfinite, point)) or 0 in point:
        return None
    here = list(map(mpf, point))
    steps = [width.ulp(x - width.round(shared)) for x, shared in zip(here, offsets)]
    # So short a step crosses no pole.
    nudged = [[*here[:k], here[k] + mp.ldexp(step, -30), *here[k + 1 :]] for k, step in enumerate(steps)]
    try:
        with mp.workprec(mp.prec if case.is_of_a_vec or len(point) > 1 else 160):
            exact, *neighbours = (by_order(case.exact(Jet.variables(each))) for each in (here, *nudged))
    except (ZeroDivisionError, ValueError):
        return None
    if any(isinstance(x, mp.mpc) for orders in (exact, *neighbours) for x in itertools.chain(*orders)):
        return None
    exact = list(itertools.takewhile(lambda numbers: all(map(width.holds, numbers)), exact))
    units: list[Sequence[mpf]] = []
    for order, numbers in enumerate(exact):
        moves = [mp.ldexp(sum(abs(each[order][k] - x) for each in neighbours), 30) for k, x in enumerate(numbers)]
        own = [width.ulp(x) + move for x, move in zip(numbers, moves)]
        units.append([max(own)] * len(own) if case.is_of_a_vec else own)
    return Sample(point, exact, units)


def definitions(case: Case, number: int, count: int) -> str:
    """`rows` takes a point and two of its inputs, i and j, and differentiates by i and then by j."""
    names = "abcdefgh"[:count]
    floats = " ".join(names)
    declared = " ".join(f"({name} : Float)" for name in (*names, "i"))

    def forward(function: str, by: str) -> str:
        unit = " ".join(f"(bool_to_float (eq {by} {k}.0))" for k in range(count))
        return f"([fwd {function}] (tuple {floats} i) (tuple {unit} 0.0))"

    def reverse(function: str, by: str) -> str:
        picks = "".join(f"(if (eq {by} {k}.0) {name} " for k, name in enumerate(names))
        return f"(let (({floats} _) ([grad {function}] {floats} i)) {picks}0.0{')' * count})"

    f, ahead, back = (f"{name}{number}" for name in ("f", "ahead", "back"))
    results = [f"({each} {floats} i)" for each in (f, ahead, back)]
    results += [mode(each, "j") for each in (ahead, back) for mode in (forward, reverse)]
    return f"""
        (def {f} Float ({declared}) (let (v (Vec_init {floats})) {case.expression}))
        (def {ahead} Float ({declared}) {forward(f, "i")})
        (def {back} Float ({declared}) {reverse(f, "i")})
        (def rows{number} Results (rows : Vec (Tuple {"Float " * (count + 2)}))
          (map (lam (row : Tuple {"Float " * (count + 2)})
            (let (({floats} i j) row) (tuple {" ".join(results)}))) rows))"""


def rows_of(samples: Sequence[Sample]) -> Iterator[tuple[Sample, int, int]]:
    for sample in samples:
        for i, j in itertools.product(range(len(sample.point)), repeat=2):
            yield sample, i, j


def run(ksc: str, flags: list[str], samples: dict[Case, list[Sample]]) -> list[list[list[float]]]:
    counts = [len(each[0].point) for each in samples.values()]
    declared = " ".join(f"(rows{k} : Vec (Tuple {'Float ' * (count + 2)}))" for k, count in enumerate(counts))
    calls = " ".join(f"(rows{k} rows{k})" for k in range(len(counts)))
    program = f'(import "nn.ks") (deftype Results (Vec (Tuple {"Float " * len(ORDERS)})))'
    program += "".join(map(definitions, samples, itertools.count(), counts))
    program += f"(def sweep (Tuple {'Results ' * len(counts)}) ({declared}) (tuple {calls}))"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sweep.ks").write_text(program)
        files = [Path(folder, f"{k}.json") for k in range(len(counts))]
        for file, each in zip(files, samples.values()):
            file.write_text(json.dumps([[*sample.point, i, j] for sample, i, j in rows_of(each)]))
        command = [ksc, "call", "sweep.ks", "sweep", *map(str, files), *flags]
        return list(json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout))


def errors(width: Width, samples: Sequence[Sample], rows: list[list[float]]) -> Iterator[tuple[str, float, str]]:
    """The kind of each result, its error, and where it is."""
    for (sample, i, j), row in zip(rows_of(samples), rows, strict=True):
        for column, (order, found) in enumerate(zip(ORDERS, map(width.round, row))):
            if order < len(sample.exact):
                k = [0, i, i * len(sample.point) + j][order]
                exact, unit = sample.exact[order][k], sample.units[order][k]
                error = float(abs(found - exact) / unit) if math.isfinite(found) else math.inf
                kind = KINDS[-1 if exact and width.is_subnormal(exact) else order]
                yield kind, error, f"{sample.point} by {i}, {j} in column {column}: {found} for {float(exact)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help="the default is all")
    parser.add_argument("--ksc", default=str(Path(__file__).resolve().parents[2] / "build/bin/ksc"))
    parser.add_argument("--points", type=int, default=4000, help="for a function of scalars; one of a Vec gets a tenth")
    parser.add_argument("--float", type=int, nargs="+", choices=(32, 64), default=[32, 64])
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=["vector", "scalar", "interp"])
    parser.add_argument("--most", type=float, default=32, help="fail, and say where, if an error is above this")
    parser.add_argument("--most-subnormal", type=float, default=1024, help="the same for a subnormal result")
    options = parser.parse_args()
    cases = [case for case in CASES if case.name in options.functions or not options.functions]

    worst = {(case, bits, kind): (0.0, "") for case in cases for bits in options.float for kind in KINDS}
    for width in map(Width, options.float):
        samples = {}
        for case in cases:
            points = Points(width.bits)
            made = filter(None, (make_sample(case, width, points) for _ in itertools.count()))
            samples[case] = list(itertools.islice(made, options.points // (10 if case.is_of_a_vec else 1)))
        for route in options.routes:
            for case, rows in zip(cases, run(options.ksc, [f"--float={width.bits}", *ROUTES[route]], samples)):
                for kind, error, place in errors(width, samples[case], rows):
                    key = case, width.bits, kind
                    worst[key] = max(worst[key], (error, f"{route}, at {place}"))

    columns = list(itertools.product(options.float, KINDS))
    print("| Function |", " | ".join(f"{bits}: {kind}" for bits, kind in columns), "|")
    print("|---|" + "--:|" * len(columns))
    for case in cases:
        print(f"| `{case.name}` |", " | ".join(f"{worst[case, bits, kind][0]:.1f}" for bits, kind in columns), "|")
    failures = [
        f"{case.name}, {bits} bits, {kind}: {error:.3g} on {place}\n"
        for (case, bits, kind), (error, place) in worst.items()
        if error > (options.most_subnormal if kind == KINDS[-1] else options.most)
    ]
    sys.stderr.writelines(failures)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
