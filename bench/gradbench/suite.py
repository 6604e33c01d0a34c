"""GradBench's evals, from the user's checkout or commands, with ksc beside GradBench's own tools."""

import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

from bench.driver.child import Child
from bench.driver.errors import BenchError, Unavailable
from bench.driver.progress import report, status
from bench.driver.results import Measurement
from bench.driver.settings import Settings, in_mode
from bench.gradbench.relay import Relay, ask

HERE = Path(__file__).resolve().parent
EVALS = sorted(source.stem for source in (HERE / "evals").glob("*.ks"))
PACKAGE = Path("python/gradbench/gradbench")
TOO_SLOW_IN_PYTORCH = ["ba", "ht", "lstm"]


def cases(threads: int) -> list[str]:
    return [f"gradbench/{name}" for name in EVALS]


def in_checkout(*words: str | Path, folder: Path = PACKAGE) -> list[str]:
    return ["env", f"PYTHONPATH={PACKAGE.parent}:{folder}", sys.executable, *map(str, words)]


def eval_command(name: str, settings: Settings) -> list[str]:
    words = shlex.split(settings.gradbench_evals.get(name, ""))
    if words and not words[0].startswith("-"):
        return words
    if settings.gradbench is None:
        raise Unavailable(f"name a checkout of GradBench with --gradbench, or a command with --eval {name}=COMMAND")
    script = PACKAGE / "evals" / name / "run.py"
    if not (settings.gradbench / script).is_file():
        raise BenchError(f"{settings.gradbench} is not a checkout of GradBench: it has no {script}")
    if not (settings.gradbench / "cpp/json.hpp").is_file():
        raise BenchError(f"GradBench's evals need its cpp/json.hpp: run `make -C {settings.gradbench / 'cpp'}`")
    return in_checkout(script, *words)


def prepare(cases: list[str], settings: Settings) -> None:
    if unknown := set(settings.gradbench_evals) - set(EVALS):
        raise BenchError(f"there is no eval `{min(unknown)}`")
    names = [case.removeprefix("gradbench/") for case in cases]
    for name in names:
        eval_command(name, settings)
    settings.build(f"gradbench_{name}" for name in names)


def peer_commands(name: str, settings: Settings) -> dict[str, list[str]]:
    """Of the tools that have this eval. The evals check answers against `manual`'s program, so it is always there."""
    commands = {}
    if checkout := settings.gradbench:
        threaded = ["--multithreaded"] * (settings.threads > 1)
        if (checkout / "tools/manual" / f"{name}.cpp").is_file():
            commands["manual"] = in_checkout(PACKAGE / "cpp.py", "manual", *threaded)
        jax, torch = PACKAGE / "tools/jax", PACKAGE / "tools/pytorch"
        if settings.wants("jax.jit") and (checkout / jax / f"{name}.py").is_file():
            # Without the option, it would move itself off the cores that all contenders share.
            commands["jax.jit"] = in_checkout(HERE / "waiting_jax.py", jax / "run.py", "--multithreaded", folder=jax)
        has_torch = (checkout / torch / f"{name}.py").is_file() and name not in TOO_SLOW_IN_PYTORCH
        if settings.wants("torch.eager") and has_torch:
            commands["torch.eager"] = in_checkout(torch / "run.py")
    return commands | {tool: shlex.split(line) for tool, line in settings.gradbench_tools.items()}


def measure(case: str, settings: Settings) -> list[Measurement]:
    name = case.removeprefix("gradbench/")
    with ExitStack() as stack:

        def start(title: str, command: list[str]) -> Child:
            status(f"starting {title}")
            return stack.enter_context(Child(title, command, settings.gradbench))

        peers = []
        for tool, command in peer_commands(name, settings).items():
            peer = start(tool, command)
            try:
                ask(peer, {"id": 0, "kind": "start", "eval": name})
                ask(peer, {"id": 1, "kind": "define", "module": name})
                peers += [peer] * settings.wants(tool)
            except BenchError as error:
                report(f"  Left out: {error}")
        ours = [start(in_mode("ksc", m), [str(settings.program(f"gradbench_{name}", m))]) for m in settings.modes]
        evaluator = start("the eval", eval_command(name, settings))
        return Relay(evaluator, ours[0], ours * settings.wants("ksc"), peers, settings).run()
