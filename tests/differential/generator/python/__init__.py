"""Random Python functions, for `@ksc.function`.

To teach the generator a construct, add a line to `expressions.py` or `statements.py`. `grammar.py` has the notation.
"""

from generator.python.function import Function, random_function

__all__ = ["Function", "random_function"]
