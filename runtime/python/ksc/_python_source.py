"""The syntax tree of a Python function, the names that it can see, and errors at its lines."""

import ast
import builtins
import inspect
from types import FunctionType
from typing import Any

from ksc._error import Error


class UndefinedName(Error):
    pass


class PythonSource:
    def __init__(self, function: FunctionType) -> None:
        self.function = function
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
            problem = "shares its line with another lambda" if found else "has changed since Python read it"
            raise Error(f"{code.co_filename}:{code.co_firstlineno}: error: the source of `{code.co_name}` {problem}")
        self.tree: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda = found[0]
        self._is_method = any(isinstance(node, ast.ClassDef) and self.tree in node.body for node in ast.walk(module))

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

    def is_own_name(self, node: ast.expr) -> bool:
        """While a function is being decorated, the value of its name is still that of any earlier definition."""
        return isinstance(node, ast.Name) and node.id == self.function.__code__.co_name and not self._is_method

    def value_of(self, node: ast.Name | ast.Attribute) -> object:
        """The present value of a name from outside the function, or of an attribute of one."""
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
