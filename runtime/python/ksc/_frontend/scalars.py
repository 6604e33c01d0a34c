"""Python's arithmetic on numbers. Each function takes constants too, and Python itself works those out."""

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

from ksc._frontend import heap
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Check, Code, Fault, Type
from ksc._frontend.trace import Mismatch, NeedsConstant, current, emit, fail, refuse
from ksc._frontend.values import UNBOUND, Array, Choice, Maybe, Scalar, Size, Value, kind_of, literal, noun, widest

Binary = Callable[[Value, Value], Value]
# A constant factor from here up marks a hash or a generator of random numbers, whose products wrap and change sign.
_HASHING = 2**16
_EXACT_INTS = 2**53  # A float of 64 bits holds every int up to this.


def require(condition: Value, kind: type[BaseException], message: str) -> None:
    """The rest of the block needs it."""
    if not isinstance(condition, Scalar):
        if not condition:
            fail(kind, message)
        return
    trace = current()
    if ("assert", condition.name) not in trace.scope.known:
        trace.scope.known["assert", condition.name] = []
        trace.scope.block.statements.append(Check(condition.name, Fault(kind, message, trace.site)))


def present(value: Value) -> Value:
    """For an operation that does not take None."""
    while isinstance(value, Maybe):
        if value.absent is UNBOUND:
            require(value.flag, UnboundLocalError, "this variable has no value here")
        elif value.absent is not None:
            require(value.flag, TypeError, "this is still the zero that it started as; start it as an array of zeros")
        else:
            require(value.flag, TypeError, "this is None")
        value = value.value
    if isinstance(value, Choice):
        refuse("this is not known when compiling; test it with `==`, and use a constant in each branch", Mismatch)
    return heap.fresh(value)


def number(value: Value) -> Value:
    """A number or a truth."""
    value = present(value)
    if isinstance(value, Array) and all(size == 1 for size in value.shape):
        tensor = heap.load(value.buffer)
        indices = value.locate([0] * value.ndim) if value.locate else [0] * value.ndim
        return Scalar(emit(Type(value.kind), "index", index_code(indices), tensor) if indices else tensor, True)
    if kind_of(value) is None:
        fail(TypeError, f"this is {noun(value)}, but must be a number")
    return value


def integer(value: Value) -> Size:
    """An index or a size."""
    value = number(value)
    if kind_of(value) == FLOAT:
        refuse("this is a float on at least one path, but must be an int; use `int(...)` or `//`")
    value = convert(value, INTEGER)
    return value if isinstance(value, Scalar) else int(value)


def constant(value: Value, what: str) -> Any:
    if isinstance(value, Scalar | Maybe | Array | Choice):
        refuse(
            f"{what} must be known when compiling; use a constant or an argument, or an `if` for each choice",
            NeedsConstant,
        )
    return value


def index_code(indices: Any) -> Code:
    return literal(indices[0]) if len(indices) == 1 else ("tuple", *map(literal, indices))


def is_numpy(value: Value) -> bool | None:
    return value.is_numpy if isinstance(value, Scalar) else isinstance(value, numpy.generic)


def _origin(*operands: Value) -> bool | None:
    origins = set(map(is_numpy, operands))
    return True if True in origins else None if None in origins else False


def bounds(value: Value) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Scalar) else (value, value)


def apply(kind: str, function: str, *operands: Value, low: float = -math.inf, high: float = math.inf) -> Scalar:
    """A function of the prelude or of numpy.ks."""
    for operand in operands:
        if type(operand) is int and not -(2**63) <= operand < 2**63:
            refuse(f"{operand} does not fit in 64 bits; write it as a float")
    return Scalar(emit(Type(kind), function, *map(literal, operands)), _origin(*operands), low, high)


def fold(function: Callable[..., Any], *operands: Value) -> Value:
    """Python's own result on constants, unless it has none that is real."""
    if not any(isinstance(operand, Scalar) for operand in operands):
        with contextlib.suppress(ArithmeticError, ValueError), numpy.errstate(all="ignore"):
            result = function(*operands)
            return result if kind_of(result) else None
    return None


