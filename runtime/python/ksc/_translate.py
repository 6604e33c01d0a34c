"""From a Python function of floats to Knossos.

Every value is a Float: a truth is 1 or 0 wherever it is not a condition. A Python variable `x` is `x'`, which no
Knossos word or name of ours can equal.
"""

import ast
import inspect
import numbers
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

from ksc._error import Error
from ksc._python_maths import COMPARISONS, FUNCTIONS, OPERATORS, literal
from ksc._python_source import PythonSource, UndefinedName

__all__ = ["Translation", "UndefinedName", "translate"]


class Translation(NamedTuple):
    name: str
    source: str  # Defines the function and all that it calls.


def translate(function: FunctionType) -> Translation:
    definitions = _Definitions()
    return Translation(definitions.name_of(function), "\n".join(definitions.texts))


class _Definitions:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self._names: dict[FunctionType, str] = {}

    def name_of(self, function: FunctionType) -> str:
        if function not in self._names:
            name = self._names[function] = f"f{len(self._names)}"
            self.texts.append(_Translator(PythonSource(function), self).definition(name))
        return self._names[function]


def _variable(name: str) -> str:
    return name.encode("unicode_escape").decode() + "'"


def _definition(name: str, parameters: Sequence[str], body: str) -> str:
    declared = " ".join(f"({_variable(parameter)} : Float)" for parameter in parameters)
    return f"(def {name} Float ({declared}) {body})"


def _let(bindings: Sequence[tuple[str, str]], body: str) -> str:
    for pattern, value in reversed(bindings):
        body = f"(let ({pattern} {value}) {body})"
    return body


def _instantiate(template: str, operands: Sequence[str]) -> str:
    return _let([(f"({' '.join('ab'[: len(operands)])})", f"(tuple {' '.join(operands)})")], template)


def _nodes(statements: Sequence[ast.stmt]) -> list[ast.AST]:
    return [node for statement in statements for node in ast.walk(statement)]


def _may_return(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Return) for node in ast.walk(statement))


def _ways_through(statements: Sequence[ast.stmt]) -> int:
    """How many paths reach their end, where only an `if` that may return forks a path."""
    ways = 1
    for statement in filter(_may_return, statements):
        ways *= _ways_through(statement.body) + _ways_through(statement.orelse) if isinstance(statement, ast.If) else 0
    return ways


def _assigned(statements: Sequence[ast.stmt]) -> set[str]:
    """The variables that every path to their end sets."""
    names: set[str] = set()
    for statement in statements:
        if isinstance(statement, ast.If):
            branches = [_assigned(branch) for branch in (statement.body, statement.orelse) if _ways_through(branch)]
            names |= set.intersection(*branches) if branches else set()
        elif not isinstance(statement, ast.AnnAssign) or statement.value:
            names |= _stored([statement])
    return names


