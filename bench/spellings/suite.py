"""Plain spellings that could be slow, each beside the best one known for the same work. ksc compiles both."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from bench.driver.errors import require
from bench.driver.program import Program
from bench.driver.race import Turn, race
from bench.driver.results import Measurement
from bench.driver.settings import Settings

HERE = Path(__file__).resolve().parent
RAGGED_ELEMENTS = 32_768
SHORT_ROW_ELEMENTS = 120_000


def random(*shape: int) -> Any:
    import numpy

    return numpy.random.default_rng(shape).uniform(-1, 1, shape)


def arrays(*shapes: tuple[int, ...]) -> list[Any]:
    return [random(*shape) for shape in shapes]


def network(widths: list[int], samples: int) -> list[Any]:
    return [[[random(n, m) / m**0.5, random(n)] for m, n in pairwise(widths)], random(samples, widths[0])]


def ragged_rows(mean: int) -> list[Any]:
    """Of 1 to 2 * mean - 1 elements, in no order."""
    import numpy

    generator = numpy.random.default_rng(0)
    excess = generator.integers(mean, size=RAGGED_ELEMENTS // mean // 2)
    return [[random(length) for length in generator.permutation([*(mean + excess), *(mean - excess)])]]


@dataclass(frozen=True)
class Case:
    plain: str
    best: str
    arguments: Callable[[], list[Any]]
    best_arguments: Callable[[], list[Any]] | None = None
    definitions: str = ""


def short_rows(function: str, operands: int, width: int) -> Case:
    arguments = partial(arrays, *[(SHORT_ROW_ELEMENTS // width, width)] * operands)
    return Case(function, f"fixed_{function}", arguments, definitions=f"(def width Integer () {width})")


# The first part of a name is the source file's.
CASES = {
    **{f"transpose/{n}": Case("plain", "blocked", partial(arrays, (n, n), (n, n))) for n in (128, 1008, 1024)},
    "flat_index/product": Case("product", "nested_product", partial(arrays, (200, 200), (200, 200))),
    "flat_index/sum": Case("weighted_sum", "nested_weighted_sum", partial(arrays, (50, 60, 70), (60,))),
    "flat_index/stencil": Case("stencil", "nested_stencil", partial(arrays, (256_000,), (500,))),
    **{
        f"short_rows/{function}/{width}": short_rows(function, operands, width)
        for function, operands in (("softmaxes", 1), ("normalize", 1), ("dots", 2))
        for width in (3, 8, 16)
    },
    "padding/1": Case("tested", "copied", partial(arrays, (1, 256, 256), (1, 1, 3, 3))),
    "padding/3": Case("tested", "copied", partial(arrays, (3, 64, 64), (8, 3, 5, 5))),
    "padding/16": Case("tested", "copied", partial(arrays, (16, 32, 32), (32, 16, 3, 3))),
    "layers/equal": Case("looked_up", "folded", partial(network, [64] * 4, 512)),
    "layers/unequal": Case("looked_up", "folded", partial(network, [32, 128, 64, 16], 512)),
    **{
        f"ragged/{function}/{mean}": Case(
            function, function, partial(ragged_rows, mean), partial(arrays, (RAGGED_ELEMENTS // mean, mean))
        )
        for function in ("elementwise", "norms", "softmaxes")
        for mean in (8, 32, 256)
    },
}


def cases(threads: int) -> list[str]:
    return [f"spellings/{name}" for name in CASES]


def prepare(cases: list[str], settings: Settings) -> None:
    require("numpy", "checking the spellings")


def measure(case: str, settings: Settings) -> list[Measurement]:
    name = case.removeprefix("spellings/")
    chosen = CASES[name]
    ways = {"ksc": (chosen.plain, chosen.arguments), "best": (chosen.best, chosen.best_arguments or chosen.arguments)}
    turns: list[Turn] = []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "case.ks")
        text = (HERE / f"{name.partition('/')[0]}.ks").read_text(encoding="utf-8")
        source.write_text(text + chosen.definitions, encoding="utf-8")
        for way in filter(settings.wants, ways):
            function, arguments = ways[way]
            program = Program(source, arguments(), Path(folder, way), settings)
            expected = program.results(function, "none", "--float", "64")
            turns += program.checked_turns(case, {way: function}, expected)
        return race(turns, settings)
