"""Makes arrays and views, and reads and writes their elements."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ksc._frontend import heap, scalars
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Block, Code, Lam, Loop, Name, Type
from ksc._frontend.scalars import compare, convert, index_code, require
from ksc._frontend.trace import Unstretched, bind, current, emit, emit_parts, fail, nested, refuse
from ksc._frontend.values import (
    Array,
    Buffer,
    Locate,
    Scalar,
    Shape,
    Size,
    Value,
    element_kind,
    kind_of,
    literal,
    widest,
)

Indices = Sequence[Size]
Reader = Callable[[Indices], Value]
ZEROS = {FLOAT: 0.0, INTEGER: 0, BOOL: False}
_KNOWN_SIZES = "; here an axis stretches only if its size is known to be 1 when compiling, as in `a[:, None]`"
_KINDS = {"f": FLOAT, "i": INTEGER, "u": INTEGER, "b": BOOL}


def tensor_type(kind: str, rank: int) -> Type:
    return Type(kind, (rank,) if rank else ())


def sizes_of(tensor: Name) -> Shape:
    rank = tensor.type.ranks[0] if tensor.type.ranks else 0
    names = emit_parts([Type(INTEGER)] * rank, ("size", tensor)) if rank else []
    for name in names:
        name.stem = "n"
    return tuple(Scalar(name, low=0) for name in names)


def from_tensor(tensor: Name, shape: Sequence[Size | None] | None = None) -> Array:
    """A new array. The sizes that are not given are read from the tensor."""
    sizes = sizes_of(tensor) if shape is None or any(size is None for size in shape) else ()
    known = sizes if shape is None else tuple(sizes[k] if size is None else size for k, size in enumerate(shape))
    return Array(Buffer(tensor, tensor.type.kind, known, len(known) < 2 or not current().may_reorder))


def row_major(array: Array) -> Array:
    """Marks a new array that NumPy would lay out so, whatever it was made from."""
    array.buffer.is_row_major = True
    return array


def named(value: Value) -> Name:
    """The Name of a scalar, even of a constant."""
    if isinstance(value, Scalar):
        return value.name
    name = Name(Type(kind_of(value) or FLOAT))
    bind([name], literal(value))
    return name


def counter(size: Size, stem: str = "i") -> Scalar:
    return Scalar(Name(Type(INTEGER), stem=stem), low=0, high=scalars.bounds(size)[1] - 1)


def over(function: str, shape: Shape, element: Callable[[Indices], Value]) -> tuple[Type, Code]:
    """A `build` or a `sumbuild`, and the type of its elements. They are scalars or Names."""
    indices = [counter(size, "ijkl"[k % 4]) for k, size in enumerate(shape)]
    with nested() as scope:
        value = element(indices)
    scope.block.results = [value if isinstance(value, Name) else literal(value)]
    type = value.type if isinstance(value, Name) else Type(kind_of(value) or FLOAT)
    return type, (function, index_code(shape), Lam([index.name for index in indices], scope.block))


def build(shape: Shape, element: Callable[[Indices], Value]) -> Name:
    type, code = over("build", shape, element)
    return emit(Type(type.kind, (len(shape), *type.ranks)), *code)


def generate(shape: Shape, element: Reader) -> Array:
    return from_tensor(build(shape, element) if shape else named(element(())), shape)


def compute(shape: Shape, element: Reader) -> Value:
    """As `generate`, but with no axes it gives a scalar, as NumPy's functions do."""
    return generate(shape, element) if shape else scalars.with_origin(element(()), True)


def total(shape: Shape, term: Reader) -> Value:
    if not shape:
        return scalars.positive(term(()))
    type, code = over("sumbuild", shape, lambda indices: scalars.positive(term(indices)))
    return Scalar(emit(type, *code), True)


def full(shape: Shape, value: Value) -> Array:
    type = tensor_type(kind_of(value) or FLOAT, len(shape))
    tensor = Name(type)  # Of its own: if two arrays shared it, a write to either would have to copy.
    bind([tensor], ("constVec", index_code(shape), literal(value)) if shape else literal(value))
    return row_major(from_tensor(tensor, shape))


def element_of(tensor: Name, indices: Indices) -> Name:
    return emit(tensor.type.element(), "index", index_code(indices), tensor) if indices else tensor


def reader(array: Array) -> Reader:
    """Reads what the array holds now, whatever is written later."""
    tensor, locate = heap.load(array.buffer), array.locate
    return lambda indices: Scalar(element_of(tensor, locate(indices) if locate else indices), True)


def tensor_of(array: Array, kind: str | None = None) -> Name:
    """Its elements as one tensor."""
    if array.locate is None and kind in (None, array.kind):
        tensor: Name = heap.load(array.buffer)
        return tensor
    read = reader(array)
    return tensor_of(generate(array.shape, lambda indices: convert(read(indices), kind or array.kind)))


