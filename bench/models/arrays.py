"""The arrays that pass between contenders: a model's tensors from left to right, then its data."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy

from bench.models.layout import BLOCK_TENSORS, TENSORS_AFTER_BLOCKS, Array, split_blocks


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
