"""Productions for tensors, and for the loops over them."""

from collections.abc import Sequence

from ks_types import (
    BOOL,
    FLOAT,
    INTEGER,
    UNIT,
    Size,
    Sizes,
    Tensor,
    Tuple,
    Type,
    has_known_sizes,
    holds,
    map_scalars,
    tuple_of,
    vec,
)

from generator.bindings import using
from generator.expression import Expression, apply, form, index_form, index_text, simplest
from generator.scope import Scope, Variable, element_count, production


def is_sized(type_: Type) -> bool:
    return isinstance(type_, Tensor) and None not in type_.sizes


def is_sized_vec(type_: Type) -> bool:
    return is_sized(type_) and len(type_.sizes) == 1


def is_matrix(type_: Type) -> bool:
    return is_sized(type_) and len(type_.sizes) == 2


def is_summable(type_: Type) -> bool:
    return has_known_sizes(type_) and not holds(type_, BOOL)


def is_summable_tensor(type_: Type) -> bool:
    return is_sized(type_) and is_summable(type_)


def elements_of(scope: Scope, *tensors: Tensor) -> list[Variable]:
    return [Variable(scope.fresh("e"), tensor.element) for tensor in tensors]


def indices_below(scope: Scope, size: Size, count: Size) -> Expression:
    loop = scope.shallower(2).loop([count], lambda inner: inner.index_below(size))
    return apply(vec(INTEGER, count), "build", *loop)


def unless_empty(scope: Scope, type_: Type, sizes: Sizes, expression: Expression) -> Expression:
    for size in sizes:
        if not scope.is_positive(size):
            expression = apply(type_, f"if (gt {size} 0)", expression, simplest(type_))
    return expression


@production(25, lambda type_: isinstance(type_, Tensor) and type_.sizes == (None,), is_leaf=True)
def choose_size(scope: Scope, type_: Type) -> Expression:
    def write(inner: Scope, size: Size) -> Expression:
        return inner.shallower(-1).write(vec(type_.element, size))

    indices = [variable.name for variable in scope.variables if variable.below]
    if indices and scope.chance(0.7):
        return scope.let_size(f"(mod {scope.recent(indices)} 5)", 4, False, write)
    return write(scope, scope.any_size())


@production(0.6, is_sized, is_leaf=True)
def const_vec(scope: Scope, type_: Type) -> Expression:
    return apply(type_, f"constVec {index_text(type_.sizes)}", scope.write(type_.element))


@production(12, is_sized, is_leaf=True)
def build(scope: Scope, type_: Type) -> Expression | None:
    if not scope.affords(type_.sizes):
        return None
    return apply(type_, "build", *scope.shallower(-1).loop(type_.sizes, lambda inner: inner.write(type_.element)))


@production(10, is_sized)
def map_(scope: Scope, type_: Type) -> Expression | None:
    if not scope.affords(type_.sizes):
        return None
    times = element_count(type_.sizes)
    inputs = [Tensor(type_.sizes, scope.repeated(times).any_type(1)) for _ in range(scope.rng.randint(1, 2))]
    elements = elements_of(scope, *inputs)
    function = scope.lam(elements, times, lambda inner: using(inner, elements, inner.write(type_.element)))
    return apply(type_, "map" if len(inputs) == 1 else "map2", function, *map(scope.write, inputs))


@production(9, is_summable)
def sum_(scope: Scope, type_: Type) -> Expression:
    sizes = scope.any_sizes(scope.rng.choices([1, 2, 3], [8, 2, 0.5])[0])
    if scope.chance(0.35):
        total = apply(type_, "sum", scope.write(Tensor(sizes, type_)))
    else:
        total = apply(type_, "sumbuild", *scope.shallower(-1).loop(sizes, lambda inner: inner.write(type_)))
    # A sum of no tensors has size 0.
    return total if type_ in (FLOAT, INTEGER) else unless_empty(scope, type_, sizes, total)