def copy(array: Array, kind: str | None = None) -> Array:
    return from_tensor(tensor_of(array, kind), array.shape)


def view(
    array: Array, shape: Shape, locate: Locate, is_whole: Sequence[bool] | None = None, is_contiguous: bool = False
) -> Array:
    """`locate` gives the array's indices."""
    outer = array.locate
    composed = (lambda indices: outer(locate(indices))) if outer else locate
    is_whole = tuple(is_whole or [False] * len(shape))
    result = Array(array.buffer, shape, composed, is_whole, is_contiguous and array.is_contiguous)
    result.read_only = array.read_only
    return result


def with_axes(array: Array, axes: Sequence[int | None]) -> Array:
    """A view with these axes of the array, and a new one for each None. Any other is read at 0."""
    kept = [axis for axis in axes if axis is not None]
    if list(axes) == list(range(array.ndim)):
        return array
    if kept != sorted(kept):
        current().may_reorder = True
    return view(
        array,
        tuple(1 if axis is None else array.shape[axis] for axis in axes),
        lambda indices: [indices[axes.index(axis)] if axis in kept else 0 for axis in range(array.ndim)],
        [axis is not None and array.is_whole[axis] for axis in axes],
        kept == sorted(kept),
    )


def row(array: Array, index: Size) -> Value:
    """The index is in range."""
    if array.ndim == 1:
        return reader(array)([index])
    return view(array, array.shape[1:], lambda indices: [index, *indices], array.is_whole[1:], True)


def unravel(position: Size, shape: Shape) -> list[Size]:
    indices = []
    for size in reversed(shape[1:]):
        indices.append(0 if size == 1 else scalars.apply(INTEGER, "mod", position, size, low=0))
        position = position if size == 1 else scalars.apply(INTEGER, "/", position, size, low=0)
    return [position, *reversed(indices)][: len(shape)]


def ravel_index(indices: Indices, shape: Shape) -> Size:
    position = indices[0] if indices else 0
    for index, size in zip(indices[1:], shape[1:]):
        position = scalars.add(scalars.multiply(position, size), index)
    return position


def reshaped(array: Array, shape: Shape) -> Array:
    """A view in row-major order, whether or not NumPy could make one. The counts of elements are equal."""
    old = [axis for axis, size in enumerate(array.shape) if size != 1]
    if [array.shape[axis] for axis in old] == [size for size in shape if size != 1]:
        axes = iter(old)
        return with_axes(array, [None if size == 1 else next(axes) for size in shape])
    same = 0
    while same < min(len(shape), array.ndim) - 1 and shape[same] == array.shape[same]:
        same += 1

    def locate(indices: Indices) -> Indices:
        return [*indices[:same], *unravel(ravel_index(indices[same:], shape[same:]), array.shape[same:])]

    return view(array, shape, locate, is_contiguous=True)


def flattened(array: Array) -> Array:
    return reshaped(array, (scalars.product(array.shape),))


def show(shape: Shape) -> str:
    return f"({', '.join('?' if isinstance(size, Scalar) else str(size) for size in shape)}{',' * (len(shape) == 1)})"


def same_size(a: Size, b: Size, message: str, kind: type[ValueError] = ValueError) -> Size:
    """Checks that they are equal, and gives the one that says more."""
    require(compare("==", a, b), kind if isinstance(a, Scalar) or isinstance(b, Scalar) else ValueError, message)
    return b if isinstance(a, Scalar) and (not isinstance(b, Scalar) or b.name.serial < a.name.serial) else a


def _stretch(size: Size, wanted: Size, message: str) -> None:
    if size == 1 or not current().stretches:
        same_size(wanted if size == 1 else size, wanted, message + _KNOWN_SIZES * isinstance(size, Scalar), Unstretched)
        return
    fits = scalars.either(compare("==", size, 1), compare("==", size, wanted))
    if isinstance(fits, Scalar):  # The error of `dot` gives both sizes.
        vectors = [("constVec", literal(each), "1.0") for each in (size, wanted)]
        fits = Scalar(emit(Type(BOOL), "||", fits.name, ("<", ("dot", *vectors), "0.0")))
    require(fits, ValueError, message)


def _common_size(a: Size, b: Size, message: str) -> Size:
    if a == 1 or b == 1 or a == b:
        return b if a == 1 else a
    if not current().stretches:
        return same_size(a, b, message + _KNOWN_SIZES * (isinstance(a, Scalar) or isinstance(b, Scalar)), Unstretched)
    size: Size = scalars.select(compare("==", a, 1), b, a) if isinstance(b, Scalar) else b
    for each in (a, b):
        _stretch(each, size, message)
    return size


def broadcast_shape(*shapes: Shape) -> Shape:
    message = f"the shapes {' and '.join(show(shape) for shape in shapes if shape)} do not broadcast"
    result: list[Size] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            result[axis] = _common_size(result[axis], size, message)
    return tuple(result)


