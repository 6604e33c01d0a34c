"""scripts/bench's commands, on scripted figures."""

import contextlib
import io
import json
import os
import tempfile
import unittest
from pathlib import Path

import scripted_suite
from helpers import cells, timed

from bench.command_line import main
from bench.driver import results
from bench.driver.chart import leads_of
from bench.driver.comparison import verdict
from bench.driver.results import Run
from bench.suites import SUITES


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.output = self.folder / "run.json"

    def bench(self, *arguments, status=0, suites=None):
        printed, self.messages = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(self.messages):
            actual = main(list(map(str, arguments)), suites or {"toy": scripted_suite})
        self.assertEqual(actual, status, self.messages.getvalue())
        return printed.getvalue()

    def run_cases(self, *arguments, status=0):
        places = ["--ksc", os.environ["KSC"], "--folder", self.folder, "--output", self.output]
        return self.bench("run", *places, *arguments, status=status)

    def saved(self, name, *measurements, machine=None):
        results.save(Run(machine or {}, list(measurements)), self.folder / name)
        return self.folder / name

    def test_contenders_take_turns_and_every_turn_is_saved(self):
        printed = self.run_cases("toy/right/1", "--turns", 3, "--optimize", "none", "both")
        samples = {each.contender: each.samples for each in results.load(self.output).measurements}
        self.assertEqual(samples, {"ksc": [1, 4, 7], "ksc (none)": [2, 5, 8], "peer.a": [3, 6, 9]})
        self.assertEqual(cells(printed, "right/1"), [["1 s", "2 s", "3 s", "3.00", "300%"]])
        self.assertIn("[1/1] toy/right/1, 1 thread", self.messages.getvalue())
        self.assertEqual(self.bench("show", self.output), printed)

    def test_a_failed_check_gives_no_figure_and_the_rest_go_on(self):
        printed = self.run_cases("--contenders", "ksc", status=1)
        self.assertIn("FAILED toy/wrong, 1 thread: ksc differs from PyTorch", printed)
        best = {(each.case, each.contender): each.best for each in results.load(self.output).measurements}
        self.assertEqual(best, {("toy/right/1", "ksc"): 1, ("toy/right/10", "ksc"): 1, ("toy/cores", "ksc"): 1})

    def test_a_suite_that_lacks_something_fails_only_if_it_was_named(self):
        self.assertIn("FAILED toy: it is unlucky", self.run_cases("toy", "--turns", 13, status=1))
        self.run_cases("--turns", 13, status=1)
        self.assertRegex(self.messages.getvalue(), "Skipping toy: it is unlucky\nerror: nothing was measured")

    def test_a_wrong_request_stops_before_any_case(self):
        for arguments, message in [
            (["toy/left"], "matches `toy/left`"),
            (["--threads", 10**6], "need as many cores"),
            (["--ksc", self.folder / "absent"], "there is no compiler"),
            (["--against", self.folder / "absent"], "No such file"),
            (["--chart", "chart.txt"], "must end in"),
        ]:
            with self.subTest(arguments):
                self.run_cases(*arguments, status=1)
                self.assertIn(message, self.messages.getvalue())
                self.assertFalse(self.output.exists())

    def test_patterns_match_whole_parts(self):
        listed = self.bench("list", "models/kan/*/100", "models/vit_[sb]*", suites=SUITES).split()
        names = ["kan/forward/100", "kan/gradient/100", "vit_small/forward/4", "vit_base/forward/4"]
        self.assertEqual(listed, [f"models/{name}" for name in names])

    def test_compare(self):
        previous = [timed(2e-3, 2e-3), timed(5, 6, case="toy/b"), timed(1e6, quantity="memory"), timed(1, case="toy/c")]
        current = [timed(1e-3, 1.2e-3), timed(5.5, 5.5, case="toy/b"), timed(3e6, quantity="memory")]
        files = self.saved("new", *current, machine={"CPU": "y"}), self.saved("old", *previous, machine={"CPU": "x"})
        printed = self.bench("compare", *files)
        self.assertEqual(cells(printed, "toy/a"), [["ksc", "1", "1 ms", "2 ms", "0.50", "10%", "faster"]])
        self.assertEqual(cells(printed, "toy/b"), [["ksc", "1", "5.5 s", "5 s", "1.10", "10%", ""]])
        self.assertEqual(cells(printed, "toy/a, memory"), [["ksc", "1", "3 MB", "1 MB", "3.00", "3%", "LARGER"]])
        self.assertIn("CPU: y, previously x\nMeasurements only in the previous run: 1", printed)
        self.assertEqual(cells(self.bench("compare", *files, "toy/b"), "toy/a"), [])
        self.bench("compare", files[0], self.saved("other", timed(1, case="toy/z")), status=1)
        self.assertIn("no measurement in common", self.messages.getvalue())

    def test_only_changes_beyond_the_noise_are_marked(self):
        steady, noisy = timed(100, 100, 100), timed(100, 120, 900)
        for current, previous, mark in [
            (timed(102, 102), steady, ""),
            (timed(104, 104), steady, "SLOWER"),
            (timed(119, 119), noisy, ""),
            (timed(121, 121), noisy, "SLOWER"),
            (timed(84, 84), noisy, ""),
            (timed(83, 83), noisy, "faster"),
            (timed(130, 150, 150), noisy, ""),
            (timed(200), steady, "noise unknown"),
        ]:
            self.assertEqual(verdict(current, previous), mark, current)

    def test_a_bad_file_is_named(self):
        good = json.loads(self.saved("good", timed(1)).read_text(encoding="utf-8"))
        changes = [{"samples": samples} for samples in ([], [0], ["1"], [float("nan")], 1)] + [{"case": 1}, {"x": 1}]
        documents = [good | {"measurements": [good["measurements"][0] | change]} for change in changes]
        documents += [[], {}, good | {"format": 2}, good | {"measurements": [1]}, good | {"machine": 1}]
        for text in [b"", b"{", b"\xff\xfe\xfd", *(json.dumps(document).encode() for document in documents)]:
            with self.subTest(text):
                self.output.write_bytes(text)
                self.bench("compare", self.folder / "good", self.output, status=1)
                self.assertIn(f"error: {self.output} is not a saved run", self.messages.getvalue())

    def test_a_chart_sets_ksc_against_the_fastest_peer(self):
        times = {"ksc": 2, "ksc (none)": 1, "floor": 1, "jax.jit": 8, "torch.eager": 6}
        row = [timed(seconds, contender=name) for name, seconds in times.items()]
        self.assertEqual(leads_of([*row, timed(1, case="toy/alone")]), {"toy": {"1 thread": {"a": 3}}})
        self.bench("chart", self.saved("alone", timed(1)), self.folder / "chart.svg", status=1)
        self.assertIn("nothing to chart", self.messages.getvalue())
