"""PyTorch's spellings. The table has already turned its keywords `dim` and `keepdim` into NumPy's."""

import math
from typing import Any, NamedTuple

import numpy as np

from ksc._frontend.library.table import alias, composes, internal

_AS_IN_NUMPY = """
    abs absolute add all amax amin any arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin ceil copysign
    cos cosh count_nonzero cumprod cumsum deg2rad diff divide exp exp2 expm1 floor floor_divide fmax fmin fmod full
    full_like hypot isclose isfinite isinf isnan log log10 log1p log2 logaddexp logical_and logical_not logical_or
    logical_xor maximum mean minimum multiply nan_to_num nansum negative ones_like prod rad2deg reciprocal remainder
    round sign sin sinc sinh sqrt square subtract sum tan tanh trunc where zeros_like empty_like allclose searchsorted
    atleast_1d atleast_2d
"""
_RENAMED = {
    "acos": "arccos", "acosh": "arccosh", "asin": "arcsin", "asinh": "arcsinh", "atan": "arctan", "atan2": "arctan2",
    "atanh": "arctanh", "sub": "subtract", "mul": "multiply", "div": "divide", "neg": "negative", "pow": "power",
    "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal", "ne": "not_equal",
    "repeat_interleave": "repeat", "take_along_dim": "take_along_axis",
}  # fmt: skip
_AS_IN_SCIPY = {
    "erf": "erf", "erfc": "erfc", "lgamma": "gammaln", "digamma": "digamma", "sigmoid": "expit", "logit": "logit",
    "xlogy": "xlogy", "softmax": "softmax", "log_softmax": "log_softmax", "special.erf": "erf", "special.erfc": "erfc",
    "special.gammaln": "gammaln", "special.digamma": "digamma", "special.expit": "expit", "special.xlogy": "xlogy",
    "nn.functional.softmax": "softmax", "nn.functional.log_softmax": "log_softmax", "nn.functional.sigmoid": "expit",
    "nn.functional.softplus": "softplus", "nn.functional.logsigmoid": "log_expit",
}  # fmt: skip

for _name, _original in ({name: name for name in _AS_IN_NUMPY.split()} | _RENAMED).items():
    alias(f"torch.{_name}", f"numpy.{_original}")
for _name, _original in _AS_IN_SCIPY.items():
    alias(f"torch.{_name}", f"scipy.special.{_original}")
alias("torch.nn.functional.tanh", "numpy.tanh")

_logsumexp, _is_known_to_be = internal("logsumexp"), internal("is_known_to_be")
_solve_lower, _solve_upper = internal("solve_lower"), internal("solve_upper")
_erfc, _expit = internal("scipy.special.erfc"), internal("scipy.special.expit")


class Extremes(NamedTuple):
    values: Any
    indices: Any


def _sizes(size: Any) -> Any:
    return size[0] if len(size) == 1 else size


@composes("torch.zeros", "torch.empty")
def zeros(*size: Any, dtype: Any = None) -> Any:
    return np.zeros(_sizes(size), dtype)


@composes("torch.ones")
def ones(*size: Any, dtype: Any = None) -> Any:
    return np.ones(_sizes(size), dtype)


@composes("tensor.new_zeros", "tensor.new_empty")
def new_zeros(a: Any, *size: Any) -> Any:
    return np.zeros(_sizes(size), a.dtype)


@composes("tensor.new_ones")
def new_ones(a: Any, *size: Any) -> Any:
    return np.ones(_sizes(size), a.dtype)


@composes("tensor.new_full")
def new_full(a: Any, size: Any, fill_value: Any) -> Any:
    return np.full(size, fill_value, a.dtype)


@composes("tensor.size")
def size(a: Any, axis: Any = None) -> Any:
    return a.shape if axis is None else a.shape[axis]


@composes("tensor.view")
def view(a: Any, *shape: Any) -> Any:
    return a.reshape(*shape)


@composes("tensor.expand")
def expand(a: Any, *size: Any) -> Any:
    sizes = size[0] if isinstance(size[0], tuple | list) else size
    return np.broadcast_to(a, [a.shape[k - len(sizes)] if _is_known_to_be(n, -1) else n for k, n in enumerate(sizes)])


@composes("torch.t")
def t(a: Any) -> Any:
    return a.T


@composes("torch.flatten")
def flatten(a: Any, start_dim: Any = 0, end_dim: Any = -1) -> Any:
    return a.reshape((*a.shape[:start_dim], -1, *a.shape[end_dim % a.ndim + 1 :]))


@composes("torch.squeeze")
def squeeze(a: Any, axis: Any = None) -> Any:
    return np.squeeze(a, axis) if axis is None or a.shape[axis] == 1 else a


@composes("torch.flip")
def flip(a: Any, axis: Any) -> Any:
    return np.flip(a, axis).copy()


@composes("torch.roll")
def roll(a: Any, shifts: Any, axis: Any = None) -> Any:
    return np.roll(a, shifts, axis)


@composes("torch.unbind")
def unbind(a: Any, axis: Any = 0) -> Any:
    return tuple(np.moveaxis(a, axis, 0))


