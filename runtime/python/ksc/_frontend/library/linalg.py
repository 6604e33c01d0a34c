"""Products of arrays, which are all `einsum`, and the functions of linalg.ks over batches of matrices."""

import functools
import string
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy

from ksc._frontend import arrays, scalars, sequences
from ksc._frontend.arrays import Indices
from ksc._frontend.code import BOOL, FLOAT, Name, Type
from ksc._frontend.library.arguments import axes_of
from ksc._frontend.library.table import add, implements
from ksc._frontend.operands import as_array, operand
from ksc._frontend.scalars import require
from ksc._frontend.trace import current, emit, emit_parts, refuse
from ksc._frontend.values import Array, Scalar, Shape, Size, Value

Labels = Sequence[Hashable]  # A name for each axis.


def contract(operands: Sequence[Array], inputs: Sequence[Labels], output: Labels, stretches: bool = True) -> Value:
    """Sums the product over the labels that the output lacks. A size of 1 stretches for those, only if asked to."""
    sizes: dict[Hashable, Size] = {}
    message = f"the shapes {' and '.join(arrays.show(each.shape) for each in operands)} do not fit this product"
    for each, labels in zip(operands, inputs):
        for label, size in zip(labels, each.shape):
            known = sizes.setdefault(label, size)
            is_stretched = (stretches or label in output) and 1 in (known, size)
            sizes[label] = (size if known == 1 else known) if is_stretched else arrays.same_size(known, size, message)
    summed, readers = [label for label in sizes if label not in output], list(map(arrays.stretched, operands))

    def element(outer: Indices) -> Value:
        def term(inner: Indices) -> Value:
            at = dict(zip((*output, *summed), (*outer, *inner)))
            return functools.reduce(
                scalars.multiply, [read([at[k] for k in own]) for read, own in zip(readers, inputs)]
            )

        total = arrays.total(tuple(sizes[label] for label in summed), term)
        return scalars.convert(total, BOOL) if all(each.kind == BOOL for each in operands) else total

    return arrays.compute(tuple(sizes[label] for label in output), element)


def _batch(rank: int) -> list[Hashable]:
    return list(range(-rank, 0))


@implements("matmul", "numpy.linalg.matmul", "torch.matmul", "torch.mm", "torch.mv", "torch.bmm")
def _matmul(a: Value, b: Value) -> Value:
    a, b = as_array(a), as_array(b)
    require(a.ndim > 0 and b.ndim > 0, ValueError, "`@` does not take a scalar; use `*`")
    rows, columns = ["i"] * (a.ndim > 1), ["j"] * (b.ndim > 1)
    inputs = [[*_batch(a.ndim - 2), *rows, "k"], [*_batch(b.ndim - 2), "k", *columns]]
    return contract([a, b], inputs, [*_batch(max(a.ndim, b.ndim) - 2), *rows, *columns], stretches=False)


@implements("tensordot", "torch.tensordot")
def _tensordot(a: Value, b: Value, axes: Value = 2) -> Value:
    a, b = as_array(a), as_array(b)
    if sequences.is_sequence(axes):
        first, second = map(axes_of, sequences.items_of(axes, 2), (a.ndim, b.ndim))
    else:
        count = scalars.constant(axes, "`axes`")
        first, second = axes_of(tuple(range(-count, 0)), a.ndim), axes_of(tuple(range(count)), b.ndim)
    require(len(first) == len(second), ValueError, "this needs as many axes of each array")
    own = [first[second.index(k)] if k in second else a.ndim + k for k in range(b.ndim)]
    output = [label for label in (*range(a.ndim), *own) if label not in first]
    return contract([a, b], [range(a.ndim), own], output, stretches=False)


@implements("dot", "torch.dot")
def _dot(a: Value, b: Value) -> Value:
    a, b = as_array(a), as_array(b)
    return _tensordot(a, b, (-1, -min(b.ndim, 2)) if a.ndim and b.ndim else 0)


add("inner torch.inner", lambda a, b: _tensordot(a, b, (-1, -1) if as_array(a).ndim and as_array(b).ndim else 0))
add("vdot", lambda a, b: _dot(arrays.flattened(as_array(a)), arrays.flattened(as_array(b))))
add(
    "outer numpy.linalg.outer torch.outer",
    lambda a, b: _tensordot(arrays.flattened(as_array(a)), arrays.flattened(as_array(b)), 0),
)


def _labels(text: str, rank: int) -> list[Hashable]:
    before, dots, after = text.partition("...")
    extra = rank - len(before) - len(after)
    is_valid = set(before + after) <= set(string.ascii_letters) and (extra >= 0 if dots else extra == 0)
    require(is_valid, ValueError, f"the subscripts `{text}` do not fit an array of rank {rank}")
    return [*before, *_batch(extra), *after]


