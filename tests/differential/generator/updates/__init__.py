"""Random chains of `set` and `add_at`, whose old versions are sometimes read or kept.

A program is a block of statements, each of which binds part of the state anew: the tables `a` and `b`, the row `r`
and the Float `t`. A table has n rows, and is a Vec, a Tensor 2, or a Vec of rows that have m elements or are ragged.
"""

from generator.updates.program import random_updates

__all__ = ["random_updates"]
