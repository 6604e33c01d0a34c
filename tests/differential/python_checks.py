"""Compares a decorated function with its undecorated self, and its gradient with finite differences."""

import copy
import dataclasses
import itertools
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from generator.python.function import WITH_SLOPES

import ksc

sys.path.append(str(Path(__file__).parents[1] / "python"))
from comparing import interpret

VALUE_TOLERANCE = 1e-9
SLOPE_TOLERANCE = 1e-5
_STEP = 1e-6
_LARGEST = 1e6
# Limits of the subset that only the sizes at run time can show.
_LATE_REFUSALS = re.compile("must not be empty; test|must run at least once|an axis stretches only if")

Run = Callable[..., object]  # Of a function and its arguments.


class Verdict(NamedTuple):
    outcome: str
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.outcome.startswith("fault")


AGREES = Verdict("agree in value and gradient")
AT_A_KINK = Verdict("agree in value, and are near a kink")
RAISES = Verdict("raise as Python does")
SENSITIVE = Verdict("skipped: too sensitive to rounding")
UNUSABLE = Verdict("skipped: Python overflows or fails")


def compiled(function: Callable, *arguments: object) -> object:
    return ksc.function(function)(*arguments)


def _parts(value: object) -> Iterator[object]:
    """Its classes, keys and lengths as text, and its numbers as arrays."""
    if dataclasses.is_dataclass(value) or isinstance(value, dict):
        fields = value if isinstance(value, dict) else vars(value)
        yield f"{type(value).__name__} of {list(fields)}"
        yield from _parts(list(fields.values()))
    elif isinstance(value, tuple | list):
        yield f"{type(value).__name__} of {len(value)}"
        yield from itertools.chain.from_iterable(map(_parts, value))
    else:
        yield "None" if value is None else np.asarray(value)


def _numbers(value: object) -> np.ndarray:
    return np.concatenate([[], *(part.ravel() for part in _parts(value) if not isinstance(part, str))])


def is_same(found: object, expected: object, tolerance: float = VALUE_TOLERANCE) -> bool:
    scale = np.abs(_numbers(expected)).max(initial=1)
    for a, b in itertools.zip_longest(_parts(found), _parts(expected), fillvalue=""):
        if isinstance(a, str) or isinstance(b, str):
            if not (type(a) is type(b) and a == b):
                return False
            continue
        # An int is widened where another path gives a float.
        is_widened = (a.dtype.kind, b.dtype.kind, b.ndim) == ("f", "i", 0)
        if a.shape != b.shape or not (a.dtype.kind == b.dtype.kind or is_widened):
            return False
        if not np.all(np.abs(a * 1.0 - b) <= tolerance * scale):
            return False
    return True


def _moved(value: object, change: Callable[[tuple], object]) -> object:
    """With a change of the right shape added to each float."""
    if dataclasses.is_dataclass(value):
        return type(value)(*_moved(list(vars(value).values()), change))
    if isinstance(value, tuple | list):
        return type(value)(_moved(part, change) for part in value)
    return value + change(np.shape(value)) if np.asarray(value).dtype.kind == "f" else value


def _along(arguments: tuple, distance: float, direction: int = 0) -> tuple:
    rng = np.random.default_rng(direction)
    return _moved(arguments, lambda shape: distance * rng.normal(size=shape or None))


