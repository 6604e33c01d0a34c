"""A translation as a program, whose messages point at Python's lines."""

import functools
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ksc._compiler import EXECUTABLE, Options, Program
from ksc._error import Error
from ksc._frontend import foreign
from ksc._frontend.code import Fault
from ksc._frontend.text import Text
from ksc._frontend.trace import error_class
from ksc._function import Function

_PATH = "<python>"
# The compiler's own quotation of the line follows its message.
_MESSAGE = re.compile(rf"{_PATH}:(\d+):(\d+): (\w+): (.*)((?:\n +\d* \|.*)*)")
_KINDS = {"out of range": IndexError, "sizes do not match": ValueError, "negative": ValueError, "empty": ValueError}


class PythonProgram(Program):
    def __init__(self, text: Text, modules: Sequence[Program]) -> None:
        paths = [path for path in text.imports if path != "linalg.ks"]
        options = Options(any(each.options.strict_float for each in modules))
        super().__init__(_PATH, {"text": text.text, "imports": [*foreign.files_of(modules, paths)]}, options)
        self.text = text
        self._folders = {str(Path(path).parent): Path(each.path).parent for each, path in zip(modules, paths)}

    def error(self, message: str) -> Error:
        kinds: list[Any] = []

        def relocate(found: re.Match[str]) -> str:
            origin, severity, text = self.text.origin(int(found[1]), int(found[2])), found[3], found[4]
            if isinstance(origin, Fault) and text == "assertion failed":
                kinds.append(origin.kind)
                return origin.site.report(origin.message)
            kinds.extend(kind for words, kind in _KINDS.items() if words in text)
            site = self.text.site(int(found[1]), int(found[2]))
            return site.report(text, severity) if site else f"{severity}: {text}"

        message = self.text.without_prefix(_MESSAGE.sub(relocate, message))
        for stand_in, folder in self._folders.items():
            message = message.replace(f"{stand_in}/", f"{folder}/")
        return error_class(kinds[0] if kinds else Exception)(message)

    def ask(self, *request: str) -> Any:
        try:
            return super().ask(*request)
        except Error as error:
            raise self.error(str(error)) from None

    def build(self, path: Path, *options: str) -> None:
        def relocate(found: re.Match[str]) -> str:
            site = self.text.site(int(found[1]), int(found[2]))
            return json.dumps(f"{Path(site.file.path).name}:{site.node.lineno}:{site.column}") if site else found[0]

        self.command("build", "-o", str(path.absolute()), *options)
        if path.suffix != ".so":  # The places in a header's messages are strings in its text.
            path.write_text(re.sub(rf'"{_PATH}:(\d+):(\d+)"', relocate, path.read_text("utf-8")), "utf-8")

    def command(self, name: str, *arguments: str) -> str:
        """Runs a command of ksc's on the program."""
        with tempfile.TemporaryDirectory(prefix="ksc-") as folder:
            for path, text in [[_PATH, self.text.text], *self.snapshot["imports"]]:
                if text is not None and (file := Path(folder, path).resolve()).is_relative_to(Path(folder).resolve()):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_text(text, encoding="utf-8")
            command = [str(EXECUTABLE), name, _PATH, *self.options.flags(), *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != 0:
            raise self.error(done.stderr.rstrip() or f"ksc stopped with status {done.returncode}")
        return done.stdout


def relocate_report(text: Text, report: str) -> str:
    """That of `explain`, by Python's lines."""
    remarks: dict[tuple[str, int], dict[str, None]] = {}
    others, line = [], None
    for each in report.splitlines():
        heading, remark = re.match(rf"{_PATH}:(\d+): ", each), re.match(r"  column (\d+)(.*)", each)
        line = int(heading[1]) if heading else line if each.startswith(" ") else None
        if line is None:
            others.append(text.without_prefix(each))
        elif remark and (site := text.site(line, int(remark[1]))):
            own = remarks.setdefault((site.file.path, site.node.lineno), {f"{site.place}: {site.line}": None})
            own[f"  column {site.column}{remark[2]}"] = None
    return "".join(f"{each}\n" for each in [*(each for key in sorted(remarks) for each in remarks[key]), *others])


@functools.lru_cache(256)
def _function_of(key: Any) -> Function:
    return Function(PythonProgram(*key), key[0].entry)


def function_of(text: Text, modules: Sequence[Program]) -> Function:
    """Translations that come out the same share their compiled code."""
    return _function_of((text, tuple(modules)))
