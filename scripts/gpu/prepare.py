"""Writes all that the GPU's machine cannot make or fetch for itself."""

import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gpu.benchmarks import ACTIVATIONS
from gpu.checklist import ROOT, Words

CASE_FOLDERS = [ROOT / "tests/conformance", ROOT / "tests/cuda/cases"]
UNITS = 14  # Reading the headers takes nvcc longer than most cases do, so cases share translation units.
NETWORKS = ["mlp", "kan", "kan_with_base"]


def exports(*names: str) -> Words:
    return [word for name in names for word in ("--export", name)]


def headers() -> Iterator[tuple[str, Words]]:
    """Each header but the cases', with the arguments of `ksc build`."""
    examples = ROOT / "examples/cuda"
    yield "library", [ROOT / "tests/cuda/interface.ks", "--include", "bodies.cuh"]
    yield "norm_of_sum", [examples / "norm_of_sum.ks", *exports("norm_of_sum", "[grad norm_of_sum]"), "--wrt", "a"]
    yield "jacobian", [examples / "jacobian.ks", *exports("jacobian_by_a", "[rev mix]"), "--wrt", "a"]
    yield "own_kernel", [examples / "own_kernel.ks", "--include", "cubes.cuh", *exports("[grad sum_of_cubes]")]
    maps = [*(f"v{name}" for name in ACTIVATIONS), "softmax_rows"]
    timed = exports(*maps, *(f"[rev {name}]" for name in maps), "total", "objective", "[grad objective]")
    yield "models", [ROOT / "bench/cuda/models.ks", *timed, "--wrt", "alpha,mu,q,l"]
    networks = [[*exports(f"{name}_predict", f"[grad {name}_loss]"), "--wrt", "net"] for name in NETWORKS]
    yield "networks", [ROOT / "bench/cuda/networks.ks", *(word for words in networks for word in words)]


def write_sources(ksc: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, arguments in headers():
        subprocess.run([ksc, "build", *arguments, "-o", folder / f"{name}.cuh"], check=True)
    units = [['#include "cases.h"'] for _ in range(UNITS)]
    units[0] += ['#include "jacobian.cuh"', '#include "own_kernel.cuh"']
    built: list[str] = []
    for case in sorted(case for cases in CASE_FOLDERS for case in cases.rglob("*.ks")):
        if subprocess.run([ksc, "check", case], capture_output=True, check=False).returncode != 0:
            continue  # It tests a compile-time error, which no back end sees.
        flags = re.search(r"^; flags:(.*)$", case.read_text(encoding="utf-8"), re.MULTILINE)
        name = f"case_{len(built)}"
        command: Words = [ksc, "build", case, "--export", "main=run", "-o", folder / f"{name}.cuh"]
        subprocess.run([*command, *shlex.split(flags[1] if flags else "")], check=True)
        entry = f'static const Case {name}_entry("/{case.parent.name}/{case.name}", [] {{ {name}::run(); }});'
        units[len(built) % UNITS] += [f'#include "{name}.cuh"', entry]
        built.append(str(case.relative_to(ROOT)))
    for number, lines in enumerate(units):
        (folder / f"cases_{number}.cu").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / "cases.txt").write_text("\n".join(built) + "\n", encoding="utf-8")
    print(f"Wrote {len(built)} cases, the examples and the benchmarks to {folder}")


def install_package(python: str, site: Path) -> None:
    """The wheel, and the part of nanobind for that interpreter's version. NumPy is left to the GPU's machine."""
    with tempfile.TemporaryDirectory() as name:
        wheels, tools = Path(name, "wheels"), Path(name, "tools")
        subprocess.run([ROOT / "scripts/wheel", wheels], check=True)
        subprocess.run([python, "-m", "venv", tools], check=True)
        pip: Words = [tools / "bin/pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", site]
        subprocess.run([*pip, *wheels.iterdir(), "nanobind-backend"], check=True)
    print(f"Installed the Python package in {site}")
