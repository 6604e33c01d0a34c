#!/usr/bin/env python3
"""Tests the loop optimiser on random nests, with the freedoms that `--strict-float` takes away.

Nest number N is the same in every run, so `--first N --count 1` repeats it.
"""

import argparse
import sys

import configurations
import reach
from checks import Report, Subject, examine
from generator.aliases import random_aliases
from generator.nests import random_nest
from runner import INTERPRETER, Ksc, save

FAMILIES = {"nests": random_nest, "aliases": random_aliases}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    configurations.add_arguments(parser, depth=2)
    parser.add_argument(
        "--family", choices=FAMILIES, default="nests", help="parallel nests, or folds that pass Vecs on"
    )
    parser.set_defaults(optimize="both")
    arguments = parser.parse_args()

    ksc, report = Ksc(arguments.ksc, arguments.count_passes), Report()
    for seed in range(arguments.first, arguments.first + arguments.count):
        known = len(report.findings)
        options = configurations.random_options(arguments, seed, may_be_strict=False)
        examine(ksc, [Subject(FAMILIES[arguments.family](seed, arguments.depth))], options, report)
        for finding in report.findings[known : known + 1]:
            command = save(finding.call, arguments.failures / f"{arguments.family}{seed}.ks", options or INTERPRETER)
            print(f"{finding}\n  {command}", flush=True)
    print(f"{reach.passes(ksc)}{report.summary()}{len(report.findings)} faults in {arguments.count} nests")
    return 1 if report.findings else 0


if __name__ == "__main__":
    sys.exit(main())
