"""Runs commands against a deadline, and reports how each ended."""

import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Words = list[str | Path]


@dataclass
class Outcome:
    name: str
    verdict: str
    seconds: float = 0
    output: str = ""

    @property
    def has_passed(self) -> bool:
        return self.verdict == "passed"


class Checklist:
    """Runs commands until the time is up, and keeps what they print."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder
        self.deadline = time.monotonic() + seconds
        self.outcomes: list[Outcome] = []
        self.tables: list[str] = []
        self.environment = os.environ | {"PYTHONUNBUFFERED": "1"}

    def run(self, name: str, command: Words, share_of_time_left: float = 1) -> Outcome:
        started = time.monotonic()
        log = self.folder / (re.sub(r"\W+", "_", name) + ".log")
        with log.open("w", encoding="utf-8") as output:
            process = subprocess.Popen(
                command, cwd=ROOT, env=self.environment, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
            )
            try:
                verdict = "failed" if process.wait(max(self.deadline - started, 0) * share_of_time_left) else "passed"
            except subprocess.TimeoutExpired:
                verdict = "out of time"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        outcome = Outcome(name, verdict, time.monotonic() - started, log.read_text(encoding="utf-8", errors="replace"))
        print(f"{name}: {verdict} ({outcome.seconds:.0f} s)", flush=True)
        self.outcomes.append(outcome)
        return outcome

    def note(self, name: str, verdict: str) -> None:
        print(f"{name}: {verdict}", flush=True)
        self.outcomes.append(Outcome(name, verdict))

    def write_report(self, path: Path, heading: str, machine: str) -> None:
        lines = [f"# {heading}", "", machine, "", "| Check | Result | Seconds |", "|---|---|--:|"]
        lines += [f"| {each.name} | {each.verdict} | {each.seconds:.0f} |" for each in self.outcomes]
        lines += ["", *self.tables]
        for each in self.outcomes:
            if not each.has_passed and each.output:
                lines += ["", f"## {each.name}", "", "```", *each.output.splitlines()[-40:], "```"]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        print(f"Wrote {path}")
