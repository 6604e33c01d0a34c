import unittest

from harness import ACTIVATIONS, KscTest


class Explain(KscTest):
    def test_says_how_a_map_is_reversed(self):
        report = self.ksc("explain", ACTIVATIONS, "[rev vgelu]").stdout
        self.assert_holds(report, "activations.ks:", "keeps no tape", "reverse pass: vectorised", "threaded when large")
        self.assertNotIn("warning", report)

    def test_warns_of_a_slow_fallback_at_its_line(self):
        self.write(
            "a.ks",
            "(def f (Vec (Vec Bool)) (n : Integer)\n"
            "  (build n (lam (i : Integer) (if (gt (to_float i) 3.0) (Vec_init true) (Vec_init true false)))))",
        )
        self.assert_holds(self.ksc("explain", "a.ks", "f").stdout, "a.ks:2:", "warning: not vectorised")

    def test_a_function_without_loops(self):
        self.assertEqual(self.ksc("explain", ACTIVATIONS, "gelu").stdout, "gelu has no loops.\n")


if __name__ == "__main__":
    unittest.main()
