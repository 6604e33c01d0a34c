"""What the loop optimiser makes of programs, and that they then still give the interpreter's answers."""

import json
import math
import random
import re
import unittest

from harness import ROOT, KscTest

KERNELS = ROOT / "bench/loops"
SPELLINGS = ["tensor", "nested", "helpers"]


def numbers(*sizes):
    return [numbers(*sizes[1:]) for _ in range(sizes[0])] if sizes else round(random.uniform(-1, 1), 3)


def flatten(value):
    return [number for part in value for number in flatten(part)] if isinstance(value, list) else [value]


class LoopTest(KscTest):
    def setUp(self):
        super().setUp()
        random.seed(self.id())

    def source(self, text):
        return self.write("a.ks", text)

    def call(self, source, name, values, *options, status=0):
        paths = [self.write(f"{k}.json", json.dumps(value)) for k, value in enumerate(values)]
        return self.ksc("call", source, name, *paths, "--float", "64", *options, status=status)

    def assert_agrees(self, source, name, *values, options=()):
        compiled, expected = (
            flatten(json.loads(self.call(source, name, values, "--backend", backend, *options).stdout))
            for backend in ("cpp", "interp")
        )
        self.assertEqual(len(compiled), len(expected))
        for got, want in zip(compiled, expected, strict=True):
            self.assertTrue(math.isclose(got, want, rel_tol=1e-9, abs_tol=1e-9), (got, want))

    def explain(self, source, name, *options):
        return self.ksc("explain", source, name, *options).stdout

    def counted(self, name, values):
        report = self.call("a.ks", name, values, "--count-operations").stderr
        return {what: int(count) for what, count in re.findall(r"([a-z ]+): (\d+)", report)}

    def scheduled_ir(self, source, name):
        """The body for rectangular arguments, with its loops marked."""
        return self.ksc("explain", source, name, "--dump", "choose-lanes").stderr


class Products(LoopTest):
    def products(self, source, name):
        return self.ksc("explain", source, name, "--dump", "sink").stderr.count("contract")

    def test_each_spelling_is_one_product_and_its_reverse_two(self):
        for spelling in SPELLINGS:
            for name, products in [(spelling, 1), (f"[rev {spelling}]", 2), (f"[fwd {spelling}]", 2)]:
                with self.subTest(name):
                    self.assertEqual(self.products(KERNELS / "matmul.ks", name), products)

    def test_a_network_written_for_one_sample_becomes_products_over_tiles(self):
        source = ROOT / "tests/generated/products.ks"
        self.assertEqual(self.products(source, "[grad loss]"), 6)
        samples = [random.randrange(6) for _ in range(300)]
        self.assert_agrees(source, "[grad loss]", numbers(11, 9), numbers(13, 11), numbers(6, 9), samples)
        wrong = [numbers(11, 9), numbers(13, 11), numbers(6, 9), [0, 6]]
        self.assertIn("index 6 is out of range", self.call(source, "[grad loss]", wrong, status=1).stderr)

    def test_a_double_sum_is_one_product_whether_or_not_its_loops_join(self):
        source = self.source(
            """(def f (Tensor 2 Float) ((a : Tensor 3 Float) (b : Tensor 3 Float) (inner : Tuple Integer Integer))
                 (build (tuple (get$1$3 (size a)) (get$1$3 (size b))) (lam (at : Tuple Integer Integer)
                   (sumbuild inner (lam (kl : Tuple Integer Integer)
                     (let (((i j) at) ((k l) kl)) (mul (index (tuple i k l) a) (index (tuple j k l) b))))))))"""
        )
        self.assertEqual(self.products(source, "[rev f]"), 2)
        for inner in ([3, 5], [3, 4], [2, 5], [3, 0]):
            self.assert_agrees(source, "[rev f]", numbers(7, 3, 5), numbers(9, 3, 5), inner, numbers(7, 9))

    def test_a_product_under_a_triangle_touches_only_what_the_branch_does(self):
        source = self.source(
            """(def f Float ((queries : Tensor 2 Float) (keys : Tensor 2 Float) (count : Integer))
                 (let ((length width) (size queries))
                   (sumbuild (tuple length count) (lam (at : Tuple Integer Integer)
                     (let ((i j) at)
                       (if (gte j i) 0.0
                           (sin (sumbuild width (lam (k : Integer)
                             (mul (index (tuple i k) queries) (index (tuple j k) keys)))))))))))"""
        )
        self.assertIn("both sides of its mask", self.explain(source, "[value_and_grad f]"))
        unused = [[math.inf] * 10]
        self.assert_agrees(source, "[value_and_grad f]", unused + numbers(8, 10), numbers(8, 10), 10_000)
        self.assert_agrees(source, "[value_and_grad f]", numbers(9, 10), numbers(8, 10) + unused, 9)
        error = self.call(source, "[value_and_grad f]", [numbers(9, 10), numbers(7, 10), 9], status=1).stderr
        self.assertIn("index 7 is out of range", error)

    def test_a_product_adds_to_no_place_that_is_unchecked(self):
        source = self.source(
            """(def f (Vec Float) ((a : Tensor 2 Float) (n : Integer) (down : Integer) (across : Integer))
                 (let ((inner side) (size a))
                   (buildFromSparse (constVec n (tuple)) (tuple inner side side)
                     (lam (at : Tuple Integer Integer Integer)
                       (let ((k i j) at)
                         (tuple (add (mul i down) (mul j across))
                                (mul (index (tuple k i) a) (index (tuple k j) a))))))))"""
        )
        self.assert_agrees(source, "f", numbers(9, 10), 100, 10, 1)
        self.assertIn("index 99 is out of range", self.call(source, "f", [numbers(9, 10), 99, 10, 1], status=1).stderr)

    def test_a_branch_that_is_not_taken_makes_no_nan(self):
        source = self.source(
            """(def f Float ((a : Tensor 2 Float) (b : Tensor 2 Float))
                 (sum (map (lam (z : Float) (if (lt (abs z) 100.0) z 0.0)) (matmul a b))))"""
        )
        self.assertIn("matrix product", self.explain(source, "[grad f]"))
        self.assert_agrees(source, "[grad f]", [[1, 2], [3, 4]], [[math.inf, 1], [2, 3]])

    def test_small_and_strict_products_stay_loops(self):
        source = self.source(
            """(def m (Tensor 2 Float) (x : Float)
                 (build (tuple 3 3) (lam (at : Tuple Integer Integer) (sin (add x (to_float (sub at)))))))
               (def f (Tensor 2 Float) (x : Float) (matmul (m x) (m (neg x))))"""
        )
        self.assertNotIn("matrix product", self.explain(source, "f"))
        self.assertNotIn("matrix product", self.explain(KERNELS / "matmul.ks", "tensor", "--strict-float"))


