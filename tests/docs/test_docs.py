"""Follows the pages as a reader would, with the ksc that $KSC names.

A `lisp`, `cpp` or `c` block whose first line is a comment that names a file is saved as that file. Each `$` line of a
`console` block is run, and must print what follows it; a line `...` stands for any text. A command must fail if and
only if the page shows an error. Programs run in the interpreter, which is quicker, unless KSC_BACKEND is `cpp`.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KSC = Path(os.environ.get("KSC", ROOT / "build/bin/ksc")).resolve()
BACKEND = os.environ.get("KSC_BACKEND", "interp")
CXX = os.environ.get("CXX", "c++")

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:;|//) (\w+\.(?:ks|cpp|c|h|cu|cuh))\n")
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def with_our_tools(command: str) -> str:
    if re.match(r"ksc (run|call|gradcheck) ", command) and not re.search("--include|--backend", command):
        return f"{command} --backend {BACKEND}"
    if command.startswith("c++ "):
        return CXX + command.removeprefix("c++")
    return command


class Pages(unittest.TestCase):
    def follow(self, page: str) -> None:
        commands = 0
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
                if language == "console":
                    for command, shown in COMMAND.findall(text):
                        commands += 1
                        with self.subTest(command):
                            self.assert_prints(folder, command, shown)
                elif file_name := FILE_NAME.match(text):
                    (folder / file_name[1]).write_text(text, encoding="utf-8")
                else:
                    self.assertNotEqual(language, "lisp", f"this listing names no file, so nothing checks it:\n{text}")
        self.assertGreater(commands, 0)

    def assert_prints(self, folder: Path, command: str, shown: str) -> None:
        finished = subprocess.run(
            ["bash", "-c", with_our_tools(command)],
            cwd=folder,
            env={**os.environ, "PATH": f"{KSC.parent}{os.pathsep}{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        pattern = ".*".join(re.escape(part) for part in shown.split("...\n"))
        self.assertRegex(finished.stdout, rf"(?s)\A{pattern}\Z")
        self.assertEqual(finished.returncode, 1 if "error:" in shown else 0, finished.stdout)

    def test_readme(self) -> None:
        self.follow("README.md")

    def test_tutorial(self) -> None:
        self.follow("docs/tutorial.md")

    def test_language(self) -> None:
        self.follow("docs/language.md")

    def test_prelude(self) -> None:
        self.follow("docs/prelude.md")

    def test_differentiation(self) -> None:
        self.follow("docs/differentiation.md")

    def test_solvers(self) -> None:
        self.follow("docs/solvers.md")

    def test_c(self) -> None:
        self.follow("docs/c.md")

    def test_cuda_tutorial(self) -> None:
        self.follow("docs/cuda-tutorial.md")
        page = (ROOT / "docs/cuda-tutorial.md").read_text(encoding="utf-8")
        for example in (ROOT / "examples/cuda").iterdir():
            if example.name != "CMakeLists.txt":
                self.assertIn(example.read_text(encoding="utf-8"), page)

    def test_cpp(self) -> None:
        self.follow("docs/cpp.md")
