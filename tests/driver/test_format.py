"""`ksc fmt`: the layout that it gives, what it keeps, and how it treats files."""

import os
import random
import re
import resource
import subprocess
import sys
import unittest
from pathlib import Path

from harness import KSC, ROOT, KscTest

sys.path.append(str(ROOT / "tests/differential"))
from random_programs import FAMILIES

MESSY = "; Twice é𝑥.\n(def   twice Float(x : Float)\n        (add x x ) )"
TIDY = "; Twice é𝑥.\n(def twice Float (x : Float)\n  (add x x))\n"
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|;[^\n]*|#\|.*?\|#|[][()]|[^][()\s";#]+', re.DOTALL)


def tokens(text):
    return [token.rstrip() for token in TOKEN.findall(text)]


def scramble(text, rng):
    """The same tokens, with other spaces and with comments in every kind of place."""
    gaps = [" "] * rng.choice([4, 40, 400]) + ["\n ", "\n\n\n\t", " ; c \n ", "\n ; d\n\n ", " #| e |# ", "#| f\n g |#"]
    return "".join(token + ("\n " if token[0] == ";" else rng.choice(gaps)) for token in tokens(text))


class Layout(KscTest):
    def assert_formats(self, before, after):
        self.write("a.ks", before)
        self.ksc("fmt", "a.ks")
        self.assertEqual(self.read("a.ks"), after)
        self.ksc("fmt", "--check", "a.ks")

    def test_spaces_and_blank_lines(self):
        self.assert_formats(MESSY, TIDY)
        self.assert_formats(
            '\n\n(import "a.ks")(def\n\tf\nFloat ( x\n:\u00a0Float\n) x\n)\n\n\n\n; end  \n\n',
            '(import "a.ks")\n(def f Float (x : Float) x)\n\n; end\n',
        )
        self.assert_formats(" \n", "")

    def test_indentation(self):
        tidy = """\
(def f Float ((v : Vec Float)
              (n : Integer))
  (let ((total (sum (build n (lam i
          (index i v)))))
        ((low high) (bounds v)))
  (let (gap (- high low))
    (if (< gap 0.0)
        (iterate n
          (lam (y i)
            y)
          total)
        (add total
             gap)))))
"""
        self.assert_formats(re.sub(r"\n +", "\n\t", tidy), tidy)

    def test_arguments_after_a_lam_stay_right_of_their_call(self):
        tidy = """\
(def f Float (n : Integer)
  (neg (iterate n (lam (y i)
         (sin y))
         1.0)))
"""
        self.assert_formats(re.sub(r"\n +", "\n", tidy), tidy)

    def test_the_parts_of_a_form_break_together(self):
        self.assert_formats(
            "(def f Float () (if (g) 1.0\n2.0))", "(def f Float ()\n  (if (g)\n      1.0\n      2.0))\n"
        )

    def test_long_lines_are_broken(self):
        a, b = "a" * 50, "b" * 50
        self.assert_formats(
            f"(def f Float () (sum (build n (lam i (add (index i {a}) (index i {b}))))))",
            f"(def f Float ()\n  (sum (build n (lam i\n    (add (index i {a})\n         (index i {b}))))))\n",
        )
        self.assert_formats(
            f"(def f V () (Vec_init{' 1.0' * 30}))",
            f"(def f V ()\n  (Vec_init{' 1.0' * 27}\n{' ' * 11}{' 1.0' * 3}))\n",
        )

    def test_a_separator_stays_with_the_item_before_it(self):
        a, b = "a" * 55, "b" * 51
        self.assert_formats(
            f'(def f I ()\n  (print {a} " " {b} "\\n"\n c))',
            f'(def f I ()\n  (print {a} " "\n         {b} "\\n"\n         c))\n',
        )

    def test_comments_stay_where_they_are(self):
        self.assert_formats(
            '#| a\n   #| b |# ) |#\n(def f ; c\nString (  ; d\n) #| e |#\n; f\n"; g" ; h\n)  ; i',
            '#| a\n   #| b |# ) |#\n(def f ; c\n    String (; d\n            ) #| e |#\n  ; f\n  "; g" ; h\n  ) ; i\n',
        )

    def test_a_deep_nest_stays_small(self):
        depth = 20_000
        text = f"(def f Float (x : Float) {'(let (x (neg x)) (add x ' * depth}x{'))' * depth})"
        self.write("a.ks", text)
        self.ksc("fmt", "a.ks")
        self.ksc("fmt", "--check", "a.ks")
        self.assertLess(len(self.read("a.ks")), 2 * len(text))


