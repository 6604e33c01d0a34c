"""The arrays that pass between contenders: a model's tensors from left to right, then its data."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy

Array = Any  # NumPy's, PyTorch's or JAX's.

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
