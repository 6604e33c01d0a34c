"""A contender is timed only if its results agree with a reference."""

from collections.abc import Iterable
from typing import Any

from bench.driver.errors import BenchError

TOLERANCE = 1e-4
TWIN_TOLERANCES = {"float64": 1e-8, "float32": 1e-3}  # Twins add in different orders, over hundreds of steps.


def check_arrays(name: str, actual: Iterable[Any], reference: str, expected: Iterable[Any]) -> None:
    """Each array's error is relative to the largest element of the reference's."""
    import numpy

    actual, expected = [numpy.asarray(each) for each in actual], [numpy.asarray(each) for each in expected]
    if (shapes := [each.shape for each in actual]) != (wanted := [each.shape for each in expected]):
        raise BenchError(f"{name} gives arrays of shapes {shapes}, but {reference} gives {wanted}")
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        error, scale = abs(ours - theirs).max(initial=0), abs(theirs).max(initial=0)
        if not error <= TOLERANCE * scale < numpy.inf:
            where = f"in array {number}, which reaches {scale:.2g}"
            raise BenchError(f"{name} differs from {reference} by {error:.2g} {where}")


def check_twin(name: str, actual: Iterable[Any], twin: Iterable[Any]) -> None:
    """Each array's error is relative to the norm of the twin's, whose width of Float picks the tolerance."""
    import numpy

    for ours, theirs in zip(map(numpy.asarray, actual), map(numpy.asarray, twin), strict=True):
        error = numpy.linalg.norm(ours - theirs) / numpy.linalg.norm(theirs)
        if not error < TWIN_TOLERANCES[theirs.dtype.name]:
            raise BenchError(f"{name} is {error:.0e} from the twin")
