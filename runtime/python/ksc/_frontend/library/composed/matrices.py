"""The rest of `numpy.linalg`, and SciPy's functions of matrices."""

import math
from typing import Any, NamedTuple

import numpy as np

from ksc._frontend.library.table import composes, internal

_cholesky, _eigh, _log_abs_det = internal("cholesky"), internal("eigh"), internal("log_abs_det")
_solve_lower, _solve_upper = internal("solve_lower"), internal("solve_upper")
_cross, _euclidean_norm, _is_known_to_be = internal("cross"), internal("euclidean_norm"), internal("is_known_to_be")


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


@composes("trace", "torch.trace")
def trace(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1)


@composes("cross", "numpy.linalg.cross", "torch.linalg.cross", "torch.cross")
def cross(a: Any, b: Any, *, axis: Any = -1) -> Any:
    u, v = np.moveaxis(np.asarray(a), axis, -1), np.moveaxis(np.asarray(b), axis, -1)
    if _is_known_to_be(u.shape[-1], 2) and _is_known_to_be(v.shape[-1], 2):
        return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]
    return np.moveaxis(_cross(u, v), -1, axis)


@composes("kron", "torch.kron")
def kron(a: Any, b: Any) -> Any:
    if np.ndim(a) == 1 and np.ndim(b) == 1:
        return np.outer(a, b).ravel()
    a, b = np.atleast_2d(a), np.atleast_2d(b)
    (n, m), (p, q) = a.shape, b.shape
    return (a[:, None, :, None] * b[:, None, :]).reshape(n * p, m * q)


