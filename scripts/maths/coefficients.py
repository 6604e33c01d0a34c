#!/usr/bin/env python3
"""Writes the headers in runtime/include/ks/detail/math/coefficients. Needs mpmath and clang-format-16."""

import argparse
import subprocess
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from minimax import DOUBLE, FLOAT, Format, Function, Polynomial, fit, fit_odds
from mpmath import mp, mpf

OUTPUT = Path(__file__).resolve().parents[2] / "runtime/include/ks/detail/math/coefficients"

# Reduced arguments overshoot their ideal range a little, because the reduction itself rounds.
MARGIN = mpf("1.001")


class Struct:
    """One specialisation of a struct of constants, as C++ text."""

    def __init__(self, name: str, form: Format, pieces: int | None = None) -> None:
        self.form = form
        self.primary = f"template <class T{', int Pieces' if pieces else ''}>\nstruct {name};\n"
        self.lines = ["template <>", f"struct {name}<{form.name}{f', {pieces}' if pieces else ''}> {{"]

    def text(self) -> str:
        return "\n".join([*self.lines, "};\n"])

    def literal(self, value: mpf) -> str:
        digits, exponent = float(self.form.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.form.suffix}"

    def braces(self, values: Sequence[mpf]) -> str:
        return "{" + ", ".join(map(self.literal, values)) + "}"

    def define(self, comment: str, declarator: str, value: str, aligned: bool = False) -> None:
        alignment = "alignas(64) " if aligned else ""
        self.lines += [f"// {comment}", f"{alignment}static constexpr {self.form.name} {declarator} = {value};"]

    def constant(self, name: str, comment: str, value: mpf) -> None:
        self.define(comment, name, self.literal(value))

    def array(self, name: str, comment: str, values: Sequence[mpf]) -> None:
        self.define(comment, f"{name}[]", self.braces(values))

    def table(self, name: str, comment: str, values: Sequence[mpf]) -> None:
        self.define(comment, f"{name}[{len(values)}]", self.braces(values), aligned=True)

    def series(self, name: str, formula: str, function: Function, low: mpf, high: mpf, degree: int) -> None:
        """The polynomial P for which `function` is 1 + x P(x), to `degree` in all."""
        polynomial = fit(function, low, high, degree, self.form, fixed=[1])
        self.array(
            name, f"{formula}, with a relative error of {float(polynomial.error):.1e}.", polynomial.coefficients[1:]
        )


def split(value: mpf, cuts: Sequence[int]) -> list[mpf]:
    """Cuts `value` after these binary places. The parts are all positive, so subtracting 0 times each keeps a -0."""
    heads = [0, *(mp.ldexp(mp.floor(mp.ldexp(value, cut)), -cut) for cut in cuts), value]
    return [after - before for before, after in pairwise(heads)]


def exp() -> Iterator[Struct]:
    for form, ln2_cut, degree, entries, table_degree in (FLOAT, 16, 5, 32, 2), (DOUBLE, 42, 10, 16, 6):
        struct = Struct("ExpCoefficients", form)
        struct.array("kLn2", "The first part times any exponent is exact.", split(mp.ln2, [ln2_cut]))
        reach = MARGIN * mp.ln2 / 2
        struct.series("kExpm1", "e^r - 1 = r (1 + r P(r))", lambda r: mp.expm1(r) / r, -reach, reach, degree)
        struct.table("kRootsOfTwo", f"2^(k / {entries}).", [2 ** (mpf(k) / entries) for k in range(entries)])
        struct.series("kBetweenRoots", "e^r = 1 + r P(r)", mp.exp, -reach / entries, reach / entries, table_degree)
        yield struct


def reciprocal_with_round_log(centre: mpf, form: Format) -> mpf:
    """A float near 1 / centre whose logarithm is almost a float too, so that one table entry holds all of it."""
    nearest = form.round(1 / centre)
    candidates = [form.round(nearest + step * form.ulp(nearest)) for step in sorted(range(-64, 65), key=abs)]
    return min(candidates, key=lambda c: abs(mp.log(c) - form.round(mp.log(c))))


