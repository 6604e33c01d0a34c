"""Productions that declare functions: plain calls, recursion, hand-written rules and nested derivatives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ks_types import BOOL, FLOAT, INTEGER, Type, argument_type, fits, has_known_sizes, holds, tangent, vec

from generator.bindings import using
from generator.expression import Expression, apply, form, index_form
from generator.scope import Scope, Variable, element_count, production
from generator.tensors import damped, fold, is_matrix

# In the name of each function whose rules differ from its true slope.
SKEWED = "skewed"
# Roughly what a derivative costs, against its function.
DERIVATIVE_COST = 3


@dataclass(frozen=True)
class Helper:
    name: str
    parameters: tuple
    result: Type
    trips: int  # How often it can afford to be called.

    @property
    def argument(self) -> Expression:
        return argument_type([parameter.type for parameter in self.parameters])


def is_pinned(variable: Variable) -> bool:
    """Types depend on sizes, so a helper gets them, and the indices into them, unchanged and by the same names."""
    return bool(variable.size or variable.below)


def is_own_tangent(type_: Type) -> bool:
    return holds(type_, FLOAT) and type_ == tangent(type_) and has_known_sizes(type_)


def plan(scope: Scope, stem: str, result: Type, *extra: Variable, usable: Callable = lambda type_: True) -> Helper:
    """A helper that takes the sizes in scope, some other variables, and the extra ones."""
    kept = [v for v in scope.variables if v.size or (usable(v.type) and scope.chance(0.5))]
    return Helper(scope.fresh(f"{scope.draft.prefix}_{stem}"), (*kept, *extra), result, scope.trips)


def inside(scope: Scope, helper: Helper) -> Scope:
    return replace(scope, variables=helper.parameters)


def declare(
    scope: Scope, owner: str, name: str, result: Type | str, parameters: Sequence[Variable], body: Expression
) -> None:
    listed = " ".join(f"({parameter.name} : {parameter.type})" for parameter in parameters)
    declaration = form(None, f"(def {name} {result} ({listed}) {{}})", body)
    scope.draft.declarations[owner] = (*scope.draft.declarations.get(owner, ()), declaration)


def define(scope: Scope, helper: Helper, body: Expression | None = None) -> Helper:
    inner = inside(scope, helper).shallower(-1)
    body = body or using(inner, helper.parameters[-1:], inner.write(helper.result))
    declare(scope, helper.name, helper.name, helper.result, helper.parameters, body)
    return helper


def arguments_for(scope: Scope, helper: Helper) -> list[Expression]:
    def argument(parameter: Variable) -> Expression:
        as_it_is = is_pinned(parameter) or (parameter in scope.variables and scope.chance(0.7))
        return parameter.use() if as_it_is else scope.small(parameter.type)

    return [argument(parameter) for parameter in helper.parameters]


def call(scope: Scope, helper: Helper) -> Expression:
    return apply(helper.result, helper.name, *arguments_for(scope, helper))


@production(3)
def call_new(scope: Scope, type_: Type) -> Expression:
    helper = define(scope, plan(scope, "plain", type_, Variable(scope.fresh("x"), scope.any_type())))
    scope.draft.helpers.append(helper)
    return call(scope, helper)


@production(8)
def call_again(scope: Scope, type_: Type) -> Expression | None:
    helpers = [
        helper
        for helper in scope.draft.helpers
        if fits(helper.result, type_)
        and scope.trips <= helper.trips
        and all(parameter in scope.variables for parameter in helper.parameters if is_pinned(parameter))
    ]
    return call(scope, scope.rng.choice(helpers)) if helpers else None


@production(2.5)
def recursion(scope: Scope, type_: Type) -> Expression:
    """One or two functions that call each other until a count runs out, in tail position or not."""
    rounds = scope.any_size()
    state, count = Variable(scope.fresh("a"), type_), Variable(scope.fresh("c"), INTEGER)
    first = plan(scope, "recursive", type_, count, state)
    cycle = [first, replace(first, name=f"{first.name}_partner")] if scope.chance(0.3) else [first]
    passed_on = [parameter.use() for parameter in first.parameters[:-2]]
    body = inside(scope, first).repeated(element_count([rounds]))
    for helper, following in zip(cycle, cycle[::-1]):
        fewer = form(INTEGER, f"(sub {count.name} 1)")
        rest = apply(type_, following.name, *passed_on, fewer, damped(using(body, [state], body.write(type_))))
        if scope.chance(0.5):
            rest = body.let(rest, lambda inner, variable: damped(using(inner, [variable], inner.write(type_))))
        elif scope.chance(0.3):
            rest = apply(type_, "if", body.small(BOOL), state.use(), rest)
        define(scope, helper, apply(type_, f"if (lte {count.name} 0)", state.use(), rest))
    return apply(type_, first.name, *passed_on, form(INTEGER, rounds.text), scope.small(type_))


# How a function's result follows from two calls of itself, or from a loop of them. The first three are linear.
TREES = [
    "(add {0} (mul {2} {1}))",
    "(sub (div {0} (add 1.5 (sin {2}))) {1})",
    "(sumbuild 2 (lam (branch : Integer) (mul (add {2} (to_float branch)) {0})))",
    "(mul (tanh {0}) (add {1} {2}))",
    "(sin (add {0} {2}))",
]
TREE_DEPTH = 3


@production(3, FLOAT)
def tree_recursion(scope: Scope, type_: Type) -> Expression:
    state, count = Variable(scope.fresh("a"), type_), Variable(scope.fresh("c"), INTEGER)
    helper = plan(scope, "tree", type_, count, state)
    body = inside(scope, helper).repeated(2**TREE_DEPTH)
    passed_on = [parameter.use() for parameter in helper.parameters[:-2]]

    def part() -> Expression:
        return damped(using(body, [state], body.small(type_)))

    left, right = (
        apply(type_, helper.name, *passed_on, form(INTEGER, f"(sub {count.name} {by})"), part()) for by in (1, 2)
    )
    define(
        scope,
        helper,
        apply(type_, f"if (lte {count.name} 0)", part(), form(type_, scope.rng.choice(TREES), left, right, part())),
    )
    return apply(
        type_,
        helper.name,
        *passed_on,
        form(INTEGER, f"(mod {{}} {TREE_DEPTH + 1})", scope.small(INTEGER)),
        scope.small(type_),
    )


@production(1.5, lambda type_: holds(type_, FLOAT))
def hand_written(scope: Scope, type_: Type) -> Expression:
    """A function whose rules are those of its body. A skewed one halves them, in both modes so that they agree."""
    body = define(scope, plan(scope, "body", type_, Variable(scope.fresh("x"), FLOAT)))
    is_skewed = scope.chance(0.5)
    helper = replace(body, name=f"{body.name}_{SKEWED if is_skewed else 'ruled'}")
    define(scope, helper, apply(type_, body.name, *(parameter.use() for parameter in body.parameters)))

    s, ds = Variable("s", body.argument), Variable("d", tangent(body.argument))
    dt = Variable("d", tangent(type_))

    def rule(name: str, mode: str, result: Type, parameters: Sequence[Variable]) -> None:
        slope = f"([{mode} {body.name}] s d)"
        text = f"(ts_scale 0.5 {slope})" if is_skewed else slope
        declare(scope, helper.name, f"[{name} [{helper.name} {s.type}]]", result, parameters, form(None, text))

    if is_skewed or scope.chance(0.6):
        rule("fwd", "fwd", dt.type, [s, ds])
    reverse = scope.rng.choice(["rev", "sufrev", "sufrevpass", *([] if is_skewed else [None])])
    if reverse == "sufrevpass":
        both = form(None, f"(tuple ({body.name} s) s)")
        declare(scope, helper.name, f"[suffwdpass {helper.name}]", f"(Tuple {type_} {s.type})", [s], both)
        rule(reverse, "rev", ds.type, [dt, s])
    elif reverse:
        rule(reverse, "rev", ds.type, [s, dt])
    scope.draft.helpers.append(helper)
    return call(scope, helper)


@production(1, is_own_tangent)
def forward_derivative(scope: Scope, type_: Type) -> Expression:
    helper = plan(scope, "inner", type_, Variable(scope.fresh("x"), FLOAT), usable=has_known_sizes)
    define(scope.repeated(DERIVATIVE_COST), helper)
    point = index_form(arguments_for(scope, helper))
    return apply(type_, f"[fwd {helper.name}]", point, scope.small(tangent(helper.argument)))


@production(1.5, is_own_tangent)
def reverse_derivative(scope: Scope, type_: Type) -> Expression:
    result = scope.rng.choice([FLOAT, FLOAT, type_, vec(FLOAT, scope.any_size())])
    helper = plan(scope, "inner", result, Variable(scope.fresh("x"), type_))
    define(scope.repeated(DERIVATIVE_COST), helper)
    name, point = helper.name, index_form(arguments_for(scope, helper))
    with_tangent = [
        f"([rev {name}] {{0}} {{1}})",
        f"([sufrevpass [{name} {helper.argument}]] {{1}} (get$2$2 ([suffwdpass {name}] {{0}})))",
    ]
    if result == FLOAT and scope.chance(0.6):
        gradient = form(
            None, scope.rng.choice([f"([grad {name}] {{}})", f"(get$2$2 ([value_and_grad {name}] {{}}))"]), point
        )
    else:
        gradient = form(None, scope.rng.choice(with_tangent), point, scope.small(result))
    count = len(helper.parameters)
    return apply(type_, f"get${count}${count}", gradient) if count > 1 else gradient


@production(5, FLOAT)
def value_and_gradient(scope: Scope, type_: Type) -> Expression:
    """Both are used, and the function has a fold, which the two can share."""
    state = scope.rng.choice([FLOAT, vec(FLOAT, scope.any_size())])
    helper = plan(scope, "folding", type_, Variable(scope.fresh("x"), type_))
    body = inside(scope, helper).repeated(DERIVATIVE_COST)

    def result(inner: Scope, final: Variable) -> Expression:
        return using(inner, [final, helper.parameters[-1]], inner.small(type_))

    define(scope, helper, body.let(fold(body, state), result))
    both, count = scope.fresh("p"), len(helper.parameters)
    slope = f"(get${count}${count} (get$2$2 {both}))" if count > 1 else f"(get$2$2 {both})"
    template = f"(let ({both} ([value_and_grad {helper.name}] {{}})) (add (get$1$2 {both}) {slope}))"
    return form(type_, template, index_form(arguments_for(scope, helper)))


@production(6, lambda type_: is_matrix(type_) and type_.element == FLOAT and type_.sizes[0].text.isdigit())
def jacobian(scope: Scope, type_: Type) -> Expression | None:
    rows, columns = type_.sizes
    if not scope.affords([rows, rows, columns]):
        return None
    helper = Helper(scope.fresh(f"{scope.draft.prefix}_field"), (Variable("v", vec(FLOAT)),), vec(FLOAT, rows), 1)
    alone = replace(scope, variables=()).repeated(element_count(type_.sizes))
    define(scope, helper, alone.naming(helper.parameters[0], lambda inner, _: inner.write(helper.result)))
    return apply(type_, f"[jacobian {helper.name}]", scope.write(vec(FLOAT, columns)))
