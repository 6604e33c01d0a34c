"""The syntax tree of a Python function, the names that it can see, and errors at its lines."""

import __future__

import ast
import builtins
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ksc._error import Error

_FUTURE_FLAGS = sum(getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
_CHANGED = "has changed since Python read it; reload its module"


class UndefinedName(Error):
    pass


class HasSource:
    """A callable that is known to mean what its source does."""

    _source: "PythonSource"


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


class PythonSource:
    """Reads each name from outside once, so the function means the same whenever it is translated."""

    def __init__(self, function: FunctionType, callees: "dict[FunctionType, PythonSource] | None" = None) -> None:
        self.function = function
        self.signature = inspect.signature(function, follow_wrapped=False)
        self._values: dict[str, object] = {}
        self._callees = {function: self} if callees is None else callees
        code = function.__code__
        try:
            self._lines, _ = inspect.findsource(code)
            module = ast.parse("".join(self._lines))
        except (OSError, SyntaxError) as cause:
            raise Error(f"cannot read the source of `{function.__name__}`, so define it in a file: {cause}") from None

        def is_definition(node: ast.AST) -> bool:
            if isinstance(node, ast.Lambda):
                return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                return node.name == code.co_name and [*node.decorator_list, node][0].lineno == code.co_firstlineno
            return False

        found: list[Any] = list(filter(is_definition, ast.walk(module)))
        if len(found) != 1:
            raise self._unreadable("shares its line with another lambda" if found else _CHANGED)
        self.tree: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda = found[0]
        self._is_current = self._compiles_to_code(module)
        is_method = any(isinstance(node, ast.ClassDef) and self.tree in node.body for node in ast.walk(module))
        self._is_being_decorated = callees is None and bool(getattr(self.tree, "decorator_list", ())) and not is_method

    def _unreadable(self, problem: str) -> Error:
        code = self.function.__code__
        return Error(f"{code.co_filename}:{code.co_firstlineno}: error: the source of `{code.co_name}` {problem}")

    def _compiles_to_code(self, module: ast.Module) -> bool:
        """A notebook compiles each statement of a cell by itself, which can give other instructions."""
        code = self.function.__code__
        flags = code.co_flags & _FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        around = [statement for statement in module.body if self.tree in ast.walk(statement)]
        units = (ast.Module(statements, []) for statements in (around, module.body))
        try:
            return any(code in _codes_in(compile(unit, code.co_filename, "exec", flags, True)) for unit in units)
        except SyntaxError:
            return False

    def check_is_current(self) -> None:
        if not self._is_current:
            raise self._unreadable(_CHANGED)

    def forget_names(self) -> None:
        for source in self._callees.values():
            source._values.clear()

    def error(self, node: Any, message: str, kind: type[Error] = Error) -> Error:
        """In the compiler's format."""
        line = self._lines[node.lineno - 1].rstrip().encode()
        before = line[: node.col_offset].decode()
        marked = line[node.col_offset : node.end_col_offset if node.end_lineno == node.lineno else None].decode()
        place = f"{self.function.__code__.co_filename}:{node.lineno}:{len(before) + 1}"
        indent = "".join(character if character == "\t" else " " for character in before)
        return kind(f"{place}: error: {message}\n{line.decode()}\n{indent}{'^' * len(marked)}")

    def is_local(self, name: str) -> bool:
        return name in self.function.__code__.co_varnames + self.function.__code__.co_cellvars

    def callee(self, node: ast.Name | ast.Attribute) -> object:
        """What a call of the name runs, as its source if it is written in Python."""
        # The name does not yet hold what the decorator will give.
        if self._is_being_decorated and isinstance(node, ast.Name) and node.id == self.function.__code__.co_name:
            return self
        value = self.value_of(node)
        if isinstance(value, HasSource):
            return value._source
        if not inspect.isfunction(value):
            return value
        if value not in self._callees:
            self._callees[value] = PythonSource(value, self._callees)
        return self._callees[value]

    def value_of(self, node: ast.Name | ast.Attribute) -> object:
        """That of a name from outside the function, or of an attribute of one."""
        text = ast.unparse(node)
        if text not in self._values:
            self._values[text] = self._read(node)
        return self._values[text]

    def _read(self, node: ast.Name | ast.Attribute) -> object:
        if isinstance(node, ast.Attribute):
            owner = node.value
            if not isinstance(owner, ast.Name | ast.Attribute) or (
                isinstance(owner, ast.Name) and self.is_local(owner.id)
            ):
                raise self.error(node, "a float's attributes cannot be used here")
            try:
                return getattr(self.value_of(owner), node.attr)
            except AttributeError as cause:
                raise self.error(node, str(cause)) from None

        function = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        try:
            if node.id in cells:
                return cells[node.id].cell_contents
            return function.__globals__[node.id] if node.id in function.__globals__ else vars(builtins)[node.id]
        except (KeyError, ValueError):
            raise self.error(node, f"the name `{node.id}` is not defined", UndefinedName) from None
