"""Compiles Knossos programs, and Python functions of floats, into differentiable functions of arrays and tensors."""

from ksc._debugging import debug_nans
from ksc._elementwise import Elementwise, elementwise
from ksc._error import Error
from ksc._function import Function
from ksc._kernels import release_memory
from ksc._module import Module, compile, load
from ksc._records import record

__all__ = [
    "Elementwise",
    "Error",
    "Function",
    "Module",
    "compile",
    "debug_nans",
    "elementwise",
    "load",
    "record",
    "release_memory",
]
