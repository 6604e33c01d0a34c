"""Gradients run wholly on the device, in a number of launches that does not grow with the data."""

import json
import math
import unittest
from collections import Counter

import inputs
from harness import ACTIVATIONS, ROOT, KscTest
from inputs import flat

CORE = ROOT / "tests/conformance/core"


def floats(*sizes):
    return inputs.floats(*sizes, draw=lambda: inputs.numbers.uniform(-0.5, 0.5))


class Launches(KscTest):
    def traced(self, file, name, arguments, flags):
        """What the device did between taking the arguments and giving back the results, and those."""
        paths = [self.write(f"{k}.json", json.dumps(argument)) for k, argument in enumerate(arguments)]
        command = ["call", file, name, *paths, "--float", "64", *flags]
        self.environment["KSC_SIM_TRACE"] = "1"
        finished = self.ksc(*command, "--backend", "cuda-sim")
        self.assertNotIn("warning", finished.stderr)
        expected = flat(json.loads(self.ksc(*command, "--backend", "interp").stdout))
        found = flat(json.loads(finished.stdout))
        self.assertEqual(len(found), len(expected))
        for a, b in zip(found, expected):
            self.assertAlmostEqual(a, b, delta=1e-9 * (1 + abs(b)))

        events = [line.split()[1:] for line in finished.stderr.splitlines() if "allocate" not in line]
        on_device = [k for k, event in enumerate(events) if event[0] in ("launch", "product")]
        return events[on_device[0] : on_device[-1] + 1]

    def launches(self, file, name, arguments_of, *flags, sizes=(3, 45)):
        small, large = (self.traced(file, name, arguments_of(size), flags) for size in sizes)
        counts = Counter(event[0] for event in large)
        self.assertLessEqual(set(counts), {"launch", "product", "fill"}, "data moved, or the host waited")
        self.assertEqual(*(sum(event[0] != "fill" for event in events) for events in (small, large)))
        self.assertGreater(max(int(event[1]) for event in large if event[0] == "launch"), 1, "one block did it all")
        return counts["launch"]

    def test_an_activation(self):
        self.assertEqual(self.launches(ACTIVATIONS, "[rev vgelu]", lambda n: [floats(9 * n), floats(9 * n)]), 1)

    def test_gmm(self):
        def arguments(n):
            k, d = 2 + n // 9, 2 + n // 5
            return [floats(k), floats(k, d), floats(k, d), floats(k, d * (d - 1) // 2), floats(n, d), 0, 1.0]

        self.launches(ROOT / "bench/gradbench/evals/gmm.ks", "[grad objective]", arguments, "--wrt", "alpha,mu,q,l")

    def test_softmax(self):
        self.write("softmax.ks", "(def whole (Vec Float) (v : Vec Float) (softmax v))")
        self.launches("softmax.ks", "[rev whole]", lambda n: [floats(50 * n), floats(50 * n)])

    def test_softmax_of_each_row(self):
        file = ROOT / "bench/cuda/models.ks"
        self.assertEqual(self.launches(file, "[rev softmax_rows]", lambda n: [floats(n, n), floats(n, n)]), 1)

    def test_a_gather(self):
        self.write("gather.ks", "(def picked (Vec Float) ((v : Vec Float) (keys : Vec Integer)) (gather v keys))")
        self.launches(
            "gather.ks", "[rev picked]", lambda n: [floats(n), [k * k % n for k in range(9 * n)], floats(9 * n)]
        )

    def test_a_convolution(self):
        file = CORE / "program_conv_pool.ks"
        self.launches(file, "[rev convolve]", lambda n: [floats(3, 3), 0.1, floats(n, n), floats(n, n)])

    def test_conv_pool(self):
        file = CORE / "program_conv_pool.ks"
        self.launches(file, "[rev net]", lambda n: [floats(3, 3), 0.1, floats(n, n), floats(n // 2, n // 2)])

    def test_nbody(self):
        file = CORE / "program_nbody.ks"
        self.launches(file, "[grad energy]", lambda n: [[[1 + floats(), floats(3), floats(3)] for _ in range(n)]])

    def test_rnn(self):
        file = CORE / "program_rnn.ks"
        self.launches(
            file, "[grad misfit]", lambda n: [floats(2 * n, 2 * n), floats(2 * n), floats(2 * n), floats(n, 2)]
        )

    def test_softmax_regression(self):
        def arguments(n):
            return [floats(n, 7), floats(n), floats(2 * n, 7), [k % n for k in range(2 * n)]]

        self.launches(CORE / "program_softmax_regression.ks", "[grad loss]", arguments)

    def test_a_matrix_product_and_its_derivative_are_calls_of_cublas(self):
        self.write("product.ks", "(def f (Tensor 2 Float) ((a : Tensor 2 Float) (b : Tensor 2 Float)) (matmul a b))")
        for rows, inner, columns in [(5, 7, 9), (1, 4, 3), (4, 1, 3), (4, 3, 1)]:
            arguments = [floats(rows, inner), floats(inner, columns), floats(rows, columns)]
            events = self.traced("product.ks", "[rev f]", arguments, [])
            self.assertEqual(sum(event[0] == "product" for event in events), 2)

    def test_a_product_overwrites_its_total_and_takes_tf32_only_when_asked(self):
        self.write("product.ks", "(def f (Tensor 2 Float) ((a : Tensor 2 Float) (b : Tensor 2 Float)) (matmul a b))")
        self.environment["KSC_SIM_TRACE"] = "1"
        fine = self.write("fine.json", f"[[{1 + 2**-12}]]")
        for flags, square in ([], 1 + 2**-11), (["--tf32"], 1):
            finished = self.ksc("call", "product.ks", "f", fine, fine, "--backend=cuda-sim", *flags)
            self.assertAlmostEqual(json.loads(finished.stdout)[0][0], square, delta=2e-7)
            self.assertNotIn("fill", finished.stderr)

    def test_a_batch_of_products_is_one_call(self):
        self.write(
            "batch.ks",
            """(def f (Tensor 3 Float) ((a : Tensor 3 Float) (b : Tensor 3 Float))
                 (let (((n rows inner) (size a)) ((m k columns) (size b)))
                   (build (tuple n rows columns) (lam (at : Tuple Integer Integer Integer)
                     (let ((e i j) at)
                       (sumbuild inner (lam (p : Integer)
                         (mul (index (tuple e i p) a) (index (tuple e p j) b)))))))))""",
        )
        events = self.traced("batch.ks", "[rev f]", [floats(6, 3, 4), floats(6, 4, 5), floats(6, 3, 5)], [])
        self.assertEqual([event[1] for event in events if event[0] == "product"], ["6", "6"])

    def test_an_empty_grid_leaves_its_totals_at_zero(self):
        self.write(
            "empty.ks",
            """(def f Float ((scale : Float) (m : Vec (Vec Float)) (gain : Vec Float) (count : Integer))
                 (sumbuild count (lam (i : Integer) (tanh (mul scale (dot (index i m) gain))))))""",
        )
        call = ["call", "empty.ks", "[grad f]", "2", "[[1, 2, 3]]", "[1, 2, 3]", "0", "--wrt=scale,gain"]
        self.assertEqual(json.loads(self.ksc(*call, "--backend=cuda-sim").stdout), [0, [0, 0, 0]])

    def test_an_unused_result_of_a_product_adds_nothing_to_the_gradient(self):
        self.write(
            "unused.ks",
            """(def f Float ((a : Tensor 2 Float) (b : Tensor 2 Float))
                 (sum (map (lam (z : Float) (if (gt z 0.0) (mul z z) 0.0)) (matmul a b))))""",
        )
        arguments = [[[1, 2], [3, 4]], [[1, -math.inf, 2], [1, 5, 3]]]
        events = self.traced("unused.ks", "[grad f]", arguments, [])
        self.assertIn("product", [event[0] for event in events])

    def test_large_steps_of_a_sequential_loop_each_get_a_grid(self):
        def count(steps):
            arguments = [floats(300, 300), floats(300), floats(300), floats(steps, 2)]
            events = self.traced(CORE / "program_rnn.ks", "[grad misfit]", arguments, [])
            self.assertLessEqual({event[0] for event in events}, {"launch", "product", "fill"})
            return len(events)

        self.assertGreater(count(2), count(1))


if __name__ == "__main__":
    unittest.main()
