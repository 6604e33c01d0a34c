"""The switch that makes every compiled function look for NaNs."""

import contextlib
from collections.abc import Iterator

# It is not a thread's own, since PyTorch may run a backward pass on another.
checks_nans = False


@contextlib.contextmanager
def debug_nans(is_on: bool = True) -> Iterator[None]:
    """Inside it, a call stops at the first operation that makes a NaN, and names its line. Nothing is optimised."""
    global checks_nans
    outer, checks_nans = checks_nans, bool(is_on)
    try:
        yield
    finally:
        checks_nans = outer
