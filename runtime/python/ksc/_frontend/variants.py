"""The translations of one function: which of them serves a call, and how much of a call a new one takes for granted."""

import types
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ksc._error import Error
from ksc._frontend import boundary, program, source, translation
from ksc._frontend.boundary import SMALL, Policy, Splitter
from ksc._frontend.code import BOOL, INTEGER
from ksc._frontend.layouts import Fixed
from ksc._frontend.library import constants
from ksc._frontend.outside import Outside
from ksc._frontend.source import Site
from ksc._frontend.trace import Mismatch, NeedsConstant, Refusal
from ksc._frontend.translation import Signature, Translation
from ksc._function import Function

SPECIAL, GENERAL = Policy(SMALL, SMALL), Policy(0, 0)
# Each serves a few small sizes before the next takes over, and GENERAL after them.
_SPECIALISED = SPECIAL, Policy(0, SMALL)
_SIZES_FOR_EACH = 3
# For a function that is refused with less, as one is that is passed an `axis`, or a flag that picks its result.
_FALLBACKS = (
    SPECIAL,
    Policy(SMALL, SMALL, (BOOL,)),
    Policy(SMALL, SMALL, (INTEGER, BOOL)),
    Policy(64, 64, (INTEGER, BOOL)),
)
_MOST_KEPT = 256


class Call(NamedTuple):
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]


class Variant(NamedTuple):
    translation: Translation
    function: Function


def _keep(cache: dict[Any, Any], key: Any, value: Any) -> None:
    if len(cache) >= _MOST_KEPT:
        cache.clear()
    cache[key] = value


def _wrapped(function: Any) -> Any:
    names = ("_callee", "__func__", "func", "function", "forward")
    return next(filter(None, (getattr(function, name, None) for name in names)), None)


def site_of(*functions: Any) -> Site:
    """Where a fault is reported before any line has run: at the first of these that the user wrote."""
    for function in functions:
        while not isinstance(function, types.FunctionType) and (inner := _wrapped(function)):
            function = inner
        if isinstance(function, types.FunctionType) and not constants.is_from_a_library(function):
            return Site(*source.read(function.__code__))
    return Site(*source.read(site_of.__code__))


def _add_outside(translated: Translation, splitter: Splitter) -> bool:
    """Adds the leaves of the names from outside, unless one is no longer as it was translated."""
    leaves = []
    for read in translated.reads:
        try:
            value = read.get()
            if type(read.layout) is Fixed and value is read.layout.value:
                continue
            own = Splitter(read.policy)
            if own.split(value) != read.layout:
                return False
        except (LookupError, ValueError, AttributeError, Error):
            return False
        leaves += own.leaves
        splitter.dtypes = dict.fromkeys(own.dtypes, False) | splitter.dtypes
    splitter.leaves += boundary.beside(leaves, splitter.leaves)
    return True


class Variants:
    def __init__(self, callee: Any, title: str, stretches: bool = False) -> None:
        self.callee, self.title, self.stretches = callee, title, stretches
        self.made: dict[Signature, Variant] = {}
        self._policies: dict[Signature, Policy] = {}  # By the signature under SPECIAL.
        self._sizes_seen: Counter[tuple[Policy, Signature]] = Counter()

    def _split(self, policy: Policy, call: Call) -> tuple[Signature, Splitter]:
        splitter = Splitter(policy)
        layouts = tuple([splitter.split(value) for value in (*call.arguments, *call.keywords.values())])
        facts = splitter.widest_dtype(), splitter.may_reorder, self.stretches
        return Signature(layouts, tuple(call.keywords), *facts), splitter

    def translate(self, policy: Policy, call: Call, may_pass: bool) -> tuple[Policy, Translation]:
        """With that policy if it can. Unless it may pass them, the names from outside are all in the program."""
        site, tried, refusal = site_of(self.callee, *filter(callable, call.arguments)), set(), Refusal()
        for each in (policy, *_FALLBACKS):
            signature = self._split(each, call)[0]
            if signature in tried or (INTEGER in each.numbers and not isinstance(refusal, NeedsConstant | Mismatch)):
                continue
            tried.add(signature)
            # Arithmetic on constants is Python's, which a float that is passed gets only in 64 bits.
            for passes_floats in (True, False) if signature.dtype in (None, "float64") else (False,):
                outside = Outside(may_pass, passes_floats)
                try:
                    return each, translation.translate(self.callee, self.title, site, signature, outside)
                except Refusal as latest:
                    refusal = latest
                if not outside.passes_a_float:
                    break
        raise Error(*refusal.args) from refusal.__cause__

    def _choose_policy(self, call: Call) -> Policy:
        general = self._split(GENERAL, call)[0]
        for policy in _SPECIALISED:
            if self._split(policy, call)[0] in self.made:
                return policy
            if self._sizes_seen[policy, general] < _SIZES_FOR_EACH:
                _keep(self._sizes_seen, (policy, general), self._sizes_seen[policy, general] + 1)
                return policy
        return GENERAL

    def find(self, call: Call) -> tuple[Variant, list[Any]]:
        """What serves the call, and the leaves to pass it."""
        special, splitter = self._split(SPECIAL, call)
        known = self._policies.get(special)
        policy = known or self._choose_policy(call)
        signature, splitter = (special, splitter) if policy is SPECIAL else self._split(policy, call)
        variant = self.made.get(signature)
        if variant is None or not _add_outside(variant.translation, splitter):
            policy, translated = self.translate(policy, call, may_pass=True)
            signature, splitter = self._split(policy, call)
            if not _add_outside(translated, splitter):
                raise Error(
                    f"something that `{self.title}` reads from outside is new each time; pass it as an argument"
                )
            variant = Variant(translated, program.function_of(translated.text, translated.programs))
            _keep(self.made, signature, variant)
        if policy is not known:
            _keep(self._policies, special, policy)
        is_mixed = len(splitter.dtypes) > 1
        return variant, boundary.cast(splitter.leaves, splitter.widest_dtype() or "") if is_mixed else splitter.leaves

    def run(self, call: Call) -> Any:
        (translated, function), leaves = self.find(call)
        results = function._call(leaves, {})
        return boundary.assemble(translated.result, iter(results if type(results) is tuple else [results]))
