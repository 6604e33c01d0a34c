"""Python functions, compiled."""

import functools
import inspect
import os
import types
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast

from ksc._callee import Callee, is_being_traced
from ksc._error import Error
from ksc._frontend import boundary, calls, program, rules, source, translation, values
from ksc._frontend.boundary import SMALL, Policy, Splitter
from ksc._frontend.code import BOOL, INTEGER
from ksc._frontend.layouts import Fixed
from ksc._frontend.library import constants
from ksc._frontend.outside import Outside
from ksc._frontend.source import Site
from ksc._frontend.trace import Mismatch, NeedsConstant, Refusal, Unstretched, current
from ksc._frontend.translation import Signature, Translation
from ksc._function import Backend, Function

P = ParamSpec("P")
R = TypeVar("R")
Rule = TypeVar("Rule", bound=Callable[..., Any])

# Each is used for a few sizes before the next takes over.
_POLICIES = Policy(SMALL, SMALL), Policy(0, SMALL), Policy(0, 0)
_SIZES_FOR_EACH = 3
# For a function that needs more to be known, as one does that is passed an `axis`, or a flag that picks its result.
_FALLBACKS = (
    _POLICIES[0],
    Policy(SMALL, SMALL, (BOOL,)),
    Policy(SMALL, SMALL, (INTEGER, BOOL)),
    Policy(64, 64, (INTEGER, BOOL)),
)
_MOST_KEPT = 256


class _Variant(NamedTuple):
    translation: Translation
    function: Function


