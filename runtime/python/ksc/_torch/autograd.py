"""Makes an operator differentiable. A derivative is an operator too, so this works to any order."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from ksc._operator import Flags, Operator
from ksc._ragged import Layout, atoms_like, atoms_of, from_atoms, layout_of
from ksc._torch import custom_op
from ksc._torch.batching import map_batch
from ksc._torch.execute import PRECISION_OF, device_of, execute, tensors_among
from ksc._torch.route import Route, route_of
from ksc._torch.shapes import situation_of

Tensor = torch.Tensor
# From atoms to the values of the results.
Run = Callable[[Sequence[Any]], list[Any]]


def apply(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    return Call(operator, dtype, layout_of(values)).apply(atoms_of(values))


def has_tangent(tensors: Sequence[Any]) -> bool:
    for tensor in tensors:
        primal, tangent = unpack_dual(tensor)
        # Outside any level of forward mode, it gives back the tensor itself.
        if tangent is not None or primal is tensor:
            return tangent is not None
    return False


class Call:
    """What a call has besides its atoms."""

    def __init__(self, operator: Operator, dtype: Any, arguments: Layout) -> None:
        self.operator = operator
        self.dtype = dtype
        self.arguments = arguments
        self.results: Layout = ()

    def with_dtype(self, dtype: Any) -> "Call":
        return Call(self.operator, dtype, self.arguments)

    def apply(self, atoms: Sequence[Any]) -> list[Any]:
        tensors = tensors_among(atoms)
        route = route_of(tensors)
        if route == Route.LAZY:
            return self.apply([atom.clone() if isinstance(atom, Tensor) else atom for atom in atoms])
        if route == Route.TRANSFORMED:
            return self.transform(atoms)
        # A mode of __torch_function__ sees each call whose results an operator is sure to be able to give.
        if route == Route.DISPATCHED or (torch.overrides.has_torch_function(tensors) and self.operator.gives_arrays):
            return custom_op.dispatch(self, atoms)
        return self.record(self.execute, atoms)

    def execute(self, atoms: Sequence[Any]) -> list[Any]:
        return execute(self.operator, self.dtype, from_atoms(self.arguments, iter(atoms)))

    def record(self, run: Run, atoms: Sequence[Any]) -> list[Any]:
        """Runs it, and tells autograd if either mode needs to know."""
        tensors = tensors_among(atoms)
        needs_gradient = torch.is_grad_enabled() and any(each.requires_grad for each in tensors)
        if not needs_gradient and not has_tangent(tensors):
            return run(atoms)
        operator = self._for_recording(atoms, run == self.execute) if needs_gradient else self.operator
        if operator is not self.operator:
            return Call(operator, self.dtype, self.arguments).apply(atoms)[: len(self.operator.outputs)]
        return self._results_of(_Differentiable.apply(self, run, *atoms))

    def _for_recording(self, atoms: Sequence[Any], is_direct: bool) -> Operator:
        operator = self.operator
        # What is kept for ragged arguments may be ragged, which the dispatcher cannot give.
        if not operator.may_split or (any(self.arguments) and not is_direct):
            return operator
        varies = self.varying_parameters([isinstance(atom, Tensor) and atom.requires_grad for atom in atoms])
        values = from_atoms(self.arguments, iter(atoms))
        situation = situation_of(operator, PRECISION_OF[self.dtype].bits, varies, values)
        return operator.for_recording(situation) if situation else operator

    def transform(self, atoms: Sequence[Any]) -> list[Any]:
        """Applies it under torch.func."""
        try:
            return self._results_of(_Transformable.apply(self, self.apply, *atoms))
        except RuntimeError as error:
            # That transform takes no autograd.Function, and has a rule of its own for any operator.
            if "Functionalize rule" not in str(error):
                raise
        return custom_op.dispatch(self, atoms, is_functionalized=True)

    def map_batch(self, size: int, axes: Sequence[int | None], atoms: Sequence[Any]) -> list[Any]:
        def apply_to(operator: Operator, values: list[Any]) -> list[Any]:
            return apply(operator, self.dtype, values)

        return map_batch(self.operator, apply_to, self.arguments, size, axes, atoms)

    def take_apart(self, results: list[Any]) -> tuple[Any, ...]:
        self.results = layout_of(results)
        return tuple(atoms_of(results))

    def _results_of(self, atoms: Sequence[Any]) -> list[Any]:
        return from_atoms(self.results, iter(atoms))

    def varying_parameters(self, is_active: Sequence[bool]) -> Flags:
        """From a flag for each atom."""
        flags = from_atoms(self.arguments, iter(is_active))
        return self.operator.whole.varying_parameters(
            [any(atoms_of([each])) if type(each) is tuple else each for each in flags]
        )


def _remember(ctx: Any, call: Call, atoms: Sequence[Any], results: Sequence[Any]) -> None:
    tensors = [atom if isinstance(atom, Tensor) else None for atom in atoms]
    kept = atoms_of(from_atoms(call.results, iter(results))[len(call.operator.whole.outputs) :])
    ctx.mark_non_differentiable(*kept)
    ctx.save_for_backward(*tensors, *kept)
    ctx.save_for_forward(*tensors)
    ctx.set_materialize_grads(False)
    ctx.call = call
    ctx.constants = [None if isinstance(atom, Tensor) else atom for atom in atoms]
    ctx.result_shapes = [getattr(result, "shape", None) for result in results]


def _saved_atoms(ctx: Any) -> list[Any]:
    """Those of the arguments, and then any that were kept."""
    pairs = itertools.zip_longest(ctx.saved_tensors, ctx.constants)
    return [constant if tensor is None else tensor for tensor, constant in pairs]


def _backward(ctx: Any, *tangents: Any) -> tuple[Any, ...]:
    call: Call = ctx.call
    operator = call.operator.whole
    saved = _saved_atoms(ctx)
    unread = iter(saved)
    values = from_atoms(call.arguments, unread)[: len(operator.inputs)]
    kept = from_atoms(call.results[len(operator.outputs) :], unread)
    is_used = []
    shapes = iter(ctx.result_shapes)
    for leaf, rows, tangent in zip(operator.outputs, call.results, from_atoms(call.results, iter(tangents))):
        atoms = list(zip(atoms_of([tangent]), shapes))
        if leaf.is_float:
            is_used.append(any(atom is not None for atom, _ in atoms))
            filled = (_zeros(shape, call.dtype, saved) if atom is None else atom for atom, shape in atoms)
            values += from_atoms((rows,), filled)

    gradients: list[Any] = [None] * len(call.arguments)
    varies = call.varying_parameters(ctx.needs_input_grad[2:])
    if any(is_used) and any(varies):
        # A reverse pass takes no ragged tangents.
        if kept and not any(call.results[: len(operator.outputs)]):
            results = apply(call.operator.reverse(varies, tuple(is_used)), call.dtype, values + kept)
        else:
            results = apply(operator.reverse(varies, tuple(is_used)), call.dtype, values)
        for k, result in zip(operator.varying_inputs(varies), results):
            gradients[k] = result
    needed = zip(atoms_like(call.arguments, gradients), ctx.needs_input_grad[2:])
    return None, None, *[gradient if is_needed else None for gradient, is_needed in needed]


def _jvp(ctx: Any, _call: None, _run: None, *tangents: Any) -> tuple[Any, ...]:
    call: Call = ctx.call
    operator = call.operator.whole
    varies = call.varying_parameters([tangent is not None for tangent in tangents])
    atoms = _saved_atoms(ctx)
    # PyTorch lets a tangent have another dtype than its primal.
    filled = (
        tangent.to(atom.dtype) if tangent is not None else _zeros(getattr(atom, "shape", ()), call.dtype, atoms)
        for tangent, atom in zip(tangents, atoms)
    )
    given = from_atoms(call.arguments, filled)
    values = from_atoms(call.arguments, iter(atoms))[: len(operator.inputs)]
    values += [given[k] for k in operator.varying_inputs(varies)]
    has_tangents = any(varies) and any(leaf.is_float for leaf in operator.outputs)
    results = iter(apply(operator.forward(varies), call.dtype, values) if has_tangents else ())
    outputs = [next(results, None) if leaf.is_float else None for leaf in call.operator.outputs]
    return tuple(atoms_like(call.results, outputs))


def _zeros(shape: Sequence[int], dtype: Any, beside: Sequence[Any]) -> Any:
    return torch.zeros((), dtype=dtype, device=device_of(beside)).expand(shape)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, run: Run, *atoms: Any) -> tuple[Any, ...]:
        results = call.take_apart(run(atoms))
        _remember(ctx, call, atoms, results)
        return results

    backward = staticmethod(_backward)
    jvp = staticmethod(_jvp)


class _Transformable(torch.autograd.Function):
    """The form that torch.func needs, which is much slower to call."""

    @staticmethod
    def forward(call: Call, run: Run, *atoms: Any) -> tuple[Any, ...]:
        return call.take_apart(run(atoms))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        _remember(ctx, inputs[0], inputs[2:], output)

    backward = staticmethod(_backward)
    jvp = staticmethod(_jvp)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], call: Call, _: Run, *atoms: Any) -> tuple[Any, Any]:
        batched = call.take_apart(call.map_batch(info.batch_size, in_dims[2:], atoms))
        return batched, tuple(0 if isinstance(atom, Tensor) else None for atom in batched)
