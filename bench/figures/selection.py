"""The page's cases, in the order in which they run. They are chosen by what they cost, never by how well ksc does."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Part:
    patterns: list[str]
    threads: int = 1
    settings: dict[str, Any] = field(default_factory=dict)  # Those that it changes.
    rows: str = ""  # Of a case that gives many rows, the pattern of those that this part measures.


@dataclass(frozen=True)
class Size:
    """An input of one of GradBench's evals."""

    options: str
    description: str  # The eval's own.
    label: str


GRADBENCH = {
    "gmm": [Size(f"-d {d} -k {k}", f"{d}_{k}_1000", f"d {d}, k {k}") for d, k in ((2, 5), (20, 25), (64, 100))],
    "ba": [
        Size(f"--min {k} --max {k}", f"ba{k}_*_p{n}", f"{n:,} observations")
        for k, n in ((1, 31_843), (7, 287_451), (14, 1_255_268))
    ],
    "ht": [
        Size(f"--min {k} --max {k}", f"hand{k}_*_c{n}", f"{n:,} points") for k, n in ((1, 100), (6, 1600), (11, 51_200))
    ],
    "lstm": [Size(f"-l {n} -c {c}", f"l={n},c={c}", f"l {n}, c {c:,}") for n, c in ((2, 1024), (4, 4096), (6, 8192))],
    "kmeans": [
        Size(f"-k {k} -n {n} -d {d}", f"k={k},n={n},d={d}", f"k {k:,}, n {n:,}, d {d}")
        for k, n, d in ((10, 1000, 8), (100, 10_000, 16), (1000, 10_000, 16))
    ],
    "llsq": [Size(f"-n {n}", f"n={n},m=128", f"n {n:,}") for n in (16, 1024, 16_392)],
    "lse": [Size(f"-n {n}", f"n={n}", f"n {n:,}") for n in (2500, 80_000, 1_280_000)],
    "ode": [
        Size(f"-n {n} -s {s}", f"n={n},s={s}", f"n {n:,}, s {s}") for n, s in ((1000, 1), (10_000, 10), (100_000, 100))
    ],
    "det": [Size(f"-l {side}", str(side), f"side {side}") for side in (5, 8, 11)],
}

KSC_ALONE = {"contenders": ["ksc"], "left_out": ["ksc.*"]}
MODELS = {"left_out": ["ksc.respelt", "ksc.jax"], "turns": 5}
THREADED = {
    "kernels/cross_entropy": {},
    "kernels/causal_attention": {},
    "kernels/convolution": {},
    "jobs/ctc": {},
    "jobs/molecules": {},
    "models/kan/gradient/10000": MODELS,
    "models/gpt/step": MODELS,
}


def gradbench_part(name: str, size: Size) -> Part:
    evals = {name: f"{size.options} --min-seconds 0.02"}
    settings = {"contenders": ["ksc", "manual"], "turns": 3, "gradbench_evals": evals}
    return Part([f"gradbench/{name}"], settings=settings, rows=f"gradbench/{name}/*/{size.description}")


PARTS = [
    # Two threads come straight after one, since the machine's speed drifts.
    *(
        part
        for case, settings in THREADED.items()
        for part in (Part([case], 1, settings), Part([case], 2, settings | KSC_ALONE))
    ),
    Part(["kernels", "jobs"]),
    *(gradbench_part(name, size) for name, sizes in GRADBENCH.items() for size in sizes),
    Part(["models/mlp", "models/kan", "models/vit_tiny/forward/4"], settings=MODELS),
    Part(["models/vit_small", "models/vit_base"], settings=MODELS | {"turns": 3}),
    Part(
        [f"activations/*/{way}/{size}" for way in ("inference", "backward") for size in (65025, 2**20)],
        settings={"left_out": ["ksc_with_rule"], "turns": 5},
    ),
    Part(
        [f"python/*/{way}/{size}" for way in ("inference", "backward") for size in (16, 65025, 2**20)],
        settings={"left_out": ["ksc.*"], "turns": 5},
    ),
    Part(["first_calls/new_machine"], settings={"turns": 1}),
    Part(["first_calls/gelu"], settings={"turns": 3}),
    Part(["first_calls"], settings={"turns": 1}),
    Part(["editor"], settings={"turns": 30}),
]
