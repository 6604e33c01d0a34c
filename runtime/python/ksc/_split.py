"""Chooses what a forward pass keeps for its reverse pass. compiler/driver/binding/split.h is the other side."""

import itertools
import json
import math
from typing import Any, NamedTuple

from ksc._formulas import Extents, evaluate

# How many times as long as an element's sum two axes may both be. Past that, the tensor dwarfs what it is made from,
# and grows as their product. Axes of one length are likely to grow together, and those seen to be alike are sure to.
_LONGEST_AXES = 16
_LONGEST_EQUAL_AXES = 4
_LONGEST_SQUARE = 1
# Fewer additions than this take less time than saving a tensor does.
_LEAST_WORK = 4096
# A gradient is kept instead of the sums if scaling it is a small part of the work, and it takes little more memory.
_LEAST_WORK_FOR_EACH_SLOPE = 16
_MOST_SLOPES_FOR_EACH_SUM = 4


class Situation(NamedTuple):
    """What the choice depends on."""

    bits: int
    varies: tuple[bool, ...]  # For each parameter.
    extents: tuple[Any, ...]  # Of a stack of layers, each size is the largest.
    stacks: tuple[int, ...] = ()  # The inputs that are lists of layers. All others are rectangular.
    may_grow: bool = False  # The choice is to hold for other sizes too.


def split_option(stacks: tuple[int, ...], **fields: Any) -> str:
    return f"--split={json.dumps({'stacks': stacks, **fields})}"


def choose_sums(description: Any, situation: Situation) -> list[int]:
    """The positions of those that are costly to compute and cheap to keep."""
    extents = situation.extents
    results = [[evaluate(size, extents) or 0 for size in sizes] for sizes in description["sizes"]]
    shapes = [shape for shape in (*extents, *results) if isinstance(shape, tuple | list) and None not in shape]
    largest = max(map(math.prod, shapes), default=0)
    return [k for k, each in enumerate(description["sums"]) if _is_worth(each, extents, largest, situation.may_grow)]


def prefers_gradient(sums: list[Any], extents: Extents, varying: list[int]) -> bool:
    """To these sums. The gradient is by the inputs at those positions."""
    slopes = sum(math.prod(extents[k]) for k in varying)
    counts = [math.prod(evaluate(size, extents) or 0 for size in each["sizes"]) for each in sums]
    work = sum(count * (evaluate(each["terms"], extents) or 0) for count, each in zip(counts, sums))
    return bool(0 < slopes <= min(work / _LEAST_WORK_FOR_EACH_SLOPE, sum(counts) * _MOST_SLOPES_FOR_EACH_SUM))


def _is_worth(candidate: Any, extents: Extents, largest: int, may_grow: bool) -> bool:
    terms, *sizes = [evaluate(formula, extents) or 0 for formula in (candidate["terms"], *candidate["sizes"])]
    if terms < 2 or min(sizes) < 1:
        return False
    if len(sizes) == 1:
        return bool(sizes[0] * terms >= _LEAST_WORK)
    sizes.sort()
    if candidate["is_square"]:
        return not may_grow and bool(sizes[-2] <= _LONGEST_SQUARE * terms)
    equal = max((a for a, b in itertools.pairwise(sizes) if a == b), default=0)
    if may_grow and equal > 1:
        return False
    return bool(
        math.prod(sizes) <= largest or (sizes[-2] <= _LONGEST_AXES * terms and equal <= _LONGEST_EQUAL_AXES * terms)
    )
