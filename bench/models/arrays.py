"""The arrays that pass between contenders: a model's tensors from left to right, then its data."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy

from bench.driver.errors import BenchError

Array = Any  # NumPy's, PyTorch's or JAX's.

TOLERANCE = 1e-4
BLOCK_TENSORS = 12
TENSORS_AFTER_BLOCKS = 4


def read(path: Path) -> Iterator[Array]:
    with path.open("rb") as file:
        while file.peek(1):
            yield numpy.load(file)


def write(path: Path, arrays: Iterable[Array]) -> None:
    with path.open("wb") as file:
        for array in arrays:
            numpy.save(file, numpy.asarray(array))


def check(name: str, actual: Iterable[Array], expected: Iterable[Array]) -> None:
    """Each array's error is relative to the largest element of PyTorch's."""
    actual, expected = [numpy.asarray(each) for each in actual], [numpy.asarray(each) for each in expected]
    if (shapes := [each.shape for each in actual]) != (wanted := [each.shape for each in expected]):
        raise BenchError(f"{name} gives arrays of shapes {shapes}, but PyTorch {wanted}")
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        error, scale = abs(ours - theirs).max(), abs(theirs).max()
        if not error <= TOLERANCE * scale < numpy.inf:
            raise BenchError(f"{name} differs from PyTorch by {error:.2g} in array {number}, which reaches {scale:.2g}")


def unstack(weights: Sequence[Array]) -> list[Array]:
    """A Vec of blocks is a tensor for each part of a block. The peers keep each block's tensors apart, in turn."""
    start = len(weights) - BLOCK_TENSORS - TENSORS_AFTER_BLOCKS
    blocks = zip(*weights[start:-TENSORS_AFTER_BLOCKS], strict=True)
    return [*weights[:start], *(part for block in blocks for part in block), *weights[-TENSORS_AFTER_BLOCKS:]]


def restack(weights: Sequence[Array], start: int) -> list[Array]:
    """Undoes `unstack`, given the number of tensors before the blocks."""
    parts = zip(*split_blocks(weights[start:]), strict=True)
    return [*weights[:start], *map(numpy.stack, parts), *weights[-TENSORS_AFTER_BLOCKS:]]


def split_blocks(from_first_block: Sequence[Array]) -> list[Sequence[Array]]:
    starts = range(0, len(from_first_block) - TENSORS_AFTER_BLOCKS, BLOCK_TENSORS)
    return [from_first_block[start : start + BLOCK_TENSORS] for start in starts]


def halves(weights: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
    """A Vec of pairs is all the first parts, then all the second."""
    return zip(weights[: len(weights) // 2], weights[len(weights) // 2 :], strict=True)
