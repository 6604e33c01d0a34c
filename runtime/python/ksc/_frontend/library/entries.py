"""The modules that add entries to the table."""

# ruff: noqa: F401
from ksc._frontend.library import (
    containers,
    creation,
    elementwise,
    folds,
    iterators,
    linalg,
    python,
    reductions,
    shapes,
)
from ksc._frontend.library.composed import (
    joining,
    making,
    matrices,
    picking,
    pointwise,
    pytorch,
    sequences,
    signals,
    statistics,
    summaries,
)
