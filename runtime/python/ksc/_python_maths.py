"""Python's operators and functions of floats, as Knossos expressions over the variables `a` and `b`."""

import ast
import math

OPERATORS: dict[type, str] = {
    ast.Add: "(add a b)",
    ast.Sub: "(sub a b)",
    ast.Mult: "(mul a b)",
    ast.Div: "(div a b)",
    ast.FloorDiv: "(floor (div a b))",
    ast.Mod: "(sub a (mul b (floor (div a b))))",
    ast.Pow: "(pow a b)",
}

COMPARISONS: dict[type, str] = {
    ast.Lt: "lt",
    ast.LtE: "lte",
    ast.Gt: "gt",
    ast.GtE: "gte",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}

_SAME_NAME = "sqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh erf erfc lgamma floor"
_CEIL = "(neg (floor (neg a)))"


def _logarithm(base: float) -> str:
    """Near a power of the base it works from that power, so that a floor or ceiling there comes out right."""
    return f"""
        (let ((r (div (log a) {math.log(base)})) (n (floor (add r 0.5)))
              (q (if (lt (abs (sub r n)) 1e-3) (div a (pow {base} n)) 0.0)))
          (if (gt q 0.5) (add n (div (log q) {math.log(base)})) r))"""


# By the function, and the number of its arguments.
FUNCTIONS: dict[tuple[object, int], str] = {
    **{(getattr(math, name), 1): f"({name} a)" for name in _SAME_NAME.split()},
    (float, 1): "a",
    (abs, 1): "(abs a)",
    (min, 2): "(min a b)",
    (max, 2): "(max a b)",
    (pow, 2): "(pow a b)",
    (math.fabs, 1): "(abs a)",
    (math.pow, 2): "(pow a b)",
    (math.atan2, 2): "(atan2 a b)",
    (math.log, 2): "(div (log a) (log b))",
    (math.log2, 1): _logarithm(2.0),
    (math.log10, 1): _logarithm(10.0),
    (math.ceil, 1): _CEIL,
    (math.trunc, 1): f"(if (lt a 0.0) {_CEIL} (floor a))",
    (math.degrees, 1): f"(mul a {math.degrees(1)})",
    (math.radians, 1): f"(mul a {math.radians(1)})",
    (math.atanh, 1): "(mul 0.5 (sub (log1p a) (log1p (neg a))))",
    # Past 1e9 both are log(2 a) to the last bit, and the square of a could overflow.
    (math.asinh, 1): f"""
        (let ((s (if (lt a 0.0) -1.0 1.0)) (a (mul s a)))
          (mul s (if (gt a 1e9) (add (log a) {math.log(2)})
                     (log1p (add a (div (mul a a) (add 1.0 (sqrt (add 1.0 (mul a a))))))))))""",
    (math.acosh, 1): f"""
        (if (gt a 1e9) (add (log a) {math.log(2)})
            (let (t (sub a 1.0)) (log1p (add t (mul (sqrt t) (sqrt (add t 2.0)))))))""",
    # Scaled, so that the squares neither overflow nor vanish.
    (math.hypot, 2): """
        (let (s (stop_gradient (max (abs a) (abs b))))
          (if (eq (add s s) s) s (mul s (sqrt (add (pow (div a s) 2) (pow (div b s) 2))))))""",
    (math.isnan, 1): "(bool_to_float (ne a a))",
    (math.isinf, 1): "(bool_to_float (eq (abs a) (div 1.0 0.0)))",
    (math.isfinite, 1): "(bool_to_float (lt (abs a) (div 1.0 0.0)))",
}


def literal(number: float) -> str:
    if math.isfinite(number):
        return repr(number)
    return f"(div {0.0 if math.isnan(number) else math.copysign(1, number)} 0.0)"
