"""Python's operators and functions of floats, as Knossos expressions over the variables `a` and `b`."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}

COMPARISONS: dict[type, tuple[Callable[..., Any], str]] = {
    ast.Lt: (operator.lt, "lt"),
    ast.LtE: (operator.le, "lte"),
    ast.Gt: (operator.gt, "gt"),
    ast.GtE: (operator.ge, "gte"),
    ast.Eq: (operator.eq, "eq"),
    ast.NotEq: (operator.ne, "ne"),
}

_SAME_NAME = "sqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh erf erfc lgamma"
# These give integers in Python, so never -0.
_FLOOR = "(add (floor a) 0.0)"
_CEIL = "(sub 0.0 (floor (neg a)))"
_IS_INFINITE = "(eq (abs {}) (div 1.0 0.0))"
POWER = "(pow a b)"


def _logarithm(base: float) -> str:
    """Near a power of the base it works from that power, so that a floor or ceiling there comes out right."""
    return f"""
        (let ((r (div (log a) {math.log(base)})) (n (floor (add r 0.5)))
              (q (if (lt (abs (sub r n)) 1e-3) (div a (pow {base} n)) 0.0)))
          (if (gt q 0.5) (add n (div (log q) {math.log(base)})) r))"""


# By the function, and the number of its arguments.
FUNCTIONS: dict[tuple[Callable[..., Any], int], str] = {
    **{(getattr(math, name), 1): f"({name} a)" for name in _SAME_NAME.split()},
    (operator.add, 2): "(add a b)",
    (operator.sub, 2): "(sub a b)",
    (operator.mul, 2): "(mul a b)",
    (operator.truediv, 2): "(div a b)",
    (operator.pos, 1): "a",
    (operator.neg, 1): "(neg a)",
    # It has the sign of b, even if it is zero.
    (operator.mod, 2): """
        (let (r (mod a b))
          (if (lt b 0.0) (if (gt r 0.0) (add r b) (neg (sub 0.0 r))) (add r (if (lt r 0.0) b 0.0))))""",
    # The quotient that goes with that remainder, rounded to the whole number that it should be.
    (operator.floordiv, 2): """
        (let ((r (mod a b))
              (q (sub (div (sub a r) b) (bool_to_float (if (lt b 0.0) (gt r 0.0) (lt r 0.0)))))
              (n (floor q)))
          (stop_gradient
            (if (eq b 0.0) (div a b)
                (if (eq q 0.0) (mul 0.0 (div a b)) (add n (bool_to_float (gt (sub q n) 0.5)))))))""",
    **dict.fromkeys([(operator.pow, 2), (pow, 2), (math.pow, 2)], POWER),
    (float, 1): "a",
    (abs, 1): "(abs a)",
    # Python keeps the first unless the second beats it, which NaN never does.
    (min, 2): "(if (eq b b) (min a b) a)",
    (max, 2): "(if (eq b b) (max a b) a)",
    (math.fabs, 1): "(abs a)",
    (math.atan2, 2): "(atan2 a b)",
    (math.log, 2): "(div (log a) (log b))",
    (math.log2, 1): _logarithm(2.0),
    (math.log10, 1): _logarithm(10.0),
    (math.floor, 1): _FLOOR,
    (math.ceil, 1): _CEIL,
    (math.trunc, 1): f"(if (lt a 0.0) {_CEIL} {_FLOOR})",
    (math.degrees, 1): f"(mul a {math.degrees(1)})",
    (math.radians, 1): f"(mul a {math.radians(1)})",
    (math.atanh, 1): "(mul 0.5 (sub (log1p a) (log1p (neg a))))",
    # Past 1e9 both are log(2 a) to the last bit, and the square of a could overflow.
    (math.asinh, 1): f"""
        (let ((s (if (lt (add a (div 1.0 a)) 0.0) -1.0 1.0)) (a (mul s a)))
          (mul s (if (gt a 1e9) (add (log a) {math.log(2)})
                     (log1p (add a (div (mul a a) (add 1.0 (sqrt (add 1.0 (mul a a))))))))))""",
    (math.acosh, 1): f"""
        (if (gt a 1e9) (add (log a) {math.log(2)})
            (let (t (sub a 1.0)) (log1p (add t (mul (sqrt t) (sqrt (add t 2.0)))))))""",
    # Scaled, so that the squares neither overflow nor vanish.
    (math.hypot, 2): f"""
        (let (s (stop_gradient (max (abs a) (abs b))))
          (if (or {_IS_INFINITE.format("a")} {_IS_INFINITE.format("b")})
              (div 1.0 0.0)
              (if (eq s 0.0) s (mul s (sqrt (add (pow (div a s) 2) (pow (div b s) 2)))))))""",
    (math.isnan, 1): "(bool_to_float (ne a a))",
    (math.isinf, 1): f"(bool_to_float {_IS_INFINITE.format('a')})",
    (math.isfinite, 1): "(bool_to_float (lt (abs a) (div 1.0 0.0)))",
}


def fold(function: Callable[..., Any], operands: list[Any]) -> float | None:
    """Python's own result on numbers, unless it has none that is real."""
    try:
        result = function(*operands)
    except (ArithmeticError, ValueError):
        return None
    return result if isinstance(result, int | float) else None


def literal(number: float) -> str:
    rounded = fold(float, [number])
    if rounded is not None and math.isfinite(rounded):
        return repr(rounded)
    return f"(div {1.0 if number > 0 else -1.0 if number < 0 else 0.0} 0.0)"
