"""A function from leaves to leaves, which compiles itself and its derivatives when they are first needed."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ksc import _debugging, _kernels, _native
from ksc._compiler import Program
from ksc._error import Error
from ksc._formulas import Formulas, for_batch
from ksc._precision import Precision
from ksc._signature import Leaf
from ksc._split import Situation, choose_sums, prefers_gradient, split_option

Flags = tuple[bool, ...]
MOST_SITUATIONS = 1024
_NUMBER_TYPES = {"Float": float, "Integer": int, "Bool": bool}


class Unchecked(NamedTuple):
    """Arguments that only the compiled function will check."""

    form: list[Any]  # For each input: a scalar, None for an array, or the outer sizes of a list of arrays.
    arrays: Sequence[Any]

    def values(self) -> list[Any]:
        unread = iter(self.arrays)
        return [
            next(unread)
            if each is None
            else (each, tuple(itertools.islice(unread, *each)))
            if type(each) is tuple
            else each
            for each in self.form
        ]


class Gpu(NamedTuple):
    """What a function is compiled for."""

    architecture: str
    cells: tuple[int, ...]  # Which of the Floats among its inputs, tensors aside, are vectors of one element there.
    is_deterministic: bool
    allows_tf32: bool

    def flags(self) -> list[str]:
        switches = ["--deterministic"] * self.is_deterministic + ["--tf32"] * self.allows_tf32
        return [
            "--backend=cuda",
            f"--architecture={self.architecture}",
            *switches,
            *(f"--cell={k}" for k in self.cells),
        ]


def _slots(leaves: Sequence[Leaf], bits: int, cells: Sequence[Leaf]) -> str:
    letters = {"Float": "f" if bits == 32 else "d", "Integer": "i", "Bool": "b", "String": "s"}
    return "".join("t" if leaf.axes or leaf in cells else letters[leaf.scalar] for leaf in leaves)


def _digits(flags: Flags) -> str:
    return "".join("01"[flag] for flag in flags)


def _describe(value: Any) -> str:
    return f"ragged, of outer shape {value[0]}" if type(value) is tuple else f"of shape {tuple(value.shape)}"


class Operator:
    def __init__(
        self,
        name: str,
        program: Program,
        request: list[str],
        parameter_count: int,
        inputs: list[Leaf],
        outputs: list[Leaf],
        size_formulas: Callable[[], Formulas] = list,
        is_elementwise: bool = False,
        may_split: bool = False,
        whole: "Operator | None" = None,
    ) -> None:
        self.name = name
        self.program = program
        self.request = request
        self.parameter_count = parameter_count
        self.inputs = inputs
        self.outputs = outputs
        self.size_formulas = size_formulas
        # All its tensors then have one shape, of any rank, and the compiled function sees them as vectors.
        self.is_elementwise = is_elementwise
        self.may_split = may_split
        # A pass stands for a whole function or derivative, and has its derivatives. After the leaves of that, a forward
        # pass has more outputs and a reverse pass more inputs: the kept tensors, which are not differentiable.
        self.whole = whole or self
        self.gradient_of: list[int] = []  # For a reverse derivative, the input whose shape each output has.
        self.keeps_gradient_of: list[int] = []  # The same for the kept tensors of a forward pass.
        self.gives_arrays = all(len(leaf.ranks) < 2 and leaf.scalar != "String" for leaf in outputs)
        self._first_floats = next((k for k, leaf in enumerate(inputs) if leaf.is_float and leaf.axes), None)
        self._nested = [k for k, leaf in enumerate(inputs) if len(leaf.ranks) > 1]
        self.shortcuts: dict[Any, Any] = {}  # What a framework remembers of its calls.
        self._kernels: dict[tuple[Precision | None, Gpu | None, tuple[str, ...]], _native.Kernel] = {}
        self._batches: dict[tuple[tuple[int | None, ...], tuple[int, ...]], Operator] = {}
        self._derivatives: dict[tuple[Flags, Flags | None], Operator] = {}
        self.choices: dict[Situation, Operator] = {}  # The answers of `for_recording`.
        self._forward_passes: dict[str, Operator] = {}

    def run(self, exchange: _native.Exchange, precision: Precision, values: list[Any]) -> list[Any]:
        try:
            return self.kernel(precision, None, self._flags_for(values)).call(exchange, values)
        except _native.Failure as failure:
            raise self._error(failure, values) from None

    def run_on_gpu(
        self,
        exchange: _native.Exchange,
        precision: Precision,
        values: list[Any],
        gpu: Gpu,
        stream: int,
        allocate: Callable[[int], Any],
    ) -> list[Any]:
        """On the current CUDA device. native/lender.h says what `allocate` does, and how a result is described."""
        try:
            return self.kernel(precision, gpu, self._flags_for(values)).call_on_gpu(exchange, values, stream, allocate)
        except _native.Failure as failure:
            raise self._error(failure, values) from None

    def unchecked(self, values: Sequence[Any]) -> Unchecked | None:
        """None unless each scalar is of Python's own type for it. The caller must see to the types of the arrays."""
        if len(values) != len(self.inputs):
            return None
        form: list[Any] = []
        arrays = []
        for leaf, value in zip(self.inputs, values):
            if not leaf.axes:
                if type(value) is not _NUMBER_TYPES.get(leaf.scalar):
                    return None
                form.append(value)
            elif type(value) is list and leaf.ranks[0] == 1 < len(leaf.ranks) and value:
                form.append((len(value),))
                arrays += value
            else:
                form.append(None)
                arrays.append(value)
        return Unchecked(form, arrays) if self._first_floats is not None else None

    def float_dtype(self, values: Sequence[Any]) -> Any:
        """Of values that `Unchecked` gave."""
        first = values[self._first_floats or 0]
        return (first[1][0] if type(first) is tuple else first).dtype

    def try_run(
        self, exchange: _native.Exchange, precision: Precision | None, values: Sequence[Any]
    ) -> list[Any] | None:
        """The results, if it is compiled already and takes the values as they are. Otherwise None."""
        kernel = self._kernels.get((precision, None, self._flags_for(values)))
        try:
            return kernel.call(exchange, values) if kernel else None
        except (_native.Refusal, BufferError, RuntimeError):
            return None
        except _native.Failure as failure:
            raise self._error(failure, values) from None

    def _flags_for(self, values: Sequence[Any]) -> tuple[str, ...]:
        # The body for ragged rows would double the time to compile, so it waits until some arrive.
        is_dense = bool(self._nested) and not any(type(values[k]) is tuple for k in self._nested)
        return ("--dense",) * is_dense + ("--debug-nans",) * _debugging.checks_nans

    def _error(self, failure: _native.Failure, values: Sequence[Any]) -> Error:
        return self.program.error(f"{failure}{self.describe_call(values)}")

    def describe_call(self, values: Sequence[Any]) -> str:
        """What follows the message of an error."""
        tensors = [f"`{leaf.name}` {_describe(value)}" for leaf, value in zip(self.whole.inputs, values) if leaf.axes]
        arguments = f", with {', '.join(tensors)}" if tensors else ""
        return f"\n  in a call of `{self.name}`{arguments}"

    def varying_parameters(self, is_active: Sequence[bool]) -> Flags:
        """From a flag for each input."""
        varying = {leaf.parameter for leaf, flag in zip(self.inputs, is_active) if flag and leaf.is_float}
        return tuple([parameter in varying for parameter in range(self.parameter_count)])

    def varying_inputs(self, varies: Flags) -> list[int]:
        return [k for k, leaf in enumerate(self.inputs) if leaf.is_float and varies[leaf.parameter]]

    def reverse(self, varies: Flags, is_used: Flags) -> "Operator":
        """Also takes a tangent for each Float output, and gives one for each varying input."""
        if (varies, is_used) not in self._derivatives:
            varying = self.varying_inputs(varies)
            self._derivatives[varies, is_used] = self._derive(
                "rev",
                f"{_digits(varies)}:{_digits(is_used)}",
                [leaf.tangent(self.parameter_count) for leaf in self.outputs if leaf.is_float],
                [self.inputs[k].tangent(0) for k in varying],
                lambda: list(map(self._sizes_of_input, varying)),
            )
            self._derivatives[varies, is_used].gradient_of = varying
        return self._derivatives[varies, is_used]

    def forward(self, varies: Flags) -> "Operator":
        """Also takes a tangent for each varying input, and gives one for each Float output."""
        if (varies, None) not in self._derivatives:
            varying = [self.inputs[k] for k in self.varying_inputs(varies)]
            self._derivatives[varies, None] = self._derive(
                "fwd",
                _digits(varies),
                [leaf.tangent(self.parameter_count + sum(varies[: leaf.parameter])) for leaf in varying],
                [leaf.tangent(0) for leaf in self.outputs if leaf.is_float],
                lambda: [sizes for leaf, sizes in zip(self.outputs, self.size_formulas()) if leaf.is_float],
            )
        return self._derivatives[varies, None]

    def batched(self, depths: tuple[int | None, ...], result_depths: tuple[int, ...]) -> "Operator":
        """One loop over a batch, whose size it also takes. A shared input has no depth; see _batching.py."""

        def size_formulas() -> Formulas:
            sizes = [[for_batch(size, depths) for size in axes] for axes in self._sample_formulas()]
            return [[*axes[:k], ["parameter", len(depths)], *axes[k:]] for axes, k in zip(sizes, result_depths)]

        if (depths, result_depths) not in self._batches:
            lists = [",".join("-1" if k is None else str(k) for k in each) for each in (depths, result_depths)]
            inputs = [leaf if depth is None else leaf.batched(depth) for leaf, depth in zip(self.inputs, depths)]
            self._batches[depths, result_depths] = Operator(
                f"[vmap {self.name}]",
                self.program,
                [*self.request, f"--then=map:{':'.join(lists)}"],
                self.parameter_count + 1,
                [*inputs, Leaf("batch_size", "Integer", (), self.parameter_count)],
                [leaf.batched(depth) for leaf, depth in zip(self.outputs, result_depths)],
                size_formulas,
                may_split=self.may_split,
            )
        return self._batches[depths, result_depths]

    def _sample_formulas(self) -> Formulas:
        if not self.is_elementwise:
            return self.size_formulas()
        first = next((k for k, leaf in enumerate(self.inputs) if leaf.axes), None)
        return [[["size", first, 0]] * leaf.axes for leaf in self.outputs]

    @functools.cached_property
    def outline(self) -> "Operator":
        """Gives results of the same sizes, and computes no more than those need."""
        outputs = [Leaf(leaf.name, "Float", leaf.ranks) for leaf in self.outputs]
        request = [*self.request, "--then=outline"]
        return Operator(self.name, self.program, request, self.parameter_count, self.inputs, outputs)

    def explain(self, precision: Precision, backend: str) -> str:
        if backend not in ("cpp", "cuda"):
            raise Error(f"`backend` must be 'cpp' or 'cuda', not {backend!r}")
        flags = [*precision.flags(), *["--backend=cuda"] * (backend == "cuda")]
        return str(self.program.recall(*self.request, *flags, "--explain")["report"])

    def for_recording(self, situation: Situation) -> "Operator":
        """A forward pass that keeps what the reverse pass will want, or itself if that is nothing."""
        if _debugging.checks_nans or self.program.options.debug_nans:
            return self  # The passes are found in optimised code.
        if situation not in self.choices:
            if len(self.choices) == MOST_SITUATIONS:
                self.choices.clear()
            self.choices[situation] = self._choose(situation)
        return self.choices.get(situation, self)

    def _choose(self, situation: Situation) -> "Operator":
        stacks = situation.stacks

        def ask(**fields: Any) -> Any:
            return self.program.recall(*self.request, f"--float={situation.bits}", split_option(stacks, **fields))

        description = ask()["split"]
        sums = description["sums"]
        if not sums and not stacks:
            self.may_split = False
        kept = choose_sums(description, situation)
        varying = self.varying_inputs(situation.varies)
        can_keep_gradient = description["can_keep_gradient"] and all(self.inputs[k].axes for k in varying)
        if can_keep_gradient and prefers_gradient([sums[k] for k in kept], situation.extents, varying):
            gradient = [{"ranks": self.inputs[k].ranks, "sizes": self._sizes_of_input(k)} for k in varying]
            return self._forward_pass(gradient, varying, stacks=stacks, gradient=situation.varies)
        if kept:
            is_used = [True for leaf in self.outputs if leaf.is_float]
            is_read = ask(kept=[(k, sums[k]["ranks"]) for k in kept], varies=situation.varies, is_used=is_used)["split"]
            kept = list(itertools.compress(kept, is_read))
        if not kept:
            return self
        return self._forward_pass(
            [sums[k] for k in kept], [], stacks=stacks, kept=[(k, sums[k]["ranks"]) for k in kept]
        )

    def _forward_pass(self, tensors: list[Any], gradient_of: list[int], **choice: Any) -> "Operator":
        return self._forward_passes.setdefault(split_option(**choice), ForwardPass(self, tensors, gradient_of, choice))

    def _sizes_of_input(self, position: int) -> list[Any]:
        return [["size", position, axis] for axis in range(self.inputs[position].axes)]

    def _derive(
        self, mode: str, flags: str, tangents: list[Leaf], outputs: list[Leaf], size_formulas: Callable[[], Formulas]
    ) -> "Operator":
        return Operator(
            f"[{mode} {self.name}]",
            self.program,
            [*self.request, f"--then={mode}:{flags}"],
            tangents[-1].parameter + 1,
            self.inputs + tangents,
            outputs,
            size_formulas,
            self.is_elementwise,
        )

    def kernel(self, precision: Precision, gpu: Gpu | None, flags: tuple[str, ...]) -> _native.Kernel:
        if kernel := self._kernels.get((precision, gpu, flags)):
            return kernel
        floats = [leaf for leaf in self.inputs if leaf.is_float and not leaf.axes]
        cells = (
            [floats[k] for k in gpu.cells] + [leaf for leaf in self.outputs if leaf.scalar != "String"] if gpu else []
        )
        request = [*self.request, *precision.flags(), *(gpu.flags() if gpu else []), *flags]
        slots = _slots(self.inputs, precision.bits, cells), _slots(self.outputs, precision.bits, cells)
        kernel = self._kernels[precision, gpu, flags] = _kernels.load(
            self.program, request, *slots, self.is_elementwise
        )
        return kernel


class ForwardPass(Operator):
    def __init__(self, whole: Operator, kept: list[Any], gradient_of: list[int], choice: dict[str, Any]) -> None:
        self._option = functools.partial(split_option, **choice)
        self._kept = [Leaf("kept", "Float", each["ranks"]) for each in kept]
        self._reverse_passes: dict[tuple[Flags, Flags], Operator] = {}
        super().__init__(
            whole.name,
            whole.program,
            [*whole.request, self._option()],
            whole.parameter_count,
            whole.inputs,
            whole.outputs + self._kept,
            lambda: whole.size_formulas() + [each["sizes"] for each in kept],
            whole=whole,
        )
        self.keeps_gradient_of = gradient_of

    def reverse(self, varies: Flags, is_used: Flags) -> Operator:
        """The reverse pass."""
        if (varies, is_used) not in self._reverse_passes:
            whole = self.whole.reverse(varies, is_used)
            self._reverse_passes[varies, is_used] = Operator(
                whole.name,
                whole.program,
                [*self.whole.request, self._option(varies=varies, is_used=is_used)],
                whole.parameter_count,
                whole.inputs + self._kept,
                whole.outputs,
                whole.size_formulas,
                whole=whole,
            )
        return self._reverse_passes[varies, is_used]
