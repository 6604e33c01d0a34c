"""Random programs of lams, generic functions, records, operators, sequences, derivatives and linear algebra.

The prelude serves every back end, so the interpreter is no independent check of it. So each program has a twin, which
calls the naive functions of plain.ks in its place, and must give the same answer.
"""

from generator.functional.program import random_functional

__all__ = ["random_functional"]
