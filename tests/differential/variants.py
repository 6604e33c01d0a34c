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
EAGER = [
    Edit("cpu/threads.cpp", "kWorkPerChunk = 10'000;", "kWorkPerChunk = 2;"),
    Edit("cpu/threads.cpp", "kLeastWorkPerCopiedElement = 4;", "kLeastWorkPerCopiedElement = 0.01;"),
    Edit("opt/nests/tile_products.cpp", "kShortestTile = 128;", "kShortestTile = 16;"),
    Edit("opt/nests/tile_products.cpp", "kLongestTile = 512;", "kLongestTile = 32;"),
    Edit("opt/nests/find_products.cpp", "kLeastWork = 32 * 32 * 32;", "kLeastWork = 8;"),
    Edit("opt/nests/interchange.cpp", "kFewRows = 64;", "kFewRows = 8;"),
    Edit("codegen/cpu_body.cpp", "kLargeFunction = 1000;", "kLargeFunction = 200;"),
    Edit("gpu/make_kernels.cpp", "kMostWorkOfOneTeam = 1 << 18;", "kMostWorkOfOneTeam = 1 << 8;"),
    # Of an entry's two bodies, only the one that will run is worth the C++ compiler's time.
    Edit("lower/functions.cpp", "{general, dense}", '2, std::getenv("IS_RAGGED") ? general : dense'),
]

# Each is a slip that leaves the IR well formed.
FAULTS = {
    "rounded-constant": [Edit("ad/partials.cpp", "2 * std::numbers::inv_sqrtpi", "1.128")],
    "lost-sum": [Edit("cpu/skip_clearing.cpp", " && count_writes(*inst, root) == 1", "")],
    "lost-offset": [*EAGER, Edit("cpu/threads.cpp", "builder.add(piece.first, step)", "step")],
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