class Convolutions(LoopTest):
    SOURCE = ROOT / "tests/loops/convolutions.ks"

    def test_each_spelling_is_a_product_and_so_are_both_halves_of_its_reverse(self):
        for name in ("padded", "channels_last", "circular"):
            for form, products in [(name, 1), (f"[rev {name}]", 2)]:
                with self.subTest(form):
                    text = self.ksc("explain", self.SOURCE, form, "--dump", "sink").stderr
                    self.assertGreaterEqual(text.count("contract"), products)

    def test_a_padded_one_agrees_and_its_padding_makes_no_nan(self):
        weight, image, seed = numbers(5, 2, 3, 3), numbers(2, 20, 17), numbers(5, 20, 17)
        self.assert_agrees(self.SOURCE, "[rev padded]", weight, image, seed)
        self.assert_agrees(self.SOURCE, "[rev padded]", weight[:2], image, seed[:2])
        seed[1][0][0] = math.inf
        self.assert_agrees(self.SOURCE, "[rev padded]", weight, image, seed)
        error = self.call(self.SOURCE, "[rev padded]", [weight, image[:1], seed], status=1).stderr
        self.assertIn("index 1 is out of range", error)

    def test_a_strided_one_with_channels_last_agrees(self):
        arguments = numbers(3, 2, 3, 6), numbers(41, 32, 3), numbers(20, 16, 6)
        self.assert_agrees(self.SOURCE, "[rev channels_last]", *arguments)


