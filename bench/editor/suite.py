"""`ksc lsp` on a long file, from sending an edit to having its answer, and `ksc check` on the same text."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from bench.driver.errors import BenchError
from bench.driver.race import race, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings
from bench.editor.client import Client

EVALS = ROOT / "bench/gradbench/evals"
MODELS = ["gmm", "lstm", "ba"]
LINES = 2000
HALF_TYPED = "(ind"

# Each takes the text before and after a place in its middle, and gives something true if the answer is right.
EDITS: dict[str, Callable[[Client, str, str], Any]] = {
    "errors": lambda client, before, after: not client.errors(before + after),
    "errors_half_typed": lambda client, before, after: client.errors(f"{before}{HALF_TYPED} {after}"),
    "hover": lambda client, before, after: client.ask_after_edit(
        "hover", before + HALF_TYPED, after.removeprefix(HALF_TYPED)
    ),
    "completion": lambda client, before, after: client.ask_after_edit("completion", before + HALF_TYPED, " " + after),
    "formatting": lambda client, before, after: client.ask_after_edit("formatting", before + after, " "),
}
CHECK = "editor/check"


def cases(threads: int) -> list[str]:
    return [*(f"editor/{name}" for name in EDITS), CHECK]


def prepare(cases: list[str], settings: Settings) -> None:
    """The compiler is all that it needs."""


def long_program(lines: int) -> str:
    """Copies of GradBench's programs, each with names of its own."""
    text = "".join(path.read_text(encoding="utf-8") for path in sorted((EVALS / "lib").glob("*.ks")))
    for copy in count():
        if text.count("\n") >= lines:
            break
        model = (EVALS / f"{MODELS[copy % len(MODELS)]}.ks").read_text(encoding="utf-8")
        names = "|".join(re.findall(r"^\(def(?:type)? (\w+)", model, re.MULTILINE))
        text += re.sub(rf"\b({names})\b", rf"\g<1>_{copy}", model)
    return re.sub(r"(?m)^\(import .*\n", "\n", text)


def time_action(case: str, action: Callable[[], Any], settings: Settings) -> list[Measurement]:
    def seconds() -> float:
        start = time.perf_counter()
        if not action():
            raise BenchError("ksc's answer is wrong")
        return time.perf_counter() - start

    return race([turn_of(case, "ksc", seconds)], settings)


def measure(case: str, settings: Settings) -> list[Measurement]:
    if not settings.wants("ksc"):
        return []
    text = long_program(LINES)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.ks")
        file.write_text(text, encoding="utf-8")
        if case == CHECK:
            return time_action(case, lambda: subprocess.call([settings.ksc, "check", file]) == 0, settings)
        with subprocess.Popen([settings.ksc, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdin and server.stdout
            client, edit = Client(server.stdin, server.stdout, file), EDITS[case.removeprefix("editor/")]
            middle = text.index("(index ", len(text) // 2)
            times = time_action(case, lambda: edit(client, text[:middle], text[middle:]), settings)
            client.close()
            return times
