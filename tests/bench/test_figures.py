"""The page of figures, from made-up runs, and the resuming of a run of scripted figures."""

import contextlib
import io
import os
import re
import tempfile
import unittest
from pathlib import Path

import scripted_suite
from helpers import cells, timed

from bench.driver import results
from bench.driver.errors import BenchError, is_installed
from bench.driver.results import Measurement, Run
from bench.driver.settings import Settings
from bench.figures import measure, page
from bench.figures.selection import PARTS, Part
from bench.suites import SUITES


def row(case, threads=1, quantity="time", **figures):
    return [Measurement(case, threads, name.replace("_", "."), [each], quantity) for name, each in figures.items()]


RUN = Run(
    {"processor": "Abacus", "ksc": "ksc 9.9"},
    [
        *row("kernels/convolution/forward", ksc=1e-3, torch_eager=2e-3, torch_compile=3e-3),
        *row("kernels/convolution/with_backward", ksc=4e-3, torch_eager=9e-3, torch_compile=2e-3),
        *row("kernels/convolution/forward", threads=2, ksc=0.8e-3),
        *row("kernels/convolution/with_backward", threads=2, ksc=2e-3),
        *row("kernels/pendulums/forward", ksc=1e-3, torch_eager=8e-3),
        *row("kernels/pendulums/with_backward", ksc=1e-3, torch_eager=2e-3),
        *row("jobs/wave/value", ksc=1e-3, jax=5e-3, numba=3e-3),
        *row("jobs/wave/gradient", ksc=2e-3, jax=8e-3),
        *row("gradbench/ode/primal/n=1000,s=1", ksc=1e-3, manual=2e-3),
        *row("gradbench/ode/gradient/n=1000,s=1", ksc=5e-3, manual=1e-3),
        *row("gradbench/det/gradient/5", ksc=1e-3, manual=7e-3),
        *row("models/gpt/step", ksc=0.04, ksc_torch=0.05, jax_jit=0.08, torch_eager=0.06),
        *row("models/gpt/step", quantity="growth of peak memory", ksc=1e7, ksc_torch=2e7, jax_jit=4e7, torch_eager=9e7),
        *row("first_calls/gelu/total", threads=2, ksc=0.5, jax_jit=0.1),
        *row("first_calls/gelu/value", threads=2, ksc=0.2, jax_jit=0.05),
        *row("first_calls/gelu/gradient", threads=2, ksc=0.3, jax_jit=0.05),
        timed(0.01, 0.09, 0.02, case="editor/hover"),
    ],
    ["jobs/hmm, 1 thread: /a/private/path is wrong"],
)