def _python(function: Callable, arguments: tuple) -> object:
    """Its result, or its exception."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*copy.deepcopy(arguments))
        except Exception as error:
            return error


def _is_sensitive(function: Callable, arguments: tuple, expected: object) -> bool:
    nearby = (_python(function, _along(arguments, 1e-14, direction)) for direction in range(8))
    return any(isinstance(each, Exception) or not is_same(each, expected, VALUE_TOLERANCE / 10) for each in nearby)


def _is_translated(function: Callable, arguments: tuple) -> bool:
    try:
        ksc.function(function).source(*arguments)
    except ksc.Error:
        return False
    return True


def _verdict_on(error: Exception, stage: str, function: Callable, arguments: tuple) -> Verdict:
    """For an error that Python does not make."""
    text = str(error)
    if not isinstance(error, ksc.Error):
        return Verdict(f"fault: a traceback from the {stage}", "".join(traceback.format_exception(error)[-4:]))
    # A subclass, such as an IndexError, claims that Python would fail too.
    is_early = type(error) is ksc.Error and not _is_translated(function, arguments)
    place = re.match(r"\S+\.py:\d+:\d+: (?:error: )?(.*)", text)
    if place and (is_early or _LATE_REFUSALS.search(text)):
        reason = re.sub(r" `\w+`|(, at|, after) \S+| \([\d?, ]*\)", "", place[1].partition(";")[0])
        return Verdict(f"refused: {reason}", text)
    return Verdict(f"fault: an error from the {stage}", text)


def gradient_of(function: Callable) -> Callable:
    return ksc.grad(lambda x, a, s, r, rows, k, p: 1.0 * function(x, a, s, r, rows, k, p)[0], WITH_SLOPES)


def _check_gradient(function: Callable, arguments: tuple, gradient: object) -> Verdict:
    floats = tuple(arguments[k] for k in WITH_SLOPES)
    if not is_same(_moved(gradient, np.zeros), floats, np.inf):
        return Verdict("fault: the gradient has another structure, or a NaN", repr(gradient))
    terms = _numbers(gradient) * (_numbers(_along(floats, 1.0)) - _numbers(floats))
    results = [_python(function, _along(arguments, k * _STEP)) for k in range(-2, 3)]
    if any(isinstance(each, Exception) for each in results):
        return AT_A_KINK
    values = np.array([each[0] for each in results], float)
    slopes = np.diff(values) / _STEP
    central = slopes[1:3].mean()
    allowed = SLOPE_TOLERANCE * max(1, abs(central)) + 1e-8 * abs(values[2])
    if abs(terms.sum() - central) <= allowed:
        return AGREES
    # The slopes of a smooth function change evenly from step to step.
    if np.abs(np.diff(slopes, 2)).max() > allowed / 2:
        return AT_A_KINK
    return Verdict("fault: the gradient differs", f"{terms.sum()} along a direction, but differences give {central}")


def examine(function: Callable, arguments: tuple, run: Run = interpret) -> Verdict:
    expected = _python(function, arguments)
    is_planted = isinstance(expected, Exception) and str(expected) == "planted"
    if not is_planted and not (isinstance(expected, tuple) and np.all(np.abs(_numbers(expected)) < _LARGEST)):
        return UNUSABLE._replace(detail=repr(expected)[:80])
    try:
        found = run(function, *arguments)
    except Exception as error:
        is_right = is_planted and isinstance(error, ksc.Error) and "planted" in str(error).partition("\n")[0]
        return RAISES if is_right else _verdict_on(error, "value", function, arguments)
    if is_planted:
        return Verdict("fault: an exception is lost", repr(expected))
    if not is_same(found, expected):
        verdict = Verdict("fault: the value differs", f"{found!r}\nbut Python gives\n{expected!r}")
        return SENSITIVE if _is_sensitive(function, arguments, expected) else verdict
    try:
        gradient = run(gradient_of(function), *arguments)
    except Exception as error:
        return _verdict_on(error, "gradient", gradient_of(function), arguments)
    return _check_gradient(function, arguments, gradient)


def examine_compiled(functions: list[Callable], arguments: list[tuple]) -> list[Verdict]:
    """Compiles them all as one function, or each alone if that fails."""
    pairs = tuple((function, gradient_of(function)) for function in functions)

    def together(arguments):
        results = ()
        for (function, gradient), own in zip(pairs, arguments):
            results += ((function(*own), gradient(*own)),)
        return results

    try:
        results = compiled(together, tuple(arguments))
    except ksc.Error as error:
        alone = [examine(function, own, compiled) for function, own in zip(functions, arguments)]
        is_explained = any(verdict.is_fault for verdict in alone)
        return alone if is_explained else [Verdict("fault: the batch fails", str(error)), *alone[1:]]
    return [
        examine(function, own, lambda asked, *_, function=function, result=result: result[asked is not function])
        for function, own, result in zip(functions, arguments, results)
    ]
