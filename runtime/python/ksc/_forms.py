"""The forms, as Python calls them. In a compiled function, forms.py and vmap.py of _frontend/ stand for them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ksc._decorator import PythonFunction, title_of
from ksc._error import Error
from ksc._frontend import forms
from ksc._frontend.calls import Transformed
from ksc._frontend.vmap import Mapped

P = ParamSpec("P")
R = TypeVar("R")
Wrt = int | str | tuple[int | str, ...]
Axes = int | None | tuple[int | None, ...]


def _transformed(form: Callable[..., Any], transformed: Transformed, *options: Any) -> PythonFunction[Any, Any]:
    function = transformed.function
    if not callable(function):
        raise Error(f"ksc.{form.__name__} takes a function, not {function!r}")
    compiled: Any = PythonFunction(transformed, f"{form.__name__}_{title_of(function)}")
    compiled.__name__, compiled._recipe = compiled._title, (form, (function, *options))
    if inspect.isfunction(inner := inspect.unwrap(function)):
        compiled.__signature__ = inspect.signature(inner).replace(return_annotation=inspect.Signature.empty)
    return compiled  # type: ignore[no-any-return]


# So that `ksc.grad(f)(x)` in a loop translates once.
@functools.lru_cache(64)
def _cached(form: Callable[..., Any], f: Any, wrt: Wrt) -> PythonFunction[Any, Any]:
    return _transformed(form, forms.Derived(form.__name__, f, wrt), wrt)


def _derived(form: Callable[..., Any], f: Any, wrt: Wrt) -> PythonFunction[Any, Any]:
    wrt = tuple(wrt) if isinstance(wrt, list) else wrt
    if not all(isinstance(each, int | str) for each in (wrt if isinstance(wrt, tuple) else [wrt])):
        raise Error(f"`wrt` must be a position, a name, or a tuple of them, not {wrt!r}")
    return (_cached if inspect.isfunction(f) or isinstance(f, PythonFunction) else _cached.__wrapped__)(form, f, wrt)


def grad(f: Callable[P, Any], wrt: Wrt = 0) -> PythonFunction[P, Any]:
    """The gradient of a function that returns a float. It has the structure of the arguments that `wrt` picks."""
    return _derived(grad, f, wrt)


def value_and_grad(f: Callable[P, Any], wrt: Wrt = 0) -> PythonFunction[P, tuple[Any, Any]]:
    """The value and the gradient together."""
    return _derived(value_and_grad, f, wrt)


def jacobian(f: Callable[P, Any], wrt: Wrt = 0) -> PythonFunction[P, Any]:
    """The slope of each output by each input. It has the axes of the result, and then those of the argument."""
    return _derived(jacobian, f, wrt)


def hessian(f: Callable[P, Any], wrt: Wrt = 0) -> PythonFunction[P, Any]:
    """The second derivatives of a function that returns a float. It has the axes of the argument twice."""
    return _derived(hessian, f, wrt)


def sparse_jacobian(f: Callable[P, Any], wrt: int | str = 0) -> PythonFunction[P, Any]:
    """The Jacobian as SciPy's `csr_array`, with the result and the argument flattened."""
    return _derived(sparse_jacobian, f, wrt)


def sparse_hessian(f: Callable[P, Any], wrt: int | str = 0) -> PythonFunction[P, Any]:
    """The Hessian as SciPy's `csr_array`, with the argument flattened."""
    return _derived(sparse_hessian, f, wrt)


def vmap(f: Callable[..., Any], in_axes: Axes = 0) -> PythonFunction[..., Any]:
    """The function on each sample along an axis of its arguments, as one loop. None marks one that they share."""
    return _transformed(vmap, Mapped(f, in_axes), in_axes)


def checkpoint(f: Callable[P, R]) -> PythonFunction[P, R]:
    """The same function. The reverse pass computes it again, and stores nothing from inside it."""
    return _transformed(checkpoint, forms.Checkpointed(f))


@functools.cache
def _compiled(form: Callable[..., Any]) -> PythonFunction[..., Any]:
    return PythonFunction(form, form.__name__)


def jvp(f: Callable[..., Any], x: Any, dx: Any) -> Any:
    """The Jacobian of f at x times dx, by forward mode. For a function of several parameters, x and dx are tuples."""
    return _compiled(jvp)(f, x, dx)


def vjp(f: Callable[..., Any], x: Any, dy: Any) -> Any:
    """dy times the Jacobian of f at x, by reverse mode."""
    return _compiled(vjp)(f, x, dy)


def root(g: Callable[[R], Any], x: R) -> R:
    """x, which the caller has found to solve `g(x) = 0`. Its derivative comes from g alone."""
    return _compiled(root)(g, x)  # type: ignore[no-any-return]


def stop_gradient(x: R) -> R:
    """A copy of x, with a zero derivative."""
    return _compiled(stop_gradient)(x)  # type: ignore[no-any-return]