def convert(value: Value, kind: str) -> Value:
    """As `float`, `int` and `bool` do."""
    source = kind_of(value)
    if source == kind:
        return value
    casts: dict[str, Any] = {FLOAT: float, INTEGER: int, BOOL: bool}
    if (folded := fold(casts[kind], value)) is not None:
        return folded
    if kind == BOOL:
        return compare("!=", value, 0)
    if source == BOOL:
        return apply(FLOAT, "bool_to_float", value) if kind == FLOAT else select(value, 1, 0)
    if kind == FLOAT and not isinstance(value, Scalar):
        return math.inf if value > 0 else -math.inf
    return apply(kind, "to_float" if kind == FLOAT else "to_integer", value)


def promote(*operands: Value, least: str = INTEGER) -> tuple[str, list[Value]]:
    kind = widest(least, *(kind_of(operand) or FLOAT for operand in operands))
    return kind, [convert(operand, kind) for operand in operands]


def of_floats(function: str, kind: str = FLOAT) -> Callable[..., Value]:
    return lambda *operands: apply(kind, function, *(convert(operand, FLOAT) for operand in operands))


def select(condition: Value, a: Value, b: Value) -> Value:
    kind, (a, b) = promote(a, b, least=BOOL)
    if not isinstance(condition, Scalar):
        return a if condition else b
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    limits = {"low": min(a_low, b_low), "high": max(a_high, b_high)} if kind == INTEGER else {}
    return apply(kind, "if", condition, a, b, **limits)


def _are_numpy_truths(*operands: Value) -> bool:
    if any(kind_of(operand) != BOOL for operand in operands):
        return False
    if (origin := _origin(*operands)) is None:
        refuse("this may be Python's bool or NumPy's, whose arithmetic differs; use `int(...)`, `or` or `not`")
    return origin


def _shifted(value: Value) -> tuple[Scalar | None, int]:
    return (value.shift or (value, 0)) if isinstance(value, Scalar) else (None, int(value))


def _plus_constant(value: Scalar, amount: int) -> Scalar:
    base, total = value.shift or (value, 0)
    total += amount
    if total == 0:
        return base
    result = apply(INTEGER, "+" if total > 0 else "-", base, abs(total))
    return Scalar(result.name, value.is_numpy, value.low + amount, value.high + amount, (base, total))


def add(a: Value, b: Value, function: str = "+") -> Value:
    if (folded := fold(operator.add, a, b)) is not None:
        return folded
    if _are_numpy_truths(a, b):
        return either(a, b)
    kind, (a, b) = promote(a, b)
    if kind == FLOAT:
        return apply(kind, function, a, b)
    if function == "+" and not (isinstance(a, Scalar) and isinstance(b, Scalar)):
        return _plus_constant(a, int(b)) if isinstance(a, Scalar) else _plus_constant(b, int(a))
    return apply(kind, function, a, b, low=bounds(a)[0] + bounds(b)[0], high=bounds(a)[1] + bounds(b)[1])


def subtract(a: Value, b: Value) -> Value:
    if _are_numpy_truths(a, b):
        fail(TypeError, "NumPy does not subtract bools; use `^`, or `.astype(int)`")
    if (folded := fold(operator.sub, a, b)) is not None:
        return folded
    kind, (a, b) = promote(a, b)
    if kind == FLOAT:
        return apply(kind, "-", a, b)
    (a_base, a_amount), (b_base, b_amount) = _shifted(a), _shifted(b)
    if a_base == b_base:
        return a_amount - b_amount
    if b_base is None:
        return _plus_constant(a, -b_amount)
    return apply(kind, "-", a, b, low=bounds(a)[0] - bounds(b)[1], high=bounds(a)[1] - bounds(b)[0])


def multiply(a: Value, b: Value) -> Value:
    if (folded := fold(operator.mul, a, b)) is not None:
        return folded
    if _are_numpy_truths(a, b):
        return both(a, b)
    kind, (a, b) = promote(a, b)
    if kind == FLOAT:
        return apply(kind, "*", a, b)
    if a == 1 or b == 1:
        return b if a == 1 else a
    corners = [0 if 0 in (x, y) else x * y for x in bounds(a) for y in bounds(b)]
    is_hash = any(not isinstance(each, Scalar) and abs(each) >= _HASHING for each in (a, b))
    if is_hash and max(map(abs, corners)) >= 2**63:
        return apply(kind, "*", a, b)
    return apply(kind, "*", a, b, low=min(corners), high=max(corners))


