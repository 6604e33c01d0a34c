"""Functions of numbers: those of `math`, and NumPy's and SciPy's, which apply element by element."""

import functools
import math
from collections.abc import Callable

from ksc._frontend import arrays, indexing, operands, scalars
from ksc._frontend.code import BOOL, FLOAT, INTEGER
from ksc._frontend.library import creation
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import convert, of_floats
from ksc._frontend.trace import current, refuse
from ksc._frontend.values import Array, Value, kind_of

Scalars = Callable[..., Value]


def _keeping_integers(function: Scalars) -> Scalars:
    return lambda a: function(a) if kind_of(a) == FLOAT else a


def _on_truths(function: Scalars) -> Scalars:
    return lambda *operands: function(*(convert(operand, BOOL) for operand in operands))


def _of_widest(function: str) -> Scalars:
    def run(a: Value, b: Value) -> Value:
        kind, operands = scalars.promote(a, b)
        return scalars.apply(kind, function, *operands)

    return run


def _sign(a: Value) -> Value:
    return of_floats("np_sign")(a) if kind_of(a) == FLOAT else scalars.maximum(scalars.minimum(a, 1), -1)


def _or_ignoring_nan(function: str, otherwise: Scalars) -> Scalars:
    return lambda a, b: (of_floats(function) if FLOAT in (kind_of(a), kind_of(b)) else otherwise)(a, b)


def _times(factor: float) -> Scalars:
    return lambda a: scalars.multiply(a, factor)


def _float_power(a: Value, b: Value) -> Value:
    return scalars.power(convert(a, FLOAT), b)


def _in_math_too(names: str) -> dict[str, tuple[int, Scalars]]:
    return {f"{name} math.{name}": (1, of_floats(name)) for name in names.split()}


python_min = _or_ignoring_nan("np_python_min", scalars.minimum)
python_max = _or_ignoring_nan("np_python_max", scalars.maximum)

# By their names: the number of operands, and the function on scalars.
FUNCTIONS: dict[str, tuple[int, Scalars]] = {
    **_in_math_too("sqrt exp expm1 log1p sin cos tan sinh cosh tanh"),
    "log": (1, of_floats("log")),
    "arcsin math.asin": (1, of_floats("asin")),
    "arccos math.acos": (1, of_floats("acos")),
    "arctan math.atan": (1, of_floats("atan")),
    "arctan2 math.atan2": (2, of_floats("atan2")),
    "arcsinh math.asinh": (1, of_floats("np_asinh")),
    "arccosh math.acosh": (1, of_floats("np_acosh")),
    "arctanh math.atanh": (1, of_floats("np_atanh")),
    "log2 math.log2": (1, of_floats("np_log2")),
    "log10 math.log10": (1, of_floats("np_log10")),
    "cbrt math.cbrt scipy.special.cbrt": (1, of_floats("np_cbrt")),
    "exp2 math.exp2": (1, lambda a: scalars.power(2.0, convert(a, FLOAT))),
    "sinc": (1, of_floats("np_sinc")),
    "hypot": (2, of_floats("hypot")),
    "logaddexp": (2, of_floats("logaddexp")),
    "copysign math.copysign": (2, of_floats("np_copysign")),
    "fabs math.fabs": (1, of_floats("abs")),
    "degrees rad2deg math.degrees": (1, _times(math.degrees(1))),
    "radians deg2rad math.radians": (1, _times(math.radians(1))),
    "floor": (1, _keeping_integers(of_floats("floor"))),
    "ceil": (1, _keeping_integers(of_floats("np_ceil"))),
    "trunc fix": (1, _keeping_integers(of_floats("np_trunc"))),
    "rint": (1, of_floats("np_rint")),
    "sign": (1, _sign),
    "signbit": (1, of_floats("np_signbit", BOOL)),
    "isnan math.isnan": (1, of_floats("is_nan", BOOL)),
    "isinf math.isinf": (1, of_floats("np_isinf", BOOL)),
    "isfinite math.isfinite": (1, of_floats("is_finite", BOOL)),
    "absolute abs": (1, scalars.absolute),
    "negative": (1, scalars.negative),
    "positive conj conjugate": (1, scalars.positive),
    "square": (1, lambda a: scalars.power(a, 2)),
    "reciprocal": (1, lambda a: scalars.divide(1.0, a) if kind_of(a) == FLOAT else _of_widest("/")(1, a)),
    "add": (2, scalars.add),
    "subtract": (2, scalars.subtract),
    "multiply": (2, scalars.multiply),
    "divide true_divide": (2, scalars.divide),
    "floor_divide": (2, scalars.floor_divide),
    "remainder mod": (2, scalars.remainder),
    "fmod": (2, _of_widest("mod")),
    "math.fmod": (2, of_floats("mod")),
    "power": (2, scalars.power),
    "float_power math.pow": (2, _float_power),
    "gcd math.gcd": (2, lambda a, b: scalars.apply(INTEGER, "np_gcd", scalars.integer(a), scalars.integer(b), low=0)),
    "minimum": (2, scalars.minimum),
    "maximum": (2, scalars.maximum),
    "fmin": (2, _or_ignoring_nan("np_fmin", scalars.minimum)),
    "fmax": (2, _or_ignoring_nan("np_fmax", scalars.maximum)),
    "less": (2, functools.partial(scalars.compare, "<")),
    "less_equal": (2, functools.partial(scalars.compare, "<=")),
    "greater": (2, functools.partial(scalars.compare, ">")),
    "greater_equal": (2, functools.partial(scalars.compare, ">=")),
    "equal": (2, functools.partial(scalars.compare, "==")),
    "not_equal": (2, functools.partial(scalars.compare, "!=")),
    "logical_and": (2, _on_truths(scalars.both)),
    "logical_or": (2, _on_truths(scalars.either)),
    "logical_xor": (2, _on_truths(scalars.bitwise_xor)),
    "logical_not": (1, _on_truths(scalars.negation)),
    "bitwise_and": (2, scalars.bitwise_and),
    "bitwise_or": (2, scalars.bitwise_or),
    "bitwise_xor": (2, scalars.bitwise_xor),
    "invert": (1, scalars.invert),
    "left_shift": (2, scalars.left_shift),
    "right_shift": (2, scalars.right_shift),
    "scipy.special.erf math.erf": (1, of_floats("erf")),
    "scipy.special.erfc math.erfc": (1, of_floats("erfc")),
    "scipy.special.gammaln math.lgamma": (1, of_floats("lgamma")),
    "scipy.special.gamma math.gamma": (1, of_floats("np_gamma")),
    "scipy.special.digamma scipy.special.psi": (1, of_floats("digamma")),
    "scipy.special.expit": (1, of_floats("sigmoid")),
    "scipy.special.log_expit": (1, of_floats("log_sigmoid")),
    "scipy.special.softplus": (1, of_floats("softplus")),
    "scipy.special.log1p": (1, of_floats("log1p")),
    "scipy.special.expm1": (1, of_floats("expm1")),
    "scipy.special.xlogy": (2, of_floats("np_xlogy")),
}