def shape_of(operand: Value) -> Shape:
    return operand.shape if isinstance(operand, Array) else ()


def stretched(operand: Value) -> Reader:
    """Reads an array or a scalar at the indices of a shape that it broadcasts to."""
    if not isinstance(operand, Array):
        return lambda _: operand
    read = reader(operand)
    return lambda indices: read(stretched_indices(operand.shape, indices))


def stretched_indices(shape: Shape, indices: Indices) -> Indices:
    return [
        scalars.select(compare("==", size, 1), 0, index) if size == 1 or current().stretches else index
        for size, index in zip(shape, indices[len(indices) - len(shape) :])
    ]


def fitted(source: Value, shape: Shape) -> Reader:
    """As `stretched`, and checks that it fits that shape."""
    sizes = shape_of(source)
    message = f"the shape {show(sizes)} does not fit into the shape {show(shape)}"
    extra = max(len(sizes) - len(shape), 0)
    for size, wanted in zip(reversed(sizes), [*reversed(shape), *[1] * extra]):
        _stretch(size, wanted, message)
    read = stretched(source)
    return lambda indices: read([*[0] * extra, *indices])


def kind_of_dtype(dtype: Any) -> str | None:
    return _KINDS.get(dtype.kind)


def from_constant(array: Any) -> Array:
    """A new array with the elements of one of NumPy's."""
    kind = kind_of_dtype(array.dtype) or refuse(f"an array of dtype {array.dtype} is not supported")
    if array.ndim == 0 or array.size == 0:
        return full(array.shape, array.item() if array.size else ZEROS[kind])
    vector = emit(Type(kind, (1,)), "Vec_init", *map(literal, array.ravel().tolist()))
    return copy(reshaped(from_tensor(vector, (array.size,)), array.shape))


def from_rows(rows: Name, outer: Shape, inner: Sequence[Size | None] | None = None) -> Array:
    """One array from a tensor of tensors. The sizes of the rows are checked, unless they are given."""
    rank = rows.type.ranks[1]
    if inner is None or any(size is None for size in inner):
        first = emit(rows.type.element(), "np_first_row", rows)
        alike = Scalar(emit(Type(BOOL), "np_rows_are_alike", rows))
        require(alike, ValueError, "the rows of an array must all have one shape")
        inner = [found if size is None else size for size, found in zip(inner or [None] * rank, sizes_of(first))]
    shape = (*outer, *(size for size in inner if size is not None))
    return generate(shape, lambda at: Scalar(element_of(element_of(rows, at[: len(outer)]), at[len(outer) :])))


def check_cast(result: Value, target: Array) -> None:
    """NumPy narrows in an assignment, but not in an operation."""
    if widest(target.kind, element_kind(result) or FLOAT) != target.kind:
        fail(TypeError, f"the result does not fit in an array of dtype {dtype_of(target.kind)}; make that of floats")


def _accumulated(total: Name, term: Name, shape: Shape) -> Name:
    if total.type.kind == FLOAT or not shape:
        return emit(total.type, "accumulate", total, term)
    return build(shape, lambda at: scalars.add(Scalar(element_of(total, at)), Scalar(element_of(term, at))))


def write(target: Array, source: Value, function: str = "set") -> None:
    """Puts an array or a scalar, broadcast, into the target. With `add_at` it adds instead."""
    if target.read_only:
        fail(ValueError, f"this writes to {target.read_only}")
    if isinstance(source, Array) and source.buffer is target.buffer:
        source = copy(source)  # So that the old tensor is not read once the writing has begun.
    read, locate, kind = fitted(source, target.shape), target.locate, target.kind
    if locate is None or not target.buffer.shape:
        is_alike = isinstance(source, Array) and source.shape == target.shape and locate is None
        padding = [0] * (target.ndim - len(target.buffer.shape))
        whole = source if is_alike else generate(target.buffer.shape, lambda indices: read([*padding, *indices]))
        new = tensor_of(whole, kind)
        heap.store(
            target.buffer, new if function == "set" else _accumulated(heap.load(target.buffer), new, whole.shape)
        )
        return

    def update(tensor: Name, indices: list[Size]) -> Name:
        result = Name(tensor.type, tensor.hint)
        if len(indices) == target.ndim:
            bind([result], (function, index_code(locate(indices)), literal(convert(read(indices), kind)), tensor))
            return result
        size = target.shape[len(indices)]
        state, index = Name(tensor.type, tensor.hint), counter(size, "ijkl"[len(indices) % 4])
        with nested() as scope:
            inner = update(state, [*indices, index])
        bind([result], Loop([state], [tensor], index.name, literal(size), Block(scope.block.statements, [inner])))
        return result

    heap.store(target.buffer, update(heap.load(target.buffer), []))


def dtype_of(kind: str) -> Any:
    return current().float_dtype if kind == FLOAT else numpy.dtype("int64" if kind == INTEGER else "bool")
