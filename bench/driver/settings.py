"""What the user asked for, and what a suite must provide."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

from bench.driver.child import output_of
from bench.driver.errors import is_installed
from bench.driver.progress import report
from bench.driver.results import Measurement

ROOT = Path(__file__).resolve().parents[2]
MODES = ["both", "before-ad", "after-ad", "none"]
PEER_PACKAGES = {"torch": "PyTorch", "jax": "JAX", "numba": "Numba"}


def selects(patterns: list[str], case: str) -> bool:
    """A pattern is a glob for each of the first parts of a name. No patterns select everything."""
    parts = case.split("/")
    split = (pattern.rstrip("/").split("/") for pattern in patterns)
    return not patterns or any(len(globs) <= len(parts) and all(map(fnmatchcase, parts, globs)) for globs in split)


def in_mode(contender: str, mode: str) -> str:
    return contender if mode == MODES[0] else f"{contender} ({mode})"


@dataclass(frozen=True)
class Settings:
    ksc: Path
    folder: Path  # Of programs and caches.
    modes: list[str] = field(default_factory=lambda: MODES[:1])
    contenders: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # Contenders, even if `contenders` names them.
    turns: int = 7
    threads: int = 1
    gradbench: Path | None = None
    gradbench_evals: dict[str, str] = field(default_factory=dict)
    gradbench_tools: dict[str, str] = field(default_factory=dict)

    def wants(self, contender: str) -> bool:
        """`torch` stands for torch.eager and torch.compile, and the like. A peer must also be installed."""

        def is_in(patterns: list[str]) -> bool:
            return any(selects([pattern.replace(".", "/")], contender.replace(".", "/")) for pattern in patterns)

        family = contender.partition(".")[0]
        is_chosen = (not self.contenders or is_in(self.contenders)) and not is_in(self.left_out)
        return is_chosen and (family not in PEER_PACKAGES or is_installed(family))

    @property
    def ksc_modes(self) -> list[str]:
        return self.modes if self.wants("ksc") else []

    def program(self, target: str, mode: str) -> Path:
        return self.folder / mode / "bin" / target

    def configure(self, folder: Path, mode: str, *options: str) -> None:
        generator = ["-GNinja"] if shutil.which("ninja") and not (folder / "CMakeCache.txt").exists() else []
        definitions = [f"-DKSC={self.ksc}", f"-DKSC_OPTIMIZE={mode}", *options]
        output_of("cmake", "-S", ROOT / "bench", "-B", folder, *generator, *definitions)

    def build(self, targets: Iterable[str]) -> None:
        """Brings programs of bench/CMakeLists.txt up to date."""
        if not (names := sorted(set(targets))):
            return
        for mode in self.modes:
            report(f"Building {in_mode(', '.join(names), mode)}")
            self.configure(self.folder / mode, mode)
            output_of("cmake", "--build", self.folder / mode, "--target", *names)


class Suite(Protocol):
    """A module. A case's name starts with its suite's. If it has `THREADS`, that stands in for `--threads`."""

    def cases(self, threads: int) -> list[str]: ...

    def prepare(self, cases: list[str], settings: Settings) -> None:
        """Builds what the cases need. Raises BenchError if they cannot run."""

    def measure(self, case: str, settings: Settings) -> list[Measurement]:
        """Runs in a process that is held to `settings.threads` cores. Raises BenchError if a result is wrong."""
