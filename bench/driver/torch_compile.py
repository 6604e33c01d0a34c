from collections.abc import Callable
from typing import Any

from bench.driver.errors import BenchError


def load_compiler() -> None:
    """Without a word, torch.compile would otherwise give scalar code where its probe fails."""
    import torch._inductor.compile_fx
    import torch._inductor.cpu_vec_isa

    if not torch._inductor.cpu_vec_isa.pick_vec_isa():
        raise BenchError("the SIMD probe of torch.compile failed: mend it, or leave it out with --contenders")


def compiled(function: Callable[..., Any]) -> Any:
    import torch

    load_compiler()
    return torch.compile(function, dynamic=False, fullgraph=True)
