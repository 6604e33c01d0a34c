"""The form of `ksc bench`'s tables and its plot. No test depends on how long anything takes."""

import re
from xml.etree import ElementTree

from harness import ACTIVATIONS, BACKENDS, KscTest

TIME = r" +\d+\.\d\d [num]?s"
SVG = "{http://www.w3.org/2000/svg}"
# Nearly all the work is in a library's function, which one line calls.
UNEVEN = """\
(def f Float (v : Vec Float)
  (let ((shift (index 0 v))
        (terms (build (size v) (lam i
          (lgamma (+ 20.0 shift (index i v)))))))
    (sum terms)))
"""


class Bench(KscTest):
    def test_a_row_for_each_size(self) -> None:
        for backend in BACKENDS:
            options = ["--size", "4", "--size", "100", "--seconds", "0", "--backend", backend]
            heading, first, second = self.ksc("bench", ACTIVATIONS, "vgelu", *options).stdout.splitlines()
            self.assertEqual(heading.split(), ["size", "function", "reverse", "ratio"])
            self.assertRegex(first, rf"^ +4{TIME}{TIME} +\d+\.\d\d$")
            self.assertRegex(second, rf"^ +100{TIME}{TIME} +\d+\.\d\d$")

    def test_given_arguments_and_no_derivative(self) -> None:
        self.write("a.ks", "(def f Integer (n : Integer) (print (div 1 n)))")
        options = ["--seconds", "0", "--backend", "interp"]
        self.assertRegex(self.ksc("bench", "a.ks", "f", "1", *options).stdout, rf"^ +size +function\n +given{TIME}\n$")
        self.assertIn("a.ks:1:", self.ksc("bench", "a.ks", "f", "0", *options, status=1).stderr)

    def test_a_profile_finds_the_line_that_does_the_work_in_each_pass(self) -> None:
        self.write("a.ks", UNEVEN)
        for _cached in range(2):
            printed = self.ksc("bench", "a.ks", "f", "--size", "2000", "--seconds", "0", "--profile").stdout
            heading, *rows = printed.split("Size: 2000\n")[1].splitlines()
            self.assertEqual(re.split("  +", heading.strip()), ["function", "forward pass", "reverse pass", "line"])
            for column in (0, 2):
                shares = {row[49:]: int(row[16 * column + 11 : 16 * column + 14].strip() or 0) for row in rows}
                self.assertEqual(max(shares, key=shares.get), "a.ks:4: (lgamma (+ 20.0 shift (index i v)))))))")

    def test_a_plot_has_a_point_for_each_row(self) -> None:
        self.write("a.ks", "(def <&> Float (m : Tensor 2 Float) (sum m))")
        options = ["--seconds", "0", "--backend", "interp", "--plot", "a.svg"]
        self.ksc("bench", "a.ks", "<&>", "--size", "2,100", "--size", "2,1", "--size", "2,10", *options)
        picture = ElementTree.parse(self.folder / "a.svg")
        labels = {text.text for text in picture.iter(f"{SVG}text")}
        self.assertLessEqual({"<&>", "size of axis 2", "function", "reverse", "1", "10", "100"}, labels)
        self.assertEqual([float(point.get("cx")) for point in picture.iter(f"{SVG}circle")], [80, 345, 610] * 2)

    def test_a_plot_chooses_its_sizes(self) -> None:
        self.write("a.ks", "(def f Integer (n : Integer) n)")
        printed = self.ksc("bench", "a.ks", "f", "--seconds", "0", "--backend", "interp", "--plot", "a.svg").stdout
        self.assertEqual([row.split()[0] for row in printed.splitlines()[1:4]], ["2", "4", "8"])
        self.assertEqual(self.read("a.svg").count("<circle"), printed.count("\n") - 1)

    def test_what_cannot_be_profiled_or_plotted_is_refused_at_once(self) -> None:
        for options, cause in [
            (["--profile", "--backend", "interp"], "needs `--backend cpp`"),
            (["--plot", "a.png"], "ends in .svg"),
            (["--plot", "a.svg", "[1]"], "excludes"),
            (["--plot", "a.svg", "--size", "0"], "above 0"),
            (["--plot", "a.svg", "--size", "3", "--size", "3"], "different in each"),
        ]:
            self.assertIn(cause, self.ksc("bench", ACTIVATIONS, "vgelu", *options, status=2).stderr)
        self.environment["ADDR2LINE"] = "absent"
        self.write("a.ks", UNEVEN)
        self.assertIn(
            "install binutils", self.ksc("bench", "a.ks", "f", "--profile", "--seconds", "0", status=1).stderr
        )