@implements("einsum", "torch.einsum")
def _einsum(subscripts: Value, *operands: Value, optimize: Value = False) -> Value:
    if not isinstance(subscripts, str):
        refuse("`einsum` needs its subscripts as a string")
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    values = [as_array(each) for each in operands]
    require(left.count(",") + 1 == len(values), ValueError, "`einsum` needs subscripts for each operand")
    inputs = [_labels(text, each.ndim) for text, each in zip(left.split(","), values)]
    counts = Counter(label for labels in inputs for label in labels)
    extra = sum(isinstance(label, int) for label in counts)
    right = (
        right if arrow else "..." + "".join(sorted(str(k) for k, n in counts.items() if n == 1 and isinstance(k, str)))
    )
    output = _labels(right, len(right.replace("...", "")) + extra)
    require(
        len(set(output)) == len(output) and set(output) <= set(counts), ValueError, "these output subscripts are wrong"
    )
    if len(values) == 1 and len(output) == len(counts) and output:  # NumPy gives a view.
        shape = tuple(values[0].shape[inputs[0].index(label)] for label in output)
        contract(values, inputs, output)
        current().may_reorder = True
        return arrays.view(values[0], shape, lambda at: [at[output.index(label)] for label in inputs[0]])
    while len(values) > 2:  # Two at a time, which takes fewer products.
        later = {label for labels in (*inputs[2:], output) for label in labels}
        kept = [label for label in dict.fromkeys([*inputs[0], *inputs[1]]) if label in later]
        values[:2], inputs[:2] = [as_array(contract(values[:2], inputs[:2], kept))], [kept]
    return contract(values, inputs, output)


def _square(a: Value) -> tuple[Array, Size]:
    a = as_array(a)
    require(a.ndim >= 2, ValueError, "this needs a matrix")
    return a, arrays.same_size(*a.shape[-2:], "this needs a square matrix")  # type: ignore[call-arg, arg-type]


def _batched(function: str, operands: Sequence[tuple[Array, int]], results: Sequence[Shape]) -> list[Value]:
    """Each operand comes with the rank that the function takes. Its other axes are broadcast."""
    batch = arrays.broadcast_shape(*(each.shape[: each.ndim - rank] for each, rank in operands))
    types = [arrays.tensor_type(FLOAT, len(shape)) for shape in results]

    def call(at: Indices) -> list[Name]:
        tensors = []
        for each, rank in operands:
            for index in at[len(at) - (each.ndim - rank) :] if each.ndim > rank else ():
                each = arrays.row(each, 0 if each.shape[0] == 1 else index)
            tensors.append(arrays.tensor_of(each, FLOAT))
        return emit_parts(types, (function, *tensors))

    if not batch:
        return [operand(arrays.from_tensor(name, shape)) for name, shape in zip(call(()), results)]
    parts = [arrays.build(batch, lambda at, k=k: call(at)[k]) for k in range(len(results))]  # type: ignore[misc]
    return [
        arrays.from_rows(part, batch, shape) if shape else arrays.from_tensor(part, batch)
        for part, shape in zip(parts, results)
    ]


def _of_matrix(function: str, rank: int) -> Value:
    def run(a: Value) -> Value:
        a, order = _square(a)
        return _batched(function, [(a, 2)], [(order,) * rank])[0]

    return run


def _solver(function: str, takes_vectors: bool = False) -> Value:
    """In PyTorch, and before NumPy 2, a right-hand side with one axis fewer is a batch of vectors."""

    def run(a: Value, b: Value) -> Value:
        (a, order), b = _square(a), as_array(b)
        rank = 1 if takes_vectors and b.ndim == a.ndim - 1 else min(b.ndim, 2)
        require(rank > 0, ValueError, "the right-hand side must be a vector or a matrix")
        order = arrays.same_size(order, b.shape[-rank], "the right-hand side does not have the size of the matrix")
        return _batched(function, [(a, 2), (b, rank)], [(order, *b.shape[b.ndim - rank + 1 :])])[0]

    return run


@implements("ksc.eigh")
def _eigh(a: Value) -> Value:
    a, order = _square(a)
    return tuple(_batched("eigh", [(a, 2)], [(order,), (order, order)]))


@implements("ksc.cross")
def _cross(a: Value, b: Value) -> Value:
    """Along the last axes."""
    for each in (a, b):
        arrays.same_size(each.shape[-1], 3, "`cross` needs vectors of size 3")
    if a.kind == b.kind == FLOAT and a.ndim == b.ndim == 1:
        return arrays.from_tensor(emit(Type(FLOAT, (1,)), "cross", arrays.tensor_of(a), arrays.tensor_of(b)), [3])
    u, v = arrays.stretched(a), arrays.stretched(b)

    def element(at: Indices) -> Scalar:
        j, k = ([*at[:-1], scalars.remainder(scalars.add(at[-1], shift), 3)] for shift in (1, 2))
        return scalars.subtract(scalars.multiply(u(j), v(k)), scalars.multiply(u(k), v(j)))  # type: ignore[no-any-return]

    return arrays.generate((*arrays.broadcast_shape(a.shape[:-1], b.shape[:-1]), 3), element)


add("numpy.linalg.inv scipy.linalg.inv torch.linalg.inv torch.inverse", _of_matrix("inverse", 2))
add("numpy.linalg.det scipy.linalg.det torch.linalg.det torch.det", _of_matrix("det", 0))
add("ksc.log_abs_det", _of_matrix("log_abs_det", 0))
add("ksc.cholesky", _of_matrix("cholesky", 2))
add("numpy.linalg.solve", _solver("solve", numpy.__version__.startswith("1.")))
add("torch.linalg.solve", _solver("solve", True))
add("ksc.solve_lower", _solver("solve_lower"))
add("ksc.solve_upper", _solver("solve_upper"))
