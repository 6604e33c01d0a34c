import contextlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.driver.errors import BenchError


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
