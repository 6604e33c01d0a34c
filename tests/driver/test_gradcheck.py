"""`ksc gradcheck`."""

from harness import ACTIVATIONS, BACKENDS, Finished, KscTest

PROGRAM = """
(def cube Float (x : Float) (pow x 3))
(def [rev cube] Float ((x : Float) (d : Float)) (mul (if (gt x 5.0) 3.01 3.0) (mul d (mul x x))))
(def cubes (Vec Float) ((n : Integer) (k : Float) (v : Vec Float)) (map (lam (x : Float) (mul k (cube x))) v))
(def square Float (x : Float) (mul x x))
(def [fwd square] Float ((x : Float) (d : Float)) (mul x d))
(def kinks Float (v : Vec Float) (add (max v) (sum (map (lam (x : Float) (abs x)) v))))
(def roots Float (v : Vec Float) (sum (map (lam (x : Float) (assert (gte x 0.0) (sqrt x))) v)))
(def noisy Float (x : Float) ($trace (add 1e12 (sin x))))
(def one Float (v : Vec Float) (sub (sum (softmax v)) 1.0))
(def product (Vec Float) ((m : Tensor 2 Float) (v : Vec Float) (at : Vec Integer)) (gather (mul m v) at))
(def bent Float (x : Float) (if (gt x 0.0) (mul 3.0 x) x))
(def [rev bent] Float ((x : Float) (d : Float)) (mul 2.5 d))
(def edge Float (x : Float) (assert (gte x 0.0) (mul x x)))
(def [rev edge] Float ((x : Float) (d : Float)) (mul d (div (mul 2.0 (edge x)) x)))
(def newton Float ((a : Float) (x : Float))
  (if (lt (abs (sub (mul x x) a)) 1e-12) x (newton a (mul 0.5 (add x (div a x))))))
(def root Float (a : Float) (newton a a))
(def count Integer (v : Vec Float) (size v))
"""


class Gradcheck(KscTest):
    def check(self, *arguments: str, status: int = 0) -> Finished:
        self.write("a.ks", PROGRAM)
        return self.ksc("gradcheck", "a.ks", *arguments, "--backend", "interp", status=status)

    def test_only_rules_that_the_function_reaches_are_suspected(self):
        self.write(
            "two.ks",
            """(def other Float (x : Float) x) (def [rev other] Float ((x : Float) (d : Float)) d)
               (def wrong Float (x : Float) (mul x x)) (def [rev wrong] Float ((x : Float) (d : Float)) (mul x d))
               (def caller Float (x : Float) (if (gt x 0.0) (wrong x) x))""",
        )
        report = self.ksc("gradcheck", "two.ks", "caller", "3", "--backend", "interp", status=1).stderr
        self.assertIn("`[rev wrong]` is written by hand", report)
        self.assertNotIn("`[rev other]` is written by hand", report)

    def test_the_activations_pass(self) -> None:
        for backend in BACKENDS:
            for name in ("vrelu3_with_rule", "vgelu", "vmish"):
                report = self.ksc("gradcheck", ACTIVATIONS, name, "--size", "100", "--backend", backend).stdout
                self.assert_holds(report, "100 of 100 inputs", "64 bits", "worst input: x[")

    def test_a_wrong_reverse_rule_is_traced_to_its_input_and_its_line(self) -> None:
        finished = self.check("cubes", "1", "2", "[1, 6, 2]", status=1)
        self.assertIn("worst input: v[1] = 6.0", finished.stdout)
        self.assert_holds(finished.stderr, "`v[1]`", "in reverse mode", "a.ks:3:", "`[rev cube]` is written by hand")

    def test_one_wrong_slope_is_found_among_thousands(self) -> None:
        self.write("v.json", str([6 if i == 1234 else 1 for i in range(3000)]))
        self.assertIn("`v[1234]`", self.check("cubes", "1", "2", "v.json", status=1).stderr)

    def test_a_wrong_forward_rule_fails_on_random_inputs(self) -> None:
        self.assert_holds(self.check("square", status=1).stderr, "in forward mode", "[fwd square]")

    def test_wrt_leaves_out_the_other_parameters(self) -> None:
        self.assertIn("1 of 1 input", self.check("cubes", "1", "2", "[1, 6, 2]", "--wrt", "k").stdout)

    def test_kinks_edges_and_rounding_are_not_errors(self) -> None:
        self.assertIn("at a kink", self.check("kinks", "[0, 2, 2, -1e-9]").stdout)
        self.assertIn("1 not judged", self.check("roots", "[0, 4]").stdout)
        self.assertNotIn("Trace", self.check("noisy", "0.3").stdout)
        self.assertIn("5 of 5", self.check("one").stdout)
        self.assertIn("32 bits", self.check("kinks", "--float", "32").stdout)

    def test_the_modes_must_agree_where_differences_cannot_decide(self) -> None:
        for name in ("bent", "edge"):
            self.assert_holds(self.check(name, "0", status=1).stderr, "forward or reverse mode", f"[rev {name}]")

    def test_judging_nothing_is_no_success(self) -> None:
        for arguments in (["root", "1"], ["roots", "[0]"], ["roots", "[]"]):
            self.assertIn("could be judged", self.check(*arguments, status=1).stderr)
        self.assertIn("1 of 1", self.check("root", "2").stdout)

    def test_random_inputs_find_the_domain_and_take_sizes(self) -> None:
        self.assertIn("20 of 20", self.check("roots", "--size", "20").stdout)
        self.assertIn("15 of 15", self.check("product", "--size", "4,3,3,2").stdout)
        self.assertIn("on random inputs", self.check("product", "--size", "4,3,2", status=1).stderr)

    def test_a_derivative_can_be_checked_in_its_turn(self) -> None:
        self.assertIn("5 of 5", self.check("[grad roots]").stdout)

    def test_no_slope_is_an_error(self) -> None:
        self.assertIn("no slope", self.check("count", status=1).stderr)
        self.assertIn("not finite", self.check("cube", "NaN", status=1).stderr)
