"""Runs many calls in one `ksc call`, so that one C++ compile serves them all."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ks_types import Type, Value, is_ragged, tuple_of

ENTRY = "all_calls"
# Far beyond any honest run; it turns a hang into a finding.
TIME_LIMIT_SECONDS = 900
PASS_LINE = re.compile(r"^ *[\d.]+ ms  (\S+)( \(idle\))?\n", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    definitions: str
    function: str
    argument_type: Type
    result_type: Type
    argument: Value

    @cached_property
    def is_ragged(self) -> bool:
        return is_ragged(self.argument_type, self.argument)


@dataclass(frozen=True)
class Failed:
    message: str


@dataclass(frozen=True)
class Options:
    words: tuple[str, ...]
    float_bits: int = 64
    cxx: str = ""  # In place of $CXX.
    is_run: bool = True  # If not, the passes run and nothing else does, and each result is None.

    @property
    def is_compiled(self) -> bool:
        return "interp" not in self.words


@dataclass(frozen=True)
class Ksc:
    path: str
    counts_passes: bool = False
    passes_at_work: Counter = field(default_factory=Counter)  # The number of compiles in which each found work.


Outcome = Value | Failed
INTERPRETER = Options(("--backend", "interp", "--strict-float"))


def write_program(calls: list[Call], source: Path, options: Options) -> list[str]:
    """Writes the program and its input, and returns the arguments of `ksc` that run it."""
    # The input comes from a file, so that the optimiser cannot fold it.
    data = source.with_suffix(".json")
    data.write_text(json.dumps([call.argument for call in calls]))
    results = tuple_of(*(call.result_type for call in calls))
    inputs = tuple_of(*(call.argument_type for call in calls))
    body = "".join(f"\n    ({call.function} (get${k}${len(calls)} inputs))" for k, call in enumerate(calls, 1))
    definitions = "\n".join(dict.fromkeys(call.definitions for call in calls))
    source.write_text(f"{definitions}\n(def {ENTRY} {results}\n  (inputs : {inputs})\n  (tuple{body}))\n")
    command = ["call", str(source), ENTRY, str(data)] if options.is_run else ["explain", str(source), ENTRY]
    return [*command, "--float", str(options.float_bits), *options.words]


def save(call: Call, source: Path, options: Options) -> str:
    """Writes the program and its input, and returns the shell command that runs it."""
    source.parent.mkdir(parents=True, exist_ok=True)
    command = shlex.join(["ksc", *write_program([call], source, options)])
    return f"CXX={shlex.quote(options.cxx)} {command}" if options.cxx else command


def run_in(folder: Path, ksc: Ksc, calls: list[Call], options: Options, *words: str) -> list[Value] | Failed:
    output = folder / "results.json"
    command = [ksc.path, *write_program(calls, folder / "calls.ks", options), *words]
    command += ["--output", output] * options.is_run
    # Threads that spin would take the cores of the tests beside them.
    environment = {"OMP_WAIT_POLICY": "passive"} | os.environ | ({"CXX": options.cxx} if options.cxx else {})
    if options.is_compiled and any(call.is_ragged for call in calls):
        environment["IS_RAGGED"] = "1"  # For the variants.
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return Failed("no answer within the time limit")
    ksc.passes_at_work.update({name for name, mark in PASS_LINE.findall(done.stderr) if not mark})
    if done.returncode != 0:
        return Failed(f"exit status {done.returncode}: {PASS_LINE.sub('', done.stderr).strip()[:2000]}")
    return json.loads(output.read_text()) if options.is_run else [None] * len(calls)


def run_together(ksc: Ksc, calls: list[Call], options: Options) -> list[Value] | Failed:
    with tempfile.TemporaryDirectory() as folder:
        return run_in(Path(folder), ksc, calls, options, *["--time-passes"] * ksc.counts_passes)


def evaluate(ksc: Ksc, calls: list[Call], options: Options) -> list[Outcome]:
    """The result of each call, or Failed. A batch that fails is halved until the culprits stand alone."""
    if not calls:
        return []
    if options.is_compiled and len({call.is_ragged for call in calls}) > 1:
        # One ragged argument would keep them all from the body for rectangular ones.
        parts = [
            iter(evaluate(ksc, [call for call in calls if call.is_ragged == kind], options)) for kind in (False, True)
        ]
        return [next(parts[call.is_ragged]) for call in calls]
    results = run_together(ksc, calls, options)
    if not isinstance(results, Failed):
        return results
    if len(calls) == 1:
        return [results]
    middle = len(calls) // 2
    halves = evaluate(ksc, calls[:middle], options) + evaluate(ksc, calls[middle:], options)
    failed_only_together = not any(isinstance(result, Failed) for result in halves)
    return [results] * len(calls) if failed_only_together else halves


def evaluate_groups(ksc: Ksc, groups: list[dict], options: Options) -> list[dict]:
    """As `evaluate`, for a list of dictionaries of calls."""
    results = iter(evaluate(ksc, [call for group in groups for call in group.values()], options))
    return [{key: next(results) for key in group} for group in groups]
