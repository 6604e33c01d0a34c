"""Help, exit statuses, `check` and `run`."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import ACTIVATIONS, BACKENDS, KSC, ROOT, KscTest

HELLO = '(def main Integer () (print "hello " 1.5))'
FAULTY = "(def main Integer ()\n  (print (index 3 (Vec_init 1.0))))"


class Usage(KscTest):
    def test_version(self) -> None:
        self.assertRegex(self.ksc("--version").stdout, r"^ksc \d+\.\d+\.\d+\n$")

    def test_each_help_has_an_example_that_works(self) -> None:
        shutil.copy(ACTIVATIONS, self.folder)
        self.write("hello.ks", HELLO)
        self.write("a.ks", HELLO)
        for command in ["", "run", "check", "call", "build", "gradcheck", "bench", "explain", "--generate-cpp"]:
            with self.subTest(command):
                example = self.ksc(*command.split(), "--help").stdout.split("Example:\n")[1].splitlines()[0]
                self.assertIn(f"ksc {command}", example)
                if "cpp" in BACKENDS:
                    self.ksc(*shlex.split(example)[1:])

    def test_the_examples_in_the_docs_work(self) -> None:
        self.write("examples/activations.ks", ACTIVATIONS.read_bytes())
        page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
        examples = re.findall(r"^\$ ksc (.*)\n(.*\n)", page, re.MULTILINE)
        self.assertTrue(examples)
        for command, output in examples:
            self.assertEqual(self.ksc(*shlex.split(command), "--backend", BACKENDS[-1]).stdout, output)

    def test_a_wrong_command_line_gives_status_2(self) -> None:
        self.write("a.ks", HELLO)
        for line, cause in {
            "": "a command is needed",
            "chek a.ks": "did you mean `ksc check`?",
            "a.ks": "did you mean `ksc run a.ks`?",
            "run": "FILE",
            "run a.ks --fast": "--fast",
            "run a.ks --float 16": "32|64",
            "run a.ks --threads 0": "--threads",
            "run a.ks --backend metal": "`metal` is not supported",
            "run a.ks --dump nothing": "no pass `nothing`",
            "call a.ks main --output r.txt": ".json, .npy or .npz",
            "build a.ks": "--output",
            "build a.ks -o a.cu": "`a.cu` is not supported",
            "build a.ks -o a.h --wrt x": "--export",
            "build a.ks -o a.h --namespace a-b": "namespace",
            "build a.ks -o a.h --namespace main": "has taken the name `main`",
            "bench a.ks main --size 1e3": "--size",
            "--compile-and-run --ks-source-file a.ks --cpp-output-file a.cpp": "--exe-output-file",
        }.items():
            with self.subTest(line):
                self.assertIn(cause, self.ksc(*line.split(), status=2).stderr)

    def test_include_dir_follows_a_moved_installation(self) -> None:
        self.assertTrue((Path(self.ksc("--include-dir").stdout.rstrip("\n")) / "ks").is_dir())
        self.write("moved/include/ksc/ks/any.h", "")
        self.program = self.write("moved/bin/ksc", KSC.read_bytes())
        self.program.chmod(0o755)
        self.assertEqual(self.ksc("--include-dir").stdout, f"{self.folder.resolve()}/moved/include/ksc\n")


class CheckAndRun(KscTest):
    def test_check_is_silent_or_marks_the_line(self) -> None:
        finished = self.ksc("check", self.write("a.ks", HELLO))
        self.assertEqual(finished.stdout + finished.stderr, "")
        self.write("b.ks", "(def f Float (x : Float)\n  (add x y))")
        self.assert_holds(self.ksc("check", "b.ks", status=1).stderr, "b.ks:2:10: error:", "(add x y)", "^")
        self.assertIn("missing.ks", self.ksc("check", "missing.ks", status=1).stderr)

    def test_run_joins_its_files(self) -> None:
        self.write("a.ks", "(def main Integer () (print (third)))")
        self.write("[b].ks", "(def third Float () (sub (add 1e10 (div 1.0 3.0)) 1e10))")
        for backend in BACKENDS:
            self.assertEqual(self.ksc("run", "a.ks", "[b].ks", "--backend", backend).stdout, "0")
            self.assertEqual(
                self.ksc("run", "--float", "64", "--backend", backend, "a.ks", "[b].ks").stdout, "0.333334"
            )

    def test_a_run_time_error_marks_its_form(self) -> None:
        self.write("a.ks", FAULTY)
        for backend in BACKENDS:
            message = self.ksc("run", "a.ks", "--backend", backend, status=1).stderr
            self.assert_holds(message, "a.ks:2:10: error:", "(print (index 3", "^")

    def test_endless_recursion_is_an_error(self) -> None:
        self.write("a.ks", "(def f Float (x : Float) (sin (f (cos x))))\n(def main Integer () (print (f 1.0)))")
        for backend in BACKENDS:
            self.assertIn("a.ks:1:", self.ksc("run", "a.ks", "--backend", backend, status=1).stderr)

    def test_colour_is_only_for_a_terminal(self) -> None:
        self.write("a.ks", "(")

        def on_terminal(**variables: str) -> bytes:
            reader, terminal = pty.openpty()
            subprocess.run([KSC, "check", "a.ks"], cwd=self.folder, env=variables, stderr=terminal, check=False)
            text = os.read(reader, 4096)
            os.close(reader)
            os.close(terminal)
            return text

        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.ksc("check", "a.ks", status=1).stderr)

    def test_output_that_cannot_be_written_gives_status_1(self) -> None:
        command: list[str | Path] = [KSC, "run", self.write("a.ks", HELLO), "--backend", "interp"]
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as closed_pipe, Path("/dev/full").open("wb") as full_disk:
            for output in (closed_pipe, full_disk):
                self.assertEqual(
                    subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False).returncode, 1
                )
