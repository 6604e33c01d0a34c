"""From a Python function of floats to Knossos.

Every value is a Float: a truth is 1 or 0 wherever it is not a condition. A Python variable `x` is `x'`, which no
Knossos word or name of ours can equal. Whatever depends on constants alone is computed here, by Python, so that it is
rounded to the width of Float only once.
"""

import ast
import functools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ksc._error import Error
from ksc._python_maths import COMPARISONS, FUNCTIONS, OPERATORS, POWER, fold, literal
from ksc._python_source import PythonSource

# A constant, or Knossos that computes it.
Number = float | str
Truth = bool | str
# The variables that surely have a value, and that value if it is a constant.
Scope = dict[str, float | None]


class Translation(NamedTuple):
    name: str
    source: str  # Defines the function and all that it calls.


def translate(source: PythonSource) -> Translation:
    definitions = _Definitions()
    name, _ = definitions.specialise(source, [None] * len(source.signature.parameters))
    return Translation(name, "\n".join(definitions.texts))


class _Definitions:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self._made: dict[tuple[PythonSource, str], tuple[str, float | None]] = {}
        self._in_progress: list[PythonSource] = []

    def specialise(self, source: PythonSource, constants: list[float | None]) -> tuple[str, float | None]:
        """The name of the function for these arguments, and its result if that is a constant."""
        if source in self._in_progress:  # A recursion could have ever new constants.
            constants = [None] * len(constants)
        key = source, repr(constants)
        if key not in self._made:
            name = f"f{len(self._made)}"
            self._made[key] = name, None
            self._in_progress.append(source)
            parameters, body = _Translator(source, self).function(constants)
            self._in_progress.pop()
            self.texts.append(_definition(name, parameters, body))
            self._made[key] = name, _constant(body)
        return self._made[key]


def _text(number: Number) -> str:
    return number if isinstance(number, str) else literal(number)


def _constant(number: Number) -> float | None:
    return None if isinstance(number, str) else number


def _unknown(names: Iterable[str]) -> Scope:
    return dict.fromkeys(names)


def _variable(name: str) -> str:
    return name.encode("unicode_escape").decode() + "'"


def _definition(name: str, parameters: Sequence[str], body: Number) -> str:
    declared = " ".join(f"({_variable(parameter)} : Float)" for parameter in parameters)
    return f"(def {name} Float ({declared}) {_text(body)})"


def _let(bindings: Sequence[tuple[str, Number]], body: Number) -> Number:
    for pattern, value in reversed(bindings) if isinstance(body, str) else ():
        body = f"(let ({pattern} {_text(value)}) {body})"
    return body


def _instantiate(template: str, operands: Sequence[Number]) -> Number:
    return _let([(f"({' '.join('ab'[: len(operands)])})", f"(tuple {' '.join(map(_text, operands))})")], template)


def _apply(function: Callable[..., Any], *operands: Number) -> Number:
    if (
        not any(isinstance(operand, str) for operand in operands)
        and (folded := fold(function, list(operands))) is not None
    ):
        return folded
    template = FUNCTIONS[function, len(operands)]
    power = _constant(operands[-1]) if template == POWER else None
    if power is not None and abs(power) < 2**31 and power == int(power):
        return f"(pow {_text(operands[0])} {int(power)})"
    return _instantiate(template, operands)


def _compare(operator: ast.cmpop, a: Number, b: Number) -> Truth:
    function, name = COMPARISONS[type(operator)]
    return f"({name} {_text(a)} {_text(b)})" if isinstance(a, str) or isinstance(b, str) else bool(function(a, b))


