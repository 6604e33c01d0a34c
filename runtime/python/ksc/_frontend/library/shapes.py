"""Functions that rearrange elements. Each gives a view where NumPy does."""

import functools
import itertools

from ksc._frontend import arrays, control, heap, indexing, scalars, sequences
from ksc._frontend.arrays import Indices, with_axes
from ksc._frontend.library import creation, table
from ksc._frontend.library.arguments import axes_of, axis_of, moved_last
from ksc._frontend.library.table import add, implements
from ksc._frontend.operands import as_array
from ksc._frontend.scalars import require
from ksc._frontend.trace import refuse
from ksc._frontend.values import Array, Columns, List, Shape, Size, Value, widest


def _spread(arguments: tuple[Value, ...]) -> Value:
    """`a.reshape(2, 3)` is `a.reshape((2, 3))`."""
    return arguments[0] if len(arguments) == 1 else arguments


def _view_or_copy(array: Array, view: Array, is_view: bool) -> Array:
    """Whether NumPy copies can depend on the layout of memory. Then the result is a copy that may be an alias."""
    if is_view:
        return view
    result = arrays.row_major(arrays.copy(view))
    heap.link(result.buffer, heap.with_aliases([array.buffer]))
    return result


@implements("reshape", "torch.reshape")
def reshape(a: Value, shape: Value) -> Array:
    a, sizes = as_array(a), list(creation.sizes(shape))
    message = f"an array of shape {arrays.show(a.shape)} cannot take the shape {arrays.show(tuple(sizes))}"
    # Sizes that are on both sides cancel, so that more is known of the others.
    old, new = list(a.shape), [size for size in sizes if size != -1]
    require(len(new) >= len(sizes) - 1, ValueError, "only one size can be -1")
    for size in list(new):
        if size in old:
            old.remove(size)
            new.remove(size)
    count, known = scalars.product(old), scalars.product(new)
    if -1 in sizes:
        require(scalars.compare(">", known, 0), ValueError, message)
        sizes[sizes.index(-1)] = missing = count if known == 1 else scalars.floor_divide(count, known)
        known = scalars.multiply(known, missing)
    require(scalars.compare("==", count, known), ValueError, message)
    result = creation.shape_from(tuple(sizes))
    only_ones_differ = [size for size in a.shape if size != 1] == [size for size in result if size != 1]
    return _view_or_copy(a, arrays.reshaped(a, result), only_ones_differ or a.is_packed)


@implements("ravel", "torch.ravel")
def ravel(a: Value) -> Array:
    a = as_array(a)
    return _view_or_copy(a, arrays.flattened(a), a.is_packed)


@implements("ascontiguousarray", "tensor.contiguous")
def _contiguous(a: Value, dtype: Value = None) -> Array:
    a = creation.asarray(a, dtype)
    return _view_or_copy(a, a, a.is_packed)


@implements("transpose", "torch.permute")
def transpose(a: Value, axes: Value = None) -> Array:
    a = as_array(a)
    order = list(range(a.ndim))[::-1] if axes is None or axes == () else axes_of(axes, a.ndim)
    require(len(order) == a.ndim, ValueError, f"this needs an order for all {a.ndim} axes")
    return with_axes(a, order)


@implements("swapaxes", "torch.transpose", "torch.swapaxes")
def swapaxes(a: Value, axis1: Value, axis2: Value) -> Array:
    a = as_array(a)
    first, second = axis_of(axis1, a.ndim), axis_of(axis2, a.ndim)
    return with_axes(a, [second if k == first else first if k == second else k for k in range(a.ndim)])


@implements("moveaxis", "torch.movedim", "torch.moveaxis")
def moveaxis(a: Value, source: Value, destination: Value) -> Array:
    a = as_array(a)
    moved = dict(zip(axes_of(destination, a.ndim), axes_of(source, a.ndim)))
    others = (k for k in range(a.ndim) if k not in moved.values())
    return with_axes(a, [moved[k] if k in moved else next(others) for k in range(a.ndim)])


@implements("expand_dims", "torch.unsqueeze")
def expand_dims(a: Value, axis: Value) -> Array:
    a = as_array(a)
    rank = a.ndim + (sequences.length(axis) if sequences.is_sequence(axis) else 1)  # type: ignore[operator]
    new, old = axes_of(axis, rank), iter(range(a.ndim))
    return with_axes(a, [None if k in new else next(old) for k in range(rank)])


@implements("squeeze")
def squeeze(a: Value, axis: Value = None) -> Array:
    a = as_array(a)
    for k, size in enumerate(a.shape):
        if axis is None and size != 1:
            require(scalars.compare("!=", size, 1), ValueError, "this needs `axis` to drop an axis of a computed size")
        elif k in axes_of(axis, a.ndim):
            require(scalars.compare("==", size, 1), ValueError, "only an axis of size 1 can be squeezed")
    dropped = [k for k, size in enumerate(a.shape) if size == 1] if axis is None else axes_of(axis, a.ndim)
    return with_axes(a, [k for k in range(a.ndim) if k not in dropped])


@implements("broadcast_to", "torch.broadcast_to")
def broadcast_to(array: Value, shape: Value) -> Array:
    array, shape = as_array(array), creation.shape_from(shape)
    arrays.fitted(array, shape)

    def locate(indices: Indices) -> Indices:
        return arrays.stretched_indices(array.shape, indices)

    require(array.ndim <= len(shape), ValueError, "broadcasting cannot drop axes")
    view = arrays.view(array, shape, locate)
    view.read_only = "the result of `broadcast_to`, which is read-only; write to a copy of it"
    return view


