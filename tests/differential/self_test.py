#!/usr/bin/env python3
"""Shows that the differential tests can fail. The argument is the path of ksc."""

import itertools
import json
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from checks import Report, Subject, examine
from generator.functional import random_functional
from generator.nests import Nest, random_nest
from ks_types import FLOAT
from reach import SOURCE_ROOT
from runner import Call, Ksc
from variants import VARIANTS

KSC = sys.argv[1]
QUICKLY = ["--depth=1", "--batch=1", "--max-failures=1", "--float=64"]

# Stands in for a compiler that gets `add` wrong.
FAULTY_KSC = f"""#!{sys.executable}
import os, pathlib, sys
if "cpp" in sys.argv:
    source = pathlib.Path(sys.argv[2])
    source.write_text(source.read_text() + "(def add Float ((a : Float) (b : Float)) (sub a b))")
os.execv({KSC!r}, ["interp" if word == "cpp" else word for word in sys.argv])
"""


def failed_checks(forward_slope: str, reverse_slope: str) -> list[str]:
    rules = {"fwd": forward_slope, "rev": reverse_slope}
    source = "(def f Float (x : Float) (sin x))" + "".join(
        f"(def [{mode} f] Float ((x : Float) (d : Float)) (mul d {slope}))" for mode, slope in rules.items()
    )
    report = Report()
    examine(Ksc(KSC), [Subject(Call(source, "f", FLOAT, FLOAT, 0.4))], None, report)
    return [finding.check for finding in report.findings]


def is_large_and_adds(nest: Nest) -> bool:
    call = nest.subject().call
    return (
        len(call.definitions) > 800 and len(json.dumps(call.argument)) > 5000 and "(add (sumbuild" in call.definitions
    )


class PlantedFaults(unittest.TestCase):
    def shrunk(self, *options: str) -> tuple[str, str]:
        """The definitions and the input that are saved for the wrong `add`."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            faulty = folder / "ksc"
            faulty.write_text(FAULTY_KSC)
            faulty.chmod(0o755)
            script = Path(__file__).with_name("random_programs.py")
            command = [sys.executable, "-B", script, "--ksc", faulty, "--failures", folder, *QUICKLY, *options]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn("compiled against interpreted", done.stdout)
            [path] = folder.glob("*.ks")
            definitions = path.read_text().partition("(def all_calls")[0]
            self.assertIn("(add ", definitions)
            return definitions, path.with_suffix(".json").read_text()

    def test_slightly_wrong_rules_are_found(self) -> None:
        right, wrong = "(cos x)", "(cos (mul x 1.001))"
        self.assertEqual(failed_checks(right, right), [])
        self.assertEqual(failed_checks(right, wrong), ["forward against reverse"])
        self.assertEqual(failed_checks(wrong, wrong), ["forward against finite differences"])

    def test_a_wrong_function_differs_from_its_twin(self) -> None:
        programs = (random_functional(seed, 1).subject() for seed in itertools.count())
        subject = next(subject for subject in programs if "(logaddexp " in subject.call.definitions)
        wrong = subject.call.definitions + "(def logaddexp Float ((a : Float) (b : Float)) (+ a b))"
        report = Report()
        examine(Ksc(KSC), [replace(subject, call=replace(subject.call, definitions=wrong))], None, report)
        self.assertEqual([finding.check for finding in report.findings], ["against its plain twin"])

    def test_a_miscompiled_program_is_found_and_shrunk(self) -> None:
        smallest, _ = self.shrunk()
        self.assertLess(len(smallest), 600)

    def test_a_miscompiled_nest_is_shrunk_in_text_and_in_size(self) -> None:
        seed = next(seed for seed in itertools.count() if is_large_and_adds(random_nest(seed, 2)))
        whole = random_nest(seed, 2).subject().call
        smallest, data = self.shrunk("--family=nests", f"--first={seed}", "--count=1", "--depth=2", "--compiled-only")
        self.assertLess(len(smallest), len(whole.definitions) / 2)
        self.assertLess(len(data), len(json.dumps(whole.argument)) / 20)

    def test_the_variants_still_fit_the_source(self) -> None:
        for edit in {edit for edits in VARIANTS.values() for edit in edits}:
            self.assertEqual((SOURCE_ROOT / "compiler" / edit.file).read_text().count(edit.old), 1, edit)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