class Masks(LoopTest):
    SOURCE = ROOT / "tests/loops/masks.ks"

    def test_a_window_or_a_tensor_of_bools_leaves_the_products(self):
        for name in ("windowed", "masked"):
            self.assertIn("both sides of its mask", self.explain(self.SOURCE, name))

    def test_a_window_of_any_reach_agrees_and_a_zero_weight_still_meets_an_infinity(self):
        q, k, v = numbers(150, 16), numbers(150, 16), numbers(150, 16)
        for reach in (1, 40, 2**63 - 1):
            self.assert_agrees(self.SOURCE, "windowed", q, k, v, reach)
        v[149][3] = math.inf
        result = json.loads(self.call(self.SOURCE, "windowed", [q, k, v, 5]).stdout)
        self.assertTrue(math.isnan(result[0][3]) and math.isfinite(result[0][2]))

    def test_tiles_of_causal_attention_keep_to_their_mask_in_each_direction(self):
        source = ROOT / "bench/kernels/products.ks"
        q, k, v, seed = (numbers(1, 200, 9) for _ in range(4))
        for name, tangents in [("", []), ("rev", [seed]), ("fwd", [seed, v, q])]:
            with self.subTest(name):
                form = f"[{name} causal_attention]" if name else "causal_attention"
                self.assertIn("what its mask lets through", self.explain(source, form))
                self.assert_agrees(source, form, q, k, v, *tangents)

    def test_values_whose_adjoint_may_be_unused_get_it_by_a_product_on_both_machines(self):
        source = self.source(
            """(import "nn.ks")
               (def f Float ((qkv : Rows) (w : Rows))
                 (let (y (self_attention 1 qkv true))
                   (sumbuild (size w) (lam i (dot (index i y) (index i w))))))"""
        )
        for backend in ("cpp", "cuda"):
            dump = self.ksc("explain", source, "[grad f]", "--backend", backend, "--dump", "sink").stderr
            self.assertNotIn("guarded_mul_both", dump)
        qkv, w = numbers(20, 27), numbers(12, 9)
        w[3][0] = math.inf
        results = [
            json.loads(self.call(source, "[grad f]", [qkv, w], "--backend", backend).stdout)[0]
            for backend in ("interp", "cpp", "cuda-sim")
        ]
        for gradient in results:
            self.assertEqual([row[18] for row in gradient[:4]], [math.inf] * 4)
            for row, expected in zip(gradient[4:], results[0][4:], strict=True):
                self.assertAlmostEqual(row[18], expected[18])


class Whiles(LoopTest):
    def test_each_lane_stops_at_its_own_step(self):
        source = self.source(
            """(def f (Vec (Tuple Float Integer)) ((targets : Vec Float) (table : Vec Float))
                 (map (lam a
                        (while (lam (x n) (> (abs (- (* x x) a)) (index n table)))
                               (lam (x n) (tuple (* 0.5 (+ x (/ a x))) (+ n 1)))
                               (tuple 1.0 0)))
                      targets))"""
        )
        self.assertIn("vectorised, with the loops inside it", self.explain(source, "f"))
        targets = [1.0, *(10 ** random.uniform(-3, 4) for _ in range(36))]
        self.assert_agrees(source, "f", targets, [1e-6] * 30)
        self.assertIn("index 3 is out of range", self.call(source, "f", [targets, [1e-6] * 3], status=1).stderr)


class Folds(LoopTest):
    RECURRENT = """(def f Float ((weights : Tensor 2 Float) (sequences : Tensor 3 Float))
                     (let ((count length width) (size sequences))
                       (sumbuild count (lam (s : Integer)
                         (let (sequence (build length (lam (t : Integer)
                                 (build width (lam (k : Integer) (sin (index (tuple s t k) sequences)))))))
                           (sum (fold (lam (step : Tuple (Vec Float) (Vec Float))
                                        (let ((h x) step) (map (lam (z : Float) (tanh z)) (ts_add (mul weights h) x))))
                                      (constVec width 0.1) sequence)))))))"""

    def test_a_fold_for_each_sample_becomes_a_fold_of_products(self):
        source = self.source(self.RECURRENT)
        self.assertIn("to make matrix products", self.explain(source, "[value_and_grad f]"))
        for count in (1, 150):
            self.assert_agrees(source, "[value_and_grad f]", numbers(9, 9), numbers(count, 4, 9))
        error = self.call(source, "[value_and_grad f]", [numbers(9, 8), numbers(3, 4, 9)], status=1).stderr
        self.assertIn("8", error)

    def test_the_value_comes_from_the_fold_that_the_gradient_runs(self):
        source = self.source(self.RECURRENT)
        for name in ("[grad f]", "[value_and_grad f]"):
            ir = self.ksc("explain", source, name, "--dump", "sink").stderr
            self.assertEqual((ir.count("tanh"), ir.count("contract")), (1, 3))

    def test_a_stack_of_layers_needs_one_body(self):
        self.ksc("build", ROOT / "examples/models/mlp.ks", "-o", "a.h", "--export", "predict")
        self.assertNotIn("is_dense()", self.read("a.h"))

    def test_layers_of_nested_rows_become_products_if_each_is_rectangular(self):
        source = self.source(
            """(def f Float ((layers : Vec (Vec (Vec Float))) (xs : Vec (Vec Float)))
                 (sum (map (lam (x : Vec Float)
                             (sum (fold (lam (step : Tuple (Vec Float) (Vec (Vec Float)))
                                          (let ((h rows) step)
                                            (map (lam (row : Vec Float) (tanh (dot row (slice 0 (size row) h)))) rows)))
                                        x layers)))
                           xs)))"""
        )
        self.assertIn("done as a matrix product", self.explain(source, "[grad f]"))
        for layers in ([], numbers(2, 9, 9), [numbers(11, 9), numbers(3, 11)], [[numbers(9), numbers(4)]]):
            self.assert_agrees(source, "[grad f]", layers, numbers(20, 9))