class Programs(KscTest):
    def assert_keeps_tokens_and_settles(self, texts):
        for number, text in enumerate(texts):
            self.write(f"{number}.ks", text)
        self.ksc("fmt", ".")
        self.ksc("fmt", "--check", ".")
        for number, text in enumerate(texts):
            self.assertEqual(tokens(self.read(f"{number}.ks")), tokens(text))

    def test_the_projects_programs_however_they_are_spaced(self):
        paths = [path for name in ("bench", "examples", "prelude") for path in sorted((ROOT / name).rglob("*.ks"))]
        texts = [path.read_text(encoding="utf-8") for path in paths]
        rng = random.Random(0)
        self.assertGreater(len(texts), 50)
        self.assert_keeps_tokens_and_settles(texts + [scramble(text, rng) for text in texts * 3])

    def test_random_programs(self):
        count = int(os.environ.get("KSC_FORMAT_PROGRAMS", 10))
        texts = [
            family.generate(seed, 3).subject().call.definitions for family in FAMILIES.values() for seed in range(count)
        ]
        self.assert_keeps_tokens_and_settles(texts)

    def test_a_header_has_the_same_comments(self):
        self.write("a.ks", "; Loose.\n\n\n   ;; Twice x.\n (def twice Float (x : Float) (add x x)) ; Beside.")
        self.ksc("fmt", "a.ks")
        self.ksc("build", "a.ks", "-o", "a.h")
        self.assertEqual(re.findall("Loose|Twice|Beside", self.read("a.h")), ["Twice"])


