"""The rule for vmap."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ksc._error import Error
from ksc._operator import Operator
from ksc._ragged import atoms_of, from_atoms, layout_of


def map_batch(
    operator: Operator,
    apply: Callable[[Sequence[Any]], list[Any]],
    size: int,
    axes: Sequence[int | None],
    atoms: Sequence[Any],
) -> list[Any]:
    """The results have the batch on their first axis."""
    has_batched_scalars = any(axis is not None and not leaf.axes for leaf, axis in zip(operator.inputs, axes))
    if operator.is_elementwise and not has_batched_scalars and all(leaf.axes for leaf in operator.outputs):
        return apply(
            [
                atom if not leaf.axes else atom.expand(size, *atom.shape) if axis is None else atom.movedim(axis, 0)
                for leaf, atom, axis in zip(operator.inputs, atoms, axes)
            ]
        )

    if size == 0:
        raise Error(f"vmap cannot find the sizes of `{operator.name}`'s result from an empty batch")
    columns = [[atom] * size if axis is None else atom.unbind(axis) for atom, axis in zip(atoms, axes)]
    samples = [apply(sample) for sample in zip(*columns)]
    layout = layout_of(samples[0])
    results = list(zip(*map(atoms_of, samples)))
    if any(layout_of(sample) != layout for sample in samples) or not all(map(_are_alike, results)):
        raise Error(f"vmap needs the results of `{operator.name}` to have the same sizes across the batch")
    stacked = (torch.stack(each) if isinstance(each[0], torch.Tensor) else each[0] for each in results)
    return from_atoms(layout, stacked)


def _are_alike(atoms: Sequence[Any]) -> bool:
    return all(atom.shape == atoms[0].shape if isinstance(atom, torch.Tensor) else atom == atoms[0] for atom in atoms)
