"""The rules for jvp and transposition. A derivative is a call of the same primitive, so this works to any order."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.interpreters import ad

from ksc._jax.call import PRECISION_OF, Call, bind, is_constant, spec_of
from ksc._jax.shapes import extent_of, specs_of
from ksc._operator import Flags, Operator
from ksc._ragged import atoms_of, extent_of_stack, from_atoms, is_stack, layout_of, map_atoms
from ksc._split import Situation


def _is_nonzero(tangent: Any) -> bool:
    return tangent is not None and type(tangent) is not ad.Zero


def _with_kept(call: Call, varies: Flags, values: Sequence[Any]) -> tuple[Operator, Sequence[Any]]:
    """The forward pass and its results, if keeping anything pays. Otherwise the call's own."""
    operator = call.operator
    stacks = tuple(k for k, value in enumerate(values) if type(value) is tuple)
    is_ragged = any(layout_of(call.results)) or not all(is_stack(values[k]) for k in stacks)
    # With a list of layers, only the gradient of a Float has sizes that are known for each.
    if not operator.may_split or call.checks_nans or is_ragged or (stacks and call.results[0].shape):
        return operator, call.results
    # Only shapes count: whether a number is traced differs from one transformation to the next.
    extents = tuple(
        extent_of_stack(value) if type(value) is tuple else extent_of(leaf, value) if leaf.axes else None
        for leaf, value in zip(operator.inputs, values)
    )
    if not all(isinstance(size, int) for extent in extents for size in extent or ()):
        return operator, call.results
    chosen = operator.for_recording(Situation(PRECISION_OF[call.dtype].bits, varies, extents, stacks))
    count, wide = len(operator.outputs), jax.numpy.promote_types(call.dtype, "float32")
    kept = [spec_of(values[k], wide) for k in chosen.keeps_gradient_of]
    if chosen is not operator and not kept and not stacks:
        kept = specs_of(chosen.outputs[count:], chosen.size_formulas()[count:], extents, wide) or []
    return (chosen, [*call.results, *kept]) if kept else (operator, call.results)


def jvp(operands: Sequence[Any], tangents: Sequence[Any], *, call: Call) -> tuple[list[Any], list[Any]]:
    whole = call.operator.whole
    values, given = call.fill(operands), call.fill(tangents, has_constants=False)
    varies = whole.varying_parameters([any(map(_is_nonzero, atoms_of([tangent]))) for tangent in given])
    floats = [k for k, leaf in enumerate(whole.outputs) if leaf.is_float]
    is_active = any(varies) and bool(floats)
    operator, specs = _with_kept(call, varies, values) if is_active else (call.operator, call.results)
    results = bind(operator, call.dtype, values, specs, call.origin)
    outputs = results[: len(call.results)]
    changes = [map_atoms(lambda atom: ad.Zero(jax.typeof(atom).to_tangent_aval()), value) for value in outputs]
    if is_active:
        directions = [
            0.0 if given[k] is None else map_atoms(ad.instantiate_zeros, given[k]) for k in whole.varying_inputs(varies)
        ]
        # What is kept is there for the transpose.
        arguments = [*values[: len(whole.inputs)], *directions, *results[len(whole.outputs) :]]
        origin = operator if len(results) > len(whole.outputs) else whole, varies
        found = bind(whole.forward(varies), call.dtype, arguments, [specs[k] for k in floats], origin)
        for k, change in zip(floats, found):
            changes[k] = change
    return atoms_of(outputs), atoms_of(changes)


def transpose(cotangents: Sequence[Any], *operands: Any, call: Call) -> list[Any]:
    values = call.fill(operands)
    is_linear = [any(map(ad.is_undefined_primal, atoms_of([value]))) for value in values]
    seeds = from_atoms(layout_of(call.results), iter(cotangents))
    if call.origin and not any(is_linear[: len(call.origin[0].inputs)]):
        operator, varies = call.origin
        count = len(call.operator.inputs)
        targets = list(range(len(operator.inputs), count))
        point, kept = values[: len(operator.inputs)], values[count:]
    else:
        # The transpose of what is linear in some inputs is its reverse derivative by them, wherever that is taken.
        operator = call.operator.whole
        varies = operator.varying_parameters(is_linear)
        targets = operator.varying_inputs(varies)
        point, kept = [map_atoms(_zeros_if_undefined, value) for value in values[: len(operator.inputs)]], []
        seeds = [seed for leaf, seed in zip(operator.outputs, seeds) if leaf.is_float]

    gradients = [map_atoms(lambda _: None, value) for value in values]
    is_used = tuple(any(map(_is_nonzero, atoms_of([seed]))) for seed in seeds)
    if any(is_used) and targets:
        specs = [spec_of(point[k], call.dtype) for k in operator.whole.varying_inputs(varies)]
        arguments = [*point, *(map_atoms(ad.instantiate_zeros, seed) for seed in seeds), *kept]
        for k, gradient in zip(targets, bind(operator.reverse(varies, is_used), call.dtype, arguments, specs)):
            gradients[k] = gradient
    pairs = zip(atoms_of(values), atoms_of(gradients))
    return [gradient if ad.is_undefined_primal(atom) else None for atom, gradient in pairs if not is_constant(atom)]


def _zeros_if_undefined(atom: Any) -> Any:
    return ad.zeros_like_aval(atom.aval) if ad.is_undefined_primal(atom) else atom
