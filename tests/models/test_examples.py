"""The CMake project of examples/models, against an installed ksc.

Its programs would take minutes to optimise, so they are only type-checked against their headers.
"""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import KSC, ROOT

CMAKE = os.environ.get("CMAKE", "cmake")


class Examples(unittest.TestCase):
    def succeed(self, *command):
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(finished.returncode, 0, finished.stdout + finished.stderr)

    def test_the_programs_fit_their_headers(self):
        with tempfile.TemporaryDirectory() as name:
            prefix, build = Path(name, "prefix"), Path(name, "build")
            self.succeed(CMAKE, "--install", KSC.parents[1], "--prefix", prefix)
            options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
            self.succeed(CMAKE, "-S", ROOT / "examples/models", "-B", build, *options)
            self.succeed(CMAKE, "--build", build, "--target", "adam", "mlp", "kan", "gpt", "vit")
            entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
            self.assertEqual({Path(entry["file"]).stem for entry in entries}, {"fit_parabola", "train_gpt", "run_vit"})
            for entry in entries:
                self.succeed(*shlex.split(entry["command"]), "-fsyntax-only", "-Wall", "-Wextra", "-Werror")


if __name__ == "__main__":
    unittest.main()
