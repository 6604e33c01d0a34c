#!/usr/bin/env python3
"""Stands in for `ksc run --backend cpp [OPTION...] FILE`: builds the program for AArch64, and runs it under qemu-user.

KSC names the real one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

KSC = os.environ.get("KSC", "build/bin/ksc")
WARNINGS = ["-Wall", "-Wextra", "-Wno-psabi", "-Werror"]


def main() -> int:
    *options, case = sys.argv[4:]
    headers = subprocess.run([KSC, "--include-dir"], capture_output=True, text=True, check=True).stdout.strip()
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "program.cpp"), Path(folder, "program")
        generate = [KSC, "--generate-cpp", "--ks-source-file", case, "--cpp-output-file", source, *options]
        roots = ["--remove-unused", "--used", "main"]
        if status := subprocess.run([*generate, *roots], stdout=subprocess.DEVNULL, check=False).returncode:
            return status
        flags = ["-std=c++20", "-O2", "-fopenmp", *WARNINGS, "-I", headers]
        subprocess.run(["aarch64-linux-gnu-g++", *flags, source, "-o", program], check=True)
        return subprocess.run(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
