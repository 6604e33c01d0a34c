"""Programs, from text or from a file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, cast

from ksc._callee import Traced, is_being_traced
from ksc._compiler import Options, Program
from ksc._error import Error, MissingFunction
from ksc._function import Backend, Function
from ksc._registry import register

StrPath = str | os.PathLike[str]
Checkpoint = Literal["auto", "store", "recompute"]


class Module:
    """A checked program. `m.f` is a function that it defines, and `m["[grad f]"]` is any name of the language."""

    __module__ = "ksc"

    def __init__(self, program: Program) -> None:
        self.__program = program
        self.__key = register(self)
        self.__functions: dict[str, Function] = {}
        for description in program.functions():
            function = self.__functions[description["name"]] = Function(program, description["name"])
            vars(self).setdefault(description["identifier"], function)

    def __getitem__(self, name: str) -> Function:
        if is_being_traced():
            return cast(Function, Traced(self.__key, name))
        if not isinstance(name, str) or not name:
            raise Error(f"{name!r} is not the name of a function")
        if name not in self.__functions:
            self.__functions[name] = Function(self.__program, name)
        return self.__functions[name]

    def __getattr__(self, name: str) -> Function:
        # Python and its tools probe for such names.
        if name.startswith("_"):
            raise MissingFunction(f"the program defines no `{name}`")
        try:
            return self[name]
        except Error as error:
            raise MissingFunction(*error.args) from None

    def explain(self, *names: str, backend: Backend = "cpp") -> str:
        """The reports of `Function.explain` for these names, or else for each function that it defines."""
        names = names or tuple(description["name"] for description in self.__program.functions())
        return "\n".join(f"== {name}\n{self[name].explain(backend=backend)}" for name in names)

    def __repr__(self) -> str:
        return f"<ksc.Module {self.__program.path}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__program.to_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        Module.__init__(self, Program.from_state(state))


def _options(
    strict_float: bool, checkpoint: Checkpoint, include: Iterable[StrPath] | StrPath, debug_nans: bool
) -> Options:
    if checkpoint not in ("auto", "store", "recompute"):
        raise Error(f"`checkpoint` must be 'auto', 'store' or 'recompute', not {checkpoint!r}")
    headers = [include] if isinstance(include, str | os.PathLike) else include
    return Options(
        bool(strict_float), checkpoint, tuple(str(Path(header).absolute()) for header in headers), bool(debug_nans)
    )


def compile(
    source: str,
    *,
    strict_float: bool = False,
    checkpoint: Checkpoint = "auto",
    include: Iterable[StrPath] = (),
    debug_nans: bool = False,
) -> Module:
    """Checks a program. Its imports start from the current folder, and the options are the command line's."""
    if not isinstance(source, str):
        raise Error(f"`source` must be a str, not {type(source).__name__}; ksc.load reads a file")
    text = source.encode(errors="surrogatepass")
    return Module(Program.read("<source>", text, _options(strict_float, checkpoint, include, debug_nans)))


def load(
    path: StrPath,
    *,
    strict_float: bool = False,
    checkpoint: Checkpoint = "auto",
    include: Iterable[StrPath] = (),
    debug_nans: bool = False,
) -> Module:
    """As `compile`, for a .ks file."""
    file = Path(path).absolute()
    try:
        text = file.read_bytes()
    except OSError as cause:
        raise Error(f"cannot read `{path}`: {cause.strerror}") from None
    return Module(Program.read(str(file), text, _options(strict_float, checkpoint, include, debug_nans)))
