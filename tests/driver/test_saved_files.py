"""Sources and JSON as editors, word processors and other systems save them."""

from harness import KscTest

PROGRAM = """; Größe
(def größe Float ((v : Vec Float) (ü : Float))
  (mul ü (sum v)))
(def same (Tuple String (Vec Float)) (x : Tuple String (Vec Float)) x)
(def main Integer () (print "naïve:" (größe (Vec_init 1.0 2.5) 2.0)))
"""
ARGUMENT = '[ "naïve😀\\\\",\n  [12, NaN]\n]\n'


def ways_to_save(text):
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"):
        yield text.encode(encoding)
    for old, new in [("\n", "\r\n"), ("\n", "\r"), (" ", "\t"), (" ", "\u00a0"), (" ", "\u202f"), (" ", "\u3000")]:
        yield text.replace(old, new).encode()
    yield text.rstrip().encode()
    yield text.encode() + b"\x1a"


class SavedFiles(KscTest):
    def setUp(self):
        super().setUp()
        self.write("a.ks", PROGRAM)

    def call_same(self, argument, status=0):
        finished = self.ksc("call", "a.ks", "same", argument, "--backend", "interp", status=status)
        return finished.stdout + finished.stderr

    def test_a_source_gives_the_clean_result(self):
        for contents in ways_to_save(PROGRAM):
            with self.subTest(contents[:20]):
                self.assertEqual(self.ksc("run", self.write("b.ks", contents), "--backend", "interp").stdout, "naïve:7")

    def test_json_gives_the_clean_result(self):
        for contents in ways_to_save(ARGUMENT):
            with self.subTest(contents[:20]):
                self.assertEqual(self.call_same(self.write("x.json", contents)), '["naïve😀\\\\", [12.0, NaN]]\n')

    def test_a_space_inside_a_string_stays(self):
        self.assertEqual(self.call_same('["\\"\u00a0“",\u00a0[]]'), '["\\"\u00a0“", []]\n')

    def test_the_locale_changes_nothing(self):
        for locale in ("C", "C.UTF-8", "de_DE.ISO-8859-1"):
            self.environment["LC_ALL"] = locale
            self.assertEqual(self.ksc("call", "a.ks", "größe", "[0.5]", "3", "--backend", "interp").stdout, "1.5\n")

    def test_what_is_not_json_names_its_cause(self):
        for contents, cause in [
            ("[\n“a”, []]", "line 2 has a curly quote"),
            ('[\n"a”,\n[]]', "line 2 has a curly quote"),
            ('["a", [\u22121]]', "line 1 has the character U+2212"),
            ('["a", []]\0[', "U+0000"),
            ('[\n\n"é", []]'.encode("latin-1"), "on line 3, the file is not valid UTF-8"),
        ]:
            self.assertIn(cause, self.call_same(self.write("x.json", contents), status=1))
