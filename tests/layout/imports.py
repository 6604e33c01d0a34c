"""Which source files import which. A header and its .cpp are one unit, named by their path without a suffix."""

import ast
import graphlib
import re
from collections.abc import Iterator
from pathlib import Path

Graph = dict[Path, set[Path]]

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def included_by(file: Path, roots: list[Path]) -> Iterator[Path]:
    for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
        yield from first_file([folder / name for folder in (file.parent, *roots)])


def imported_by(file: Path, roots: list[Path]) -> Iterator[Path]:
    """Counts an import wherever it stands: in a function, or under TYPE_CHECKING."""

    def candidates(folders: list[Path], module: str) -> list[Path]:
        paths = [folder.joinpath(*module.split(".")) for folder in folders]
        return [c for path in paths for c in (path.with_suffix(".py"), path.with_suffix(".pyi"), path / "__init__.py")]

    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from first_file(candidates(roots, alias.name))
        elif isinstance(node, ast.ImportFrom):
            folders = [file.parents[node.level - 1]] if node.level else roots
            module = node.module or ""
            for alias in node.names:
                # The name is a submodule, or else something that the module defines.
                yield from first_file(candidates(folders, f"{module}.{alias.name}") + candidates(folders, module))


def first_file(candidates: list[Path]) -> list[Path]:
    return [path.resolve() for path in candidates if path.is_file()][:1]


READERS = {".py": imported_by, ".pyi": imported_by} | dict.fromkeys([".h", ".cpp", ".cu", ".cuh"], included_by)


def import_graph(roots: list[Path]) -> Graph:
    graph: Graph = {}
    for file in sorted(file for root in roots for file in root.rglob("*") if file.suffix in READERS):
        unit = file.with_suffix("")
        imports = {path.with_suffix("") for path in READERS[file.suffix](file, roots)}
        graph.setdefault(unit, set()).update(imports - {unit})
    return graph


def circles(graph: Graph) -> Iterator[list[Path]]:
    """In each, a unit imports the next. One import of each is set aside to find the others."""
    rest = {unit: sorted(imports) for unit, imports in graph.items()}
    while True:
        try:
            graphlib.TopologicalSorter(rest).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            rest[circle[0]].remove(circle[1])
            yield circle
        else:
            return