def _check_count(name: str, operands: tuple[Value, ...], *counts: int) -> None:
    scalars.require(len(operands) in counts, TypeError, f"`{name}` takes {counts[0]} arguments, not {len(operands)}")


def _of_math(name: str, count: int, function: Scalars) -> Scalars:
    def run(*operands: Value) -> Value:
        _check_count(name, operands, count)
        if any(isinstance(each, Array) and any(size != 1 for size in each.shape) for each in operands):
            refuse(f"`{name}` takes a number, not an array; use NumPy's function")
        return scalars.with_origin(function(*map(scalars.number, operands)), False)

    return run


def _ufunc(name: str, count: int, function: Scalars) -> Scalars:
    def run(*given: Value, dtype: Value = None) -> Value:
        _check_count(name, given, count, count + 1)
        inputs = [creation.cast(operands.operand(each), dtype) for each in given[:count]]
        result = operands.map_elements(lambda *each: function(*(scalars.with_origin(x, True) for x in each)), *inputs)
        if len(given) == count:
            return result
        arrays.check_cast(result, given[-1])
        arrays.write(given[-1], result)
        return given[-1]

    return run


for _names, (_count, _function) in FUNCTIONS.items():
    for _name in _names.split():
        add(_name, (_of_math if _name.startswith("math.") else _ufunc)(_name, _count, _function))


def _to_whole(function: str) -> Scalars:
    def run(a: Value) -> Value:
        if kind_of(a) != FLOAT:
            return scalars.integer(a)
        whole = of_floats(function)(a)
        # An elementwise function has only floats, which may be too large for an Integer. Python's ints are never -0.
        return scalars.add(whole, 0.0) if current().is_elementwise else convert(whole, INTEGER)

    return run


for _name, _rounding in {"floor": "floor", "ceil": "np_ceil", "trunc": "np_trunc"}.items():
    add(f"math.{_name}", _of_math(f"math.{_name}", 1, _to_whole(_rounding)))


@implements("math.log")
def _log(x: Value, base: Value = None) -> Value:
    logarithm = _of_math("math.log", 1, lambda a: scalars.fold(math.log, a) or of_floats("log")(a))
    return logarithm(x) if base is None else scalars.divide(logarithm(x), logarithm(base))


@implements("math.hypot")
def _hypot(*sides: Value) -> Value:
    first, *others = [scalars.number(side) for side in (*sides, 0.0, 0.0)[: max(len(sides), 2)]]
    return functools.reduce(of_floats("hypot"), others, first)


@implements("round", "around")
def rounded(a: Value, decimals: Value = 0) -> Value:
    def one(x: Value) -> Value:
        if decimals == 0 or (kind_of(x) != FLOAT and scalars.bounds(decimals)[0] >= 0):
            return _keeping_integers(of_floats("np_rint"))(x)
        scale = scalars.power(10.0, scalars.integer(decimals))
        result = scalars.divide(of_floats("np_rint")(scalars.multiply(x, scale)), scale)
        return result if kind_of(x) == FLOAT else convert(of_floats("np_rint")(result), INTEGER)

    return operands.map_elements(one, a)


@implements("where")
def _where(condition: Value, x: Value = None, y: Value = None) -> Value:
    if x is None and y is None:
        return tuple(indexing.nonzero(operands.as_array(condition)))
    return operands.map_elements(lambda c, a, b: scalars.select(convert(c, BOOL), a, b), condition, x, y)
