"""Makes a failing program smaller, by replacing its expressions with simpler ones of the same type, and a nest's
lengths with shorter ones."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from checks import Finding
from generator import Program
from generator.expression import Expression, simplest
from generator.nests import Nest
from ks_types import fits

# Each try may cost a C++ compile.
REPLACEMENTS_PER_EXPRESSION = 4


def descendants(expression: Expression, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Expression]]:
    yield path, expression
    for k, child in enumerate(expression.children):
        yield from descendants(child, (*path, k))


def replaced(expression: Expression, path: tuple[int, ...], replacement: Expression) -> Expression:
    if not path:
        return replacement
    children = list(expression.children)
    children[path[0]] = replaced(children[path[0]], path[1:], replacement)
    return replace(expression, children=tuple(children))


def replacements(expression: Expression) -> list[Expression]:
    """A constant, then the nearest expressions inside it. Those that leave their scope are for the test to refuse."""
    inner = sorted(descendants(expression), key=lambda found: len(found[0]))[1:]
    candidates = [simplest(expression.type)] + [e for _, e in inner if e.type and fits(e.type, expression.type)]
    return [e for e in candidates if len(str(e)) < len(str(expression))][:REPLACEMENTS_PER_EXPRESSION]


def shorter_nests(nest: Nest, tried: set) -> Iterator[Nest]:
    """No length becomes 0, since a nest may divide by one that was positive."""
    call = nest.subject().call
    for name, length in sorted(nest.lengths.items(), key=lambda item: -item[1]):
        for shorter in (2, length // 2, length * 3 // 4):
            if 0 < shorter < length and (name, shorter) not in tried:
                tried.add((name, shorter))
                candidate = replace(nest, lengths=nest.lengths | {name: shorter})
                if candidate.subject().call != call:
                    yield candidate


def smaller_programs(program: Program | Nest, tried: set) -> Iterator[Program | Nest]:
    """Largest expressions first, since they promise the most. Adds to `tried` and skips what is in it."""
    if isinstance(program, Nest):
        yield from shorter_nests(program, tried)
    places = [
        (name, k, path, expression)
        for name in program.reachable()
        for k, declaration in enumerate(program.declarations[name])
        for path, expression in descendants(declaration)
        if expression.type and expression.children
    ]
    for name, k, path, expression in sorted(places, key=lambda place: -len(str(place[3]))):
        for replacement in replacements(expression):
            attempt = (name, k, path, str(replacement))
            if attempt not in tried:
                tried.add(attempt)
                declarations = list(program.declarations[name])
                declarations[k] = replaced(declarations[k], path, replacement)
                yield replace(program, declarations=program.declarations | {name: tuple(declarations)})


def shrink(
    program: Program | Nest, finding: Finding, reproduce: Callable, seconds: float
) -> tuple[Program | Nest, Finding]:
    """The smallest program found in that time, with its finding. `reproduce` gives a program's finding, or None."""
    deadline = time.monotonic() + seconds
    tried = set()
    candidates = smaller_programs(program, tried)
    while time.monotonic() < deadline and (candidate := next(candidates, None)):
        if found := reproduce(candidate):
            program, finding = candidate, found
            candidates = smaller_programs(program, tried)
    return program, finding
