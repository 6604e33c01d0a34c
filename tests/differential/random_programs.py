#!/usr/bin/env python3
"""Tests ksc on random programs, and writes a small program for each failure.

Program number N is the same in every run, so `--first N --count 1` repeats it; give it the failure's options too.
"""

import argparse
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

import configurations
import reach
from checks import MODES, Finding, Report, Subject, derivatives_of, every_role, examine
from generator import Program, random_program
from generator.aliases import random_aliases
from generator.functional import random_functional
from generator.nests import Nest, random_nest
from generator.sweeps import random_sweeps
from generator.updates import random_updates
from runner import INTERPRETER, Ksc, Options, save
from shrink import shrink


@dataclass(frozen=True)
class Family:
    generate: Callable[[int, int], Program | Nest]  # From a seed and a depth.
    defaults: dict
    may_be_strict: bool


# The loop optimiser does most with the freedoms that `--strict-float` takes away.
FOR_THE_OPTIMISER = {"depth": 2, "optimize": "both", "second_order": 0}
FAMILIES = {
    "programs": Family(random_program, {}, may_be_strict=True),
    "nests": Family(random_nest, FOR_THE_OPTIMISER, may_be_strict=False),
    "aliases": Family(random_aliases, FOR_THE_OPTIMISER, may_be_strict=False),
    "sweeps": Family(random_sweeps, {"depth": 2, "optimize": "both"}, may_be_strict=True),
    "updates": Family(random_updates, {"depth": 2}, may_be_strict=True),
    # Without the optimiser no size is known, and every factorisation has the C++ compiler read Eigen.
    "functional": Family(random_functional, {"depth": 2, "optimize": "both"}, may_be_strict=True),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    configurations.add_arguments(parser, depth=4)
    parser.add_argument("--family", choices=FAMILIES, default="programs", help="see docs/dev/testing.md")
    parser.add_argument("--batch", type=int, default=10, help="programs in one compile")
    parser.add_argument("--second-order", type=float, default=0.3, help="the share of programs that get two orders")
    parser.add_argument("--one-role", action="store_true", help="compile only one of f, [fwd f] and [rev f], at random")
    parser.add_argument(
        "--compiled-only", action="store_true", help="leave out the checks of the interpreter against itself"
    )
    parser.add_argument("--passes-only", action="store_true", help="stop before the C++ compiler, for internal errors")
    parser.add_argument("--shrink-seconds", type=float, default=120, help="for each failure")
    parser.add_argument("--max-failures", type=int, default=20, help="stop after the batch that reaches this many")
    parser.set_defaults(**FAMILIES[parser.parse_args().family].defaults)
    arguments = parser.parse_args()
    if arguments.compiled_only and "interp" in arguments.backend:
        parser.error("--compiled-only leaves nothing to check on `--backend interp`")
    return arguments


def inner_mode(arguments: argparse.Namespace, seed: int) -> str | None:
    """The mode of the program's derivative that is tested as well as the program, or None."""
    rng = random.Random(f"order {seed}")
    return rng.choice(MODES) if rng.random() < arguments.second_order else None


def one_role(subject: Subject) -> list[str]:
    return random.Random(subject.call.function).choices(["value", "fwd", "rev"], [1, 1, 2])


def save_failure(
    arguments: argparse.Namespace, program: Program | Nest, mode: str | None, options: Options | None, finding: Finding
) -> None:
    """Shrinks the program, and writes it with its input and the command that runs it."""
    ksc = Ksc(arguments.ksc)
    is_compiled = finding.check.startswith("compiled")

    def reproduce(candidate: Program | Nest) -> Finding | None:
        subjects = [candidate.subject()]
        if finding.subject.call.function != program.name:
            subjects = derivatives_of(ksc, subjects, [mode])
        report = Report()
        examine(ksc, subjects, options if is_compiled else None, report, lambda _: [finding.role], is_compiled)
        return next((found for found in report.findings if found.check == finding.check), None)

    # The shrinker relies on the interpreter to refuse broken programs, so it cannot follow the interpreter's errors.
    # Nor can it follow a fault that shows only beside the other programs of the batch.
    can_shrink = finding.check != "the interpreter runs" and reproduce(program)
    seconds = arguments.shrink_seconds if can_shrink else 0
    _, smallest = shrink(program, finding, reproduce, seconds)
    path = arguments.failures / f"{program.name}.ks"
    command = save(smallest.call, path, options if is_compiled else INTERPRETER)
    comment = "".join(f"; {line[:300]}\n" for line in [command, *str(smallest).splitlines()])
    path.write_text(path.read_text() + comment)
    print(f"{smallest}\n  {command}", flush=True)


def run_batch(arguments: argparse.Namespace, ksc: Ksc, seeds: range, report: Report, written: set[str]) -> int:
    """Returns how many of the programs failed."""
    family = FAMILIES[arguments.family]
    programs = {seed: family.generate(seed, arguments.depth) for seed in seeds}
    subjects = {seed: program.subject() for seed, program in programs.items()}
    written.update(*(reach.words(subject.call.definitions) for subject in subjects.values()))
    modes = {seed: mode for seed in seeds if (mode := inner_mode(arguments, seed))}
    derivatives = derivatives_of(ksc, [subjects[seed] for seed in modes], modes.values())
    options = configurations.random_options(arguments, seeds[0], family.may_be_strict, is_run=not arguments.passes_only)
    roles = one_role if arguments.one_role else every_role
    examine(ksc, [*subjects.values(), *derivatives], options, report, roles, arguments.compiled_only)

    failed = 0
    for seed, subject in subjects.items():
        findings = [found for found in report.findings if found.call.definitions == subject.call.definitions]
        if findings:
            save_failure(arguments, programs[seed], modes.get(seed), options, findings[0])
            failed += 1
    return failed


def main() -> int:
    arguments = parse_arguments()
    seeds = range(arguments.first, arguments.first + arguments.count)
    ksc, report, written = Ksc(arguments.ksc, arguments.count_passes), Report(), set()
    tested = failed = 0
    while (batch := seeds[tested : tested + arguments.batch]) and failed < arguments.max_failures:
        failed += run_batch(arguments, ksc, batch, report, written)
        tested += len(batch)
    unreached = reach.functions(written) if arguments.family == "programs" else ""
    print(f"{unreached}{reach.passes(ksc)}{report.summary()}", end="")
    print(f"{failed} of {tested} {arguments.family} failed; {len(report.compared)} were compared with compiled code")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
