"""The cpp back end: its cache, its compiler and the user's headers."""

import shlex
from concurrent.futures import ThreadPoolExecutor

from harness import ACTIVATIONS, CXX, KscTest

EXTERNAL = "(edef shift Float Float)\n(def main Integer () (print (shift 1.0)))"
HEADER = '#include "amount.h"\nnamespace ks::external { inline float shift(float x) { return x + kAmount; } }'


class Compiled(KscTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.ks", '(import "b.ks")\n(def main Integer () (print (answer)))')
        self.write("b.ks", "(def answer Integer () 42)")
        self.environment["KSC_CACHE_DIR"] = str(self.folder / "new/cache")
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "machine")
        self.use_compiler("")

    def use_compiler(self, first_step: str) -> None:
        """A compiler that counts its runs on a program."""
        self.write("compiles", "")
        count = 'case "$*" in *library.cpp*) echo >> compiles;; esac'
        script = self.write("my c++", f'#!/bin/sh\n{count}\n{first_step}\nexec {shlex.join(CXX)} "$@"\n')
        script.chmod(0o755)
        self.environment["CXX"] = str(script)

    def assert_run(self, output: str, compiles: int, *options: str) -> None:
        self.assertEqual(self.ksc("run", "a.ks", *options).stdout, output)
        self.assertEqual(len(self.read("compiles")), compiles)

    def test_only_a_change_compiles_again(self) -> None:
        self.assert_run("42", 1)
        self.assert_run("42", 1, "--threads", "2")
        self.assert_run("42", 2, "--strict-float")
        self.write("b.ks", "(def answer Integer () 43)")
        self.assert_run("43", 3)
        self.use_compiler("# Another compiler.")
        self.assert_run("43", 1)

    def test_wrt_is_part_of_the_key(self) -> None:
        self.write("f.ks", "(def f Float ((a : Float) (b : Float)) (mul a b))")
        self.assertEqual(self.ksc("call", "f.ks", "[grad f]", "2", "3", "--wrt", "a").stdout, "3.0\n")
        self.assertEqual(self.ksc("call", "f.ks", "[grad f]", "2", "3", "--wrt", "b").stdout, "2.0\n")

    def test_headers_are_watched_through_their_includes(self) -> None:
        self.write("a.ks", EXTERNAL)
        self.write("lib/shift.h", HEADER)
        self.write("lib/amount.h", "constexpr float kAmount = 1;")
        self.assert_run("2", 1, "--include", "lib/shift.h")
        self.assert_run("2", 1, "--include", "lib/shift.h")
        self.write("lib/amount.h", "constexpr float kAmount = 2;")
        self.assert_run("3", 2, "--include", "lib/shift.h")

    def test_a_bad_header_is_the_users_error(self) -> None:
        self.write("a.ks", EXTERNAL)
        self.assertIn("cannot find the header", self.ksc("run", "a.ks", "--include", "shift.h", status=1).stderr)
        self.write("shift.h", HEADER)
        message = self.ksc("run", "a.ks", "--include", "shift.h", status=1).stderr
        self.assertIn("amount.h", message)
        self.assertNotIn("bug in ksc", message)

    def test_a_damaged_entry_is_rebuilt(self) -> None:
        self.assert_run("42", 1)
        (entry,) = self.folder.glob("new/cache/*/*")
        entry.write_bytes(entry.read_bytes()[:5000])
        self.assert_run("42", 2)
        self.assert_run("42", 2)

    def test_no_cache_is_needed(self) -> None:
        self.environment["KSC_CACHE_DIR"] = str(self.folder / "a.ks/cache")
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "a.ks/machine")
        self.assert_run("42", 1)

    def test_processes_share_a_cache(self) -> None:
        with ThreadPoolExecutor() as pool:
            self.assertEqual(list(pool.map(lambda _: self.ksc("run", "a.ks").stdout, range(3))), ["42"] * 3)
        self.assertEqual(len(list(self.folder.glob("new/cache/*/*"))), 1)

    def test_a_compiler_without_openmp_will_do(self) -> None:
        self.use_compiler('case "$*" in *-fopenmp*) exit 1;; esac')
        self.assertEqual(self.ksc("call", ACTIVATIONS, "vrelu3", "[-1, 0]").stdout, "[0.0, 0.0]\n")

    def test_a_compiler_can_be_kept_from_openmp(self) -> None:
        self.write("record", '#!/bin/sh\necho "$@" >> words\nexit 1\n').chmod(0o755)
        self.environment["CXX"] = "./record -fno-openmp"
        self.ksc("call", ACTIVATIONS, "vrelu3", "[-1, 0]", status=1)
        self.assertNotIn("-fopenmp", self.read("words"))

    def test_the_users_level_and_cpu_replace_ours(self) -> None:
        self.write("record", '#!/bin/sh\necho "$@" > words\nexit 1\n').chmod(0o755)
        self.environment["CXX"] = "./record -O0 -march=any"
        self.ksc("run", "a.ks", status=1)
        chosen = [word for word in self.read("words").split() if word.startswith(("-O", "-march"))]
        self.assertEqual(chosen, ["-O0", "-march=any"])

    def test_a_compiler_that_runs_out_of_memory_is_no_bug(self) -> None:
        self.use_compiler("echo virtual memory exhausted; exit 1")
        self.assertIn("error: the C++ compiler ran out of memory", self.ksc("run", "a.ks", status=1).stderr)

    def test_a_missing_or_broken_compiler_is_named(self) -> None:
        self.use_compiler("echo out of order; exit 1")
        self.assert_holds(self.ksc("run", "a.ks", status=1).stderr, "my c++", "out of order")
        self.environment["CXX"] = "no-such-compiler"
        self.assert_holds(
            self.ksc("run", "a.ks", status=1).stderr, "no-such-compiler", "apt install", "--backend interp"
        )
