#!/usr/bin/env python3
"""Tests `@ksc.function` on random Python functions, and writes a small script for each failure.

Function number N is the same in every run, so `--first N --count 1` repeats it. The package `ksc` must be importable.
"""

import argparse
import itertools
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from generator.python import Function, callees, random_function
from python_checks import AGREES, AT_A_KINK, Verdict, compiled, examine, examine_compiled, interpret

_FILE_NUMBERS = itertools.count()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--depth", type=int, default=2, help="how deep the blocks nest")
    parser.add_argument("--daring", type=float, default=0.25, help="the share whose aliases depend on the path")
    parser.add_argument("--backend", choices=["interp", "cpp"], default="interp", help="cpp follows the interpreter")
    parser.add_argument("--batch", type=int, default=8, choices=range(1, 9), help="functions in one compile")
    parser.add_argument("--failures", type=Path, default=Path(__file__).parents[2] / "build" / "failures")
    parser.add_argument("--shrink-seconds", type=float, default=60, help="for each failure")
    parser.add_argument("--most-refused", type=float, default=0.1, help="the share above which the run fails")
    parser.add_argument("--verbose", action="store_true", help="print each refusal and each skip")
    return parser.parse_args()


def load(function: Function, folder: Path) -> Callable:
    """The front end reads the source, so that needs a file."""
    path = folder / f"{function.name}_{next(_FILE_NUMBERS)}.py"
    path.write_text(text := str(function))
    names = dict(vars(callees))
    exec(compile(text, path, "exec"), names)
    return names[function.name]


def shrink(
    function: Function, verdict: Verdict, judge: Callable[[Function], Verdict], seconds: float
) -> tuple[Function, Verdict]:
    """Goes round the simpler functions, and takes each that fails in the same way."""
    deadline, position, is_smaller = time.monotonic() + seconds, 0, False
    while time.monotonic() < deadline:
        candidate = next(itertools.islice(function.simpler(), position, None), None)
        if candidate is None:
            if not is_smaller:
                break
            position, is_smaller = 0, False
            continue
        try:
            found = judge(candidate)
        except SyntaxError:
            found = AGREES
        if found.outcome == verdict.outcome:
            function, verdict, is_smaller = candidate, found, True
        else:
            position += 1
    return function, verdict


def save(function: Function, verdict: Verdict, folder: Path) -> Path:
    """As a script that needs only the package."""
    with np.printoptions(floatmode="unique", threshold=sys.maxsize):
        arguments = repr(function.arguments).replace("array(", "np.array(")
    name = function.name
    comment = "".join(f"# {line}\n" for line in "\n".join(verdict).splitlines())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.py"
    path.write_text(
        f"{Path(callees.__file__).read_text()}\n\n{comment}{function}\n\nimport ksc\n\narguments = {arguments}\n"
        f"print({name}(*arguments))\nprint(ksc.function({name})(*arguments))\n"
        f"print(ksc.grad(lambda x, a, s: {name}(x, a, s, *arguments[3:])[0], (0, 1, 2))(*arguments[:3]))\n"
    )
    return path


def run_batch(options: argparse.Namespace, seeds: range, folder: Path) -> list[Verdict]:
    functions = [random_function(seed, options.depth, options.daring) for seed in seeds]
    loaded = [load(function, folder) for function in functions]
    verdicts = [examine(python, function.arguments) for python, function in zip(loaded, functions)]
    passed = [k for k, verdict in enumerate(verdicts) if verdict in (AGREES, AT_A_KINK) and options.backend == "cpp"]
    if passed:
        found = examine_compiled([loaded[k] for k in passed], [functions[k].arguments for k in passed])
        for k, verdict in zip(passed, found):
            verdicts[k] = verdict
    for k, (function, verdict) in enumerate(zip(functions, verdicts)):
        if verdict.is_fault:

            def judge(candidate: Function, run: Callable = compiled if k in passed else interpret) -> Verdict:
                return examine(load(candidate, folder), candidate.arguments, run)

            function, verdict = shrink(function, verdict, judge, options.shrink_seconds)
            print(f"{save(function, verdict, options.failures)}: {verdict.outcome}\n{verdict.detail}\n{function}")
        elif options.verbose and verdict.detail:
            print(f"{function.name}: {verdict.outcome}\n{verdict.detail}")
        sys.stdout.flush()
    return verdicts


def main() -> int:
    options = parse_arguments()
    seeds, verdicts = range(options.first, options.first + options.count), []
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), options.batch):
            verdicts += run_batch(options, seeds[start : start + options.batch], Path(folder))
    for outcome, count in sorted(Counter(verdict.outcome for verdict in verdicts).items()):
        print(f"{count:6} {outcome}")
    failed = sum(verdict.is_fault for verdict in verdicts)
    refused = sum(verdict.outcome.startswith("refused") for verdict in verdicts)
    print(f"{failed} of {len(verdicts)} functions failed, and {refused} were refused")
    return 1 if failed or refused > max(options.most_refused * len(verdicts), 1) else 0


if __name__ == "__main__":
    sys.exit(main())