def log() -> Iterator[Struct]:
    for form, degree, entries, table_degree in (FLOAT, 3, 32, 3), (DOUBLE, 7, 16, 8):
        struct = Struct("LogCoefficients", form)
        largest = (MARGIN * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
        struct.series(
            "kAtanh", "atanh s = s (1 + s^2 P(s^2))", lambda z: mp.atanh(z**0.5) / z**0.5, mpf(0), largest, degree
        )

        steps = entries * 5 // 4  # Centres k / steps then cover [3/4, 3/2] with no more than `entries` of them.
        first = steps * 3 // 4
        centres = [mpf(first + (entry - first) % entries) / steps for entry in range(entries)]
        reciprocals = [reciprocal_with_round_log(centre, form) for centre in centres]
        struct.constant("kSteps", f"Entry k % {entries} of the tables serves mantissas near k / kSteps.", mpf(steps))
        struct.table("kReciprocals", "Close to kSteps / k.", reciprocals)
        struct.table("kLogarithms", "-log(kReciprocals[k]).", [-mp.log(r) for r in reciprocals])
        reach = MARGIN / (2 * first)
        struct.series("kNearOne", "log(1 + r) = r (1 + r P(r))", lambda r: mp.log1p(r) / r, -reach, reach, table_degree)
        yield struct


def softplus() -> Iterator[Struct]:
    for form, degree in (FLOAT, 9), (DOUBLE, 20):
        struct = Struct("SoftplusCoefficients", form)
        formula = "log(1 + e) = e (1 + e P(e)) on [0, 1]"
        struct.series("kLog1p", formula, lambda e: mp.log1p(e) / e, mpf(0), mpf(1), degree)
        yield struct


def sin_cos() -> Iterator[Struct]:
    for form, degree, fused_cuts, fused_limit, plain_cuts, plain_limit in (
        (FLOAT, 3, [23, 47], 2**17, [11, 23, 35], 2**12),
        (DOUBLE, 6, [52, 105], 2**32, [25, 52, 85], 2**20),
    ):
        struct = Struct("SinCosCoefficients", form)
        struct.array("kFusedHalfPi", "pi / 2 in parts, for hardware with FMA.", split(mp.pi / 2, fused_cuts))
        struct.constant("kFusedLimit", "The largest argument that those parts reduce accurately.", mpf(fused_limit))
        struct.array(
            "kPlainHalfPi", "The same in shorter parts, whose multiples are exact.", split(mp.pi / 2, plain_cuts)
        )
        struct.constant("kPlainLimit", "The largest argument for those.", mpf(plain_limit))
        # In 32 bits, the rounding of 2 / pi moves the quotient of the largest argument by 0.0034.
        largest = (mpf("1.01" if form == FLOAT else MARGIN) * mp.pi / 4) ** 2
        struct.series("kSin", "sin r = r (1 + r^2 P(r^2))", lambda z: mp.sinc(z**0.5), mpf(0), largest, degree)
        struct.series("kCos", "cos r = 1 + r^2 P(r^2)", lambda z: mp.cos(z**0.5), mpf(0), largest, degree + 1)
        yield struct


def s_curve(struct: Struct, function: Function, edges: Sequence[mpf], origins: Sequence[mpf], degree: int) -> None:
    """Piece k is a polynomial in x - origins[k], from edges[k] on. The first is 0 at 0, and the last is exactly 1."""
    over_x = fit(lambda x: function(x) / x, mpf(0), edges[1], degree - 1, struct.form)

    def piece(low: mpf, high: mpf, origin: mpf) -> Polynomial:
        return fit(lambda offset: function(origin + offset), low - origin, high - origin, degree, struct.form)

    pieces = [
        Polynomial([mpf(0), *over_x.coefficients], over_x.error),
        *map(piece, edges[1:], edges[2:], origins[1:]),
        Polynomial([mpf(1)] + [mpf(0)] * degree, 1 - function(edges[-1])),
    ]
    piece_table(struct, pieces)


def piece_table(struct: Struct, pieces: Sequence[Polynomial]) -> None:
    rows = ", ".join(struct.braces(row) for row in zip(*(p.coefficients for p in pieces)))
    comment = f"By power, then by piece, with a relative error of {float(max(p.error for p in pieces)):.1e}."
    struct.define(comment, f"kCoefficients[{len(pieces[0].coefficients)}][{len(pieces)}]", f"{{{rows}}}", aligned=True)


def equal_pieces(name: str, function: Function, form: Format, count: int, width: mpf, degree: int) -> Struct:
    struct = Struct(name, form, count)
    struct.constant("kWidth", "Piece k is a polynomial in x - k kWidth.", width)
    centres = [k * width for k in range(count)]
    s_curve(struct, function, [centre - width / 2 for centre in centres], centres, degree)
    return struct


def graded_pieces(name: str, function: Function, limit: mpf, degree: int) -> Struct:
    """32 pieces that widen as the function flattens: the index is a parabola that peaks just inside the last one."""
    count, peak = 32, mpf("30.6")
    struct = Struct(name, FLOAT)
    struct.constant("kLimit", "The largest x to evaluate.", limit)
    struct.array("kIndex", "The piece for x is the integer nearest to x P(x).", [2 * peak / limit, -peak / limit**2])
    edges = [limit * (1 - mp.sqrt(1 - (k - 0.5) / peak)) for k in range(count)]
    s_curve(struct, function, edges, [mpf(0)] * count, degree)
    return struct


def rational(name: str, function: Function, limit: mpf, degree: int) -> Struct:
    p, q = fit_odds(function, limit, degree, FLOAT)
    struct = Struct(name, FLOAT)
    struct.constant("kLimit", "The largest x to evaluate.", limit)
    struct.array("kFor", f"a = x + x P(x), for a / (a + b) to a relative {float(p.error):.1e}.", p.coefficients)
    struct.array("kAgainst", "b = (kLimit - x) Q(x).", q.coefficients)
    return struct


def erf() -> Iterator[Struct]:
    yield graded_pieces("GradedErf", mp.erf, mpf(4), 3)
    yield equal_pieces("CentredErf", mp.erf, FLOAT, 32, mpf(1) / 8, 4)
    yield equal_pieces("CentredErf", mp.erf, DOUBLE, 16, mpf(13) / 32, 12)
    yield rational("RationalErf", mp.erf, mpf(4), 6)


def erfc_pieces() -> Struct:
    """e^(x^2) erfc x, about each x for which 1 + x has three binary places in its mantissa. Those and the exponent's
    last two bits are the piece's number."""
    centres = [mp.ldexp(1 + mpf(k % 8) / 8, k // 8) - 1 for k in range(33)]
    edges = [mpf(0), *((a + b) / 2 for a, b in pairwise(centres))]

    def piece(centre: mpf, low: mpf, high: mpf) -> Polynomial:
        def scaled(offset: mpf) -> mpf:
            return mp.exp((centre + offset) ** 2) * mp.erfc(centre + offset)

        return fit(scaled, low - centre, high - centre, 4, FLOAT, fixed=[1] * (centre == 0))

    pieces = list(map(piece, centres, edges, edges[1:]))
    struct = Struct("ErfcPieces", FLOAT)
    piece_table(struct, pieces[8:] + pieces[:8])
    return struct


def erfc() -> Iterator[Struct]:
    yield erfc_pieces()
    for form, centre, limit, degree in (FLOAT, mpf(2), mpf("10.25"), 9), (DOUBLE, mpf(4), mpf("27.5"), 21):

        def scaled(q: mpf, centre: mpf = centre) -> mpf:
            a = centre * (1 + q) / (1 - q)
            return ((1 + 2 * a) * mp.exp(a * a) * mp.erfc(a) - 1) * 2 / (1 + q)

        struct = Struct("ErfcCoefficients", form)
        struct.constant("kLimit", "From here on erfc rounds to 0.", limit)
        struct.constant("kCentre", "u = x / (x + kCentre).", centre)
        polynomial = fit(scaled, mpf(-1), (limit - centre) / (limit + centre), degree, form)
        formula = (
            f"(1 + 2 x) e^(x^2) erfc x = 1 + u P(2 u - 1), with a relative error of {float(polynomial.error):.1e}."
        )
        struct.array("kScaled", formula, polynomial.coefficients)
        yield struct


def tanh() -> Iterator[Struct]:
    yield graded_pieces("GradedTanh", mp.tanh, mpf(9), 4)
    yield rational("RationalTanh", mp.tanh, mpf(9), 6)


HEADERS = {make.__name__: make for make in (erf, erfc, exp, log, sin_cos, softplus, tanh)}


def write_header(name: str) -> None:
    structs = list(HEADERS[name]())
    parts = [
        "// Generated by scripts/maths/coefficients.py. Polynomials start from the lowest power.\n#pragma once\n",
        "namespace ks::detail::coefficients {\n",
        *dict.fromkeys(struct.primary for struct in structs),
        *(struct.text() for struct in structs),
        "}  // namespace ks::detail::coefficients\n",
    ]
    path = OUTPUT / f"{name}.h"
    path.write_text("\n".join(parts))
    subprocess.run(["clang-format-16", "-i", path], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=HEADERS, help="write this header alone")
    only = parser.parse_args().only
    for name in [only] if only else HEADERS:
        write_header(name)


if __name__ == "__main__":
    main()
