"""Asks about programs that are cut, spliced and mistyped at random. KSC_FUZZ_ROUNDS and KSC_FUZZ_SEED give more."""

import os
import random
import re
import subprocess

from editor import KSC, ROOT, lines_of, position_after

ROUNDS = int(os.environ.get("KSC_FUZZ_ROUNDS", 60))
SEED = int(os.environ.get("KSC_FUZZ_SEED", 0))
PIECES = [
    *'()[]";:. \n\r\t\\{\0“é😀',
    "#|",
    "|#",
    "()",
    "(let ",
    "(let (",
    "(lam ",
    "(if ",
    "\n(def ",
    "[rev ",
    "'a",
    '(import "',
]
TOKEN = re.compile(r"[^][()\s]+|\([^()]*\)")


def half_type(text, rng):
    """Gives the text before and after the cursor."""
    for _ in range(rng.randint(1, 3)):
        start, end = rng.choice([match.span() for match in TOKEN.finditer(text)] or [(0, 0)])
        start = rng.choice([start, rng.randint(start, end)])
        line_end = start + len(text[start:].partition("\n")[0])
        end = rng.choice([start, end, end, line_end, len(text)])
        typed = rng.choice(["", rng.choice(PIECES), rng.choice(TOKEN.findall(text) or [""])])
        before, after = text[:start] + typed, text[end:]
        text = before + after
    return before, after


def is_within(text, span):
    lines = lines_of(text)
    ends = [(end.line, end.character) for end in (span.start, span.end)]
    return ends[0] <= ends[1] and all(unit <= position_after(lines[line]).character for line, unit in ends)


async def test_half_typed_programs(editor):
    paths = sorted(path for name in ("tests/conformance", "bench/gradbench") for path in (ROOT / name).rglob("*.ks"))
    programs = [path.read_text(encoding="utf-8") for path in paths]
    for seed in range(SEED, SEED + ROUNDS):
        rng = random.Random(seed)
        before, after = half_type(rng.choice(programs), rng)
        after += f"\n; {seed}"
        text, marked = before + after, f"{before}‸{after}"
        print(f"KSC_FUZZ_SEED={seed}")

        errors = await editor.errors(text)
        assert all(is_within(text, error.range) for error in errors)
        (editor.folder / "a.ks").write_bytes(text.encode("utf-8-sig"))
        checked = subprocess.run([KSC, "check", editor.folder / "a.ks"], capture_output=True, check=False)
        assert bool(errors) == (checked.returncode == 1)

        await editor.hover(marked)
        places = await editor.definitions(marked)
        assert all(is_within(text, place.range) for place in places if place.uri == editor.uri("a.ks"))
        await rng.choice([editor.completions, editor.symbols, editor.formatting, editor.hints])(marked)
