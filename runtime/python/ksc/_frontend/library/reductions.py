"""Functions along axes: sums, and whatever applies a function of a vector to each lane."""

from collections.abc import Callable
from typing import Any

from ksc._frontend import arrays, operands, scalars
from ksc._frontend.arrays import Indices
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Name, Type
from ksc._frontend.library import creation
from ksc._frontend.library.arguments import axes_of, axis_of, flag, moved_last
from ksc._frontend.library.table import add, implements
from ksc._frontend.operands import as_array
from ksc._frontend.trace import emit
from ksc._frontend.values import Array, Scalar, Shape, Value, literal, widest

# From a reader of one lane, and its shape, to the result for that lane.
Reducer = Callable[[arrays.Reader, Shape], Value]


def reduce(a: Value, axis: Value, keepdims: Value, reducer: Reducer) -> Value:
    a = as_array(a)
    axes = sorted(axes_of(axis, a.ndim))
    moved, count = moved_last(a, axes), a.ndim - len(axes)
    read = arrays.reader(moved)
    kept = [k for k in range(a.ndim) if k not in axes] if flag(keepdims, "keepdims") else range(count)
    shape = tuple(1 if k in axes else size for k, size in enumerate(a.shape)) if keepdims else moved.shape[:count]
    return arrays.compute(
        shape, lambda at: reducer(lambda inner: read([*(at[k] for k in kept), *inner]), moved.shape[count:])
    )


def _vector(read: arrays.Reader, shape: Shape, kind: str) -> Name:
    return arrays.build((scalars.product(shape),), lambda at: scalars.convert(read(arrays.unravel(at[0], shape)), kind))


@implements("sum")
def total(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False) -> Value:
    return reduce(creation.asarray(a, dtype), axis, keepdims, lambda read, shape: arrays.total(shape, read))


@implements("mean")
def _mean(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False) -> Value:
    def reducer(read: arrays.Reader, shape: Shape) -> Value:
        return creation.cast(scalars.divide(arrays.total(shape, read), scalars.product(shape)), dtype)

    return reduce(creation.asarray(a, dtype), axis, keepdims, reducer)


def _counting(result: Callable[[Value, Value], Value]) -> Any:
    """The result depends on how many elements are true, and on how many there are."""

    def reducer(read: arrays.Reader, shape: Shape) -> Value:
        return result(arrays.total(shape, lambda at: scalars.convert(read(at), BOOL)), scalars.product(shape))

    return lambda a, axis=None, *, keepdims=False: reduce(a, axis, keepdims, reducer)


add("count_nonzero", _counting(lambda count, _: count))
add("any", _counting(lambda count, _: scalars.compare(">", count, 0)))
add("all", _counting(lambda count, size: scalars.compare("==", count, size)))


def _by_vector(of_floats: str, of_integers: str | None, result: str | None = None, may_be_empty: bool = False) -> Any:
    def run(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
        a = as_array(a)
        kind = widest(a.kind, INTEGER if of_integers else FLOAT)
        for k in () if may_be_empty else axes_of(axis, a.ndim):
            scalars.require(scalars.compare(">", a.shape[k], 0), ValueError, "an empty array has no extreme element")

        def reducer(read: arrays.Reader, shape: Shape) -> Value:
            name = emit(Type(result or kind), of_floats if kind == FLOAT else of_integers, _vector(read, shape, kind))
            value = Scalar(name, True, 0) if result else Scalar(name, True)
            return scalars.convert(value, BOOL) if a.kind == BOOL and not (result or may_be_empty) else value

        return reduce(a, axis, keepdims, reducer)

    return run


add("max amax", _by_vector("max", "np_max"))
add("min amin", _by_vector("min", "np_min"))
add("argmax", _by_vector("imax", "np_argmax", INTEGER))
add("argmin", _by_vector("imin", "np_argmin", INTEGER))
add("prod", _by_vector("np_prod", "np_prod", may_be_empty=True))
add("ksc.logsumexp", _by_vector("logsumexp", None, may_be_empty=True))
add("ksc.euclidean_norm", _by_vector("norm", None, may_be_empty=True))


def along(function: str, a: Value, axis: Value, least: str = INTEGER, result: str | None = None) -> Array:
    """Applies a function from a vector to one of the same size. With no axis, the array is flattened."""
    a = arrays.flattened(as_array(a)) if axis is None else as_array(a)
    axis, kind = axis_of(0 if axis is None else axis, a.ndim), widest(a.kind, least)
    moved, type = moved_last(a, [axis]), Type(result or kind, (1,))
    if a.ndim == 1:
        return arrays.from_tensor(emit(type, function, arrays.tensor_of(a, kind)), a.shape)
    read = arrays.reader(moved)

    def lane(at: Indices) -> Name:
        return emit(type, function, _vector(lambda inner: read([*at, *inner]), moved.shape[-1:], kind))

    lanes = arrays.build(moved.shape[:-1], lane)
    return arrays.generate(
        a.shape,
        lambda at: Scalar(arrays.element_of(arrays.element_of(lanes, [*at[:axis], *at[axis + 1 :]]), [at[axis]])),
    )


def _normalising(function: str) -> Any:
    def run(x: Value, axis: Value = None) -> Value:
        result = along(function, x, axis, FLOAT)
        return arrays.copy(arrays.reshaped(result, as_array(x).shape)) if axis is None else result

    return run


@implements("sort")
def _sort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Value:
    return creation.cast(along("sort", a, axis), arrays.dtype_of(as_array(a).kind))


add("cumsum", lambda a, axis=None, dtype=None: along("cumsum", creation.asarray(a, dtype), axis))
add("cumprod", lambda a, axis=None, dtype=None: along("np_cumprod", creation.asarray(a, dtype), axis))
add("argsort", lambda a, axis=-1, kind=None, *, stable=None: along("argsort", a, axis, result=INTEGER))
add("ndarray.sort", lambda a, axis=-1, kind=None: arrays.write(a, _sort(a, axis)))
add("scipy.special.softmax", _normalising("softmax"))
add("scipy.special.log_softmax", _normalising("log_softmax"))


@implements("searchsorted")
def _searchsorted(a: Value, v: Value, side: Value = "left") -> Value:
    a, v = as_array(a), operands.operand(v)
    scalars.require(
        a.ndim == 1 and side in ("left", "right"), ValueError, "this needs a vector, and a side of left or right"
    )
    kind = widest(INTEGER, a.kind, as_array(v).kind)
    vector, is_right = arrays.tensor_of(a, kind), literal(side == "right")

    def place(x: Value) -> Value:
        return Scalar(
            emit(Type(INTEGER), "np_searchsorted", vector, literal(scalars.convert(x, kind)), is_right), True, 0
        )

    return operands.map_elements(place, v)
