"""Random loop nests of the kinds that the optimiser reshapes, at sizes that fill SIMD registers, tiles and threads.

Every index knows the size that it stays below, so no nest makes a run-time error. To teach the generator a kind of
nest, add a function with `@element` or `@row` to one of the modules here.
"""

from generator.nests import folds, products, ragged, reductions, scatters, windows  # noqa: F401 (they register forms)
from generator.nests.nest import Nest
from generator.nests.outer_loops import random_nest

__all__ = ["Nest", "random_nest"]
