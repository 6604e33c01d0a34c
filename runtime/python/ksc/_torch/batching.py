"""The rule for vmap."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ksc._batching import batch_axes, batch_call
from ksc._error import Error
from ksc._operator import Operator
from ksc._ragged import Layout, atoms_of, from_atoms, layout_of

# Calls an operator on values.
Apply = Callable[[Operator, list[Any]], list[Any]]


def map_batch(
    operator: Operator, apply: Apply, layout: Layout, size: int, axes: Sequence[int | None], atoms: Sequence[Any]
) -> list[Any]:
    """The results have the batch on their first axis."""
    whole = operator.whole
    # Neither Strings nor what a forward pass keeps, as one in a traced graph does, can come out of a compiled batch.
    if len(operator.outputs) > len(whole.outputs) or any(leaf.scalar == "String" for leaf in whole.outputs):
        columns = [[atom] * size if axis is None else atom.unbind(axis) for atom, axis in zip(atoms, axes)]
        return _stack(operator, [apply(operator, from_atoms(layout, iter(sample))) for sample in zip(*columns)])

    layout = layout[: len(whole.inputs)]
    gradients = tuple(layout[k] for k in whole.gradient_of) if size != 0 else ()
    call = batch_call(torch, whole, size, from_atoms(layout, iter(atoms)), layout, axes, gradients)
    results = []
    for leaf, value, depth in zip(whole.outputs, apply(call.operator, call.values), call.result_depths):
        if depth:
            rows = layout_of([value])
            moved = (atom.movedim(axis, 0) for atom, axis in zip(atoms_of([value]), batch_axes(rows, [depth])))
            results += from_atoms(rows, moved)
        elif type(value) is tuple:
            results += _stack(operator, [[sample] for sample in value[1]])
        else:
            results.append(value.reshape(size, *call.shape) if leaf.axes and call.shape is not None else value)
    return results


def _stack(operator: Operator, samples: list[list[Any]]) -> list[Any]:
    if not samples:
        raise Error(f"vmap cannot find the sizes of `{operator.name}`'s result from an empty batch")
    layout = layout_of(samples[0])
    results = list(zip(*map(atoms_of, samples)))
    if any(layout_of(sample) != layout for sample in samples) or not all(map(_are_alike, results)):
        raise Error(f"vmap needs the results of `{operator.name}` to have the same sizes across the batch")
    stacked = (torch.stack(each) if isinstance(each[0], torch.Tensor) else each[0] for each in results)
    return from_atoms(layout, stacked)


def _are_alike(atoms: Sequence[Any]) -> bool:
    return all(atom.shape == atoms[0].shape if isinstance(atom, torch.Tensor) else atom == atoms[0] for atom in atoms)
