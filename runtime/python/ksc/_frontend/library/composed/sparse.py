"""The result of a sparse derivative. Its methods are translated, and mean what those of SciPy's arrays do."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ksc._error import Error


@dataclass
class Entries:
    """Sorted by row and then by column."""

    row: Any
    col: Any
    data: Any
    shape: Any

    @property
    def nnz(self) -> Any:
        return len(self.data)

    def tocoo(self) -> Any:
        return self

    def toarray(self) -> Any:
        dense = np.zeros(self.shape)
        dense[self.row, self.col] = self.data
        return dense

    def __matmul__(self, other: Any) -> Any:
        product = np.zeros((self.shape[0], *other.shape[1:]))
        for k in range(len(self.data)):
            product[self.row[k]] += self.data[k] * other[self.col[k]]
        return product

    def _for_python(self) -> Any:
        try:
            from scipy.sparse import csr_array
        except ImportError:
            raise Error("a sparse derivative is returned as SciPy's array, so it needs SciPy") from None
        row, col, data = (
            np.asarray(each.detach().cpu() if hasattr(each, "detach") else each)
            for each in (self.row, self.col, self.data)
        )
        height, width = map(int, self.shape)
        return csr_array((data, col, np.searchsorted(row, np.arange(height + 1))), shape=(height, width))
