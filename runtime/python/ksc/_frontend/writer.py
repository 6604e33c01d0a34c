"""Writes a program as Knossos, and marks where each part of it came from."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ksc._frontend.code import Bind, Block, Branch, Call, Check, Code, Definition, Fault, Lam, Loop, Name, packed
from ksc._frontend.prune import Pruner
from ksc._frontend.source import Site
from ksc._frontend.text import Mark, Text

_RESERVED = {
    "def", "edef", "rule", "let", "if", "assert", "call", "tuple", "lam", "Integer", "Float", "Vec", "Lam", "String",
    "true", "false",
}  # fmt: skip
_LINEAR_ALGEBRA = {
    "identity", "diagonal", "trace", "outer", "cross", "norm", "solve", "inverse", "det", "log_abs_det", "cholesky",
    "solve_lower", "solve_upper", "eigh",
}  # fmt: skip
_CALLED = re.compile(r"\(([^\s()]+)(?= [^:])")
_MARK = re.compile("\0(\\d+)\0")
_WIDTH = 100
FOREIGN = "\1"  # Comes before the name of a module's function, to tell it from a built-in one.


class _At(NamedTuple):
    """The code of a binding, put in the place of its one use."""

    code: Code
    site: Site


@functools.cache
def _library() -> dict[str, str]:
    """The definitions of each name in numpy.ks, with their comments."""
    library: dict[str, str] = {}
    for paragraph in (Path(__file__).parent / "library" / "numpy.ks").read_text().split("\n\n"):
        for text, name in re.findall(r"^((?:;.*\n)*\(def (\S+).*(?:\n .*)*)", paragraph, re.MULTILINE):
            library[name] = f"{library.get(name, '')}{text}\n"
    return library


def _children(code: Code) -> Sequence[Code]:
    match code:
        case Bind():
            return [code.code]
        case Check():
            return [code.condition]
        case tuple():
            return code
        case Block():
            return [*code.statements, *code.results]
        case Lam():
            return [code.body]
        case Branch():
            return [code.condition, code.then, code.otherwise]
        case Loop():
            return [code.limit, code.body, *code.initial]
        case Call():
            return code.arguments
    return ()


def _names_read(code: Code) -> Iterator[Name]:
    stack = [code]
    while stack:
        code = stack.pop()
        if isinstance(code, Name):
            yield code
        stack += _children(code)


def _width(text: str) -> int:
    return len(_MARK.sub("", text))


def _indented(text: str, amount: int) -> str:
    return text.replace("\n", "\n" + " " * amount)


def _headed(head: str, body: str) -> str:
    """A body of several lines starts below its head."""
    return f"({head} {body})" if "\n" not in body else f"({head}" + _indented(f"\n{body})", 2)


def _form(*parts: str) -> str:
    """On one line if that is short, and else with a line for each operand but the first."""
    line = f"({' '.join(parts)})"
    if ("\n" not in line and _width(line) <= _WIDTH) or len(parts) < 3 or _width(line) < 12 * len(parts):
        return line
    return "(" + _indented("\n".join([" ".join(parts[:2]), *parts[2:]]), 2) + ")"


class _Writer:
    def __init__(self, entry: Definition, name: str) -> None:
        self.pruner = Pruner()
        self.pruner.program(entry)
        self.uses = Counter(name for body in self.pruner.bodies.values() for name in _names_read(body))
        self.origins: list[Site | Fault] = []
        self.functions = {each: f"py_{each.hint}'{k}" if k else name for k, each in enumerate(self.pruner.bodies)}
        self.spellings: dict[Name, str] = {}
        self.counts: Counter[str] = Counter()
        self.called = {"iterate", "while"}

    def spell(self, name: Name) -> str:
        if name not in self.spellings:
            hint = re.sub(r"\W+", "_", name.hint).strip("_") or name.stem
            self.counts[hint] += 1
            is_plain = self.counts[hint] == 1 and hint not in _RESERVED and not hint[0].isdigit()
            self.spellings[name] = hint if is_plain else f"{hint}'{self.counts[hint]}"
        return self.spellings[name]

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        """The names that are bound inside are free again afterwards."""
        around = dict(self.spellings), Counter(self.counts)
        yield
        self.spellings, self.counts = around

    def mark(self, origin: Site | Fault) -> str:
        self.origins.append(origin)
        return f"\0{len(self.origins) - 1}\0"

    def pattern(self, names: Sequence[Name]) -> str:
        return self.spell(names[0]) if len(names) == 1 else f"({' '.join(map(self.spell, names))})"

    def definitions(self) -> Iterator[str]:
        rules = {rule: (mode, owner) for owner in self.pruner.bodies for mode, rule in owner.rules.items()}
        for definition, body in self.pruner.bodies.items():
            self.spellings, self.counts = {}, Counter()
            parameters = [*definition.parameters, *self.pruner.captured[definition]]
            declared = " ".join(f"({self.spell(each)} : {each.type})" for each in parameters)
            name = f"[{rules[definition][0]} {self.functions[rules[definition][1]]}]" if definition in rules else ""
            name = name or self.functions[definition]
            head = f"{self.mark(definition.site)}(def {name} {definition.result} ({declared})"
            yield head + _indented(f"\n{self.block(body)})", 2)

    def _absorb(self, code: Code, earlier: list[Bind | Check], site: Site | None) -> Code:
        """Moves in the bindings just before that only it reads, so the order of evaluation stays."""
        last = earlier[-1] if earlier else None
        match code:
            case Name() if isinstance(last, Bind) and last.names == [code] and self.uses[code] == 1:
                is_plain = isinstance(last.code, str) or not any(map(_has_block, _children(last.code)))
                if site is None or (not code.hint and is_plain and last.site.place == site.place):
                    earlier.pop()
                    return _At(last.code, last.site)
            case tuple():
                return tuple(reversed([self._absorb(part, earlier, site) for part in reversed(code)]))
            case Branch():
                return Branch(self._absorb(code.condition, earlier, site), code.then, code.otherwise)
        return code

    def block(self, block: Block) -> str:
        statements: list[Bind | Check] = []
        for each in block.statements:
            if isinstance(each, Bind):
                statements.append(each._replace(code=self._absorb(each.code, statements, each.site)))
            else:
                statements.append(each._replace(condition=self._absorb(each.condition, statements, each.fault.site)))
        last = statements[-1] if statements else None
        if isinstance(last, Bind) and last.names == block.results:
            result = _At(last.code, last.site)
            statements.pop()
        else:
            site = last.site if isinstance(last, Bind) else None
            result = self._absorb(packed(block.results), statements, site)

        lines, bindings = [], []
        for statement in [*statements, None]:
            if isinstance(statement, Bind):
                code = self.code(_At(statement.code, statement.site))
                bindings.append(_headed(self.pattern(statement.names), code))
                continue
            if bindings:
                lines.append(f"(let {_indented(bindings[0], 5)}" if len(bindings) == 1 else _let(bindings))
                bindings = []
            if statement:
                lines.append(f"{self.mark(statement.fault)}(assert {self.code(statement.condition)}")
        indent = 2 if lines else 0
        return "\n".join([*lines, " " * indent + _indented(self.code(result), indent)]) + ")" * len(lines)

    def lam(self, pattern: str, body: Block) -> str:
        return _headed(f"lam {pattern}", self.block(body))

    def code(self, code: Code) -> str:
        match code:
            case str():
                return code
            case Name():
                return self.spell(code)
            case _At():
                return self.mark(code.site) + self.code(code.code)
            case Block():
                with self.scope():
                    return self.block(code)
            case Lam():
                with self.scope():
                    return self.lam(self.pattern(code.parameters), code.body)
            case Branch(then=Block([], ["true"]), otherwise=Block([], ["false"])):
                return self.code(code.condition)
            case Branch():
                return _form("if", *map(self.code, _children(code)))
            case Call():
                return _form(self.functions[code.definition], *map(self.code, code.arguments))
            case Loop():
                initial = self.code(packed(code.initial))
                if code.counter is None:
                    return _form(
                        "while", *(self.code(Lam(code.state, each)) for each in (code.limit, code.body)), initial
                    )
                count = self.code(code.limit)
                with self.scope():
                    step = self.lam(f"({self.pattern(code.state)} {self.spell(code.counter)})", code.body)
                return _form("iterate", count, step, initial)
        self.called.add(code[0])
        parts = list(map(self.code, code))
        return f"({' '.join(parts)})" if isinstance(code[-1], Lam) else _form(*parts)


def _has_block(code: Code) -> bool:
    return isinstance(code, Lam | Block)


def _let(bindings: list[str]) -> str:
    return "(let (" + _indented("\n".join(bindings), 6) + ")"


def write(entry: Definition, name: str, imports: Sequence[str] = ()) -> Text:
    writer = _Writer(entry, name)
    own = "\n\n".join(writer.definitions())
    called, library = writer.called, _library()
    used: dict[str, str] = {}
    while wanted := sorted(called & library.keys() - used.keys()):
        used |= {each: library[each] for each in wanted}
        called.update(*(_CALLED.findall(library[each]) for each in wanted))
    imports = (*["linalg.ks"] * bool(called & _LINEAR_ALGEBRA), *imports)
    header = "".join(f'(import "{each}")\n' for each in imports)
    marks, lines = [], []
    for line in "\n".join(filter(None, [header, *used.values(), own.replace(FOREIGN, "")])).split("\n"):
        lines.append("")
        for k, piece in enumerate(_MARK.split(line)):
            if k % 2:
                marks.append(Mark(len(lines), len(lines[-1]) + 1, writer.origins[int(piece)]))
            else:
                lines[-1] += piece
    return Text("\n".join(lines) + "\n", name, tuple(marks), tuple(imports), frozenset(called))
