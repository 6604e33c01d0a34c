"""`ksc build`."""

import functools
import signal
import subprocess

from harness import CXX, KscTest

PROGRAM = "(def f Float ((a : Float) (b : Float)) (mul a b))\n(def g-1 Float (x : Float) x)"


class Build(KscTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.ks", PROGRAM)

    def assert_true_in_cpp(self, header: str, condition: str) -> None:
        self.write("app.cpp", f'#include "{header}"\nint main() {{ return {condition} ? 0 : 1; }}')
        include_dir = self.ksc("--include-dir").stdout.rstrip("\n")
        subprocess.run([*CXX, "-std=c++20", "-I", include_dir, "app.cpp", "-o", "app"], cwd=self.folder, check=True)
        self.assertEqual(subprocess.run([self.folder / "app"], check=False).returncode, 0)

    def test_every_def_goes_into_a_namespace_named_after_the_file(self) -> None:
        self.ksc("build", "a.ks", "-o", "my-lib.h")
        self.assert_true_in_cpp("my-lib.h", "my_lib::f(2, 3) == 6 && my_lib::g_1(4) == 4")

    def test_wrt_belongs_to_the_export_before_it(self) -> None:
        exports = [
            "--export",
            "[grad f]=by_a",
            "--wrt",
            "a",
            "--export",
            "[grad f]",
            "--export=[grad f]=by_b",
            "--wrt=b",
        ]
        self.ksc("build", *exports, "a.ks", "-o", "a.h", "--namespace", "x::y")
        self.assert_true_in_cpp(
            "a.h", "x::y::by_a(2, 3) == 3 && x::y::by_b(2, 3) == 2 && x::y::grad_f(2, 3) == std::tuple(3, 2)"
        )

    def test_an_included_header_is_named_as_written(self) -> None:
        self.ksc("build", "a.ks", "-o", "a.h", "--include", "somewhere/else.h")
        self.assertIn('#include "somewhere/else.h"', self.read("a.h"))

    def test_two_outputs_are_never_one_file(self) -> None:
        for line in [
            "build a.ks -o a.h --depfile ./a.h",
            "build a.ks -o a.so --depfile a_c.h",
            "--generate-cpp --ks-source-file a.ks --ks-output-file a.cpp --cpp-output-file a.cpp",
        ]:
            self.assertIn("two outputs", self.ksc(*line.split(), status=1).stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.ks"])

    def test_an_output_goes_through_a_link_to_a_file_that_is_yet_to_be_made(self) -> None:
        (self.folder / "link.h").symlink_to("real.h")
        self.assertIn("two outputs", self.ksc("build", "a.ks", "-o", "link.h", "--depfile", "real.h", status=1).stderr)
        self.ksc("build", "a.ks", "-o", "link.h")
        self.assertTrue((self.folder / "link.h").is_symlink())
        self.assertIn("namespace link", self.read("real.h"))
        (self.folder / "loop.h").symlink_to("loop.h")
        self.assertIn("symbolic links", self.ksc("build", "a.ks", "-o", "loop.h", status=1).stderr)

    def test_a_signal_during_compilation_leaves_no_temporary_folder(self) -> None:
        (self.folder / "scratch").mkdir()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.write("c++", f"#!/bin/sh\nkill -{int(number)} $PPID\nexec sleep 300\n").chmod(0o755)
            finished = subprocess.run(
                [self.program, "build", "a.ks", "-o", "a.so"],
                cwd=self.folder,
                env=self.environment | {"CXX": "./c++", "TMPDIR": "scratch"},
                preexec_fn=functools.partial(signal.signal, number, signal.SIG_DFL),
                check=False,
            )
            self.assertEqual((finished.returncode, list((self.folder / "scratch").iterdir())), (-number, []))

    def test_a_failure_leaves_the_old_header(self) -> None:
        self.write("a.h", "old")
        self.assertIn("nothing", self.ksc("build", "a.ks", "-o", "a.h", "--export", "nothing", status=1).stderr)
        self.assertIn("would overwrite", self.ksc("build", "a.ks", "-o", "a.h", "--include", "./a.h", status=1).stderr)
        collision = self.ksc("build", "a.ks", "-o", "a.h", "--export", "f=same", "--export", "[grad f]=same", status=1)
        self.assert_holds(collision.stderr, "`f`", "`[grad f]`")
        self.assertEqual(self.read("a.h"), "old")
        self.assertIn("cannot write", self.ksc("build", "a.ks", "-o", "missing/a.h", status=1).stderr)
