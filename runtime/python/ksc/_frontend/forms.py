"""Derivatives, and the forms that steer them. Each becomes the language's own, on a lam."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ksc._frontend import arrays, calls, control, heap, inference, layouts, operands, scalars, sequences, tangents
from ksc._frontend.calls import Transformed
from ksc._frontend.code import FLOAT, INTEGER, Code, Lam, Name, Type, next_serial, packed
from ksc._frontend.layouts import Group, Layout, Number
from ksc._frontend.library.composed import sparse
from ksc._frontend.library.table import implements
from ksc._frontend.trace import current, emit, emit_parts, fail, refuse
from ksc._frontend.values import UNBOUND, Array, Columns, List, Record, Scalar, Value, element_kind, kind_of, noun

Unary = Callable[[Value], Value]
_IMPURE = "the function that is given to `{}` changes something that it did not make; return the new value instead"
_POINT = "the argument of a function that is being differentiated; write to a copy of it"


class Traced(NamedTuple):
    """A function of the Floats in a value."""

    lam: Lam
    point: Code
    argument: Layout  # Of the tangents.
    result: Layout


def _as_point(x: Value) -> Value:
    """An int, and a list of numbers, are meant as floats. Elsewhere an int is likely to be a size."""
    content = heap.load(x) if isinstance(x, List) else None
    if isinstance(content, Columns) and isinstance(content.element, Number):
        return List(layouts.as_columns(content, Number(FLOAT)))
    if type(content) is tuple and all(map(kind_of, content)):
        return List(tuple(scalars.convert(item, FLOAT) for item in content))
    return scalars.convert(x, FLOAT) if kind_of(x) == INTEGER else scalars.present(x)


def trace_lam(form: str, function: Unary, x: Value) -> Traced:
    layout = inference.as_data(x)
    argument, leaves = tangents.tangent_layout(layout), tangents.named_leaves(layout, x)
    if not argument.types():
        advice = (
            "make its class a dataclass"
            if isinstance(layout, layouts.Fixed) and x is not None
            else "check `wrt` and the dtype"
        )
        refuse(f"`{form}` needs floats to differentiate by, but {noun(x)} here holds none; {advice}")
    horizon = next_serial()
    names = [Name(leaf.type, leaf.hint) if leaf.type.kind == FLOAT else leaf for leaf in leaves]
    with control.pure(_IMPURE.format(form)) as scope:
        point = layouts.rebuild(layout, names)
        heap.protect(point, _POINT)
        value = _as_point(function(point))
        result = inference.as_data(value, horizon)
        scope.block.results = tangents.floats_among(result, layouts.flatten(result, value))
        has_checks = control.has_demanded()
    # A derivative that is not used is dropped with its checks, so the function also runs alone, for those only.
    # One that Python calls directly is always used.
    if has_checks and current().activations:
        function(layouts.rebuild(layout, leaves))
    lam = Lam(tangents.floats_among(layout, names), scope.block)
    return Traced(lam, packed(tangents.floats_among(layout, leaves)), argument, tangents.tangent_layout(result))


def _scalar_valued(form: str, function: Unary) -> Unary:
    def run(x: Value) -> Value:
        site = current().site
        value = scalars.present(function(x))
        current().site = site
        if not (kind_of(value) or (isinstance(value, Array) and value.ndim == 0)):
            refuse(f"`{form}` needs a function that returns a float, not {noun(value)}; sum it, or use `ksc.jacobian`")
        return scalars.convert(scalars.number(value), FLOAT)

    return run


def _grad(function: Unary, x: Value) -> Value:
    traced = trace_lam("grad", _scalar_valued("grad", function), x)
    return tangents.result(traced.argument, ("grad", traced.lam, traced.point))


def _value_and_grad(function: Unary, x: Value) -> Value:
    traced = trace_lam("value_and_grad", _scalar_valued("value_and_grad", function), x)
    value, gradient = emit_parts([Type(FLOAT)] * 2, ("value_and_grad", traced.lam, traced.point))
    if len(types := traced.argument.types()) > 1:
        return Scalar(value), tangents.result(traced.argument, gradient)
    gradient.type = types[0]
    return Scalar(value), layouts.rebuild(traced.argument, [gradient])


def _flat(value: Value) -> Array:
    return arrays.copy(arrays.flattened(operands.as_array(value)), FLOAT)


def _shaped(array: Array, shape: Any) -> Value:
    return operands.operand(arrays.copy(arrays.reshaped(array, shape)))


def _on_vectors(form: str, function: Unary, x: Value, gives_vector: bool = True) -> tuple[Lam, Code]:
    if not (isinstance(x, Array) or kind_of(x)):
        refuse(f"`{form}` needs a number or an array to differentiate by, not {noun(x)}")
    if isinstance(x, Array) and x.kind != FLOAT:
        refuse(f"`{form}` needs floats to differentiate by; use `.astype(float)`")

    def run(vector: Array) -> Value:
        point = _shaped(vector, arrays.shape_of(x))
        heap.protect(point, _POINT)
        return _flat(function(point)) if gives_vector else _scalar_valued(form, function)(point)

    return trace_lam(form, run, _flat(x))[:2]


def _jacobian(function: Unary, x: Value) -> Value:
    """The structure of the result, with that of the argument at each leaf."""
    inputs = tangents.leaves_of(x)

    def run(*leaves: Value) -> Value:
        y = function(tangents.with_leaves(x, iter(leaves)))
        return operands.as_array(y) if isinstance(y, List) and isinstance(heap.load(y), Columns) else y

    def block(row: int, y: Value, column: int) -> Value:
        def part(leaf: Value) -> Value:
            return tangents.leaves_of(run(*inputs[:column], leaf, *inputs[column + 1 :]))[row]

        if len(inputs) > 1 and element_kind(inputs[column]) != FLOAT:
            return None
        matrix = emit(Type(FLOAT, (2,)), "jacobian", *_on_vectors("jacobian", part, inputs[column]))
        shapes = arrays.shape_of(y), arrays.shape_of(inputs[column])
        return _shaped(arrays.from_tensor(matrix, list(map(scalars.product, shapes))), (*shapes[0], *shapes[1]))

    outputs = run(*map(_protected, inputs))  # Only for its shapes.
    rows = (
        tangents.with_leaves(x, (block(row, y, column) for column in range(len(inputs))))
        for row, y in enumerate(tangents.leaves_of(outputs))
    )
    return tangents.with_leaves(outputs, rows)


def _protected(leaf: Value) -> Value:
    leaf = arrays.copy(leaf) if isinstance(leaf, Array) else leaf
    heap.protect(leaf, _POINT)
    return leaf


def _hessian(function: Unary, x: Value) -> Value:
    if not isinstance(x, Array):
        return _jacobian(lambda point: _grad(function, point), x)
    matrix = emit(Type(FLOAT, (2,)), "hessian", *_on_vectors("hessian", function, x, gives_vector=False))
    return _shaped(arrays.from_tensor(matrix, [scalars.product(x.shape)] * 2), x.shape * 2)


def _sparse(form: str) -> Callable[[Unary, Value], Value]:
    def run(function: Unary, x: Value) -> Value:
        is_jacobian = form == "sparse_jacobian"
        types = [Type(INTEGER, (1,)), Type(INTEGER, (1,)), Type(FLOAT, (1,))]
        rows, columns, values = emit_parts(types, (form, *_on_vectors(form, function, x, is_jacobian)))
        count = arrays.sizes_of(values)
        shape = (_flat(function(_protected(x)) if is_jacobian else x).shape[0], _flat(x).shape[0])
        parts = {"row": rows, "col": columns, "data": values}
        return Record(
            sparse.Entries, {key: arrays.from_tensor(each, count) for key, each in parts.items()} | {"shape": shape}
        )

    return run


DERIVATIVES: dict[str, Callable[[Unary, Value], Value]] = {
    "grad": _grad,
    "value_and_grad": _value_and_grad,
    "jacobian": _jacobian,
    "hessian": _hessian,
    "sparse_jacobian": _sparse("sparse_jacobian"),
    "sparse_hessian": _sparse("sparse_hessian"),
}


class Derived(Transformed):
    def __init__(self, form: str, function: Value, wrt: Any) -> None:
        super().__init__(function)
        self.form, self.wrt = form, wrt

    def _place(self, which: Any, given: dict[int | str, Value], count: int) -> int | str:
        """The position or the keyword by which that argument is passed."""
        names = self.parameter_names()
        if not isinstance(which, int | str):
            refuse("`wrt` must be a position, a name, or a tuple of them, and be known when compiling")
        position = names.index(which) if which in names else which
        if isinstance(position, int) and position < 0:
            position += count
        name = names[position] if isinstance(position, int) and 0 <= position < len(names) else which
        if position not in given and name not in given and (default := self.default(str(name))) is not UNBOUND:
            given[name] = default
        if position not in given and name not in given:
            fail(TypeError, f"`wrt` is {which!r}, but the call has no such argument")
        return position if position in given else name

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        given: dict[int | str, Value] = {**dict(enumerate(arguments)), **keywords}  # type: ignore[dict-item]
        is_several = isinstance(self.wrt, tuple | list | List)
        wanted = sequences.items_of(self.wrt) if isinstance(self.wrt, List) else self.wrt if is_several else [self.wrt]
        places = [self._place(which, given, len(arguments)) for which in wanted]
        if len(set(places)) < len(places):
            refuse("`wrt` names an argument twice")

        def function(x: Value) -> Value:
            merged = given | dict(zip(places, x if is_several else [x]))
            named = {key: value for key, value in merged.items() if isinstance(key, str)}
            return calls.apply(self.function, [merged[k] for k in range(len(arguments))], named)

        points = tuple(_as_point(given[place]) for place in places)
        return DERIVATIVES[self.form](function, points if is_several else points[0])


for _form in DERIVATIVES:
    implements(f"ksc.{_form}")(lambda f, wrt=0, _form=_form: Derived(_form, f, wrt))


def _unary(f: Value, x: Value) -> Unary:
    """As in the language, a function of several parameters is one of their tuple."""
    function = calls.resolve(f)
    if type(x) is tuple and sum(function.default(name) is UNBOUND for name in function.parameter_names()) > 1:
        return lambda point: function.apply(point, {})
    return lambda point: function.apply([point], {})


@implements("ksc.jvp")
def jvp(f: Value, x: Value, dx: Value) -> Value:
    traced = trace_lam("jvp", _unary(f, x), _as_point(x))
    direction = packed(tangents.flatten_tangent(traced.argument, dx))
    return tangents.result(traced.result, ("jvp", traced.lam, traced.point, direction))


@implements("ksc.vjp")
def vjp(f: Value, x: Value, dy: Value) -> Value:
    traced = trace_lam("vjp", _unary(f, x), _as_point(x))
    weights = packed(tangents.flatten_tangent(traced.result, dy))
    return tangents.result(traced.argument, ("vjp", traced.lam, traced.point, weights))


@implements("ksc.root")
def root(g: Value, x: Value) -> Value:
    x, function = operands.operand(x), _unary(g, None)
    if not isinstance(x, Array):
        traced = trace_lam("root", _scalar_valued("root", function), _as_point(x))
        return Scalar(emit(Type(FLOAT), "root", traced.lam, traced.point))
    vector = emit(Type(FLOAT, (1,)), "root", *_on_vectors("root", function, x))
    return _shaped(arrays.from_tensor(vector, [scalars.product(x.shape)]), x.shape)


@implements("ksc.stop_gradient", "jax.lax.stop_gradient")
def stop_gradient(x: Value) -> Value:
    layout = inference.as_data(x)
    leaves = tangents.named_leaves(layout, x)
    return layouts.rebuild(layout, [emit(leaf.type, "stop_gradient", leaf) for leaf in leaves])


@implements("torch.detach")
def _detach(x: Value) -> Value:
    """In PyTorch it shares its memory."""
    result = stop_gradient(x)
    heap.link_all(result, heap.with_aliases(heap.cells_in(x)), False)
    return result


@implements("ksc.checkpoint")
class Checkpointed(Transformed):
    def __init__(self, f: Value) -> None:
        super().__init__(f)

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        horizon = next_serial()
        with control.pure(_IMPURE.format("checkpoint")) as scope:
            value = calls.apply(self.function, arguments, keywords)
            layout = inference.as_data(value, horizon)
            scope.block.results = layouts.flatten(layout, value)
            reach, is_tree = heap.with_aliases(heap.cells_in(value)), heap.is_tree(value)
            has_checks = control.has_demanded()
        if has_checks:  # They must run even if the result is not used, so it also holds a zero, which is.
            scope.block.results.append("0")
            result, zero = tangents.result(Group(tuple, None, (layout, Number(INTEGER))), ("checkpoint", scope.block))
            control.demand_zero(zero.name)
        else:
            result = tangents.result(layout, ("checkpoint", scope.block))
        heap.link_all(result, {cell for cell in reach if cell.serial < horizon}, not is_tree)
        return result
