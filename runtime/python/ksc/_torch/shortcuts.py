"""The commonest calls, without the work that others need: plain tensors on the CPU, lists of them, and numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ksc._operator import MOST_SITUATIONS, Flags, Operator, Unchecked
from ksc._ragged import Layout, atoms_like, atoms_of, from_atoms, layout_of
from ksc._torch.autograd import Call, apply, has_tangent
from ksc._torch.execute import EXCHANGE, PRECISION_OF, as_tensors, share_thread_count
from ksc._torch.route import Route, route_of
from ksc._torch.shapes import situation_of


class _Recording(NamedTuple):
    """What follows from the shapes of the arguments, and from which of them need a gradient."""

    forward_pass: Operator
    varies: Flags
    layout: Layout  # Of the inputs that vary.
    # For each tensor, the position of its gradient among the atoms that the reverse pass gives, or None.
    positions: list[int | None]


def shortcut(operator: Operator, values: Sequence[Any]) -> list[Any] | None:
    """Gives None, having done nothing that autograd could see, unless the compiled function takes them as they are."""
    unchecked = operator.unchecked(values)
    if unchecked is None or not _are_plain(tensors := unchecked.arrays):
        return None
    values = unchecked.values()
    dtype = operator.float_dtype(values)
    needs_gradient = tuple([tensor.requires_grad for tensor in tensors]) if torch.is_grad_enabled() else ()
    if not any(needs_gradient):
        return _try_run(operator, dtype, values)
    if len(operator.outputs) != 1 or not operator.outputs[0].is_float or dtype not in PRECISION_OF:
        return None
    shapes = tuple([tensor.shape for tensor in tensors]) if operator.may_split else ()
    key = dtype, needs_gradient, shapes, *[each for each in unchecked.form if type(each) is not float]
    recording = operator.shortcuts.get(key) or _remember(operator, key, dtype, values)
    results = recording and _try_run(recording.forward_pass, dtype, values)
    if not results or type(results[0]) is tuple:
        return None
    return [_OneResult.apply((recording, unchecked.form, results), *tensors)]


def _are_plain(tensors: Sequence[Any]) -> bool:
    return (
        route_of(tensors) == Route.DIRECT
        and not torch.overrides.has_torch_function(tensors)
        and not has_tangent(tensors)
    )


def _try_run(operator: Operator, dtype: Any, values: Sequence[Any]) -> list[Any] | None:
    share_thread_count()
    results = operator.try_run(EXCHANGE, PRECISION_OF.get(dtype), values)
    return results and as_tensors(operator, dtype, results)


def _remember(operator: Operator, key: Any, dtype: Any, values: list[Any]) -> _Recording | None:
    layout = layout_of(values)
    is_active = [isinstance(atom, torch.Tensor) and atom.requires_grad for atom in atoms_of(values)]
    varies = Call(operator, dtype, layout).varying_parameters(is_active)
    forward_pass: Operator | None = operator
    if operator.may_split:
        # A new choice needs arguments that have been checked.
        situation = situation_of(operator, PRECISION_OF[dtype].bits, varies, values)
        forward_pass = situation and operator.choices.get(situation)
    if not forward_pass:
        return None
    varying = operator.varying_inputs(varies)
    positions: list[int | None] = []
    count = 0
    for k, value in enumerate(values):
        for tensor in atoms_of([value]) if operator.inputs[k].axes else ():
            positions.append(count if tensor.requires_grad else None)
            count += k in varying
    if len(operator.shortcuts) == MOST_SITUATIONS:
        operator.shortcuts.clear()
    recording = _Recording(forward_pass, varies, tuple(layout[k] for k in varying), positions)
    operator.shortcuts[key] = recording
    return recording


class _OneResult(torch.autograd.Function):
    """Records a call that has been made."""

    @staticmethod
    def forward(ctx: Any, made: tuple[_Recording, list[Any], list[Any]], *tensors: Any) -> Any:
        recording, form, (result, *kept) = made
        ctx.call = recording, form, layout_of(kept)
        ctx.save_for_backward(*tensors, *atoms_of(kept))
        ctx.set_materialize_grads(False)
        return result

    @staticmethod
    def backward(ctx: Any, tangent: Any) -> tuple[Any, ...]:
        recording, form, kept_layout = ctx.call
        if tangent is None:
            return None, *[None for _ in recording.positions]
        derivative = recording.forward_pass.reverse(recording.varies, (True,))
        saved, count = ctx.saved_tensors, len(recording.positions)
        point, kept = Unchecked(form, saved[:count]).values(), from_atoms(kept_layout, iter(saved[count:]))
        gradients = None
        if not torch.is_grad_enabled() and _are_plain([tangent, *saved]):
            seed = tangent.contiguous() if recording.forward_pass.outputs[0].axes else tangent.item()
            gradients = _try_run(derivative, tangent.dtype, [*point, seed, *kept])
        gradients = gradients or apply(derivative, tangent.dtype, [*point, tangent, *kept])
        atoms = atoms_like(recording.layout, gradients)
        return None, *[None if position is None else atoms[position] for position in recording.positions]
