"""Functions that make arrays, and those that convert them."""

import functools

import numpy

from ksc._frontend import arrays, boundary, dtypes, heap, operands, scalars, sequences, spans
from ksc._frontend.code import BOOL, FLOAT, INTEGER
from ksc._frontend.library.advice import COMPLEX
from ksc._frontend.library.arguments import flag
from ksc._frontend.library.table import add, implements
from ksc._frontend.operands import as_array
from ksc._frontend.scalars import convert
from ksc._frontend.trace import current, refuse
from ksc._frontend.values import Array, Shape, Value, element_kind, kind_of

_NARROW = {name: numpy.iinfo(name) for name in ("int8", "int16", "int32", "uint8", "uint16", "uint32")}


def _name_of(dtype: Value) -> str:
    try:
        return boundary.dtype_name(dtype if type(dtype).__module__ == "torch" else numpy.dtype(dtype))
    except TypeError:
        refuse("this is not a dtype")


def kind_for(dtype: Value, default: str = FLOAT) -> str:
    """All floats have one width, and so have all ints."""
    if dtype is None:
        return default
    name = _name_of(dtype)
    advice = COMPLEX if "complex" in name else "use floats, ints or bools"
    return boundary.kind_of_dtype_name(name) or refuse(f"the dtype {name} is not supported; {advice}")


def _wrapped(value: Value, least: int, most: int) -> Value:
    value = convert(value, INTEGER)
    low, high = scalars.bounds(value)
    if least <= low and high <= most:
        return value
    return scalars.add(scalars.remainder(scalars.subtract(value, least), most - least + 1), least)


def cast(operand: Value, dtype: Value) -> Value:
    """An array that needs no conversion is not copied."""
    if dtype is None:
        return operand
    name, kind = _name_of(dtype), kind_for(dtype)
    source = element_kind(operand)
    # NumPy leaves open what a float becomes that is too large for 32 bits.
    if name in _NARROW and source != BOOL and (source, name) != (FLOAT, "int32"):
        wrap = functools.partial(_wrapped, least=_NARROW[name].min, most=_NARROW[name].max)
        if not isinstance(operand, Array):
            return wrap(operand)
        read = arrays.reader(operand)
        return arrays.generate(operand.shape, lambda indices: wrap(read(indices)))
    if isinstance(operand, Array):
        return operand if kind == source else arrays.copy(operand, kind)
    return convert(operand, kind)


def _cast_or_share(array: Array, dtype: Value) -> Value:
    """NumPy copies only if the width changes. Widths are not kept, so to an unusual one it may or may not copy."""
    result = cast(array, dtype)
    if dtype is None or result.kind != array.kind or _name_of(dtype) == arrays.dtype_of(array.kind).name:
        return result
    result = arrays.copy(result)
    heap.link(result.buffer, heap.with_aliases([array.buffer]))
    return result


def _cast_and_copy(array: Array, dtype: Value) -> Value:
    result = cast(array, dtype)
    return arrays.copy(array) if result is array else result


def sizes(shape: Value) -> Shape:
    return tuple(map(scalars.integer, sequences.items_of(shape) if sequences.is_sequence(shape) else [shape]))


def shape_from(shape: Value) -> Shape:
    found = sizes(shape)
    for size in found:
        scalars.require(scalars.compare(">=", size, 0), ValueError, "a size cannot be negative")
    return tuple(scalars.at_least_zero(size) for size in found)


@implements("full")
def full(shape: Value, fill_value: Value, dtype: Value = None) -> Array:
    value, shape = cast(operands.operand(fill_value), dtype), shape_from(shape)
    if isinstance(value, Array):
        return arrays.row_major(arrays.generate(shape, arrays.fitted(value, shape)))
    return arrays.full(shape, value)


@implements("full_like")
def full_like(a: Value, fill_value: Value, dtype: Value = None, *, shape: Value = None) -> Array:
    a = as_array(a)
    result = full(a.shape if shape is None else shape, fill_value, arrays.dtype_of(kind_for(dtype, a.kind)))
    result.buffer.is_row_major = not current().may_reorder
    return result


for _name, _value in {"zeros": 0, "empty": 0, "ones": 1}.items():
    add(_name, lambda shape, dtype=None, *, _value=_value: full(shape, _value, dtype or float))
    add(f"{_name}_like", lambda a, dtype=None, *, shape=None, _value=_value: full_like(a, _value, dtype, shape=shape))