class Rows(LoopTest):
    def test_a_divided_index_becomes_two_loops(self):
        source = self.source(
            """(def f (Vec Float) ((m : Tensor 2 Float) (count : Integer) (by : Integer))
                 (build count (lam (i : Integer)
                   (add (index (tuple (abs (div i by)) (mod i by)) m) (to_float (div i by))))))"""
        )
        self.assertIn("cut into rows", self.explain(source, "f"))
        for count, by in [(0, 0), (55, 11), (50, 11), (50, -11), (7, 2**62), (7, -(2**63)), (5, 1)]:
            self.assert_agrees(source, "f", numbers(5, 11), count, by)
        self.assertIn("division by zero", self.call(source, "f", [numbers(5, 11), 3, 0], status=1).stderr)

    def test_lanes_that_each_go_along_a_row_move_it_in_blocks(self):
        source = self.source(
            """(def f (Vec (Vec Float)) (m : Tensor 2 Float)
                 (let ((rows columns) (size m))
                   (build rows (lam (i : Integer)
                     (scan (lam (step : Tuple Float Integer)
                             (let ((total j) step) (sin (add total (index (tuple i j) m)))))
                           0.0 (build columns (lam (j : Integer) j)))))))"""
        )
        self.ksc("build", source, "-o", "a.h", "--export", "f")
        self.assert_holds(self.read("a.h"), "Move::kLoad", "Move::kStore")
        for rows, columns in [(1, 1), (37, 3), (37, 16), (70, 39)]:
            self.assert_agrees(source, "f", numbers(rows, columns))

    def test_a_row_that_its_lane_has_just_filled_is_moved_too(self):
        source = self.source(
            """(def f (Vec Float) ((v : Vec Float) (steps : Vec Float))
                 (sumbuild (size v) (lam (i : Integer)
                   (scan (lam (p : Tuple Float Float) (tanh (add (get$1$2 p) (index i v)))) 0.5 steps))))"""
        )
        self.assert_agrees(source, "[rev f]", numbers(37), numbers(21), numbers(21), options=["--checkpoint", "store"])


class Stencils(LoopTest):
    def test_the_reverse_of_a_convolution_is_a_gather_and_a_sum(self):
        for spelling in SPELLINGS:
            with self.subTest(spelling):
                report = self.explain(KERNELS / "convolution.ks", f"[rev {spelling}]")
                self.assert_holds(report, "became a gather", "interchanged")

    def test_a_window_may_be_narrower_or_wider_than_the_result(self):
        for window in (3, 40):
            values = [numbers(5, 45), numbers(2, window), numbers(4, 46 - window)]
            self.assert_agrees(KERNELS / "convolution.ks", "[rev tensor]", *values)

    def test_borders_cost_the_interior_no_gather(self):
        source = self.source(
            """(def f (Vec Float) (v : Vec Float)
                 (let (n (size v))
                   (build n (lam (i : Integer)
                     (mul (add (index (max (sub i 1) 0) v) (index (mod (add i 1) n) v))
                          (if (eq i 0) 1.0 (index (mod (add i (sub n 1)) n) v)))))))"""
        )
        self.ksc("build", source, "-o", "a.h")
        self.assertEqual(len(re.findall(r"load<kWidth>\(.*AllLanes", self.read("a.h"))), 3)
        for length in (0, 1, 2, 9, 70):
            self.assert_agrees(source, "f", numbers(length))

    def test_a_border_that_wraps_is_not_settled(self):
        source = self.source(
            """(def f (Vec Float) ((v : Vec Float) (far : Integer))
                 (build (size v) (lam (i : Integer) (if (lt (add far i) (add far 2)) 0.0 (index i v)))))"""
        )
        self.assert_agrees(source, "f", numbers(70), 2**63 - 30)

    def test_a_shifted_index_out_of_range_is_still_an_error(self):
        source = self.source(
            """(def f (Vec Float) ((n : Integer) (v : Vec Float))
                 (buildFromSparse (constVec n (tuple)) n (lam (i : Integer) (tuple (add i 1) (index i v)))))"""
        )
        self.assertIn("index 3 is out of range", self.call(source, "f", [3, numbers(3)], status=1).stderr)