@composes("numpy.linalg.norm", "scipy.linalg.norm", "torch.linalg.norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    x = np.asarray(x, float)
    if ord is None or ord == "fro":
        return _euclidean_norm(x, axis, keepdims=keepdims)
    if isinstance(axis, tuple) or (axis is None and x.ndim != 1):
        rows, columns = (0, 1) if axis is None else axis
        if ord == 2:
            m = np.moveaxis(x, (rows, columns), (-2, -1))
            largest = np.sqrt(np.linalg.eigvalsh(m.mT @ m)[..., -1])
            return np.expand_dims(largest, (rows, columns)) if keepdims else largest
        if ord != 1 and ord != np.inf:
            raise ValueError("the norm of a matrix is supported with the orders None, 'fro', 1, 2 and inf")
        sums = np.sum(np.abs(x), rows, keepdims=True) if ord == 1 else np.sum(np.abs(x), columns, keepdims=True)
        return np.max(sums, (rows, columns), keepdims=keepdims)
    if ord == 2:
        return _euclidean_norm(x, axis, keepdims=keepdims)
    if ord == np.inf or ord == -np.inf:
        return np.max(np.abs(x), axis, keepdims=keepdims) if ord > 0 else np.min(np.abs(x), axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(x != 0, axis, keepdims=keepdims) * 1.0
    return np.sum(np.abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@composes("numpy.linalg.cholesky", "torch.linalg.cholesky")
def cholesky(a: Any, *, upper: Any = False) -> Any:
    return _cholesky(np.swapaxes(a, -1, -2)).mT if upper else _cholesky(a)


@composes("scipy.linalg.cholesky")
def scipy_cholesky(a: Any, lower: Any = False, *, check_finite: Any = True) -> Any:
    return cholesky(a, upper=not lower)


@composes("scipy.linalg.cho_factor")
def cho_factor(a: Any, lower: Any = False, *, check_finite: Any = True) -> Any:
    """The other triangle keeps what it held."""
    return cholesky(a, upper=not lower) + (np.triu(a, 1) if lower else np.tril(a, -1)), lower


@composes("scipy.linalg.cho_solve")
def cho_solve(c_and_lower: Any, b: Any, *, check_finite: Any = True) -> Any:
    c, lower = c_and_lower
    factor = c if lower else c.mT
    return _solve_upper(factor.mT, _solve_lower(factor, b))


@composes("scipy.linalg.solve_triangular")
def solve_triangular(
    a: Any, b: Any, trans: Any = 0, lower: Any = False, unit_diagonal: Any = False, *, check_finite: Any = True
) -> Any:
    a = np.where(np.eye(np.shape(a)[-1], dtype=bool), 1.0, a) if unit_diagonal else np.asarray(a)
    if trans not in (0, "N"):
        a, lower = a.mT, not lower
    return _solve_lower(a, b) if lower else _solve_upper(a, b)


@composes("scipy.linalg.solve")
def solve(a: Any, b: Any, lower: Any = False, *, assume_a: Any = None, check_finite: Any = True) -> Any:
    if assume_a in ("pos", "positive definite", "sym", "symmetric", "her", "hermitian"):
        half = np.asarray(a) if lower else np.swapaxes(a, -1, -2)
        return np.linalg.solve(np.tril(half) + np.tril(half, -1).mT, b)
    if assume_a not in (None, "gen", "general"):
        raise ValueError("`solve` is supported for general, symmetric and positive definite matrices")
    return np.linalg.solve(a, b)


@composes("numpy.linalg.slogdet", "torch.linalg.slogdet", "torch.slogdet")
def slogdet(a: Any) -> Any:
    size = _log_abs_det(a)
    scale = np.exp(-np.where(np.isfinite(size), size, 0.0) / np.shape(a)[-1])  # So that the determinant is in range.
    return SlogdetResult(np.sign(np.linalg.det(np.asarray(scale)[..., None, None] * a)), size)


@composes("numpy.linalg.eigh", "torch.linalg.eigh")
def eigh(a: Any, UPLO: Any = "L") -> Any:
    return EighResult(*_eigh(a if UPLO == "L" else np.swapaxes(a, -1, -2)))


@composes("numpy.linalg.eigvalsh", "torch.linalg.eigvalsh")
def eigvalsh(a: Any, UPLO: Any = "L") -> Any:
    return eigh(a, UPLO).eigenvalues


@composes("scipy.linalg.eigh")
def scipy_eigh(a: Any, *, lower: Any = True, eigvals_only: Any = False, check_finite: Any = True) -> Any:
    values, vectors = eigh(a, "L") if lower else eigh(a, "U")
    return values if eigvals_only else (values, vectors)


@composes("scipy.linalg.eigvalsh")
def scipy_eigvalsh(a: Any, *, lower: Any = True, check_finite: Any = True) -> Any:
    return scipy_eigh(a, lower=lower, eigvals_only=True)


@composes("numpy.linalg.matrix_power", "torch.linalg.matrix_power")
def matrix_power(a: Any, n: Any) -> Any:
    if _is_known_to_be(n, 1):
        return a
    if n < 0 and a.dtype.kind != "f":
        raise ValueError("a negative power needs a matrix of floats")
    base = np.linalg.inv(a) if a.dtype.kind == "f" and n < 0 else a
    result = np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy()
    for _ in range(abs(n)):
        result = result @ base
    return result


@composes("numpy.linalg.multi_dot")
def multi_dot(arrays: Any) -> Any:
    result = arrays[0]
    for each in arrays[1:]:
        result = result @ each
    return result


@composes("scipy.linalg.expm", "torch.linalg.matrix_exp", "torch.matrix_exp")
def expm(A: Any) -> Any:
    """By Taylor's series for a small multiple of the matrix, and squaring."""
    squarings = max(math.ceil(math.log2(np.linalg.norm(A, 1) + 1e-30)) + 1, 0)
    small, result = A / 2.0**squarings, np.eye(len(A))
    for k in range(16, 0, -1):
        result = np.eye(len(A)) + small @ result / k
    for _ in range(squarings):
        result = result @ result
    return result


@composes("scipy.linalg.block_diag", "torch.block_diag")
def block_diag(*arrs: Any) -> Any:
    blocks = [np.atleast_2d(each) for each in arrs]
    result = np.zeros(
        (sum(len(each) for each in blocks), sum(each.shape[1] for each in blocks)), np.result_type(*blocks)
    )
    row, column = 0, 0
    for each in blocks:
        result[row : row + len(each), column : column + each.shape[1]] = each
        row, column = row + len(each), column + each.shape[1]
    return result


@composes("scipy.linalg.toeplitz")
def toeplitz(c: Any, r: Any = None) -> Any:
    line = np.concatenate((np.asarray(c if r is None else r)[:0:-1], c))
    width = len(c if r is None else r)
    return line[np.arange(len(c))[:, None] - np.arange(width) + width - 1]


@composes("scipy.spatial.distance.cdist")
def cdist(XA: Any, XB: Any, metric: Any = "euclidean") -> Any:
    gaps = XA[:, None] - XB
    if metric not in ("euclidean", "sqeuclidean", "cityblock"):
        raise ValueError("`cdist` is supported with the metrics euclidean, sqeuclidean and cityblock")
    return (
        norm(gaps, axis=-1) if metric == "euclidean" else np.sum(gaps**2 if metric == "sqeuclidean" else abs(gaps), -1)
    )


@composes("numpy.linalg.svd", "scipy.linalg.svd")
def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Any:
    """From the eigenvectors of its square, which have either sign."""
    is_wide = len(a) < a.shape[1]
    tall = a.T if is_wide else a
    v = np.linalg.eigh(tall.T @ tall)[1][:, ::-1]
    scaled = tall @ v
    s = norm(scaled, axis=0)
    if s[-1] < s[0] * np.finfo(s.dtype).eps ** 0.25:
        raise ValueError("`svd` is supported only for a matrix that is far from singular")
    if not compute_uv:
        return s
    if full_matrices and len(a) != a.shape[1]:
        raise ValueError("`svd` of a matrix that is not square is supported only with `full_matrices=False`")
    u = scaled / s
    return SVDResult(v.copy(), s, u.T.copy()) if is_wide else SVDResult(u, s, v.T.copy())


@composes("scipy.linalg.solve_banded")
def solve_banded(l_and_u: Any, ab: Any, b: Any) -> Any:
    """By elimination with partial pivoting. Element (i, j) is at `rows[i, j - i + below]`."""
    (below, above), n = l_and_u, ab.shape[1]
    width = below + above
    rows, x = np.zeros((n, below + width + 1)), np.array(b, float)
    for i in range(n):
        for j in range(max(i - below, 0), min(i + above + 1, n)):
            rows[i, j - i + below] = ab[above + i - j, j]
    for k in range(n):
        last, pivot = min(k + below + 1, n), k
        for i in range(k + 1, last):
            pivot = i if abs(rows[i, k - i + below]) > abs(rows[pivot, k - pivot + below]) else pivot
        x[k], x[pivot] = x[pivot].copy(), x[k].copy()
        for d in range(below, below + width + 1):
            rows[k, d], rows[pivot, d + k - pivot] = rows[pivot, d + k - pivot], rows[k, d]
        for i in range(k + 1, last):
            factor = rows[i, k - i + below] / rows[k, below]
            x[i] -= factor * x[k]
            for d in range(below, below + width + 1):
                rows[i, d + k - i] -= factor * rows[k, d]
    for k in range(n - 1, -1, -1):
        for j in range(k + 1, min(k + width + 1, n)):
            x[k] -= rows[k, j - k + below] * x[j]
        x[k] /= rows[k, below]
    return x


@composes("numpy.linalg.qr")
def qr(a: Any) -> Any:
    """By Householder's reflections, with the signs that LAPACK gives."""
    r, (n, m) = np.array(a, float), np.shape(a)
    q = np.eye(n)
    for k in range(min(n - 1, m)):
        if np.any(r[k + 1 :, k] != 0):
            v = r[k:, k].copy()
            v[0] += math.copysign(norm(v), v[0])
            v /= norm(v)
            r[k:] -= 2 * np.outer(v, v @ r[k:])
            q[:, k:] -= 2 * np.outer(q[:, k:] @ v, v)
    return QRResult(q[:, : min(n, m)].copy(), np.triu(r[: min(n, m)]))


def _least_squares(a: Any, b: Any) -> Any:
    q, r = qr(a)
    sizes = np.abs(np.diagonal(r))
    if len(a) < a.shape[1] or sizes.min() <= sizes.max() * len(a) * np.finfo(r.dtype).eps:
        raise ValueError("this is supported only for a matrix whose columns are independent")
    return _solve_upper(r, q.T @ b), r


@composes("numpy.linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    if rcond is not None and rcond > 0:
        raise ValueError("`lstsq` is supported only with `rcond=None`")
    x, r = _least_squares(np.asarray(a), b)
    misfit = np.atleast_1d(np.sum((b - a @ x) ** 2, 0))
    return x, misfit[: len(misfit) * (len(a) > len(r))], len(r), np.sqrt(np.linalg.eigvalsh(r.T @ r))[::-1]


@composes("numpy.linalg.pinv")
def pinv(a: Any) -> Any:
    if len(a) < a.shape[1]:
        return _least_squares(a.T, np.eye(a.shape[1]))[0].T.copy()
    return _least_squares(a, np.eye(len(a)))[0]


@composes("polyfit")
def polyfit(x: Any, y: Any, deg: Any) -> Any:
    return _least_squares(np.vander(x, deg + 1), np.asarray(y))[0]


@composes("scipy.spatial.distance.pdist")
def pdist(X: Any, metric: Any = "euclidean") -> Any:
    return cdist(X, X, metric)[np.triu_indices(len(X), 1)]


@composes("vecdot", "numpy.linalg.vecdot")
def vecdot(x1: Any, x2: Any, /) -> Any:
    if np.shape(x1)[-1] != np.shape(x2)[-1]:
        raise ValueError("the vectors of `vecdot` differ in length")
    return np.sum(np.multiply(x1, x2), -1)
