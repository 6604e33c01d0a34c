"""How the Floats of a call are computed and stored."""

from typing import NamedTuple


class Precision(NamedTuple):
    bits: int  # Of the arithmetic.
    elements: str = "float"  # Of the tensors: the same, or narrower.

    def flags(self) -> list[str]:
        return [f"--float={self.bits}", f"--elements={self.elements}"]


# By the names that the frameworks have for their dtypes.
PRECISIONS = {
    "float16": Precision(32, "float16"),
    "bfloat16": Precision(32, "bfloat16"),
    "float32": Precision(32),
    "float64": Precision(64),
}
