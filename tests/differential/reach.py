"""Which built-in functions and which passes a run has reached."""

import re
import subprocess
import sys
from pathlib import Path

from runner import Ksc

SOURCE_ROOT = Path(__file__).resolve().parents[2]
FOR_THE_PRELUDE_ALONE = {"$covering", "$guarded_mul", "$is_large", "$require", "$same_size", "$uniform", "$value_of"}


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\s()\[\]]+", text))


def built_in_functions() -> set[str]:
    """From the checker's tables and the prelude."""

    def find(pattern: str, files: str) -> set[str]:
        names = {name for path in SOURCE_ROOT.glob(files) for name in re.findall(pattern, path.read_text())}
        if not names:
            sys.exit(f"found no built-in functions in {files}")
        return names

    primitives = find(r'\{"([^"]+)", (?:k[A-Z]|std::nullopt)', "compiler/types/*builtins.cpp")
    definition = r"\(def ([^\s$\[]\S*)"
    # The library is plain code over the rest, and tests/models takes it through its derivatives.
    prelude = find(definition, "prelude/*.ks") - find(definition, "prelude/nn.ks")
    return (primitives | prelude) - FOR_THE_PRELUDE_ALONE


def pass_names(ksc: Ksc) -> list[str]:
    refusal = subprocess.run(
        [ksc.path, "run", "any.ks", "--dump", "?"], capture_output=True, text=True, check=False
    ).stderr
    return re.findall(r"[\w-]+", re.search(r"lower,.*emit", refusal, re.DOTALL)[0])


def functions(written: set[str]) -> str:
    return f"Functions that no program calls: {' '.join(sorted(built_in_functions() - written)) or 'none'}\n"


def passes(ksc: Ksc) -> str:
    counts = ", ".join(f"{name} {ksc.passes_at_work[name]}" for name in pass_names(ksc))
    return f"Compiles in which each pass found work: {counts}\n" if ksc.passes_at_work else ""