class Nests(LoopTest):
    def test_the_spellings_of_a_kernel_agree(self):
        cases = {
            "matmul": [numbers(3, 4), numbers(4, 2)],
            "convolution": [numbers(4, 5), numbers(2, 3)],
            "softmax": [numbers(3, 4)],
            "nbody": [numbers(4, 3), numbers(4)],
        }
        for kernel, values in cases.items():
            first, *others = (
                flatten(json.loads(self.call(KERNELS / f"{kernel}.ks", name, values, "--backend", "interp").stdout))
                for name in SPELLINGS
            )
            for other in others:
                self.assertLess(math.dist(first, other), 1e-9, kernel)

    def test_a_transposed_matrix_times_a_vector_goes_along_rows(self):
        source = self.source("(def f (Vec Float) ((m : Tensor 2 Float) (v : Vec Float)) (exp (mul (transpose m) v)))")
        self.assertIn("interchanged in blocks", self.explain(source, "[rev f]"))
        self.assert_agrees(source, "[rev f]", numbers(21, 37), numbers(21), numbers(37))

    def test_a_nest_picks_its_lanes_by_its_sizes(self):
        source = KERNELS / "softmax.ks"
        self.assert_holds(self.explain(source, "[rev nested]"), "at the sizes where that is best", "kept from")
        for sizes in [(70, 3), (2, 70)]:
            self.assert_agrees(source, "[rev nested]", numbers(*sizes), numbers(*sizes))

    def test_a_row_is_not_made_ahead_of_the_test_that_guards_it(self):
        source = self.source(
            """(def f (Vec Float) ((m : Tensor 2 Float) (n : Integer))
                 (let (t (build n (lam (i : Integer) (build n (lam (j : Integer) (index (tuple i j) m))))))
                   (build n (lam (i : Integer)
                     (sumbuild n (lam (j : Integer) (if (gte i 1) (index j (index (sub i 1) t)) 0.5)))))))"""
        )
        self.assert_agrees(source, "f", numbers(3, 3), 3)

    def test_a_row_whose_index_was_looked_up_is_not_read_ahead_of_its_test(self):
        source = ROOT / "tests/conformance/pitfalls/guarded_row_is_not_touched.ks"
        self.assert_agrees(source, "looked_up", numbers(1, 40, 3), [0, 10**9])

    def test_an_assert_that_bounds_an_index_guards_the_reverse_loop_too(self):
        source = self.source(
            """(def tree Float ((x : Float) (n : Integer))
                 (if (eq n 0) x (mul (tree (sin x) (sub n 1)) (tree x (sub n 1)))))
               (def f Float ((v : Vec Float) (at : Vec Integer))
                 (sumbuild (size at) (lam (i : Integer)
                   (let (k (index i at)) (assert (and (gte k 0) (lt k (size v))) (tree (index k v) 2))))))
               (def g (Tuple (Vec Float) Integer) ((v : Vec Float) (at : Vec Integer))
                 (tuple (get$1$2 ([grad f] v at)) (sum at)))"""
        )
        self.assert_agrees(source, "g", numbers(2), [1, 0, 1])
        self.assertIn("assert", self.call(source, "g", [numbers(2), [0, 10**12]], status=1).stderr)

    def test_a_matrix_of_half_known_size_stays_whole_in_a_stack(self):
        source = self.source(
            """(def f (Tensor 2 Float) ((n : Integer) (x : Float))
                 (sumbuild 3 (lam (i : Integer)
                   (build (tuple n (mod (mul i n) n)) (lam (at : Tuple Integer Integer) x)))))"""
        )
        self.assert_agrees(source, "f", 2, 1.5)

    def test_a_sum_of_empty_tuples_leaves_nothing_inside_its_loop(self):
        source = self.source(
            """(def g (Tuple (Tuple) Float) (n : Integer)
                 (if (lt n 1) (tuple (tuple) 1.0) (ts_scale 2.0 (g (sub n 1)))))
               (def f (Tuple (Tuple) Float) (n : Integer) (sumbuild n (lam (i : Integer) (g i))))"""
        )
        self.assert_agrees(source, "f", 3)

    def test_two_derivatives_share_one_search(self):
        ir = self.scheduled_ir(ROOT / "bench/gradbench/evals/kmeans.ks", "direction")
        self.assertEqual(len(re.findall(r": i = loop\.min", ir)), ir.count("check.index"))
        self.assertLessEqual(ir.count("check.index"), 2)

    def test_a_jacobian_by_columns_finds_the_value_once(self):
        source = self.source(
            """(def g (Vec Float) (x : Vec Float)
                 (build 5 (lam (i : Integer)
                   (sin (sumbuild (size x) (lam (j : Integer) (mul (to_float (add i j)) (index j x))))))))
               (def f (Vec (Vec Float)) (x : Vec Float)
                 (build (size x) (lam (c : Integer)
                   ([fwd g] x (build (size x) (lam (j : Integer) (to_float (mul c j))))))))"""
        )
        self.assertIn("partly moved out", self.explain(source, "f"))
        for length in (0, 11):
            self.assert_agrees(source, "f", numbers(length))

    def test_a_sum_of_deltas_takes_one_step_for_each(self):
        source = self.source(
            """(def f (Vec Float) ((v : Vec Float) (bins : Vec Integer))
                 (sumbuild (size v) (lam (i : Integer) (deltaVec (size v) (index i bins) (index i v)))))"""
        )
        values = [numbers(200), [random.randrange(-5, 205) for _ in range(200)]]
        self.assertLess(self.counted("f", values)["operations"], 20 * 200)
        self.assert_agrees(source, "f", *values)

    def test_literals_of_literals_keep_their_loop_in_lanes(self):
        source = self.source(
            """(def f (Vec (Vec (Vec Float))) (v : Vec Float)
                 (map (lam (x : Float) (Vec_init (Vec_init (cos x) (sin x)) (Vec_init (exp x) (tanh x)))) v))"""
        )
        self.assertNotIn("not vectorised", self.explain(source, "f"))
        self.assert_agrees(source, "f", numbers(19))


