"""Lets a generator write plain text, and still give the shrinker typed expressions.

A mark is a pair of braces, which the language does not use, around a code for the type and the expression.
"""

import re

from ks_types import BOOL, FLOAT, INTEGER, Opaque, Type, vec

from generator.expression import Expression, form


def integer(text: str) -> str:
    return f"{{I{text}}}"


def boolean(text: str) -> str:
    return f"{{B{text}}}"


def real(text: str, rank: int = 0) -> str:
    """A Float inside that many Vecs."""
    return f"{{{rank}{text}}}"


def like(simplest: str, text: str) -> str:
    """An expression of any type, which may shrink to `simplest`."""
    return f"{{<{simplest}>{text}}}"


def nested(rank: int) -> Type:
    return vec(nested(rank - 1)) if rank else FLOAT


def type_of(code: str) -> Type:
    if code[0] == "<":
        return Opaque(code[1:-1])
    return {"I": INTEGER, "B": BOOL}.get(code) or nested(int(code))


def parse(text: str) -> Expression:
    tokens = iter(re.findall(r"\{<[^>]*>|\{.|\}|[^{}]+", text))

    def rest(type_: Type | None) -> Expression:
        template, children = "", []
        while (token := next(tokens, "}")) != "}":
            if token[0] == "{":
                children.append(rest(type_of(token[1:])))
            template += "{}" if token[0] == "{" else token
        return children[0] if template == "{}" and type_ else form(type_, template, *children)

    return rest(None)
