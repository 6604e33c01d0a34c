"""The sources can be read in order: no file, and no stage of the compiler, needs one that needs it."""

import re
import tempfile
import unittest
from pathlib import Path

from imports import circles, import_graph

ROOT = Path(__file__).resolve().parents[2]
COMPILER = ROOT / "compiler"


def name(unit: Path) -> str:
    return str(unit.relative_to(ROOT))


def pass_names() -> set[str]:
    return set(re.findall(r'{"([a-z-]+)", \w+::', (COMPILER / "pipeline/pipeline.cpp").read_text()))


class Layout(unittest.TestCase):
    def test_no_files_import_each_other_in_a_circle(self):
        graph = import_graph([COMPILER, ROOT / "runtime/include", ROOT / "runtime/python"])
        found = [" -> ".join(map(name, circle)) for circle in circles(graph)]
        self.assertFalse(bool(found), "\n".join(["circles of imports:", *found]))

    def test_a_stage_includes_only_from_those_before_it(self):
        stages = re.search(r"foreach\(stage ([^)]+)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
        self.assertCountEqual(stages, [path.name for path in COMPILER.iterdir() if path.is_dir()])

        def position(unit: Path) -> int:
            return stages.index(unit.relative_to(COMPILER).parts[0])

        found = [
            f"{name(unit)} -> {name(included)}"
            for unit, includes in import_graph([COMPILER]).items()
            for included in sorted(includes)
            if position(included) > position(unit)
        ]
        self.assertFalse(bool(found), "\n".join(["includes from a later stage:", *found]))

    def test_every_pass_has_a_test_of_its_own(self):
        passes = pass_names()
        tests = "".join(path.read_text() for path in (ROOT / "tests/passes").glob("*_test.cpp"))
        self.assertIn("vectorize", passes)
        self.assertEqual(passes - set(re.findall(r'TEST_CASE\("([a-z-]+):', tests)), set())

    def test_the_architecture_names_every_pass(self):
        page = (ROOT / "docs/dev/architecture.md").read_text(encoding="utf-8")
        self.assertEqual(pass_names() - set(re.findall(r"`([a-z-]+)`", page)), set())


class Circles(unittest.TestCase):
    def circles_among(self, files: dict[str, str]) -> list[set[str]]:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            (root / "p").mkdir()
            for file, text in files.items():
                (root / "p" / file).write_text(text)
            return [{unit.name for unit in circle} for circle in circles(import_graph([root]))]

    def test_a_header_and_its_source_are_one_file(self):
        files = {"a.h": "", "a.cpp": '#include "p/a.h"\n#include "b.h"', "b.h": ""}
        self.assertEqual(self.circles_among(files), [])
        self.assertEqual(self.circles_among(files | {"b.cpp": "#include <p/a.h>"}), [{"a", "b"}])

    def test_an_import_inside_a_function_counts(self):
        for statement in ("import p.a", "from p import a", "from p.a import x", "from . import a", "from .a import x"):
            with self.subTest(statement):
                files = {"__init__.py": "", "a.py": "from p import b", "b.py": f"def f():\n    {statement}"}
                self.assertEqual(self.circles_among(files), [{"a", "b"}])