def _all_or_any(is_all: bool, truths: Iterable[Truth]) -> Truth:
    """Like Python's, it stops at the first that decides it."""
    undecided = []
    for truth in truths:
        if isinstance(truth, str):
            undecided.append(truth)
        elif truth != is_all:
            return truth
    if not undecided:
        return is_all
    form = "(if {1} {0} false)" if is_all else "(if {1} true {0})"
    return functools.reduce(form.format, reversed(undecided))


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
        self.scope: Scope = {}

    def function(self, constants: Sequence[float | None]) -> tuple[list[str], Number]:
        """Its parameters and its body."""
        tree = self.source.tree
        if isinstance(tree, ast.AsyncFunctionDef):
            raise self._unsupported(tree)
        if variadic := tree.args.vararg or tree.args.kwarg:
            raise self.source.error(variadic, "each parameter must have a name of its own")
        parameters = [parameter.arg for parameter in (*tree.args.posonlyargs, *tree.args.args, *tree.args.kwonlyargs)]
        self.scope = dict(zip(parameters, constants))
        body = self._number(tree.body) if isinstance(tree, ast.Lambda) else self._block(tree.body, None)
        # Last, since tools that rewrite a function, as pytest does an `assert`, do so for what is refused anyway.
        self.source.check_is_current()
        return parameters, body

    def _unsupported(self, node: ast.AST) -> Error:
        text = ast.unparse(node).partition("\n")[0]
        return self.source.error(node, f"`{text}` is not supported in an elementwise function")

    def _block(self, statements: Sequence[ast.stmt], ending: str | None) -> Number:
        """Its value is what it returns, or `ending` if it runs to its end."""
        bindings: list[tuple[str, Number]] = []
        for position, statement in enumerate(statements):
            match statement:
                case ast.Return(value=ast.expr() as value):
                    return _let(bindings, self._number(value))
                case ast.If(test=test):
                    condition, rest = self._truth(test), statements[position + 1 :]
                    if not isinstance(condition, str):
                        taken = statement.body if condition else statement.orelse
                        return _let(bindings, self._block([*taken, *rest], ending))
                    changed = _unknown(sorted(_assigned([statement]) | (_stored([statement]) & self.scope.keys())))
                    if _may_return(statement):
                        if rest and _ways_through([statement]) > 1:
                            rest, ending = [], self._set_apart(rest, self.scope | changed, ending)
                        return _let(bindings, self._branch(statement, condition, rest, ending))
                    variables = " ".join(map(_variable, changed))
                    bindings.append((f"({variables})", self._branch(statement, condition, [], f"(tuple {variables})")))
                    self.scope |= changed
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

    def _set_apart(self, statements: Sequence[ast.stmt], scope: Scope, ending: str | None) -> str:
        """A call of the statements as a function, since a copy on each path to them would grow exponentially."""
        names = sorted(scope)
        before, self.scope = self.scope, scope
        body = self._block(statements, ending)
        self.scope = before
        name = f"rest{len(self.definitions.texts)}"
        self.definitions.texts.append(_definition(name, names, body))
        return f"({name} {' '.join(map(_variable, names))})"

    def _branch(self, statement: ast.If, condition: str, rest: Sequence[ast.stmt], ending: str | None) -> str:
        before = self.scope
        branches = []
        for branch in (statement.body, statement.orelse):
            self.scope = dict(before)
            branches.append(_text(self._block([*branch, *rest], ending)))
        self.scope = before
        return f"(if {condition} {' '.join(branches)})"

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr) -> list[tuple[str, Number]]:
        values = list(map(self._number, value.elts if isinstance(value, ast.Tuple) else [value]))
        bindings = [(f"value{k}", each) for k, each in enumerate(values)]
        for target in targets:
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            if len(names) != len(values) or isinstance(target, ast.Tuple) != isinstance(value, ast.Tuple):
                raise self.source.error(target, "each variable must get one float")
            for k, name in enumerate(names):
                if not isinstance(name, ast.Name):
                    raise self._unsupported(name)
                bindings.append((_variable(name.id), f"value{k}"))
                self.scope[name.id] = _constant(values[k])
        return bindings

    def _as_number(self, value: Any, node: ast.expr) -> float:
        if not isinstance(value, numbers.Real):
            raise self.source.error(node, f"this is of type {type(value).__name__}, but must be a float")
        return int(value) if isinstance(value, numbers.Integral) else float(value)

    def _number(self, node: ast.expr) -> Number:
        match node:
            case ast.Constant(value=value):
                return self._as_number(value, node)
            case ast.Name(id=name) if name in self.scope:
                return _variable(name) if (constant := self.scope[name]) is None else constant
            case ast.Name(id=name) if self.source.is_local(name):
                raise self.source.error(node, f"`{name}` may have no value here")
            case ast.Name() | ast.Attribute():
                return self._as_number(self.source.value_of(node), node)
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in OPERATORS:
                return _apply(OPERATORS[type(operator)], self._number(operand))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
                return _apply(OPERATORS[type(operator)], self._number(left), self._number(right))
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                if not isinstance(condition := self._truth(test), str):
                    return self._number(then if condition else otherwise)
                return f"(if {condition} {_text(self._number(then))} {_text(self._number(otherwise))})"
            case ast.BoolOp(op=operator, values=[left, *others]):
                first, is_and = self._number(left), isinstance(operator, ast.And)
                if not isinstance(first, str) and bool(first) != is_and:
                    return first
                rest = self._number(ast.BoolOp(operator, others) if others[1:] else others[0])
                branches = f"{_text(rest)} a" if is_and else f"a {_text(rest)}"
                return _instantiate(f"(if (ne a 0.0) {branches})", [first]) if isinstance(first, str) else rest
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                return f"(bool_to_float {truth})" if isinstance(truth := self._truth(node), str) else truth
            case ast.Call():
                return self._call(node)
        raise self._unsupported(node)

    def _truth(self, node: ast.expr) -> Truth:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return f"(not {truth})" if isinstance(truth := self._truth(operand), str) else not truth
            case ast.BoolOp(op=operator, values=values):
                return _all_or_any(isinstance(operator, ast.And), map(self._truth, values))
            case ast.Compare(left=left, ops=operators, comparators=others):
                if not all(type(operator) in COMPARISONS for operator in operators):
                    raise self._unsupported(node)
                sides = [self._number(side) for side in (left, *others)]
                return _all_or_any(True, map(_compare, operators, sides, sides[1:]))
        return _compare(ast.NotEq(), self._number(node), 0)

    def _call(self, call: ast.Call) -> Number:
        name = call.func
        if not isinstance(name, ast.Name | ast.Attribute) or (
            isinstance(name, ast.Name) and self.source.is_local(name.id)
        ):
            raise self._unsupported(call)
        callee = self.source.callee(name)
        if isinstance(callee, PythonSource):
            return self._call_python(call, callee)
        for known, count in FUNCTIONS if not call.keywords else ():
            if callee is known and count == len(call.args):
                return _apply(known, *map(self._number, call.args))
            if callee is known and known in (min, max) and len(call.args) > count:
                return functools.reduce(functools.partial(_apply, known), map(self._number, call.args))
        raise self._unsupported(call)

    def _call_python(self, call: ast.Call, callee: PythonSource) -> Number:
        try:
            bound = callee.signature.bind(*call.args, **{str(word.arg): word.value for word in call.keywords})
        except TypeError as cause:
            raise self.source.error(call, str(cause)) from None
        bound.apply_defaults()
        operands = [
            self._number(value) if isinstance(value, ast.expr) else self._as_number(value, call)
            for value in bound.arguments.values()
        ]
        name, constant = self.definitions.specialise(callee, list(map(_constant, operands)))
        return f"({name} {' '.join(map(_text, operands))})" if constant is None else constant
