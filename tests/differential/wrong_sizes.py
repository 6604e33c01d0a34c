#!/usr/bin/env python3
"""Calls random programs with sizes that do not fit their tensors.

Where the interpreter gives an answer, compiled code must too. Where it reports an error, compiled code must not crash,
and may only leave out an error in a value that is unused. Run it under the sanitizers to see that it then touches no
memory that it should not.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import configurations
from checks import LARGEST_USABLE, agreement_fault, derivative_call, largest
from generator import random_program
from ks_types import INTEGER, floats, tuple_of, vec
from runner import INTERPRETER, Call, Failed, Ksc, Options, Outcome, evaluate, run_in, save

SIZES = 3  # The first parameters of each program.
CHANGES = [-1, -1, 1, 1, 1, 2, 17, -50]
TOLERANCE = 1e-7


def switched(call: Call, number: int) -> Call:
    """Runs in a loop of as many steps as its first argument, so that one compile serves each call alone."""
    name, result = f"switched{number}", vec(call.result_type)
    definition = (
        f"(def {name} {result} ((steps : Integer) (x : {call.argument_type}))"
        f" (build steps (lam (step : Integer) ({call.function} x))))"
    )
    return Call(
        f"{call.definitions}\n{definition}", name, tuple_of(INTEGER, call.argument_type), result, [0, call.argument]
    )


def misfit(call: Call, is_derivative: bool, rng: random.Random) -> Call:
    argument = json.loads(json.dumps(call.argument[1]))
    point = argument[0] if is_derivative else argument
    point[rng.randrange(SIZES)] += rng.choice(CHANGES)
    return replace(call, argument=[1, argument])


def judge(call: Call, compiled: Outcome, expected: Outcome) -> tuple[str, str | None]:
    """What kind of run it was, and its fault."""
    if isinstance(compiled, Failed):
        is_clean = compiled.message.startswith("exit status 1:") and ".ks:" in compiled.message
        is_clean &= "internal error" not in compiled.message and "Sanitizer" not in compiled.message
        return "errors", None if is_clean and isinstance(expected, Failed) else compiled.message
    if isinstance(expected, Failed):
        return "errors left out", None
    scale = 1 + largest(floats(call.result_type, expected))
    if scale > LARGEST_USABLE:
        return "skipped: values too large", None
    return "answers", agreement_fault(call.result_type, compiled, expected, TOLERANCE * scale)


def run_batch(arguments: argparse.Namespace, seeds: range, options: Options, counts: Counter) -> None:
    ksc, rng = Ksc(arguments.ksc), random.Random(seeds[0])
    plain = [random_program(seed, arguments.depth).subject().call for seed in seeds]
    chosen = [
        (seed, derivative_call(call, "rev", result) if seed % 2 else call)
        for seed, call, result in zip(seeds, plain, evaluate(ksc, plain, INTERPRETER))
        if not isinstance(result, Failed)
    ]
    calls = [switched(call, seed) for seed, call in chosen]
    with tempfile.TemporaryDirectory() as folder:
        for k, (seed, _) in enumerate(chosen):
            for _ in range(arguments.tries):
                call = misfit(calls[k], seed % 2 == 1, rng)
                [expected] = evaluate(ksc, [call], INTERPRETER)
                results = run_in(Path(folder), ksc, [*calls[:k], call, *calls[k + 1 :]], options)
                kind, fault = judge(call, results if isinstance(results, Failed) else results[k], expected)
                counts["faults" if fault else kind] += 1
                if fault:
                    print(f"{fault}\n  {save(call, arguments.failures / f'misfit{seed}.ks', options)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    configurations.add_arguments(parser, depth=2)
    parser.set_defaults(float="64")
    parser.add_argument("--batch", type=int, default=10, help="programs in one compile")
    parser.add_argument("--tries", type=int, default=3, help="calls of each program")
    arguments = parser.parse_args()

    seeds, counts = range(arguments.first, arguments.first + arguments.count), Counter()
    for start in range(0, len(seeds), arguments.batch):
        batch = seeds[start : start + arguments.batch]
        run_batch(arguments, batch, configurations.random_options(arguments, batch[0]) or INTERPRETER, counts)
    print("".join(f"{count:7} {what}\n" for what, count in sorted(counts.items())), end="")
    return 1 if counts["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
