"""Names, strings, comments and paths stay text, whatever program reads them next."""

import os
import shutil
import subprocess
import unittest

from harness import CXX, KscTest

FOLDER = "a \"b\" 'c' $(d) $LIB `e` #f %g \\ h,i é"
AWKWARD = """
; ends in a backslash \\
; or in the trigraph for one ??/
; */ and turns \u202e around
(def a*/b Integer ((x%s : Float) (ks : Vec Float) (EDEADLK : String) (M_PIf : Bool) (TMP_MAX : Integer))
  (print EDEADLK "%n\\0??/\\"\\\\*/{}" (index TMP_MAX ks)))
(def INT_WIDTH Float (x : Float) (tanh x))
(def ++ Float (x : Float) (add x 1.0))
"""


class UserText(KscTest):
    def test_a_program_and_its_header_run_from_any_folder(self):
        source = self.write(
            f"{FOLDER}/a.ks",
            AWKWARD + '(edef shift Integer Integer)\n(def main Integer ()\n(add (a*/b 1.0 (Vec_init 2.0) "%s" true 0)'
            ' (a*/b 1.0 (Vec_init 2.0) "" true (shift 0))))',
        )
        header = self.write(f"{FOLDER}/a.h", "namespace ks::external { inline long shift(long n) { return n + 1; } }")
        self.environment["KSC_CACHE_DIR"] = str(source.parent)
        # Clang itself cannot use a temporary folder with `%` in its name.
        self.environment["TMPDIR"] = str(self.write(f"{FOLDER.replace('%', '')}/empty", "").parent)
        finished = self.ksc("run", source, "--include", header, status=1)
        self.assertEqual(finished.stdout, '%s%n\0??/"\\*/{}2')
        self.assertIn(f"{source}:6:", finished.stderr)

    def test_a_header_compiles_without_a_warning(self):
        self.ksc("build", self.write(f"{FOLDER}/a.ks", AWKWARD), "-o", "tanh.h")
        self.write("app.cpp", '#include <cmath>\n#include <string>\n#include "tanh.h"\nauto x = tanh_::INT_WIDTH_(1);')
        flags = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
        include_dir = self.ksc("--include-dir").stdout.rstrip("\n")
        subprocess.run([*CXX, *flags, "-I", include_dir, "app.cpp"], cwd=self.folder, check=True)

    def test_any_name_can_be_called(self):
        self.write("a.ks", AWKWARD + "(def -neg Float (x : Float) (neg x))")
        self.assertEqual(self.ksc("call", "--backend", "interp", "a.ks", "++", "1").stdout, "2.0\n")
        self.assertEqual(self.ksc("call", "--backend", "interp", "a.ks", "--", "-neg", "1").stdout, "-1.0\n")

    def test_a_message_holds_no_control_character(self):
        message = self.ksc("check", self.write("a.ks", '(def f Float () "\x1b\x9b\u202e")'), status=1).stderr
        self.assertIn('"???"', message)

    @unittest.skipUnless(shutil.which("make"), "needs make")
    def test_make_finds_the_files_of_a_depfile(self):
        self.write(f"{FOLDER}/a.ks", '(import "b.ks")')
        imported = self.write(f"{FOLDER}/b.ks", "")
        self.ksc("build", f"{FOLDER}/a.ks", "-o", "a.h", "--depfile", "a.d")
        self.write("Makefile", "include a.d\na.h: ; true\n")
        for time, status in [(1, 0), (2**32, 1)]:
            os.utime(imported, (time, time))
            asked = subprocess.run(["make", "-q", "a.h"], cwd=self.folder, capture_output=True, check=False)
            self.assertEqual(asked.returncode, status, asked.stderr)

    def test_a_depfile_never_holds_a_command(self):
        for name in ("b;c.ks", "b\nc.ks"):
            message = self.ksc("build", self.write(name, ""), "-o", "a.h", "--depfile", "a.d", status=1).stderr
            self.assertIn("a Makefile rule cannot name", message)

    def test_nvcc_is_given_nothing_for_its_shell_to_read(self):
        self.write("a.ks", "(def f Float (x : Float) x)")
        self.write("nvcc", '#!/bin/sh\necho "$@" >> words\nexit 1\n').chmod(0o755)
        self.environment.update(NVCC="./nvcc -arch=sm_80", TMPDIR="/tmp")
        self.ksc("build", "a.ks", "-o", "$(name).so", "--backend", "cuda", status=1)
        self.assertNotIn("$(name)", self.read("words"))
        self.environment["TMPDIR"] = str(self.folder)
        self.assertIn("set TMPDIR", self.ksc("build", "a.ks", "-o", "a.so", "--backend", "cuda", status=1).stderr)
