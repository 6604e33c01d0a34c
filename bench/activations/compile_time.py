"""The time of `ksc build` and of `ksc run` on the activations."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.driver.child import output_of
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings, in_mode

COMPILE = "activations/compile"

MAIN = """
(def main Integer ()
  (let (x (build 100 (lam (i : Integer) (sub (div (to_float i) 25.0) 2.0))))
    (print (sum (vrelu3 x)) (sum ([rev vrelu3] x x)) (sum (vgelu x)) (sum ([rev vgelu] x x)))))
"""


def measure_compiler(activations: list[str], settings: Settings) -> list[Measurement]:
    source = ROOT / "examples/activations.ks"
    exports = [f"--export={form.format(name)}" for name in activations for form in ("v{}", "[fwd v{}]", "[rev v{}]")]

    def time_ksc(mode: str) -> dict[tuple[str, str], float]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "main.ks").write_text(MAIN, encoding="utf-8")
            build: list[str | Path] = ["build", source, "-o", folder / "a.h", *exports]
            run: list[str | Path] = ["run", source, folder / "main.ks"]
            steps = {"build": build, "first_run": run, "cached_run": run}
            environment = {**os.environ, "KSC_CACHE_DIR": str(folder / "cache")}
            times = {}
            for step, words in steps.items():
                start = time.perf_counter()
                output_of(settings.ksc, *words, "--optimize", mode, environment=environment)
                times[f"{COMPILE}/{step}", in_mode("ksc", mode)] = time.perf_counter() - start
            return times

    return race((partial(time_ksc, mode) for mode in settings.ksc_modes), settings)
