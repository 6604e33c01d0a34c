"""A function from leaves to leaves, which compiles itself and its derivatives when they are first needed."""

from collections.abc import Callable, Sequence
from typing import Any

from ksc import _kernels, _native
from ksc._compiler import Program
from ksc._error import Error
from ksc._signature import Leaf

Flags = tuple[bool, ...]
# For each output, a formula for the size of each axis. compiler/codegen/result_sizes.h describes them.
Formulas = list[list[Any]]


def _slots(leaves: Sequence[Leaf], bits: int) -> str:
    letters = {"Float": "f" if bits == 32 else "d", "Integer": "i", "Bool": "b", "String": "s"}
    return "".join("t" if leaf.axes else letters[leaf.scalar] for leaf in leaves)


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
        self.gives_arrays = all(len(leaf.ranks) < 2 and leaf.scalar != "String" for leaf in outputs)
        self._kernels: dict[tuple[int | None, str], _native.Kernel] = {}
        self._derivatives: dict[tuple[Flags, Flags | None], Operator] = {}

    def run(self, exchange: _native.Exchange, bits: int, values: list[Any], stream: int | None = None) -> list[Any]:
        """With a stream, it runs on the current CUDA device."""
        variant = bits, "cpp" if stream is None else "cuda"
        kernel = self._kernels.get(variant) or self._compile(*variant)
        try:
            return kernel.call(exchange, values, stream or 0)
        except _native.Failure as failure:
            raise self._error(failure, values) from None

    def try_run(self, exchange: _native.Exchange, bits: int | None, values: Sequence[Any]) -> list[Any] | None:
        """The results, if it is compiled already and takes the values as they are. Otherwise None."""
        kernel = self._kernels.get((bits, "cpp"))
        try:
            return kernel.call(exchange, values, 0) if kernel else None
        except (_native.Refusal, BufferError, RuntimeError):
            return None
        except _native.Failure as failure:
            raise self._error(failure, values) from None

    def _error(self, failure: _native.Failure, values: Sequence[Any]) -> Error:
        tensors = [f"`{leaf.name}` {_describe(value)}" for leaf, value in zip(self.inputs, values) if leaf.axes]
        arguments = f", with {', '.join(tensors)}" if tensors else ""
        return Error(f"{failure}\n  in a call of `{self.name}`{arguments}")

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
                lambda: [[["size", k, axis] for axis in range(self.inputs[k].axes)] for k in varying],
            )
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

    def _compile(self, bits: int, backend: str) -> _native.Kernel:
        request = [*self.request, f"--float={bits}", f"--backend={backend}"]
        slots = _slots(self.inputs, bits), _slots(self.outputs, bits)
        kernel = self._kernels[bits, backend] = _kernels.load(self.program, request, *slots, self.is_elementwise)
        return kernel
