"""Usage: write_seeds.py source|arguments FOLDER

Writes the inputs that a fuzzer starts from: the project's programs, or arrays as NumPy and Python's json save them.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
JSON, NPY, NPZ, LOOSE_ARRAYS = range(4)  # As in arguments.cpp, which also explains the types.


def sources():
    for folder in ("tests", "examples", "bench", "prelude"):
        yield from (path.read_bytes() for path in sorted((ROOT / folder).rglob("*.ks")))
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        yield '; é\r\n(def 😀 String () #| a |# "\\x41\\&\\n")'.encode(encoding)


def saved(save, *arrays):
    file = io.BytesIO()
    save(file, *arrays)
    return file.getvalue()


def argument_files():
    matrix = np.arange(6).reshape(2, 3)
    for dtype in ("<f2", ">f4", "<f8", "i1", ">i2", "<u4", ">u8", "?"):
        for type_code, array in [("2F", matrix), ("11I", matrix.T), ("B", np.array(1)), ("1()", np.zeros((3, 0)))]:
            yield NPY, type_code, saved(np.save, array.astype(dtype))
    arrays = (np.float32(1.5), matrix[0], matrix > 2)
    yield NPZ, "(F1(I1B))", saved(np.savez, arrays[0], matrix[:, 0], arrays[2])
    yield NPZ, "(F1I2B)", saved(np.savez_compressed, *arrays)
    yield LOOSE_ARRAYS, "(F1(I1B))", b"".join(saved(np.save, array) for array in (arrays[0], matrix[:, 0], arrays[2]))
    for type_code, value in [
        ("2F", [[1.5, float("nan")], [-float("inf"), 1e-45]]),
        ("11I", [[], [2**63 - 1, -3.0]]),
        ("(BS()1(FS))", [True, 'é\n"NaN😀', [], [[0.1, ""]]]),
    ]:
        for encoding in ("utf-8", "utf-16"):
            yield JSON, type_code, json.dumps(value).encode(encoding)


def arguments():
    for file_format, type_code, contents in argument_files():
        for wide in (0, 4):
            yield bytes([file_format | wide]) + type_code.encode() + contents


if __name__ == "__main__":
    _, target, folder = sys.argv
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate({"source": sources, "arguments": arguments}[target]()):
        Path(folder, f"seed-{number}").write_bytes(seed)
