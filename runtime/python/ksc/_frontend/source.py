"""The syntax tree of a Python function, and messages that point into it."""

import __future__

import ast
import functools
import inspect
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from ksc._error import Error

_FUTURE_FLAGS = sum(getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
_CHANGED = "has changed since Python read it; reload its module"
_MOST_CALLERS = 6

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class File:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.lines = text.split("\n")
        self.module = ast.parse(text)
        self.functions = [node for node in ast.walk(self.module) if isinstance(node, FunctionNode)]
        self.is_library = path.startswith(__file__.removesuffix("source.py"))

    @functools.cache  # noqa: B019
    def codes(self, statement: ast.stmt | None, flags: int) -> list[CodeType]:
        """Of one statement, or of the whole file."""
        unit = ast.Module([statement], []) if statement else self.module
        try:
            return list(_codes_in(compile(unit, self.path, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)))
        except SyntaxError:
            return []


class Site(NamedTuple):
    """A place in the user's source, and the call that led there."""

    file: File
    node: Any
    caller: "Site | None" = None

    @property
    def place(self) -> str:
        return f"{self.file.path}:{self.node.lineno}"

    @property
    def line(self) -> str:
        return self.file.lines[int(self.node.lineno) - 1].rstrip()

    @property
    def column(self) -> int:
        return len(self.line.encode()[: self.node.col_offset].decode()) + 1

    def report(self, message: str, severity: str = "error") -> str:
        """In the compiler's format."""
        node, line = self.node, self.line
        marked = line.encode()[node.col_offset : node.end_col_offset if node.end_lineno == node.lineno else None]
        indent = "".join(character if character == "\t" else " " for character in line[: self.column - 1])
        lines = [f"{self.place}:{self.column}: {severity}: {message}", line, indent + "^" * len(marked.decode())]
        caller = self.caller
        while caller and len(lines) < 3 + _MOST_CALLERS:
            lines.append(f"  called from {caller.place}: {caller.line.strip()}")
            caller = caller.caller
        return "\n".join(lines)


_parse = functools.lru_cache(64)(File)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _starts(node: FunctionNode, code: CodeType) -> bool:
    if isinstance(node, ast.Lambda):
        return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno
    return node.name == code.co_name and [*node.decorator_list, node][0].lineno == code.co_firstlineno


def _holding(lambdas: list[Any], code: CodeType) -> list[Any]:
    """The innermost of the lambdas on one line whose body holds all the instructions, if those have positions."""
    positions: Any = getattr(code, "co_positions", tuple)()
    spans = [((line, start), (last, end)) for line, last, start, end in positions if start is not None and end]
    bodies = [(each, each.body) for each in lambdas if spans]
    found = [
        each
        for each, body in bodies
        if all((body.lineno, body.col_offset) <= a and b <= (body.end_lineno, body.end_col_offset) for a, b in spans)
    ]
    return [max(found, key=lambda each: each.col_offset)] if found else lambdas


def _is_current(file: File, node: FunctionNode, code: CodeType) -> bool:
    # pytest rewrites each `assert`, so there is nothing to compare with.
    if file.is_library or any("@pytest_ar" in each.co_names for each in _codes_in(code)):
        return True
    # A notebook compiles each statement of a cell by itself, which can give other instructions.
    around = [each for each in file.module.body if each.lineno <= node.lineno <= (each.end_lineno or 0)]
    return any(code in file.codes(unit, code.co_flags & _FUTURE_FLAGS) for unit in (*around, None))


def _lines(code: CodeType) -> list[str]:
    try:
        return inspect.findsource(code)[0]
    except OSError:  # Python 3.14 finds what was typed in its REPL only by a function.
        cells = tuple(CellType() for _ in code.co_freevars)
        return inspect.findsource(FunctionType(code, {"__name__": "__main__"}, closure=cells))[0]


@functools.lru_cache(1024)
def _read(code: CodeType, path: str) -> tuple[File, FunctionNode]:
    try:
        file = _parse(path, "".join(_lines(code)))
    except (OSError, SyntaxError) as cause:
        raise Error(f"cannot read the source of `{code.co_name}`, so define it in a file: {cause}") from None
    found = [node for node in file.functions if _starts(node, code)]
    found = _holding(found, code) if len(found) > 1 else found
    if len(found) != 1 or not _is_current(file, found[0], code):
        problem = "shares its line with another lambda" if len(found) > 1 else _CHANGED
        raise Error(f"{path}:{code.co_firstlineno}: error: the source of `{code.co_name}` {problem}")
    return file, found[0]


def read(code: CodeType) -> tuple[File, FunctionNode]:
    return _read(code, code.co_filename)  # Equal code may come from two files.


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those under a node, less the insides of inner functions and the targets of comprehensions."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, FunctionNode):
                yield from own_nodes(child)


@functools.lru_cache(4096)
def local_names(function: FunctionNode) -> frozenset[str]:
    names, outer = set(), set()
    for node in own_nodes(function):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Global() | ast.Nonlocal():
                outer.update(node.names)
    return frozenset(names - outer)


def quote(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) < 60 else f"`{text[:56]} ...`"
