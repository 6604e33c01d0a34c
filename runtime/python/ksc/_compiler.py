"""Asks the ksc program about a source text. compiler/driver/commands/bind.cpp is the other side."""

import contextlib
import hashlib
import importlib.util
import json
import os
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ksc import _native, _pickles
from ksc._error import Error

EXECUTABLE = Path(_native.__file__).parent / "bin" / "ksc"


class Options(NamedTuple):
    strict_float: bool = False
    checkpoint: str = "auto"
    include: tuple[str, ...] = ()  # Absolute paths.
    debug_nans: bool = False  # Only a library is compiled with it, since sizes are found in optimised code.

    def flags(self) -> list[str]:
        headers = [f"--include={header}" for header in self.include]
        return [f"--checkpoint={self.checkpoint}", *headers, *["--strict-float"] * self.strict_float]


def _environment() -> dict[str, str]:
    """NVIDIA's wheels come first, so that a library shares PyTorch's CUDA runtime and its cuBLAS."""
    wheels = importlib.util.find_spec("nvidia")
    parts = (
        [part for folder in wheels.submodule_search_locations or [] for part in Path(folder).iterdir()]
        if wheels
        else []
    )
    has_nvrtc = any(any(part.glob("lib/libnvrtc.so*")) for part in parts)
    return ({"KSC_CUDA_PATH": ":".join(map(str, sorted(parts)))} if has_nvrtc else {}) | dict(os.environ)


@contextlib.contextmanager
def _terminals() -> Iterator[list[int]]:
    """A copy of standard error if that is a terminal, where ksc can show the progress of a long compile."""
    copies = [os.dup(2)] if os.isatty(2) else []
    try:
        yield copies
    finally:
        for copy in copies:
            os.close(copy)


def _bind(path: str, arguments: list[str], text: bytes, folder: Path | None = None) -> Any:
    command = [str(EXECUTABLE), "bind", f"--path={path}", *arguments]
    pipe = subprocess.PIPE
    try:
        with _terminals() as terminals:
            process = subprocess.Popen(
                [*command, *(f"--terminal={each}" for each in terminals)],
                cwd=folder,
                env=_environment() if "--backend=cuda" in arguments else None,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                pass_fds=terminals,
            )
    except (OSError, ValueError) as cause:
        raise Error(f"cannot run ksc: {cause}") from cause
    with process:
        try:
            reply, errors = process.communicate(text)
        finally:
            process.terminate()  # After Ctrl-C. Killing it would leave its temporary files.
    if process.returncode != 0:
        raise Error(errors.decode(errors="replace").rstrip() or f"ksc stopped with status {process.returncode}")
    for warning in errors.decode(errors="replace").splitlines():
        warnings.warn(warning, RuntimeWarning, stacklevel=1)
    return json.loads(reply)


def _digest_of(header: str) -> str | None:
    try:
        return hashlib.sha256(Path(header).read_bytes()).hexdigest()
    except OSError:
        return None  # ksc says why, once it needs the header.


class Program:
    """Holds its text and that of its imports, so that what is compiled later is still what was loaded."""

    def __init__(self, path: str, snapshot: dict[str, Any], options: Options) -> None:
        self.path = path
        self.snapshot = snapshot
        self.options = options
        self._headers = {header: _digest_of(header) for header in options.include}
        self._functions: list[Any] | None = None
        self._replies: dict[tuple[str, ...], Any] = {}

    @classmethod
    def read(cls, path: str, text: bytes, options: Options, folder: Path | None = None) -> "Program":
        """Checks the text, and reads its imports. A relative path starts from the folder."""
        reply = _bind(path, [], text, folder)
        program = cls(path, reply["snapshot"], options)
        program._functions = reply["functions"]
        return program

    def ask(self, *request: str) -> Any:
        return _bind(self.path, ["--snapshot", *self.options.flags(), *request], json.dumps(self.snapshot).encode())

    def error(self, message: str) -> Error:
        """For what its compiled code reports."""
        return Error(message)

    def recall(self, *request: str) -> Any:
        """Asks only once."""
        if request not in self._replies:
            self._replies[request] = self.ask(*request)
        return self._replies[request]

    def write_library(self, request: list[str], library: str) -> None:
        for header, digest in self._headers.items():
            if _digest_of(header) != digest:
                raise Error(f"the header `{header}` has changed since {self.path} was loaded; load it again")
        if self.options.debug_nans and "--debug-nans" not in request:
            request = [*request, "--debug-nans"]
        self.ask(*request, f"--library={library}")

    def functions(self) -> list[Any]:
        """The descriptions of those that it defines, less any that share an identifier."""
        described = self.ask()["functions"] if self._functions is None else self._functions
        counts = Counter(description["identifier"] for description in described)
        self._functions = [description for description in described if counts[description["identifier"]] == 1]
        self._replies |= {(f"--name={each['name']}",): {"functions": [each]} for each in self._functions}
        return self._functions

    def describe(self, *request: str) -> Any:
        return self.recall(*request)["functions"][0]

    def identity(self) -> str:
        """The same in any process exactly if the compiled code means the same."""
        facts = self.snapshot, self.options.strict_float, self.options.checkpoint, list(self._headers.values())
        return repr(facts) + " debug_nans" * self.options.debug_nans

    def to_state(self) -> dict[str, Any]:
        """What a pickle keeps. docs/python.md describes it."""
        return {"version": _pickles.VERSION, "path": self.path, **self.snapshot, **self.options._asdict()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Program":
        _pickles.check_version(state)
        options = Options(state["strict_float"], state["checkpoint"], state["include"], state.get("debug_nans", False))
        return cls(state["path"], {"text": state["text"], "imports": state["imports"]}, options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of version 1 name this class, and hold the program's text but not its imports."""
        options = Options(*_pickles.options_of_version_1(state["options"]))
        folder = state["folder"] if state["folder"] and state["folder"].is_dir() else None
        program = Program.read(state["path"], state["text"], options, folder)
        _pickles.check_imports_of_version_1(state, program.snapshot)
        vars(self).update(vars(program))
