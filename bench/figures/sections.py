"""What each section of the page says and shows. Its prose gives the method alone, since any cause may go stale."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.driver.results import TIME, Measurement, Run
from bench.driver.settings import selects
from bench.driver.tables import Row, digits, markdown, ratio_text
from bench.editor.suite import LINES
from bench.figures.selection import GRADBENCH, THREADED
from bench.figures.standings import Standings, figures

OBJECTIVES = ("objective", "primal", "cost")  # Each eval's other function is its derivative.
MODEL_NAMES = {"mlp": "MLP", "kan": "KAN", "kan_with_base": "KAN with base", "gpt": "GPT"}
EDITOR_LABELS = {
    "errors": "Errors, of which there are none",
    "errors_half_typed": "Errors, with a bracket open",
    "check": "`ksc check` of the same file",
}


@dataclass(frozen=True)
class Block:
    """A paragraph and the table that it introduces."""

    text: str
    table: Standings | str
    chart: str = ""  # The name of its file.
    is_headline: bool = False


def rows_of(run: Run, pattern: str, quantity: str = TIME, threads: int | None = 1) -> dict[str, Row]:
    """By the case's whole name. `threads` may be None, for any number."""
    rows: dict[str, Row] = {}
    for each in run.measurements:
        if each.quantity == quantity and threads in (None, each.threads) and selects([pattern], each.case):
            rows.setdefault(each.case, {})[each.contender] = each
    return rows


def in_series(rows: dict[str, Row], series: list[str], label_of: Callable[[list[str]], str]) -> dict[str, list[Row]]:
    """One part of each case's name is its series, and the others make its label."""
    cases: dict[str, list[Row]] = {}
    for case, row in rows.items():
        parts = case.split("/")
        for k, name in enumerate(series):
            if name in parts:
                cases.setdefault(label_of([part for part in parts if part != name]), [{} for _ in series])[k] = row
    return cases


def by_name(rows: dict[str, Row], series: list[str]) -> dict[str, list[Row]]:
    cases = in_series(rows, series, lambda parts: parts[-1])
    return {f"`{name}`": cases[name] for name in sorted(cases)}


def kernels(run: Run) -> Iterator[Block]:
    cases = by_name(rows_of(run, "kernels"), ["forward", "with_backward"])
    yield Block(
        "Plain `.ks` kernels, called from PyTorch, beside their twins in PyTorch. Times are in milliseconds, in 32 "
        "bits. A pair is the forward pass / both passes. `torch.compile` is not run where it takes minutes to "
        "compile.",
        Standings(f"{len(cases)} kernels", ["forward", "with backward"], cases),
        "kernels",
        is_headline=True,
    )


def python_functions(run: Run) -> Iterator[Block]:
    cases = by_name(rows_of(run, "jobs"), ["value", "gradient"])
    yield Block(
        "Jobs in plain NumPy under [`@ksc.function`](python-functions.md), beside twins that are vectorised by hand "
        "for `jax.jit`, and beside Numba where it takes the job. Times are in milliseconds. A pair is the value / the "
        "value with its gradient.",
        Standings(f"{len(cases)} Python functions", ["value", "with gradient"], cases),
        "python-functions",
        is_headline=True,
    )


def gradbench(run: Run) -> Iterator[Block]:
    cases: dict[str, list[Row]] = {}
    for name, sizes in GRADBENCH.items():
        for size in sizes:
            for case, row in rows_of(run, f"gradbench/{name}/*/{size.description}").items():
                cases.setdefault(f"`{name}`, {size.label}", [{}, {}])[case.split("/")[2] not in OBJECTIVES] = row
    closed_forms = frozenset((label, "derivative") for label in cases if label.startswith("`ode`"))
    standings = Standings("GradBench", ["objective", "derivative"], cases, unranked=closed_forms)
    yield Block(
        "GradBench's evals, on the inputs of the checkout, in milliseconds and 64 bits. A pair is the objective / its "
        "derivative. Each eval validates ksc's answers. `manual` is GradBench's C++ with derivatives written by hand. "
        + "It is the only peer: GradBench's other tools were not run. "
        * (standings.peers == ["manual"])
        + "Its gradient of `ode` is a closed form that takes none of the solver's steps, so that has no ratio. "
        "`hello`, `particle` and `saddle` are too small to rank.",
        standings,
        "gradbench",
        is_headline=True,
    )


def model_label(case: str) -> str:
    _, model, task, *size = case.split("/")
    if model.startswith("vit_"):
        return f"ViT {model.removeprefix('vit_')}, batch {size[0]}"
    return f"{MODEL_NAMES[model]}, " + (f"{task}, {int(size[0]):,}" if size else "training step")


def model_cases(rows: dict[str, Row]) -> dict[str, list[Row]]:
    """Each case twice, with ksc from C++ and then from PyTorch, beside the same peers."""

    def with_form(row: Row, form: str) -> Row:
        return {name: each for name, each in row.items() if name != "ksc"} | ({"ksc": row[form]} if form in row else {})

    def place(case: str) -> tuple[int, str]:
        order = [*MODEL_NAMES, "vit_tiny", "vit_small", "vit_base"]
        return order.index(case.split("/")[1]), case

    cases = sorted((case for case in rows if not selects(["models/gpt/compile"], case)), key=place)
    return {model_label(case): [with_form(rows[case], form) for form in ("ksc", "ksc.torch")] for case in cases}