def divide(a: Value, b: Value) -> Value:
    folded = fold(operator.truediv, a, b)
    return of_floats("/")(a, b) if folded is None else folded


def _division(python: Binary, function: str) -> Binary:
    """Bounds never choose the truncating form, since a natural that has wrapped may be negative."""

    def run(a: Value, b: Value) -> Value:
        if (folded := fold(python, a, b)) is not None:
            return folded
        kind, (a, b) = promote(a, b)
        if kind == FLOAT:
            return apply(kind, function, a, b)
        require(compare("!=", b, 0), ZeroDivisionError, "integer division or modulo by zero")
        is_natural = min(bounds(a)[0], bounds(b)[0]) >= 0
        low = 0 if is_natural or (python is operator.mod and bounds(b)[0] >= 0) else -math.inf
        return apply(kind, function, a, b, low=low)

    return run


floor_divide = _division(operator.floordiv, "np_floor_divide")
remainder = _division(operator.mod, "np_remainder")


def power(a: Value, b: Value) -> Value:
    if (folded := fold(operator.pow, a, b)) is not None:
        return folded
    if FLOAT not in (kind_of(a), kind_of(b)):
        _, (a, b) = promote(a, b)
        if bounds(b)[1] > 0 or b == 0 or _origin(a, b):
            message = "this power of an int is negative, which would make a float; make the base a float"
            require(compare(">=", b, 0), ValueError, message)
            low = 0 if bounds(a)[0] >= 0 else -math.inf
            return multiply(a, a) if b == 2 else apply(INTEGER, "np_power", a, b, low=low)
    is_whole = kind_of(b) != FLOAT or (not isinstance(b, Scalar) and abs(b) < 2**31 and b == int(b))
    return apply(FLOAT, "pow", convert(a, FLOAT), convert(b, INTEGER if is_whole else FLOAT))


def negative(a: Value) -> Value:
    if _are_numpy_truths(a):
        fail(TypeError, "NumPy does not negate bools; use `~`")
    if not isinstance(a, Scalar):
        return -a
    kind, (a,) = promote(a)
    return apply(kind, "-", a, low=-a.high, high=-a.low)


def positive(a: Value) -> Value:
    return promote(a)[1][0]


def absolute(a: Value) -> Value:
    if not isinstance(a, Scalar):
        return abs(a)
    if _are_numpy_truths(a):
        return a
    kind, (a,) = promote(a)
    return apply(kind, "abs", a, low=0 if kind == INTEGER else -math.inf)