def _stored(statements: Sequence[ast.stmt]) -> set[str]:
    return {node.id for node in _nodes(statements) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


class _Translator:
    def __init__(self, source: PythonSource, definitions: _Definitions) -> None:
        self.source = source
        self.definitions = definitions
        self.defined: set[str] = set()

    def definition(self, name: str) -> str:
        tree = self.source.tree
        if isinstance(tree, ast.AsyncFunctionDef):
            raise self._unsupported(tree)
        if variadic := tree.args.vararg or tree.args.kwarg:
            raise self.source.error(variadic, "each parameter must have a name of its own")
        parameters = [parameter.arg for parameter in (*tree.args.posonlyargs, *tree.args.args, *tree.args.kwonlyargs)]
        self.defined = set(parameters)
        body = self._number(tree.body) if isinstance(tree, ast.Lambda) else self._block(tree.body, None)
        return _definition(name, parameters, body)

    def _unsupported(self, node: ast.AST) -> Error:
        text = ast.unparse(node).partition("\n")[0]
        return self.source.error(node, f"`{text}` is not supported in an elementwise function")

    def _block(self, statements: Sequence[ast.stmt], ending: str | None) -> str:
        """Its value is what it returns, or `ending` if it runs to its end."""
        bindings: list[tuple[str, str]] = []
        for position, statement in enumerate(statements):
            match statement:
                case ast.Return(value=ast.expr() as value):
                    return _let(bindings, self._number(value))
                case ast.If() if _may_return(statement):
                    rest = statements[position + 1 :]
                    if rest and _ways_through([statement]) > 1:
                        rest, ending = [], self._set_apart(rest, self.defined | _assigned([statement]), ending)
                    return _let(bindings, self._branch(statement, rest, ending))
                case ast.If():
                    names = sorted(_assigned([statement]) | (_stored([statement]) & self.defined))
                    variables = " ".join(map(_variable, names))
                    bindings.append((f"({variables})", self._branch(statement, [], f"(tuple {variables})")))
                    self.defined |= set(names)
                case ast.Assign(targets=targets, value=value):
                    bindings += self._assign(targets, value)
                case ast.AnnAssign(target=target, value=value):
                    bindings += self._assign([target], value) if value else []
                case ast.AugAssign(target=target, op=operator, value=value):
                    bindings += self._assign([target], ast.copy_location(ast.BinOp(target, operator, value), statement))
                case ast.Pass() | ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    raise self._unsupported(statement)
        if ending is None:
            raise self.source.error(self.source.tree, "this function can end without returning a float")
        return _let(bindings, ending)

    def _set_apart(self, statements: Sequence[ast.stmt], names: set[str], ending: str | None) -> str:
        """A call of the statements as a function, since a copy on each path to them would grow exponentially."""
        before, self.defined = self.defined, set(names)
        body = self._block(statements, ending)
        self.defined = before
        name = f"rest{len(self.definitions.texts)}"
        self.definitions.texts.append(_definition(name, sorted(names), body))
        return f"({name} {' '.join(map(_variable, sorted(names)))})"

    def _branch(self, statement: ast.If, rest: Sequence[ast.stmt], ending: str | None) -> str:
        condition, before = self._truth(statement.test), self.defined
        branches = []
        for branch in (statement.body, statement.orelse):
            self.defined = set(before)
            branches.append(self._block([*branch, *rest], ending))
        self.defined = before
        return f"(if {condition} {' '.join(branches)})"

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr) -> list[tuple[str, str]]:
        values = value.elts if isinstance(value, ast.Tuple) else [value]
        bindings = [(f"value{k}", self._number(each)) for k, each in enumerate(values)]
        for target in targets:
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            if len(names) != len(values) or isinstance(target, ast.Tuple) != isinstance(value, ast.Tuple):
                raise self.source.error(target, "each variable must get one float")
            for k, name in enumerate(names):
                if not isinstance(name, ast.Name):
                    raise self._unsupported(name)
                bindings.append((_variable(name.id), f"value{k}"))
                self.defined.add(name.id)
        return bindings

    def _constant(self, node: ast.expr) -> float | None:
        match node:
            case ast.Constant(value=value):
                return self._as_float(value, node)
            case ast.Name(id=name) if self.source.is_local(name):
                return None
            case ast.Name() | ast.Attribute():
                return self._as_float(self.source.value_of(node), node)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return None if (number := self._constant(operand)) is None else -number
        return None

    def _as_float(self, value: Any, node: ast.expr) -> float:
        if not isinstance(value, numbers.Real):
            raise self.source.error(node, f"this is of type {type(value).__name__}, but must be a float")
        try:
            return float(value)
        except OverflowError:
            raise self.source.error(node, "this is too large for a float") from None

    def _number(self, node: ast.expr) -> str:
        if (constant := self._constant(node)) is not None:
            return literal(constant)
        match node:
            case ast.Name(id=name) if name in self.defined:
                return _variable(name)
            case ast.Name(id=name):
                raise self.source.error(node, f"`{name}` may have no value here")
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return f"(neg {self._number(operand)})"
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
                return self._apply(OPERATORS[type(operator)], [left, right])
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return f"(if {self._truth(test)} {self._number(then)} {self._number(otherwise)})"
            case ast.BoolOp(op=operator, values=[first, *others]):
                rest = self._number(ast.BoolOp(operator, others) if others[1:] else others[0])
                branches = f"{rest} a" if isinstance(operator, ast.And) else f"a {rest}"
                return _instantiate(f"(if (ne a 0.0) {branches})", [self._number(first)])
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                return f"(bool_to_float {self._truth(node)})"
            case ast.Call():
                return self._call(node)
        raise self._unsupported(node)

    def _truth(self, node: ast.expr) -> str:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return f"(not {self._truth(operand)})"
            case ast.BoolOp(op=operator, values=values):
                return _all_or_any(isinstance(operator, ast.And), [self._truth(value) for value in values])
            case ast.Compare(left=left, ops=operators, comparators=others):
                if not all(type(operator) in COMPARISONS for operator in operators):
                    raise self._unsupported(node)
                sides = [self._number(side) for side in (left, *others)]
                pairs = zip(operators, sides, sides[1:])
                return _all_or_any(True, [f"({COMPARISONS[type(operator)]} {a} {b})" for operator, a, b in pairs])
        return f"(ne {self._number(node)} 0.0)"

    def _apply(self, template: str, operands: Sequence[ast.expr]) -> str:
        power = self._constant(operands[1]) if template == OPERATORS[ast.Pow] else None
        if power is not None and power.is_integer() and abs(power) < 2**31:
            return f"(pow {self._number(operands[0])} {int(power)})"
        return _instantiate(template, [self._number(operand) for operand in operands])

    def _call(self, call: ast.Call) -> str:
        name = call.func
        if not isinstance(name, ast.Name | ast.Attribute) or (
            isinstance(name, ast.Name) and self.source.is_local(name.id)
        ):
            raise self._unsupported(call)
        callee = self.source.function if self.source.is_own_name(name) else self.source.value_of(name)
        if any(callee is each for each in (min, max)) and len(call.args) > 2 and not call.keywords:
            rest = ast.copy_location(ast.Call(name, call.args[1:], []), call)
            return self._apply(FUNCTIONS[callee, 2], [call.args[0], rest])
        for (known, count), template in FUNCTIONS.items():
            if callee is known and count == len(call.args) and not call.keywords:
                return self._apply(template, call.args)

        callee = getattr(callee, "_function", callee)  # That of an Elementwise.
        if not inspect.isfunction(callee):
            raise self._unsupported(call)
        signature = inspect.signature(callee, follow_wrapped=False)
        try:
            bound = signature.bind(*call.args, **{str(word.arg): word.value for word in call.keywords})
        except TypeError as cause:
            raise self.source.error(call, str(cause)) from None
        translated = self.definitions.name_of(callee)
        bound.apply_defaults()
        operands = [
            self._number(value) if isinstance(value, ast.expr) else literal(self._as_float(value, call))
            for value in bound.arguments.values()
        ]
        return f"({translated} {' '.join(operands)})"


def _all_or_any(is_all: bool, truths: Sequence[str]) -> str:
    """Like Python's, it stops at the first that decides it."""
    first, *others = truths
    if not others:
        return first
    rest = _all_or_any(is_all, others)
    return f"(if {first} {rest} false)" if is_all else f"(if {first} true {rest})"