class Files(KscTest):
    def test_check_names_the_place_and_writes_nothing(self):
        self.write("a.ks", MESSY)
        self.write("b.ks", TIDY)
        message = self.ksc("fmt", "--check", "a.ks", "b.ks", status=1).stderr
        self.assertIn("a.ks:2:6: error: the file is not formatted", message)
        self.assertNotIn("b.ks", message)
        self.assertEqual(self.read("a.ks"), MESSY)

    def test_the_encoding_and_the_line_endings_stay(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-be"):
            for ending in ("\n", "\r\n", "\r"):
                path = self.write("a.ks", MESSY.replace("\n", ending).encode(encoding))
                self.ksc("fmt", "a.ks")
                self.assertEqual(path.read_bytes(), TIDY.replace("\n", ending).encode(encoding))
                self.ksc("fmt", "--check", "a.ks")

    def test_mixed_endings_follow_the_first(self):
        path = self.write("a.ks", TIDY.replace("\n", "\r\n", 1))
        self.assertIn("do not all end alike", self.ksc("fmt", "--check", "a.ks", status=1).stderr)
        self.ksc("fmt", "a.ks")
        self.assertEqual(path.read_bytes(), TIDY.replace("\n", "\r\n").encode())

    def test_a_faulty_file_stays_and_the_others_are_formatted(self):
        faulty = {
            "open.ks": (b"(def  f Float () (g)", "never closed"),
            "form.ks": (b"(def  f Float () (if a b))", "`if` takes 3 items"),
            "notes.txt": (b"Buy  milk", "expected a declaration"),
            "latin.ks": (b"; caf\xe9\n(def  f Float () 1.0)", "not valid UTF-8"),
        }
        for name, (contents, _) in faulty.items():
            self.write(name, contents)
        self.write("z.ks", MESSY)
        os.mkfifo(self.folder / "pipe.ks")
        message = self.ksc("fmt", *faulty, "missing.ks", "pipe.ks", "z.ks", status=1).stderr
        self.assert_holds(message, "cannot read `missing.ks`", "`pipe.ks` is not a plain file")
        for name, (contents, cause) in faulty.items():
            self.assertIn(cause, message)
            self.assertEqual((self.folder / name).read_bytes(), contents)
        self.assertEqual(self.read("z.ks"), TIDY)

    def test_a_link_and_the_permissions_stay(self):
        target = self.write("lib/a.ks", MESSY)
        target.chmod(0o640)
        (self.folder / "link.ks").symlink_to("lib/a.ks")
        self.ksc("fmt", "link.ks")
        self.assertTrue((self.folder / "link.ks").is_symlink())
        self.assertEqual((self.read("lib/a.ks"), target.stat().st_mode & 0o777), (TIDY, 0o640))

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_the_owner_stays(self):
        path = self.write("a.ks", MESSY)
        os.chown(path, 1234, 5678)
        self.ksc("fmt", "a.ks")
        self.assertEqual((path.stat().st_uid, path.stat().st_gid), (1234, 5678))

    def test_a_read_only_file_is_refused(self):
        self.write("a.ks", MESSY).chmod(0o444)
        self.assertIn("`a.ks` is read-only", self.ksc("fmt", "a.ks", status=1).stderr)
        self.assertEqual(self.read("a.ks"), MESSY)

    def test_a_formatted_file_is_not_written(self):
        path = self.write("a.ks", TIDY)
        os.utime(path, (1, 1))
        self.ksc("fmt", "a.ks")
        self.assertEqual(path.stat().st_mtime, 1)

    def test_a_failed_write_leaves_the_file_whole(self):
        self.write("a.ks", MESSY)
        self.assertIn("cannot write", self.ksc("fmt", "a.ks", status=1, limits={resource.RLIMIT_FSIZE: 10}).stderr)
        self.assertEqual((self.read("a.ks"), [path.name for path in self.folder.iterdir()]), (MESSY, ["a.ks"]))

    def test_a_folder_gives_its_programs(self):
        names = ["src/a.ks", "src/lib/b.ks", "src/.hidden/c.ks", "src/d.txt", "elsewhere/e.ks"]
        for name in names:
            self.write(name, MESSY)
        (self.folder / "src/link").symlink_to("../elsewhere")
        self.ksc("fmt", "src")
        self.assertEqual([self.read(name) for name in names], [TIDY, TIDY, MESSY, MESSY, MESSY])

    def test_a_folder_that_cannot_be_read_does_not_stop_the_others(self):
        self.write("src/locked/a.ks", MESSY).parent.chmod(0)
        self.addCleanup((self.folder / "src/locked").chmod, 0o700)
        self.write("src/z.ks", MESSY)
        # Without its capabilities, root is bound by permissions too.
        unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
        command = [*unprivileged, KSC, "fmt", "src"]
        finished = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(finished.stderr, "ksc: error: cannot read `src/locked`: Permission denied\n")
        self.assertEqual((finished.returncode, self.read("src/z.ks")), (1, TIDY))

    def test_standard_input_that_cannot_be_read_is_not_taken_for_empty(self):
        with Path(os.devnull).open("wb") as write_only:
            finished = subprocess.run([KSC, "fmt", "-"], stdin=write_only, capture_output=True, text=True, check=False)
        self.assertEqual((finished.returncode, finished.stderr), (1, "ksc: error: cannot read standard input\n"))

    def test_standard_input(self):
        self.assertEqual(subprocess.check_output([KSC, "fmt", "-"], input=MESSY.encode()), TIDY.encode())