def _split(policy: Policy, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[Signature, Splitter]:
    splitter = Splitter(policy)
    layouts = tuple([splitter.split(value) for value in (*arguments, *keywords.values())])
    return Signature(layouts, tuple(keywords), splitter.widest_dtype(), splitter.may_reorder), splitter


def _keep(cache: dict[Any, Any], key: Any, value: Any) -> None:
    if len(cache) >= _MOST_KEPT:
        cache.clear()
    cache[key] = value


def site_of(*functions: Any) -> Site:
    """Where a fault is reported before any line has run: at the first of these that the user wrote."""
    for function in functions:
        while not isinstance(function, types.FunctionType) and (inner := _inner(function)):
            function = inner
        if isinstance(function, types.FunctionType) and not constants.is_from_a_library(function):
            return Site(*source.read(function.__code__))
    return Site(*source.read(site_of.__code__))


def _inner(function: Any) -> Any:
    names = ("_callee", "__func__", "func", "function", "forward")
    return next(filter(None, (getattr(function, name, None) for name in names)), None)


class PythonFunction(Callee, calls.Translatable, Generic[P, R]):
    """What `function`, `grad` and the other forms make. It is compiled when it is first called, for those types."""

    __module__ = "ksc"

    def __init__(self, callee: Any, title: str) -> None:
        super().__init__()
        self._callee, self._title = callee, title
        self._rules: dict[str, Any] = {}
        self._policies: dict[Signature, Policy] = {}
        self._variants: dict[Signature, _Variant] = {}
        self._stretches = False
        self._sizes_seen: Counter[tuple[Policy, Signature]] = Counter()

    def __call__(self, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        if is_being_traced():
            from ksc._torch import structures

            return cast(R, structures.call(self._key, arguments, keywords))
        return cast(R, self._call(arguments, keywords))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    @property
    def python(self) -> Callable[P, R]:
        """The undecorated function."""
        if isinstance(self._callee, values.Function):
            raise AttributeError(f"`{self._title}` exists only compiled")
        return self._callee  # type: ignore[no-any-return]

    def vjp(self, rule: Rule) -> Rule:
        """Reverse mode will call `rule(*arguments, d_result)`, which gives the slope by each argument."""
        self._rules = self._rules | {"rev": rule}
        return rule

    def jvp(self, rule: Rule) -> Rule:
        """Forward mode will call `rule(*arguments, *tangents)`, which gives the tangent of the result."""
        self._rules = self._rules | {"fwd": rule}
        return rule

    def source(self, /, *arguments: P.args, **keywords: P.kwargs) -> str:
        """The Knossos program for such arguments."""
        return self._standalone(_POLICIES[0], arguments, keywords)[0].text.text

    def explain(self, /, *arguments: Any, backend: Backend = "cpp", **keywords: Any) -> str:
        """How each loop is compiled for such arguments, by Python's lines."""
        variant, leaves = self._find(arguments, keywords)
        return program.relocate_report(variant.translation.text, variant.function.explain(*leaves, backend=backend))

    def build(self, path: str | os.PathLike[str], /, *arguments: P.args, **keywords: P.kwargs) -> None:
        """Writes a C++ header, a CUDA header or a library for C, for arguments of such types and of any size."""
        code, signature = self._standalone(_POLICIES[-1], arguments, keywords)
        export = f"{code.text.entry}={translation.identifier(self._title)}"
        code.command("build", "-o", str(Path(path).absolute()), "--export", export, _width(signature))

    def _as_value(self) -> values.Function:
        outside = current().outside
        written = outside.fields(self, "_rules")
        return rules.Ruled(self._callee, written) if written else calls.resolve(self._callee)

    def _translate(
        self, policy: Policy, arguments: Sequence[Any], keywords: Mapping[str, Any], may_pass: bool
    ) -> tuple[Policy, Signature, Translation]:
        site, tried, refusal = site_of(self._callee, *filter(callable, arguments)), set(), Refusal()
        for each in (policy, *_FALLBACKS):
            signature = _split(each, arguments, keywords)[0]
            if signature in tried or (INTEGER in each.numbers and not isinstance(refusal, NeedsConstant | Mismatch)):
                continue
            tried.add(signature)
            # Arithmetic on constants is Python's, which a float that is passed gets only in 64 bits.
            for passes_floats in (True, False) if may_pass and signature.dtype in (None, "float64") else (False,):
                outside = Outside(may_pass, passes_floats)
                try:
                    return (
                        each,
                        signature,
                        translation.translate(self, self._title, site, signature, outside, self._stretches),
                    )
                except Refusal as latest:
                    refusal = latest
                if not outside.passes_a_float:
                    break
        raise Error(*refusal.args)

    def _standalone(
        self, policy: Policy, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[program.PythonProgram, Signature]:
        _, signature, translated = self._translate(policy, arguments, keywords, may_pass=False)
        return program.PythonProgram(translated.text, translated.programs), signature

    def _choose_policy(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Policy:
        general = _split(_POLICIES[-1], arguments, keywords)[0]
        for policy in _POLICIES[:-1]:
            if _split(policy, arguments, keywords)[0] in self._variants:
                return policy
            if self._sizes_seen[policy, general] < _SIZES_FOR_EACH:
                self._sizes_seen[policy, general] += 1
                return policy
        return _POLICIES[-1]

    def _add_outside(self, translated: Translation, splitter: Splitter) -> bool:
        """Adds the leaves of the names from outside, unless one is no longer as it was translated."""
        leaves = []
        for read in translated.reads:
            try:
                value = read.get()
                if type(read.layout) is Fixed and value is read.layout.value:
                    continue
                own = Splitter(read.policy)
                is_same = own.split(value) == read.layout
            except (KeyError, ValueError, AttributeError, Error):
                return False
            if not is_same:
                return False
            leaves += own.leaves
            splitter.dtypes = dict.fromkeys(own.dtypes, False) | splitter.dtypes
        splitter.leaves += boundary.beside(leaves, splitter.leaves)
        return True

    def _find(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[_Variant, list[Any]]:
        """What serves this call, and the leaves to pass it."""
        first, splitter = _split(_POLICIES[0], arguments, keywords)
        policy, signature = self._policies.get(first) or self._choose_policy(arguments, keywords), first
        if policy is not _POLICIES[0]:
            signature, splitter = _split(policy, arguments, keywords)
        variant = self._variants.get(signature)
        if variant is None or not self._add_outside(variant.translation, splitter):
            policy, signature, translated = self._translate(policy, arguments, keywords, may_pass=True)
            variant = _Variant(translated, program.function_of(translated.text, translated.programs))
            _keep(self._variants, signature, variant)
            splitter = _split(policy, arguments, keywords)[1]
            if not self._add_outside(translated, splitter):
                raise Error(
                    f"something that `{self._title}` reads from outside is different each time; pass it as an argument"
                )
        if first not in self._policies or self._policies[first] is not policy:
            _keep(self._policies, first, policy)
        is_mixed = len(splitter.dtypes) > 1
        return variant, boundary.cast(splitter.leaves, splitter.widest_dtype() or "") if is_mixed else splitter.leaves

    def _call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        (translated, function), leaves = self._find(arguments, keywords)
        try:
            results = function._call(leaves, {})
        except Unstretched:
            if self._stretches:
                raise
            self._stretches, self._variants = True, {}
        else:
            return boundary.assemble(translated.result, iter(results if type(results) is tuple else [results]))
        return self._call(arguments, keywords)

    def __repr__(self) -> str:
        return f"<ksc.PythonFunction {self._title}>"

    def __reduce__(self) -> Any:
        if recipe := getattr(self, "_recipe", None):
            return recipe
        found: Any = inspect.getmodule(self._callee)
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        return self.__qualname__ if found is self else (function, (self._callee,))  # type: ignore[attr-defined]


def _width(signature: Signature) -> str:
    return f"--float={64 if signature.dtype in (None, 'float64') else 32}"


def title_of(function: Any) -> str:
    title = getattr(function, "_title", None) if isinstance(function, PythonFunction) else None
    return title or str(getattr(function, "__name__", "function")).strip("<>")


def function(python: Callable[P, R]) -> PythonFunction[P, R]:
    """Compiles a function that is written in Python and NumPy. It means what it did, or is refused at its line."""
    if isinstance(python, PythonFunction):
        return python
    if not callable(python):
        raise Error(f"ksc.function takes a function, not {python!r}")
    site_of(python)  # Its source is read now, while the file is as Python saw it.
    compiled: PythonFunction[P, R] = PythonFunction(python, title_of(python))
    functools.update_wrapper(compiled, python, updated=())
    return compiled
