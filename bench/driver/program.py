"""Runs and times the functions of a source file through ksc's command line."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.driver.check import check_arrays
from bench.driver.child import output_of
from bench.driver.progress import status
from bench.driver.race import Turn
from bench.driver.settings import Settings, in_mode

SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
TURN_SECONDS = 0.04


def numbers(nested: Any) -> Iterator[float]:
    if not isinstance(nested, list):
        yield nested
    else:
        for part in nested:
            yield from numbers(part)


class Program:
    """A source file, with its arguments in files. One that is ragged or holds tuples comes as nested lists."""

    def __init__(self, source: Path, arguments: list[Any], folder: Path, settings: Settings) -> None:
        import numpy

        folder.mkdir(exist_ok=True)
        self.source, self.folder, self.settings = source, folder, settings
        self.arguments = [folder / f"{k}.{'json' if isinstance(a, list) else 'npy'}" for k, a in enumerate(arguments)]
        for path, argument in zip(self.arguments, arguments, strict=True):
            if isinstance(argument, list):
                path.write_text(json.dumps(argument, default=numpy.ndarray.tolist), encoding="utf-8")
            else:
                numpy.save(path, argument)

    def ksc(self, command: str, function: str, mode: str, *more: str | Path) -> str:
        options = ["--optimize", mode, "--threads", str(self.settings.threads)]
        return output_of(self.settings.ksc, command, self.source, function, *self.arguments, *more, *options)

    def results(self, function: str, mode: str, *options: str) -> list[list[float]]:
        """The function's numbers, and its reverse derivative's for each argument, with a random tangent."""
        import numpy

        def like(nested: Any) -> Any:
            return [like(part) for part in nested] if isinstance(nested, list) else random()

        random = numpy.random.default_rng(1).random
        output, tangent = self.folder / "output.json", self.folder / "tangent.json"
        self.ksc("call", function, mode, "--output", output, *options)
        value = json.loads(output.read_bytes())
        tangent.write_text(json.dumps(like(value)), encoding="utf-8")
        self.ksc("call", f"[rev {function}]", mode, tangent, "--output", output, *options)
        slopes = json.loads(output.read_bytes())
        return [list(numbers(part)) for part in [value, *(slopes if len(self.arguments) > 1 else [slopes])]]

    def time(self, case: str, contender: str, function: str, mode: str) -> dict[tuple[str, str], float]:
        report = self.ksc("bench", function, mode, "--seconds", str(TURN_SECONDS))
        _, value, unit, reverse, reverse_unit, _ = report.splitlines()[-1].split()
        return {
            (f"{case}/function", contender): float(value) * SECONDS[unit],
            (f"{case}/reverse", contender): float(reverse) * SECONDS[reverse_unit],
        }

    def checked_turns(self, case: str, functions: dict[str, str], expected: list[list[float]]) -> list[Turn]:
        """For each mode and each contender's function that is wanted. `expected` is from unoptimised code."""
        turns: list[Turn] = []
        for mode in self.settings.modes:
            for name in filter(self.settings.wants, functions):
                status(f"checking {(contender := in_mode(name, mode))}")
                check_arrays(contender, self.results(functions[name], mode), "unoptimised code", expected)
                turns.append(partial(self.time, case, contender, functions[name], mode))
        return turns
