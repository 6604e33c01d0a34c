"""The versions of a pickled program, and what it takes to open those of version 1."""

import gzip
from pathlib import Path
from typing import Any

from ksc._error import Error

VERSION = 2


def check_version(state: dict[str, Any]) -> None:
    if state["version"] > VERSION:
        raise Error(f"{state['path']} was pickled in format {state['version']} by a later ksc; upgrade this one")


def options_of_version_1(flags: tuple[str, ...]) -> tuple[bool, str, tuple[str, ...]]:
    def values(prefix: str) -> tuple[str, ...]:
        return tuple(flag.removeprefix(prefix) for flag in flags if flag.startswith(prefix))

    return "--strict-float" in flags, values("--checkpoint=")[0], values("--include=")


def check_imports_of_version_1(state: dict[str, Any], snapshot: dict[str, Any]) -> None:
    """All that such a pickle keeps of its imports is one digest, which covers the prelude of its time too."""
    imports = [text for _, text in snapshot["imports"] if text is not None]
    if not imports:
        return
    *prelude, library, _ = gzip.decompress(Path(__file__).with_name("prelude_v1.gz").read_bytes()).decode().split("\0")
    # nn.ks stands among the imports wherever it was first named, if anywhere.
    for order in (imports, *([*imports[:k], library, *imports[k:]] for k in range(len(imports) + 1))):
        texts = "".join(f"{text}\0" for text in (*prelude, snapshot["text"], *order))
        if _murmur_hash(texts.encode()) == int(state["digest"], 16):
            return
    raise Error(f"a file that {state['path']} imports has changed since it was pickled; restore it, or load it anew")


def _murmur_hash(data: bytes) -> int:
    """MurmurHash64A with the seed of libstdc++'s std::hash."""
    factor, mask = 0xC6A4A7935BD1E995, 2**64 - 1

    def mixed(word: int) -> int:
        word = word * factor & mask
        return word ^ word >> 47

    digest = 0xC70F6907 ^ len(data) * factor & mask
    for start in range(0, len(data), 8):
        word = int.from_bytes(data[start : start + 8], "little")
        digest = (digest ^ (mixed(word) * factor if start + 8 <= len(data) else word)) * factor & mask
    return mixed(digest ^ digest >> 47)
