"""Where a model's layers are in its list of weights."""

from collections.abc import Iterator, Sequence
from typing import Any

Array = Any  # NumPy's, PyTorch's or JAX's.

GPT_TENSORS_BEFORE_BLOCKS = 2
BLOCK_TENSORS = 12
TENSORS_AFTER_BLOCKS = 4
# These contenders keep each part of a block as one tensor, with an axis for the depth.
STACKING = ["ksc.torch", "ksc.jax"]


def split_blocks(from_first_block: Sequence[Array]) -> list[Sequence[Array]]:
    starts = range(0, len(from_first_block) - TENSORS_AFTER_BLOCKS, BLOCK_TENSORS)
    return [from_first_block[start : start + BLOCK_TENSORS] for start in starts]


def halves(weights: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
    """A Vec of pairs is all the first parts, then all the second."""
    return zip(weights[: len(weights) // 2], weights[len(weights) // 2 :], strict=True)