@composes("torch.gather")
def gather(a: Any, axis: Any, index: Any) -> Any:
    return np.take_along_axis(
        a[tuple([slice(None if k == axis % a.ndim else n) for k, n in enumerate(index.shape)])], index, axis
    )


@composes("torch.masked_fill")
def masked_fill(a: Any, mask: Any, value: Any) -> Any:
    return np.where(mask, value, a)


@composes("tensor.float", "tensor.double")
def to_float(a: Any) -> Any:
    return np.asarray(a, float)


@composes("tensor.long", "tensor.int")
def to_integer(a: Any) -> Any:
    return np.asarray(a, int)


@composes("tensor.to", "tensor.type")
def to(a: Any, dtype: Any = None) -> Any:
    return a if isinstance(dtype, str) else np.asarray(a, dtype)


def _extremes(a: Any, places: Any, axis: Any, keepdims: Any) -> Any:
    values = np.take_along_axis(a, places, axis)
    return Extremes(values, places) if keepdims else Extremes(values.sum(axis), places.sum(axis))


@composes("torch.max")
def max_(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if axis is None or isinstance(axis, np.ndarray):
        return np.max(a) if axis is None else np.maximum(a, axis)
    return _extremes(a, np.argmax(a, axis, keepdims=True), axis, keepdims)


@composes("torch.min")
def min_(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if axis is None or isinstance(axis, np.ndarray):
        return np.min(a) if axis is None else np.minimum(a, axis)
    return _extremes(a, np.argmin(a, axis, keepdims=True), axis, keepdims)


@composes("torch.argsort")
def argsort(a: Any, axis: Any = -1, descending: Any = False, stable: Any = False) -> Any:
    return np.argsort(-a if descending else a, axis)


@composes("torch.sort")
def sort(a: Any, axis: Any = -1, descending: Any = False, stable: Any = False) -> Any:
    return _extremes(a, argsort(a, axis, descending), axis, True)


@composes("torch.var")
def var(a: Any, axis: Any = None, unbiased: Any = True, keepdims: Any = False, *, correction: Any = None) -> Any:
    return np.var(a, axis, ddof=int(unbiased) if correction is None else correction, keepdims=keepdims)


@composes("torch.std")
def std(a: Any, axis: Any = None, unbiased: Any = True, keepdims: Any = False, *, correction: Any = None) -> Any:
    return np.sqrt(var(a, axis, unbiased, keepdims, correction=correction))


@composes("torch.logsumexp", "torch.special.logsumexp")
def logsumexp(a: Any, axis: Any, keepdims: Any = False) -> Any:
    return _logsumexp(a, axis, keepdims=keepdims)


@composes("torch.linalg.vector_norm")
def vector_norm(x: Any, ord: Any = 2, axis: Any = None, keepdims: Any = False) -> Any:
    if axis is None:
        length = np.linalg.norm(np.ravel(x), ord)
        return np.full((1,) * x.ndim, length) if keepdims else length
    return np.linalg.norm(x, None if ord == 2 else ord, axis, keepdims)


@composes("torch.norm")
def norm(x: Any, p: Any = "fro", axis: Any = None, keepdims: Any = False) -> Any:
    return vector_norm(x, 2 if p == "fro" else p, axis, keepdims)


@composes("torch.cdist")
def cdist(x1: Any, x2: Any, p: Any = 2.0) -> Any:
    return np.linalg.norm(x1[..., :, None, :] - x2[..., None, :, :], p, -1)


@composes("torch.logdet")
def logdet(a: Any) -> Any:
    sign, size = np.linalg.slogdet(a)
    return np.where(sign < 0, np.nan, size)


@composes("torch.linalg.solve_triangular")
def solve_triangular(a: Any, b: Any, *, upper: Any) -> Any:
    return _solve_upper(a, b) if upper else _solve_lower(a, b)


@composes("torch.cholesky_solve")
def cholesky_solve(b: Any, factor: Any, upper: Any = False) -> Any:
    lower = factor.mT if upper else factor
    return _solve_upper(lower.mT, _solve_lower(lower, b))


@composes("torch.rsqrt")
def rsqrt(a: Any) -> Any:
    return 1 / np.sqrt(a)


@composes("torch.relu", "torch.nn.functional.relu")
def relu(a: Any) -> Any:
    return np.where(a <= 0, 0, a)


@composes("torch.nn.functional.leaky_relu")
def leaky_relu(a: Any, negative_slope: Any = 0.01) -> Any:
    return np.where(a > 0, a, negative_slope * a)


@composes("torch.nn.functional.silu")
def silu(a: Any) -> Any:
    return a * _expit(a)


@composes("torch.nn.functional.gelu")
def gelu(a: Any) -> Any:
    return 0.5 * a * _erfc(-a / math.sqrt(2))


@composes("torch.nn.functional.linear")
def linear(a: Any, weight: Any, bias: Any = None) -> Any:
    return a @ weight.T if bias is None else a @ weight.T + bias


@composes("torch.nn.functional.mse_loss")
def mse_loss(a: Any, target: Any) -> Any:
    return np.mean((a - target) ** 2)