def models(run: Run) -> Iterator[Block]:
    series = ["from C++", "from PyTorch"]
    yield Block(
        "[Whole models](models.md), in milliseconds and 32 bits. The numbers after the MLP and the KAN count samples. "
        "A pair is ksc called from C++ / from PyTorch. The peers' times include Python's overhead.",
        Standings("Whole models", series, model_cases(rows_of(run, "models"))),
        "models",
        is_headline=True,
    )
    growth = rows_of(run, "models", "growth of peak memory")
    large = {case: row for case, row in growth.items() if not selects(["models/*/*/100", "models/[mk]*/forward"], case)}
    yield Block(
        "Peak memory during the timed calls, in MB, less what the process held once its libraries were loaded. "
        "Weights, inputs and the optimiser's state count, and so does whatever a peer's compiler holds on to.",
        Standings("Peak memory", series, model_cases(large), unit=1e6),
    )


def activations(run: Run) -> Iterator[Block]:
    def standings(work: str, suite: str, columns: list[str]) -> Standings:
        cases = in_series(
            rows_of(run, suite), ["inference", "backward"], lambda parts: f"{parts[1]}, {int(parts[2]):,}"
        )
        return Standings(work, ["value", "reverse"], cases, unit=1e-6, columns=columns)

    yield Block(
        "Activations of that many 32-bit Floats, in microseconds, with ksc called from C++. A pair is the value / the "
        "reverse derivative. The peers are PyTorch's own kernel, the formula in eager PyTorch, under `torch.compile` "
        "and under `jax.jit`, and plain C++ loops. The times of PyTorch and JAX include Python's overhead. `floor` "
        "only moves the same data, and is no peer.",
        standings("Activations from C++", "activations", ["floor"]),
        is_headline=True,
    )
    yield Block(
        "The same under `@ksc.elementwise`, called from PyTorch, beside PyTorch and JAX. The reverse of ksc and of "
        "PyTorch goes through autograd.",
        standings("Activations from PyTorch", "python", []),
        is_headline=True,
    )


def first_call_standings(run: Run, work: str, patterns: list[str]) -> Standings:
    rows = {case: row for pattern in patterns for case, row in rows_of(run, pattern, threads=None).items()}
    steps = by_name(rows, ["total", "value", "gradient", "with_setup"])

    def column(first: int, last: int) -> dict[str, str]:
        return {label: figures([row.get("ksc") for row in each[first:last]], 1) for label, each in steps.items()}

    more = {"Its value / gradient": column(1, 3), "When it also built for the machine": column(3, 4)}
    return Standings(work, ["first calls"], {label: each[:1] for label, each in steps.items()}, unit=1, more=more)


def latencies(rows: dict[str, Row]) -> str:
    def cells(name: str, samples: list[float]) -> list[str]:
        times = (digits(1e3 * seconds) for seconds in (statistics.median(samples), max(samples)))
        return [EDITOR_LABELS.get(name, name.capitalize()), *times]

    body = [cells(case.removeprefix("editor/"), row["ksc"].samples) for case, row in rows.items()]
    return markdown([["Answer", "Median", "Worst"], *body]) if body else ""


def first_calls(run: Run) -> Iterator[Block]:
    is_parallel = any(each.threads > 1 for each in run.measurements if selects(["first_calls"], each.case))
    cores = "two cores" if is_parallel else "one core"
    yield Block(
        "Seconds from the source to a first value and then a first gradient, in a new Python process with an empty "
        f"cache, on {cores}. Imports are not counted, nor is starting JAX's compiler. `new_machine` is `gelu` again, "
        "when ksc has yet to build what it builds once for a machine. The other cases find that built.",
        first_call_standings(run, "First calls", ["first_calls/new_machine", "first_calls/gelu", "first_calls/gpt"]),
    )
    yield Block(
        "The same for the [Python functions](#python-functions).",
        first_call_standings(run, "First calls of the Python functions", ["first_calls/jobs"]),
        "first-calls",
        is_headline=True,
    )
    yield Block(
        f"Milliseconds from an edit of a file of {LINES:,} lines to [the language server](editors.md)'s answer.",
        latencies(rows_of(run, "editor")),
    )


def threads(run: Run) -> Iterator[Block]:
    body = []
    for case in THREADED:
        on_one, on_two = (rows_of(run, case, threads=count) for count in (1, 2))
        pairs: list[tuple[Measurement, Measurement]] = [
            (on_one[name]["ksc"], row["ksc"])
            for name, row in on_two.items()
            if "ksc" in row and "ksc" in on_one.get(name, {})
        ]
        if pairs:
            label = model_label(case) if case.startswith("models/") else f"`{case.partition('/')[2]}`"
            gains = " / ".join(ratio_text(one.best / two.best) for one, two in pairs)
            body.append([label, *(figures(list(times), 1e-3) for times in zip(*pairs)), f"**{gains}**"])
    yield Block(
        "ksc alone, in milliseconds. The pairs are as above, and the models are called from C++.",
        markdown([["Case", "One thread", "Two threads", "Gain"], *body]) if body else "",
    )


SECTIONS: dict[str, Callable[[Run], Iterator[Block]]] = {
    "Kernels": kernels,
    "Python functions": python_functions,
    "GradBench": gradbench,
    "Models": models,
    "Activations": activations,
    "First calls": first_calls,
    "Threads": threads,
}
