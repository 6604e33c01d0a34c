"""Compiles Knossos programs, and Python functions, into differentiable functions of arrays and tensors."""

from ksc._debugging import debug_nans
from ksc._decorator import PythonFunction, function
from ksc._elementwise import Elementwise, elementwise
from ksc._error import Error
from ksc._forms import (
    checkpoint,
    grad,
    hessian,
    jacobian,
    jvp,
    root,
    sparse_hessian,
    sparse_jacobian,
    stop_gradient,
    value_and_grad,
    vjp,
    vmap,
)
from ksc._function import Function
from ksc._kernels import release_memory
from ksc._module import Module, compile, load
from ksc._records import record

__all__ = [
    "Elementwise",
    "Error",
    "Function",
    "Module",
    "PythonFunction",
    "checkpoint",
    "compile",
    "debug_nans",
    "elementwise",
    "function",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "load",
    "record",
    "release_memory",
    "root",
    "sparse_hessian",
    "sparse_jacobian",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
]