@production(5, FLOAT)
def reread(scope: Scope, type_: Type) -> Expression:
    """A costly temporary that one loop reads at two places, so that it is stored and its adjoint has two writers."""
    sizes = scope.any_sizes(scope.rng.choice([1, 1, 2]))
    [element] = elements_of(scope, source := Tensor(sizes, FLOAT))
    costly = scope.lam([element], element_count(sizes), lambda _: form(FLOAT, "(exp (sin {}))", element.use()))

    def term(inner: Scope, temporary: Variable) -> Expression:
        places = [index_form([inner.index_below(size) for size in sizes]) for _ in range(2)]
        return apply(FLOAT, "mul", *(apply(FLOAT, "index", place, temporary.use()) for place in places))

    def total(outer: Scope, temporary: Variable) -> Expression:
        return apply(type_, "sumbuild", *outer.loop(sizes, lambda inner: term(inner, temporary)))

    return scope.let(apply(source, "map", costly, scope.write(source)), total)


def damped(expression: Expression) -> Expression:
    """Keeps a state that feeds itself from overflowing, most of the time."""
    if expression.type == FLOAT:
        return apply(FLOAT, "tanh", expression)
    if holds(expression.type, FLOAT) and not holds(expression.type, INTEGER) and not holds(expression.type, BOOL):
        return apply(expression.type, "ts_scale 0.25", expression)
    return expression


def sequential(scope: Scope, type_: Type, primitive: str, state_type: Type, size: Size) -> Expression:
    steps = vec(scope.repeated(element_count([size])).any_type(1), size)
    parameters = [Variable(scope.fresh("a"), state_type), *elements_of(scope, steps)]

    def write_step(inner: Scope) -> Expression:
        return damped(using(inner, parameters, inner.write(state_type)))

    step = scope.shallower(-1).lam(parameters, element_count([size]), write_step)
    return apply(type_, primitive, step, scope.small(state_type), scope.write(steps))


@production(5)
def fold(scope: Scope, type_: Type) -> Expression:
    return sequential(scope, type_, "fold", type_, scope.any_size())


@production(4, is_sized_vec)
def scan(scope: Scope, type_: Type) -> Expression | None:
    return sequential(scope, type_, "scan", type_.element, type_.sizes[0]) if scope.affords(type_.sizes) else None


@production(6, lambda type_: is_sized_vec(type_) and type_.sizes[0].text in ("2", "3", "4"))
def vec_init(scope: Scope, type_: Type) -> Expression:
    return apply(type_, "Vec_init", *(scope.write(type_.element) for _ in range(type_.sizes[0].at_most)))


@production(2, is_sized)
def delta_vec(scope: Scope, type_: Type) -> Expression:
    index = index_form([scope.small(INTEGER) for _ in type_.sizes])
    return apply(type_, f"deltaVec {index_text(type_.sizes)}", index, scope.write(type_.element))


@production(5, lambda type_: is_sized_vec(type_) and is_sized_vec(type_.element))
def diag(scope: Scope, type_: Type) -> Expression:
    rows, function = scope.loop(type_.sizes, lambda inner: inner.write(type_.element.element))
    return form(type_, f"(diag {{}} {type_.element.sizes[0]} {{}})", rows, function)


@production(1.5, is_sized)
def unzip(scope: Scope, type_: Type) -> Expression:
    pairs = scope.write(Tensor(type_.sizes, tuple_of(scope.any_type(0), type_.element)))
    return form(type_, "(get$2$2 (unzip {}))", pairs)


@production(3, is_sized)
def gather(scope: Scope, type_: Type) -> Expression:
    rows = scope.any_size(positive=True)
    table = scope.write(Tensor((rows, *type_.sizes[1:]), type_.element))
    return apply(type_, "gather", table, indices_below(scope, rows, type_.sizes[0]))


@production(3, lambda type_: is_sized_vec(type_) and is_summable(type_))
def scatter_add(scope: Scope, type_: Type) -> Expression:
    [bins], count = type_.sizes, scope.any_size()
    values = scope.write(vec(type_.element, count))
    scattered = apply(type_, f"scatter_add {bins}", indices_below(scope, bins, count), values)
    return unless_empty(scope, type_, [bins] if type_.element == FLOAT else [bins, count], scattered)