class Recursion(LoopTest):
    def test_a_sum_over_a_tree_keeps_no_tape(self):
        source = self.source(
            """(def f Float ((v : Vec Float) (low : Integer) (high : Integer) (k : Float))
                 (if (eq (sub high low) 1)
                     (sin (mul k (index low v)))
                     (let (middle (div (add low high) 2))
                       (sub (mul (index middle v) (f v low middle (cos k))) (div (f v middle high k) k)))))"""
        )
        values = [numbers(500), 0, 500, 1.25]
        self.assertLess(self.counted("[grad f]", values)["allocated bytes"], 2 * 8 * 500)
        self.assert_agrees(source, "[grad f]", *values)
        self.assert_agrees(source, "[fwd [grad f]]", *values, numbers(500), 0.5)

    def test_a_product_over_a_tree_still_has_one(self):
        source = self.source(
            "(def f Float ((x : Float) (n : Integer)) (if (eq n 0) x (mul (f (sin x) (sub n 1)) (f x (sub n 1)))))"
        )
        self.assertNotIn("keeps no tape", self.explain(source, "[grad f]"))
        self.assert_agrees(source, "[grad f]", 1.25, 3)

    def test_a_determinant_by_minors(self):
        source = ROOT / "bench/gradbench/evals/det.ks"
        self.assertIn("linear in its recursive calls", self.explain(source, "[grad primal]"))
        for side in (1, 2, 3, 4, 6):
            self.assert_agrees(source, "[grad primal]", numbers(side, side))

    def test_one_recursive_call_becomes_loops(self):
        source = self.source(
            """(def f Float ((x : Float) (n : Integer))
                 (if (eq n 0) x (let (y (f (cos x) (sub n 1))) (add (mul x (sin y)) (to_float (mod n 3))))))"""
        )
        self.assertNotIn("call", self.scheduled_ir(source, "[grad f]"))
        for depth in (0, 1, 7):
            self.assert_agrees(source, "[value_and_grad f]", 0.5, depth)

    def test_what_is_added_on_the_way_down_is_added_once(self):
        source = self.source(
            """(def f Float ((v : Vec Float) (i : Integer) (k : Float))
                 (if (eq i (size v)) 0.0 (add (f v (add i 1) k) (mul k (index i v)))))"""
        )
        for when in ("both", "after-ad"):
            self.assert_agrees(source, "[grad f]", numbers(4), 0, 1.5, options=["--optimize", when])


if __name__ == "__main__":
    unittest.main()
