"""The pages and the examples about Python functions.

Pages are followed as in tests/docs, and besides: a `pycon` block is a doctest, and in a `python` block a comment
after a `print` is what it prints.
"""

import contextlib
import doctest
import importlib
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from ksc._compiler import EXECUTABLE
from ksc._frontend.library import table

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples/python"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:;|//|#) (\w+\.(?:ks|cpp|py))\n")
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def shell(command):
    command = re.sub(r"^c\+\+", lambda _: os.environ.get("CXX", "c++"), command)
    path = f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(["bash", "-c", command], env={**os.environ, "PATH": path}, text=True)


def run_script(path, *arguments):
    with mock.patch("sys.argv", [str(path), *arguments]), contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(path), run_name="__main__")
    return printed.getvalue()


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder)
        path = mock.patch("sys.path", [folder, str(EXAMPLES), *sys.path])
        path.start()
        self.addCleanup(path.stop)


class Pages(InFolder):
    def follow(self, page, languages=("python", "pycon", "console")):
        names, checks = {"__name__": "manual"}, 0
        for language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
            if file := FILE_NAME.match(text):
                Path(file[1]).write_text(text, encoding="utf-8")
                importlib.invalidate_caches()
            if language in languages:
                checks += self.check(language, text, names)
        self.assertGreater(checks, 0)

    def check(self, language, text, names):
        """Gives the number of things that it compared."""
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, text.partition("\n")[0], None, 0)
            failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False)
            names.update(test.globs)
            self.assertEqual(failed, 0)
            return attempted
        if language == "console":
            for command, shown in COMMAND.findall(text):
                self.assertEqual(shell(command), shown)
            return text.count("$ ")
        shown = re.findall(r"^print\(.*\) +# (.*)$", text, re.MULTILINE)
        self.assertEqual(run_script(Path(FILE_NAME.match(text)[1]).absolute()).splitlines(), shown)
        return len(shown)

    def test_readme(self):
        self.follow("README.md", ["python"])  # tests/docs runs its commands.

    def test_tutorial(self):
        self.follow("docs/python-tutorial.md")

    def test_reference(self):
        self.follow("docs/python-functions.md")

    def test_the_library_has_what_the_reference_lists(self):
        page = (ROOT / "docs/python-functions.md").read_text(encoding="utf-8")
        section = page.partition("## The library\n")[2].partition("\n## ")[0]
        rows = re.findall(r"^\| `([\w.]+)`[^|]*\| `([\w ]+)`", section, re.MULTILINE)
        names = [f"{module}.{name}" for module, listed in rows for name in listed.split()]
        self.assertGreater(len(names), 100)
        self.assertEqual([name for name in names if not table.named(name)], [])


class Examples(InFolder):
    TRUTH = "melt rate 2.5, capacity 60, share 0.8\n"

    def test_scipy(self):
        self.assertEqual(run_script(EXAMPLES / "fit_with_scipy.py"), self.TRUTH)

    def test_optax(self):
        self.assertEqual(run_script(EXAMPLES / "train_with_optax.py"), self.TRUTH)

    def test_a_header(self):
        run_script(EXAMPLES / "build_header.py", ".")
        shutil.copy(EXAMPLES / "main.cpp", ".")
        shell('c++ -std=c++20 -Wall -Wextra -Werror -I"$(ksc --include-dir)" main.cpp -o fit')
        self.assertIn(self.TRUTH, shell("./fit < spring.txt"))
