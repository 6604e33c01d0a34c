"""Other processes: those that run to their end, and those that answer line by line."""

import contextlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.driver.errors import BenchError


def output_of(*command: str | Path, environment: dict[str, str] | None = None) -> str:
    finished = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment, check=False
    )
    if finished.returncode != 0:
        last_lines = "\n".join((finished.stdout + finished.stderr).splitlines()[-40:])
        raise BenchError(f"`{' '.join(map(str, command))}` ended with status {finished.returncode}:\n{last_lines}")
    return finished.stdout


class Child:
    """A process that answers each line with a line. It is ended when its `with` block is left."""

    def __init__(self, name: str, command: Sequence[str | Path], folder: Path | None = None) -> None:
        self.name = name
        self.process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.process.communicate(timeout=5)
        except (subprocess.TimeoutExpired, BrokenPipeError):
            self.process.kill()
            self.process.wait()

    def send(self, line: str) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # The next `receive` says how it ended.
            print(line, file=self.process.stdin, flush=True)

    def receive_unless_done(self) -> str | None:
        assert self.process.stdout
        if line := self.process.stdout.readline():
            return str(line).removesuffix("\n")
        if self.process.wait() != 0:
            raise BenchError(f"{self.name} ended with status {self.process.returncode}")
        return None

    def receive(self) -> str:
        if (line := self.receive_unless_done()) is None:
            raise BenchError(f"{self.name} ended without an answer")
        return line

    def ask(self, line: str) -> str:
        self.send(line)
        return self.receive()


def ask_once(name: str, command: Sequence[str | Path], request: str, folder: Path | None = None) -> None:
    """Of a process that prints a line when it is ready."""
    with Child(name, command, folder) as child:
        child.receive()
        child.ask(request)
