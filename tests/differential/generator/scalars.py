"""Productions for Floats, Integers and Bools."""

from ks_types import BOOL, FLOAT, INTEGER, Tensor, Type, has_known_sizes, tangent, vec

from generator.expression import Expression, apply, form
from generator.scope import Scope, production


def calls(functions: str, arguments: str) -> list[str]:
    return [f"({function} {arguments})" for function in functions.split()]


# Each keeps its function's argument in its domain. The odd offsets keep jumps away from round numbers, where the last
# bit of a sum would decide.
UNARY = [
    *calls("neg abs sin cos tanh erf erfc atan sigmoid softplus", "{}"),
    *calls("exp expm1 sinh cosh tan", "(sin {})"),
    *calls("log log1p sqrt lgamma digamma", "(add 1.5 (cos {}))"),
    *calls("asin acos", "(mul 0.9 (sin {}))"),
    *(f"(pow (tanh {{}}) {n})" for n in (0, 2, 3)),
    "(floor (add 0.1371 {}))",
    "(div {} 3.0)",
    "(mul (pi) (add ($dummy Float) {}))",
]
BINARY = [
    *calls("add add add sub sub mul mul mul mul min max", "{} {}"),
    "(div {} (add 1.5 (sin {})))",
    "(pow (add 1.5 (sin {})) (tanh {}))",
    "(atan2 {} (add 1.5 (cos {})))",
]
INTEGER_BINARY = [
    *calls("add add sub min max", "{} {}"),
    "(mod (mul {} {}) 11)",
    "(div {} (add 1 (abs {})))",
    "(neg (mod {} (add 2 (abs {}))))",
]
ORDERS = ["lt", "gt", "lte", "gte"]


@production(1, FLOAT, is_leaf=True)
def float_literal(scope: Scope, type_: Type) -> Expression:
    return form(type_, str(scope.rng.choice([0.0, 1.0, 1.0, 2.0, -1.0, 0.5, 0.3, -1.7])))


@production(6, INTEGER, is_leaf=True)
def integer_literal(scope: Scope, type_: Type) -> Expression:
    return form(type_, str(scope.rng.randint(-2, 5)))


@production(0.2, BOOL, is_leaf=True)
def bool_literal(scope: Scope, type_: Type) -> Expression:
    return form(type_, scope.rng.choice(["true", "false"]))


@production(16, FLOAT)
def unary(scope: Scope, type_: Type) -> Expression:
    return form(type_, scope.rng.choice(UNARY), scope.write(FLOAT))


@production(30, FLOAT)
def binary(scope: Scope, type_: Type) -> Expression:
    return form(type_, scope.rng.choice(BINARY), scope.write(FLOAT), scope.write(FLOAT))


@production(2, FLOAT)
def conversion(scope: Scope, type_: Type) -> Expression:
    template, operand = scope.rng.choice(
        [("(to_float (mod {} 5))", INTEGER), ("($ranhashdoub {})", INTEGER), ("(bool_to_float {})", BOOL)]
    )
    return form(type_, template, scope.write(operand))


@production(1, FLOAT)
def with_integer(scope: Scope, type_: Type) -> Expression:
    template = scope.rng.choice(
        ["(mul {} (mod {} 3))", "(pow (add 1.5 (sin {})) (mod {} 4))", "(revpow (add 1.5 (sin {})) (mod {} 3) 0.5)"]
    )
    return form(type_, template, scope.write(FLOAT), scope.small(INTEGER))


@production(0.3, FLOAT)
def side_effect(scope: Scope, type_: Type) -> Expression:
    """What is printed is not compared, but it pins its loops down."""
    return form(type_, scope.rng.choice(["($trace {})", '(to_float (print "at:" {}))']), scope.write(FLOAT))


@production(0.1, FLOAT)
def slope_check(scope: Scope, type_: Type) -> Expression:
    function, rule = "(lam (e : Float) (exp e))", "(lam (s : Tuple Float Float) (get$2$2 s))"
    return form(type_, f"($check {function} {rule} (sin {{}}) 1.5 0.7)", scope.write(FLOAT))


@production(0.2, FLOAT)
def deep_branches(scope: Scope, type_: Type) -> Expression:
    """Deep enough to be cut into functions."""
    name, levels = scope.fresh("x"), 34
    tests = "".join(f"(if (lt {name} {-2.1371 + level / 16}) (mul {name} 0.{level}) " for level in range(levels))
    return form(type_, f"(let ({name} {{}}) {tests}{{}}{')' * levels})", scope.small(FLOAT), scope.write(FLOAT))


@production(4, FLOAT)
def vec_statistic(scope: Scope, type_: Type) -> Expression:
    values = scope.write(vec(FLOAT, scope.any_size(positive=True)))
    return apply(type_, scope.rng.choice(["max", "min", "mean", "logsumexp"]), values)


@production(4, FLOAT)
def dot(scope: Scope, type_: Type) -> Expression:
    function, operand = "ts_dot", tangent(scope.any_type())
    if scope.chance(0.5) or not has_known_sizes(operand):
        function, operand = "dot", vec(FLOAT, scope.any_size())
    return apply(type_, function, scope.write(operand), scope.write(operand))


@production(25, INTEGER)
def integer_arithmetic(scope: Scope, type_: Type) -> Expression:
    return form(type_, scope.rng.choice(INTEGER_BINARY), scope.write(INTEGER), scope.write(INTEGER))


@production(3, INTEGER)
def from_floats(scope: Scope, type_: Type) -> Expression:
    if scope.chance(0.5):
        return form(type_, "(to_integer (add 0.1371 (mul 3.0 (sin {}))))", scope.write(FLOAT))
    return apply(type_, scope.rng.choice(["imax", "imin"]), scope.write(vec(FLOAT, scope.any_size(positive=True))))


@production(2, INTEGER)
def size_of(scope: Scope, type_: Type) -> Expression:
    return apply(type_, scope.rng.choice(["size", "shape"]), scope.write(vec(FLOAT)))


@production(40, BOOL)
def comparison(scope: Scope, type_: Type) -> Expression:
    operands = scope.shallower(-1)
    if scope.chance(0.5):
        return apply(type_, scope.rng.choice([*ORDERS, "eq", "ne"]), operands.small(INTEGER), scope.write(INTEGER))
    template = f"({scope.rng.choice(ORDERS)} {{}} (add 0.1371 {{}}))"
    return form(type_, template, operands.small(FLOAT), scope.write(FLOAT))


@production(6, BOOL)
def logic(scope: Scope, type_: Type) -> Expression:
    template = scope.rng.choice(["(and {} {})", "(or {} {})", "(and {} (not {}))"])
    return form(type_, template, scope.shallower(-1).write(BOOL), scope.write(BOOL))


@production(1, BOOL)
def tensor_equality(scope: Scope, type_: Type) -> Expression:
    operand = scope.rng.choice([vec(INTEGER), Tensor(scope.any_sizes(2), BOOL)])
    return apply(type_, scope.rng.choice(["eq", "ne"]), scope.write(operand), scope.write(operand))
