#!/usr/bin/env python3
"""Builds a ksc with a few lines changed, beside the real one, and prints its path. It needs a Ninja build."""

import argparse
import json
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from reach import SOURCE_ROOT


@dataclass(frozen=True)
class Edit:
    file: str  # Under compiler/.
    old: str
    new: str

    def apply(self, text: str) -> str:
        if text.count(self.old) != 1:
            sys.exit(f"{self.file} must hold `{self.old}` just once")
        return text.replace(self.old, self.new)


# Random programs are small, and the real thresholds would keep nearly all of them from threads, tiles and products.
EAGER_TUNING = """tuning{
    .products = {.least_work = 8, .shortest_tile = 16, .longest_tile = 32, .block_terms = 16},
    .nests = {.few_rows = 8},
    .threads = {.work_per_chunk = 2, .least_work_per_copied_element = 0.01},
    .emission = {.large_function = 200},
    .kernels = {.work_of_one_team = 1 << 8, .shortest_shared_row = 4, .staged_steps = 24,
                .tile_of_scores = 64, .fewest_rows_of_scores = 5, .shortest_band = 4}};"""
EAGER = [
    Edit("target/tuning.cpp", "tuning{};", EAGER_TUNING),
    # Of an entry's two bodies, only the one that will run is worth the C++ compiler's time.
    Edit(
        "lower/lower.cpp",
        "{general, fast, params}",
        'std::getenv("IS_RAGGED") ? ir::Entry{general, general, declared} : ir::Entry{fast, fast, params}',
    ),
]

# Each is a slip that leaves the IR well formed.
FAULTS = {
    "rounded-constant": [Edit("ad/partials.cpp", "2 * std::numbers::inv_sqrtpi", "1.128")],
    "lost-sum": [
        Edit("cpu/skip_clearing.cpp", "count_if(touches, writes_ref) != 1", "count_if(touches, writes_ref) < 1")
    ],
    "lost-offset": [*EAGER, Edit("transform/split.cpp", "builder.add(range.first, offset)", "offset")],
    "lost-total": [*EAGER, Edit("transform/peel.cpp", "{first[k], results[k]}", "{results[k], results[k]}")],
    "lost-border": [
        *EAGER,
        Edit("transform/skew.cpp", "builder_.add(end(End::kGreatest), one)", "end(End::kGreatest)"),
    ],
    "lost-sign": [*EAGER, Edit("transform/contract.cpp", "term.is_negated ? kNegated : 0U", "0U")],
}
VARIANTS = {"eager": EAGER, **FAULTS}


def compile_edited(build: Path, file: str, edits: list[Edit], folder: Path) -> Path:
    source = SOURCE_ROOT / "compiler" / file
    text = source.read_text()
    for edit in edits:
        text = edit.apply(text)
    edited = folder / source.name
    edited.write_text(text)
    entries = json.loads((build / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if Path(entry["file"]) == source))
    output = edited.with_suffix(".o")
    subprocess.run([*words[: words.index("-o")], "-w", "-O0", "-c", edited, "-o", output], cwd=build, check=True)
    return output


def build_variant(build: Path, name: str) -> Path:
    build = build.resolve()
    folder = build / "variants" / name
    folder.mkdir(parents=True, exist_ok=True)
    edits = VARIANTS[name]
    objects = [
        compile_edited(build, file, [edit for edit in edits if edit.file == file], folder)
        for file in sorted({edit.file for edit in edits})
    ]
    commands = subprocess.run(
        ["ninja", "-t", "commands", "bin/ksc"], cwd=build, capture_output=True, text=True, check=True
    )
    linker, *words = shlex.split(commands.stdout.splitlines()[-1].split(" && ")[1])
    program = build / "bin" / f"ksc-{name}"
    words[words.index("-o") + 1] = str(program)
    # The linker takes nothing from a library that an earlier object has defined.
    subprocess.run([linker, *objects, *words], cwd=build, check=True)
    return program


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=VARIANTS)
    parser.add_argument("--build", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    print(build_variant(arguments.build, arguments.name))
