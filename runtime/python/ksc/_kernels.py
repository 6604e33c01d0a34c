"""Loads compiled functions, and finds them their threads."""

import functools
import importlib.util
import os
import sys
import tempfile
from pathlib import Path

from ksc import _native
from ksc._compiler import Program
from ksc._error import Error

_loaded: list[_native.Kernel] = []


def load(program: Program, request: list[str], inputs: str, outputs: str, is_elementwise: bool) -> _native.Kernel:
    _choose_openmp()
    # Under a name of its own, since the dynamic loader takes a name that it has seen for the same library.
    with tempfile.TemporaryDirectory(prefix="ksc-") as folder:
        library = f"{folder}/kernel.so"
        program.write_library(request, library)
        if "$" in library:  # The loader would expand `$LIB` or `$ORIGIN`.
            library = f"/proc/self/fd/{os.open(library, os.O_RDONLY)}"
        try:
            kernel = _native.Kernel(library, inputs, outputs, is_elementwise)
        except _native.Failure as failure:
            raise Error(f"cannot load the compiled function: {failure}") from None
    _loaded.append(kernel)
    return kernel


def release_memory() -> None:
    """Gives back to the system the memory that the calling thread keeps for later calls."""
    for kernel in _loaded:
        kernel.release_memory()


@functools.cache
def _choose_openmp() -> None:
    """Takes PyTorch's runtime if it is installed, even before it is imported, so that the process never has two."""
    candidates = []
    if extension := sys.modules.get("torch._C"):
        candidates.append(str(extension.__file__))
    elif "torch" not in sys.modules and (torch := importlib.util.find_spec("torch")) and torch.origin:
        candidates += map(str, Path(torch.origin).parent.glob("lib/libgomp*"))
    for library in [*candidates, "libgomp.so.1", "libomp.so"]:
        if _native.use_openmp_of(library):
            return
