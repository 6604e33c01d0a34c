"""The commonest call, without the work that other calls need: plain tensors, one for each parameter."""

from collections.abc import Sequence
from typing import Any

import torch

from ksc._operator import Operator
from ksc._split import Situation
from ksc._torch.autograd import apply, has_tangent
from ksc._torch.execute import EXCHANGE, PRECISION_OF, share_thread_count
from ksc._torch.route import Route, route_of


def shortcut(operator: Operator, arguments: Sequence[Any]) -> list[Any] | None:
    """Gives None, having done nothing that autograd could see, unless the compiled function takes them as they are."""
    if route_of(arguments) != Route.DIRECT or torch.overrides.has_torch_function(arguments) or has_tangent(arguments):
        return None
    is_recorded = torch.is_grad_enabled() and any(argument.requires_grad for argument in arguments)
    if is_recorded and (len(operator.outputs) > 1 or operator.whole is not operator):
        return None
    precision = PRECISION_OF.get(arguments[0].dtype)
    if is_recorded and operator.may_split:
        varies = tuple([argument.requires_grad for argument in arguments])
        shapes = tuple([argument.shape for argument in arguments])
        # A new choice needs arguments that have been checked.
        if not (chosen := operator.choices.get(Situation(precision.bits if precision else 0, varies, shapes))):
            return None
        operator = chosen
    share_thread_count()
    results = operator.try_run(EXCHANGE, precision, arguments)
    return [_OneResult.apply((operator, results), *arguments)] if results and is_recorded else results


class _OneResult(torch.autograd.Function):
    """Records a call that has been made."""

    @staticmethod
    def forward(ctx: Any, made: tuple[Operator, list[Any]], *arguments: Any) -> Any:
        ctx.operator, (result, *kept) = made
        ctx.save_for_backward(*arguments, *kept)
        ctx.set_materialize_grads(False)
        return result

    @staticmethod
    def backward(ctx: Any, tangent: Any) -> tuple[Any, ...]:
        varies = ctx.needs_input_grad[1:]
        if tangent is None:
            return None, *[None for _ in varies]
        derivative = ctx.operator.reverse(varies, (True,))
        values = list(ctx.saved_tensors)
        values.insert(len(varies), tangent.contiguous())
        gradients = iter(shortcut(derivative, values) or apply(derivative, tangent.dtype, values))
        return None, *[next(gradients) if is_needed else None for is_needed in varies]