@implements("broadcast_arrays", "torch.broadcast_tensors")
def _broadcast_arrays(*args: Value) -> Value:
    shape = arrays.broadcast_shape(*(as_array(each).shape for each in args))
    return tuple(broadcast_to(each, shape) for each in args)


@implements("flip")
def flip(m: Value, axis: Value = None) -> Value:
    m = as_array(m)
    axes = axes_of(axis, m.ndim)
    return indexing.get(m, tuple(slice(None, None, -1 if k in axes else None) for k in range(m.ndim)))


@implements("diagonal", "torch.diagonal")
def _diagonal(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Array:
    a, offset = as_array(a), scalars.integer(offset)
    a = moved_last(a, axes_of((axis1, axis2), a.ndim))
    starts = scalars.maximum(scalars.negative(offset), 0), scalars.maximum(offset, 0)
    length = scalars.maximum(scalars.minimum(*map(scalars.subtract, a.shape[-2:], starts)), 0)
    view = arrays.view(a, (*a.shape[:-2], length), lambda at: [*at[:-1], *(scalars.add(at[-1], k) for k in starts)])
    view.read_only = "a diagonal, which is read-only; use `np.fill_diagonal`, or write to a copy"
    return view


@implements("numpy.lib.stride_tricks.sliding_window_view")
def _windows(x: Value, window_shape: Value, axis: Value = None) -> Array:
    x, window = as_array(x), creation.shape_from(window_shape)
    widths = dict(zip(axes_of(axis, x.ndim), window, strict=False))
    require(len(window) == len(axes_of(axis, x.ndim)), ValueError, "the window needs a size for each axis")
    shape = [
        scalars.add(scalars.subtract(size, widths[k]), 1) if k in widths else size for k, size in enumerate(x.shape)
    ]

    def locate(at: Indices) -> Indices:
        within = dict(zip(widths, at[x.ndim :]))
        return [scalars.add(index, within.get(k, 0)) for k, index in enumerate(at[: x.ndim])]

    view = arrays.view(x, (*creation.shape_from(tuple(shape)), *window), locate)
    view.read_only = "a sliding window, which is read-only; write to a copy of it"
    return view


def _has_unknown_length(parts: Value) -> bool:
    return not isinstance(sequences.length(parts), int) or (
        isinstance(parts, List) and isinstance(heap.load(parts), Columns)
    )


@implements("concatenate", "torch.cat", "torch.concat", "torch.concatenate")
def concatenate(parts: Value, axis: Value = 0) -> Value:
    if not sequences.is_sequence(parts):
        refuse("this needs a list or a tuple of arrays")
    if isinstance(parts, Array) or _has_unknown_length(parts):
        return table.run("ksc.concatenate_many", parts, axis)
    pieces = [as_array(part) for part in sequences.items_of(parts)]
    require(bool(pieces), ValueError, "there is nothing to concatenate")
    pieces = [arrays.flattened(piece) for piece in pieces] if axis is None else pieces
    require(len({piece.ndim for piece in pieces}) == 1, ValueError, "arrays of different ranks cannot be concatenated")
    axis, kind = axis_of(axis or 0, pieces[0].ndim), widest(*(piece.kind for piece in pieces))
    ends = list(itertools.accumulate((piece.shape[axis] for piece in pieces), scalars.add))

    def common(k: int) -> Size:
        message = f"the arrays that are concatenated differ in the size of axis {k}"
        return functools.reduce(lambda a, b: arrays.same_size(a, b, message), (piece.shape[k] for piece in pieces))

    readers = list(map(arrays.reader, pieces))

    def element(at: Indices, k: int = 0) -> Value:
        def own() -> Value:
            index = scalars.subtract(at[axis], ends[k - 1] if k else 0)
            return scalars.convert(readers[k]([*at[:axis], index, *at[axis + 1 :]]), kind)

        is_here = k == len(pieces) - 1 or scalars.compare("<", at[axis], ends[k])
        return control.branch(is_here, own, lambda: element(at, k + 1))

    shape: Shape = tuple(ends[-1] if k == axis else common(k) for k in range(pieces[0].ndim))
    return arrays.generate(shape, element)


@implements("stack", "torch.stack")
def _stack(parts: Value, axis: Value = 0) -> Value:
    return arrays.copy(moveaxis(as_array(parts), 0, axis))


add("ndarray.reshape", lambda a, *shape: reshape(a, _spread(shape)))
add("ndarray.transpose tensor.permute", lambda a, *axes: transpose(a, _spread(axes)))
add("ndarray.flatten", lambda a: arrays.copy(arrays.flattened(as_array(a))))
add("ndarray:T", lambda a: transpose(a) if isinstance(a, Array) else a)
add("ndarray:mT matrix_transpose", lambda a: swapaxes(a, -1, -2))
add("flipud", lambda m: flip(m, 0))
add("fliplr", lambda m: flip(m, 1))
add("nonzero", lambda a: tuple(indexing.nonzero(as_array(a))))
add("flatnonzero", lambda a: indexing.nonzero(arrays.flattened(as_array(a)))[0])