class Page(unittest.TestCase):
    def setUp(self):
        self.text, self.charts = page.compose(RUN, "figures")

    def test_each_ratio_is_over_the_fastest_peer_and_names_it(self):
        kernel, on_threads = cells(self.text, "`convolution`")
        self.assertEqual(kernel, ["1 / 4", "3 / 2", "2 / 9", "eager PyTorch / `torch.compile`", "**2.00 / 0.50**"])
        self.assertEqual(on_threads, ["1 / 4", "0.8 / 2", "**1.25 / 2.00**"])
        self.assertEqual(
            cells(self.text, "`wave`"), [["1 / 2", "5 / 8", "3 / -", "Numba / `jax.jit`", "**3.00 / 4.00**"]]
        )
        self.assertEqual(
            cells(self.text, "GPT, training step"),
            [
                ["40 / 50", "80", "60", "eager PyTorch", "**1.50 / 1.20**"],
                ["10 / 20", "40", "90", "`jax.jit`", "**4.00 / 2.00**"],
            ],
        )

    def test_the_summary_has_geometric_means_and_the_worst_case(self):
        self.assertEqual(
            cells(self.text, "2 kernels: forward / with backward"),
            [["`torch.compile`, eager PyTorch", "**4.00 / 1.00**", "0.50 (convolution, with backward)"]],
        )
        self.assertEqual(self.charts["figures/kernels.svg"]["with backward"], {"convolution": 0.5, "pendulums": 2})

    def test_a_closed_form_is_shown_but_not_ranked(self):
        self.assertEqual(cells(self.text, "`ode`, n 1,000, s 1"), [["1 / 5", "2 / 1", "**2.00 / -**"]])
        self.assertEqual(cells(self.text, "GradBench: objective / derivative")[0][1], "**2.00 / 7.00**")
        self.assertIn("It is the only peer", " ".join(self.text.split()))

    def test_first_calls_and_latencies(self):
        self.assertEqual(cells(self.text, "`gelu`"), [["0.5", "0.2 / 0.3", "0.1", "**0.20**"]])
        self.assertEqual(cells(self.text, "Hover"), [["20", "90"]])

    def test_it_says_what_ran_and_what_did_not(self):
        headings = [
            "Summary",
            "Kernels",
            "Python functions",
            "GradBench",
            "Models",
            "Activations",
            "First calls",
            "Threads",
        ]
        self.assertEqual(re.findall(r"(?m)^## (.*)", self.text), headings)
        for words in ("Abacus", "**ksc** 9.9", "`jobs/hmm, 1 thread`", "## Activations\n\nThis run has no such cases."):
            self.assertIn(words, self.text)
        self.assertNotIn("private", self.text)
        with self.assertRaisesRegex(BenchError, "nothing for the page"):
            page.compose(Run({}, [timed(1)]), "figures")

    def test_its_links_stay_in_the_manual(self):
        pages = {path.name for path in (Path(__file__).parents[2] / "docs").glob("*.md")}
        links = set(re.findall(r"\]\(([^)#]+)", self.text))
        self.assertEqual(links - pages, set(self.charts))

    @unittest.skipUnless(is_installed("matplotlib"), "needs matplotlib")
    def test_the_same_run_gives_the_same_files(self):
        def files():
            with tempfile.TemporaryDirectory() as folder:
                page.write(RUN, Path(folder, "figures.md"))
                return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*.*")}

        self.assertCountEqual(first := files(), ["figures.md", *self.charts])
        self.assertEqual(files(), first)


class Resuming(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.settings = Settings(Path(os.environ["KSC"]), Path(folder.name))
        self.path = Path(folder.name, "run.json")

    def complete(self, *patterns):
        """The cases that ran."""
        alone = {"turns": 2, "left_out": ["peer"]}
        parts = [Part(["toy/right/10"], settings=alone), Part(["toy/right", "toy/wrong"], settings={"turns": 1})]
        with contextlib.redirect_stderr(messages := io.StringIO()):
            measure.complete(parts, {"toy": scripted_suite}, list(patterns), self.settings, self.path)
        return re.findall(r"\] (\S+),", messages.getvalue())

    def test_a_later_sitting_runs_only_what_is_lacking_or_failed(self):
        self.assertEqual(self.complete("toy/right/10"), ["toy/right/10"])
        self.assertEqual(self.complete(), ["toy/wrong", "toy/right/1"])
        self.assertEqual(self.complete(), ["toy/wrong"])
        run = results.load(self.path)
        self.assertEqual(
            [(each.case, each.contender, each.samples) for each in run.measurements],
            [("toy/right/10", "ksc", [1, 2]), ("toy/right/1", "ksc", [1]), ("toy/right/1", "peer.a", [2])],
        )
        self.assertEqual(len(run.failures), 1)

    def test_another_build_or_a_wrong_pattern_is_refused_and_nothing_is_lost(self):
        self.complete("toy/right/1")
        run = results.load(self.path)
        run.machine["build"] = "0"
        results.save(run, self.path)
        for patterns, message in [([], "the build of .* is 0"), (["toy/cores"], "none of the page's cases")]:
            with self.assertRaisesRegex(BenchError, message):
                self.complete(*patterns)
            self.assertEqual(results.load(self.path), run)

    def test_each_size_of_an_eval_is_resumed_by_itself(self):
        parts = [part for part in PARTS if part.patterns == ["gradbench/det"]]
        jobs = measure.remaining(parts, SUITES, RUN, [])
        self.assertEqual([job.settings["gradbench_evals"]["det"].split()[1] for job in jobs], ["8", "11"])