def sparse(scope: Scope, tensors: list[Tensor]) -> tuple[Expression, ...]:
    """For each tensor its pattern; then the loop, which gives an entry for each."""

    def entry(inner: Scope, tensor: Tensor) -> Expression:
        index = index_form([inner.index_below(size) for size in tensor.sizes])
        return apply(None, "tuple", index, inner.write(tensor.element))

    def entries(inner: Scope) -> Expression:
        return index_form([entry(inner, tensor) for tensor in tensors])

    patterns = index_form([simplest(map_scalars(tensor, lambda _: UNIT)) for tensor in tensors])
    return patterns, *scope.loop(scope.any_sizes(scope.rng.choice([1, 1, 2])), entries)


@production(3, is_summable_tensor)
def build_from_sparse(scope: Scope, type_: Type) -> Expression:
    if scope.chance(0.7):
        return unless_empty(scope, type_, type_.sizes, apply(type_, "buildFromSparse", *sparse(scope, [type_])))
    other = vec(FLOAT, scope.any_size(positive=True))
    both = apply(Tuple((type_, other)), "buildFromSparseTupled", *sparse(scope, [type_, other]))
    chosen = scope.let(
        both, lambda inner, pair: inner.write(type_) if inner.chance(0.5) else apply(type_, "get$1$2", pair.use())
    )
    return unless_empty(scope, type_, type_.sizes, chosen)


@production(2, is_sized)
def slice_(scope: Scope, type_: Tensor) -> Expression:
    def widen(inner: Scope, sizes: Sizes, starts: Sequence) -> Expression:
        if len(sizes) == len(type_.sizes):
            source = inner.write(Tensor(sizes, type_.element))
            return apply(type_, f"slice {index_text(starts)} {index_text(type_.sizes)}", source)
        size = type_.sizes[len(sizes)]
        start = inner.rng.choice(["0", "1", "2", f"(mod {inner.any_size()} 3)"])
        return inner.let_size(
            f"(add {size} 2)", size.at_most + 2, True, lambda s, wide: widen(s, (*sizes, wide), (*starts, start))
        )

    return widen(scope, (), ())


@production(2, is_sized_vec)
def concat(scope: Scope, type_: Type) -> Expression:
    [size] = type_.sizes

    def join(inner: Scope, first: Size, second: Size) -> Expression:
        return apply(type_, "concat", *(inner.write(vec(type_.element, part)) for part in (first, second)))

    def with_first(inner: Scope, first: Size) -> Expression:
        rest = f"(sub {size} {first})"
        return inner.let_size(rest, size.at_most, size.positive, lambda s, second: join(s, first, second))

    return scope.let_size(f"(div {size} 3)", size.at_most // 3, False, with_first)


@production(2, is_sized)
def reshape(scope: Scope, type_: Type) -> Expression | None:
    sizes = type_.sizes[::-1] if scope.chance(0.5) else (Size("1", 1, True), *type_.sizes)
    if len(sizes) > 3:
        return None
    return apply(type_, f"reshape {index_text(type_.sizes)}", scope.write(Tensor(sizes, type_.element)))


@production(4, is_matrix)
def transpose(scope: Scope, type_: Type) -> Expression:
    return apply(type_, "transpose", scope.write(Tensor(type_.sizes[::-1], type_.element)))


@production(6, lambda type_: is_sized(type_) and len(type_.sizes) <= 2 and type_.element == FLOAT)
def matrix_product(scope: Scope, type_: Type) -> Expression:
    rows, *columns = type_.sizes
    shared = scope.repeated(element_count(type_.sizes)).any_size()
    left, right = Tensor((rows, shared), FLOAT), Tensor((shared, *columns), FLOAT)
    return apply(type_, "matmul" if columns else "mul", scope.write(left), scope.write(right))


@production(5, lambda type_: is_sized_vec(type_) and type_.element == FLOAT)
def vec_function(scope: Scope, type_: Type) -> Expression:
    scaling = scope.rng.choice(["mul", "mymul"])
    choices = [("(sub {} {})", type_, type_), ("(sub {} {})", type_, FLOAT), (f"({scaling} {{}} {{}})", FLOAT, type_)]
    if scope.is_positive(type_.sizes[0]):
        choices += [("(softmax {})", type_), ("(exp (softmax {}))", type_)]
    template, *operands = scope.rng.choice(choices)
    return form(type_, template, *map(scope.write, operands))
