"""What keeps a first call short: the prebuilt runtime, the units, and the progress that a long one shows."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import unittest

from harness import CXX, KscTest

PROGRAM = "(def f (Tensor 2 Float) ((a : Tensor 2 Float) (b : Tensor 2 Float)) (matmul a b))"
LAYER = """
(def layer (Vec (Vec Float)) (m : Vec (Vec Float))
  (map (lam row (let (total (sum (map (lam x (exp x)) row))) (map (lam x (/ (sin x) total)) row)))
       (build (size (index 0 m)) (lam j (map (lam row (index j row)) m)))))
(def once Float (m : Vec (Vec Float)) (sum (map (lam row (max row)) (layer (layer m)))))
"""
MATRIX = json.dumps([[(row * column) % 5 / 4 for column in range(7)] for row in range(5)])


class FirstCall(KscTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("f.ks", PROGRAM)
        self.environment["KSC_CACHE_DIR"] = str(self.folder / "programs")
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "machine")
        self.use_compiler("")

    def use_compiler(self, first_step: str) -> None:
        script = f'#!/bin/sh\nprintf "%s\\n" "$*" >> runs\n{first_step}\nexec {shlex.join(CXX)} "$@"\n'
        self.write("record", script).chmod(0o755)
        self.environment["CXX"] = str(self.folder / "record")

    def call_anew(self, *arguments: str) -> str:
        self.write("runs", "")
        shutil.rmtree(self.folder / "programs", ignore_errors=True)
        return self.ksc("call", "f.ks", *arguments).stdout

    def multiply(self) -> None:
        self.assertEqual(self.call_anew("f", "[[1, 2]]", "[[3], [4]]"), "[[11.0]]\n")

    def count_runtime_compiles(self) -> int:
        return len(re.findall(r"prebuilt\S*\.(?:cpp|h) -o", self.read("runs")))

    def test_the_runtime_is_built_once_and_again_if_damaged(self) -> None:
        self.multiply()
        parts = self.count_runtime_compiles()
        entries = list(self.folder.glob("machine/ksc/runtime/*/*"))
        self.assertEqual(len(entries), parts)
        self.assertGreater(parts, 2)
        self.multiply()
        self.assertEqual(self.count_runtime_compiles(), 0)
        for entry in entries:
            entry.write_bytes(b"damaged" + entry.read_bytes()[7:])
        self.multiply()
        self.assertEqual(self.count_runtime_compiles(), parts)

    def test_without_a_home_the_runtime_joins_the_programs(self) -> None:
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "f.ks/machine")
        self.multiply()
        self.assertEqual(len(list(self.folder.glob("programs/runtime/*/*"))), self.count_runtime_compiles())

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it needs two cores")
    def test_units_change_no_bit(self) -> None:
        self.write("f.ks", LAYER)
        on_all = self.call_anew("[grad once]", MATRIX)
        self.assertIn("-DKS_UNIT=1", self.read("runs"))
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        self.assertEqual(self.call_anew("[grad once]", MATRIX), on_all)
        self.assertNotIn("-DKS_UNIT=1", self.read("runs"))

    def test_equal_nests_are_written_once(self) -> None:
        self.write("f.ks", LAYER + "(def f Float ((a : Vec (Vec Float)) (b : Vec (Vec Float))) (+ (once a) (once b)))")
        self.ksc("build", "f.ks", "-o", "f.h", "--export", "f")
        calls = re.findall(r"^ +(nest\d+)\(", self.read("f.h"), re.MULTILINE)
        self.assertGreater(len(calls), len(set(calls)))

    def test_a_long_compile_shows_its_progress_only_on_a_terminal(self) -> None:
        self.use_compiler('case "$*" in *library.cpp*) sleep 2.5;; esac')
        arguments = "call", "f.ks", "f", "[[1]]", "[[2]]"
        self.assertEqual(self.ksc(*arguments).stderr, "")
        shutil.rmtree(self.folder / "programs")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        environment = self.environment | {"TERM": "xterm"}
        output = subprocess.check_output([self.program, *arguments], cwd=self.folder, env=environment, stderr=terminal)
        self.assertEqual(output, b"[[2.0]]\n")
        os.set_blocking(screen, False)
        self.assertRegex(os.read(screen, 4096), rb"(?s)ksc: compiling \d+ lines of C\+\+: 2 s.*\r\033\[K$")