@implements("asarray", "asanyarray", "torch.as_tensor", "torch.from_numpy")
def asarray(a: Value, dtype: Value = None) -> Value:
    array = as_array(a)
    return _cast_or_share(array, dtype) if array is a else cast(array, dtype)


@implements("array", "torch.tensor")
def array(object: Value, dtype: Value = None, *, copy: Value = True, ndmin: Value = 0) -> Value:
    result = astype(object, dtype, copy=copy) if isinstance(object, Array) else asarray(object, dtype)
    return arrays.with_axes(result, [*[None] * (scalars.constant(ndmin, "`ndmin`") - result.ndim), *range(result.ndim)])


@implements("copy", "torch.clone")
def _copy(a: Value) -> Value:
    return arrays.copy(as_array(a))


@implements("ndarray.copy")
def _copy_method(a: Value) -> Value:
    return arrays.row_major(arrays.copy(a)) if isinstance(a, Array) else a


@implements("ndarray.astype")
def astype(a: Value, dtype: Value, *, copy: Value = True) -> Value:
    if not isinstance(a, Array):
        return cast(a, dtype)
    return (_cast_and_copy if flag(copy, "copy") else _cast_or_share)(a, dtype)


def _by_scalar_type(name: str, x: Value = 0) -> Value:
    """As in `np.float32(x)`, which takes an array too."""
    return scalars.with_origin(astype(operands.operand(x), name, copy=False), True)


for _name in ("float64", "float32", "int64", "intp", "bool_", *_NARROW):
    add(_name, functools.partial(_by_scalar_type, _name))


@implements("arange", "torch.arange")
def _arange(start: Value, stop: Value = None, step: Value = 1, dtype: Value = None) -> Value:
    kind, (start, stop, step) = scalars.promote(
        *map(scalars.number, (0, start, step) if stop is None else (start, stop, step))
    )
    if kind == INTEGER:
        count = spans.steps_between(*map(scalars.integer, (start, stop, step)))
    else:
        steps = scalars.divide(scalars.subtract(stop, start), step)
        whole = scalars.fold(numpy.ceil, steps)
        count = scalars.maximum(convert(scalars.of_floats("np_ceil")(steps) if whole is None else whole, INTEGER), 0)
    if kind_for(dtype, kind) != kind:  # NumPy converts the first two, and goes on by their difference.
        start, step = cast(start, dtype), scalars.subtract(cast(scalars.add(start, step), dtype), cast(start, dtype))
    return cast(arrays.generate((count,), lambda at: scalars.add(start, scalars.multiply(at[0], step))), dtype)


@implements("eye", "torch.eye")
def _eye(N: Value, M: Value = None, k: Value = 0, dtype: Value = None) -> Value:
    def element(at: arrays.Indices) -> Value:
        return convert(scalars.compare("==", scalars.add(at[0], scalars.integer(k)), at[1]), kind_for(dtype))

    return arrays.row_major(arrays.generate(shape_from((N, N if M is None else M)), element))


add("identity", lambda n, dtype=None: _eye(n, dtype=dtype))
add("fromiter", lambda iter, dtype: asarray(sequences.to_list(iter), dtype))
add("ndarray.fill", lambda a, value: arrays.write(a, scalars.number(value)))
add("copyto", lambda dst, src: arrays.write(dst, operands.operand(src)))
add("ksc.in_row_major_order", lambda a: arrays.flattened(a))
add("ksc.as_python_number", lambda a: scalars.with_origin(scalars.number(a), False))
add("ndarray:shape shape", lambda a: as_array(a).shape)
add("ndarray:ndim ndim tensor.dim", lambda a: as_array(a).ndim)
add("ndarray:size torch.numel", lambda a: scalars.product(as_array(a).shape))
add("ndarray:real real", lambda a: a)
add("ndarray:device", lambda a: "cpu")
add("isscalar", lambda element: kind_of(scalars.present(element)) is not None)


@implements("ndarray:dtype")
def _dtype(a: Value) -> Value:
    if dtypes.is_mixed(a) and not dtypes.is_in_library():
        refuse(f"this is {dtypes.MIXED}")
    return arrays.dtype_of(as_array(a).kind)


@implements("result_type")
def _result_type(*given: Value) -> Value:
    kinds = {element_kind(each) or kind_for(each) for each in given}
    return arrays.dtype_of(next(kind for kind in (FLOAT, INTEGER, BOOL) if kind in kinds))