def _extreme(name: str, python: Any, of_truths: Binary) -> Binary:
    def run(a: Value, b: Value) -> Value:
        kind, (a, b) = promote(a, b, least=BOOL)
        if kind != INTEGER:
            return apply(kind, name, a, b) if kind == FLOAT else of_truths(a, b)
        (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
        if a == b or a_high <= b_low or b_high <= a_low:
            return a if (a_high <= b_low) == (python is min) else b
        return apply(kind, name, a, b, low=python(a_low, b_low), high=python(a_high, b_high))

    return run


_COMPARISONS: dict[str, Binary] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def compare(name: str, a: Value, b: Value) -> Value:
    python = _COMPARISONS[name]
    if (folded := fold(python, a, b)) is not None:
        return folded
    if _may_round_to(a, b) or _may_round_to(b, a):
        return _exact_comparison(name, a, b)
    kind, (a, b) = promote(a, b)
    known = _known_comparison(name, a, b) if kind == INTEGER else None
    return apply(BOOL, name, a, b) if known is None else with_origin(known, _origin(a, b))


def _may_round_to(whole: Value, other: Value) -> bool:
    """Whether an int may differ from a float that it rounds to, which Python sees and NumPy does not."""
    if (kind_of(whole), kind_of(other)) != (INTEGER, FLOAT) or _origin(whole, other):
        return False
    # A narrower float has itself been rounded, so it is compared at its own width.
    return current().float_dtype == "float64" and all(max(map(abs, bounds(x))) >= _EXACT_INTS for x in (whole, other))


def _exact_comparison(name: str, a: Value, b: Value) -> Value:
    """That of an int and a float. Where they tie as floats, what the int lost in rounding decides."""
    whole, (_, floats) = a if kind_of(a) == INTEGER else b, promote(a, b)
    if isinstance(whole, Scalar):
        lost: Value = apply(FLOAT, "np_rounding_error", whole)
    else:
        lost = (whole > (rounded := convert(whole, FLOAT))) - (whole < rounded)
    is_misled = both(compare("==", *floats), compare("!=", lost, 0))
    if _origin(a, b) is None:
        message = "Python and NumPy compare so large an int differently, and this may be either's; use `float(...)`"
        require(negation(is_misled), ValueError, message)
        return compare(name, *floats)
    return select(is_misled, compare(name, *((lost, 0) if whole is a else (0, lost))), compare(name, *floats))


def _known_comparison(name: str, a: Value, b: Value) -> Value:
    """That of two integers, if their bounds settle it."""
    python, (a_low, a_high), (b_low, b_high) = _COMPARISONS[name], bounds(a), bounds(b)
    if a == b:
        return python(0, 0)
    if a_high < b_low or b_high < a_low:
        return python(a_high >= b_low, a_high < b_low)
    is_settled = name not in ("==", "!=") and python(a_low, b_high) == python(a_high, b_low)
    return bool(python(a_low, b_high)) if is_settled else None


def negation(a: Value) -> Value:
    return apply(BOOL, "not", a) if isinstance(a, Scalar) else not a


def both(a: Value, b: Value) -> Value:
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return apply(BOOL, "and", a, b)
    return (a if b else False) if isinstance(a, Scalar) else (b if a else False)


def either(a: Value, b: Value) -> Value:
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return apply(BOOL, "or", a, b)
    return (True if b else a) if isinstance(a, Scalar) else (True if a else b)


def with_origin(value: Value, origin: bool | None) -> Value:
    """As NumPy's scalar, or as Python's."""
    if isinstance(value, Scalar):
        return Scalar(value.name, origin, value.low, value.high, value.shift)
    if isinstance(value, numpy.generic):
        return value if origin else value.item()
    return numpy.bool_(value) if origin and isinstance(value, bool) else value


minimum = _extreme("min", min, both)
maximum = _extreme("max", max, either)


def _bitwise(python: Binary, function: str, of_truths: Binary | None = None) -> Binary:
    def run(a: Value, b: Value) -> Value:
        if FLOAT in (kind_of(a), kind_of(b)):
            fail(TypeError, "a float has no bits to work on; put each comparison in brackets")
        if (folded := fold(python, a, b)) is not None:
            return folded
        if of_truths and kind_of(a) == kind_of(b) == BOOL:
            return with_origin(of_truths(a, b), _origin(a, b))
        _, (a, b) = promote(a, b)
        if not of_truths:
            require(compare(">=", b, 0), ValueError, "negative shift count")
        may_wrap = python is operator.lshift and bounds(a)[1] == math.inf
        is_natural = min(bounds(a)[0], bounds(b)[0]) >= 0 and not may_wrap
        return apply(INTEGER, function, a, b, low=0 if is_natural else -math.inf)

    return run


bitwise_and = _bitwise(operator.and_, "np_bitwise_and", both)
bitwise_or = _bitwise(operator.or_, "np_bitwise_or", either)
bitwise_xor = _bitwise(operator.xor, "np_bitwise_xor", lambda a, b: apply(BOOL, "!=", a, b))
left_shift = _bitwise(operator.lshift, "np_left_shift")
right_shift = _bitwise(operator.rshift, "np_right_shift")


def invert(a: Value) -> Value:
    return with_origin(negation(a), True) if _are_numpy_truths(a) else subtract(-1, integer(a))


def product(sizes: Any) -> Size:
    total: Size = 1
    for size in sizes:
        total = multiply(total, size)
    return total


def at_least_zero(size: Size) -> Size:
    """For one that has been checked."""
    return Scalar(size.name, False, max(size.low, 0), size.high, size.shift) if isinstance(size, Scalar) else size
