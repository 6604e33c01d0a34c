"""By the simulator's count, kernels move little more than their inputs and results."""

import itertools
import json
import math
import re
import subprocess
import unittest

import inputs
from harness import KSC, ROOT, KscTest
from inputs import flat, keys

KERNELS = ROOT / "bench/kernels"

# The same work as some of those kernels, as others would write it.
SPELLINGS = """
(import "nn.ks")
(def softmax_by_index (Tensor 2 Float) (m : Tensor 2 Float)
  (let (((rows columns) (size m))
        (shifted (map (lam (x : Float) (exp x)) m)))
    (build (size m) (lam (at : Tuple Integer Integer)
      (let (i (get$1$2 at))
        (div (index at shifted) (sumbuild columns (lam (j : Integer) (index (tuple i j) shifted)))))))))
(def scaled_rows (Vec (Vec Float)) ((m : Vec (Vec Float)) (gain : Vec Float))
  (build (size m) (lam (i : Integer)
    (let ((row (index i m)) (length (sqrt (dot row row))))
      (build (size gain) (lam (j : Integer) (div (mul (index j row) (index j gain)) length)))))))
(def column_maxima (Vec Float) (m : Tensor 2 Float) (map (lam (column : Vec Float) (max column)) (rows (transpose m))))
(def column_norms (Vec Float) (m : Tensor 2 Float)
  (map (lam (column : Vec Float) (sqrt (dot column column))) (rows (transpose m))))
(def shares (Vec (Tensor 2 Float)) (all : Vec (Tensor 2 Float))
  (map (lam (m : Tensor 2 Float) (let (total (sum m)) (map (lam (x : Float) (div x (add 1000.0 total))) m))) all))
(def transposes (Vec (Tensor 2 Float)) (all : Vec (Tensor 2 Float)) (map (lam (m : Tensor 2 Float) (transpose m)) all))
(def times_transpose (Vec (Vec Float)) ((a : Vec (Vec Float)) (b : Vec (Vec Float)))
  (build (size a) (lam (i : Integer)
    (build (size b) (lam (j : Integer) (mul (index j (index i a)) (index i (index j b))))))))
(def gated_halves (Vec (Vec Float)) (m : Vec (Vec Float))
  (map (lam (row : Vec Float)
         (let (half (div (size row) 2))
           (build half (lam (j : Integer) (mul (tanh (index j row)) (index (add j half) row))))))
       m))
(def running_sums (Vec (Vec Float)) (m : Vec (Vec Float))
  (map (lam (row : Vec Float) (scan (lam (p : Tuple Float Float) (add (mul 0.9 (get$1$2 p)) (get$2$2 p))) 0.0 row)) m))
"""


def floats(*sizes):
    return inputs.floats(*sizes, draw=lambda: round(inputs.numbers.uniform(-1, 1), 3))


def like(value):
    return [like(part) for part in value] if isinstance(value, list) else floats()


def size_in_bytes(value):
    return sum(8 if isinstance(number, int) else 4 for number in flat(value))


class Traffic(KscTest):
    def count(self, file, name, arguments, *flags):
        """The counts of one call, which must agree with the interpreter, and its result."""
        paths = [self.write(f"{k}.json", json.dumps(argument)) for k, argument in enumerate(arguments)]
        command = ["call", file, name, *paths, *flags]
        finished = self.ksc(*command, "--backend", "cuda-sim", "--count-operations")
        result = json.loads(finished.stdout, parse_int=float)
        expected = flat(json.loads(self.ksc(*command, "--backend", "interp").stdout))
        largest = max(map(abs, expected))
        self.assertLess(max(abs(a - b) for a, b in zip(flat(result), expected, strict=True)), 1e-4 * largest)
        counts = {name: int(number) for name, number in re.findall(r"^(.*): (\d+)$", finished.stderr, re.MULTILINE)}
        self.assertEqual(list(counts), ["global bytes", "atomics", "launches", "waits"])
        return counts, result

    def hold(self, file, name, *cases, most=(1.2, 1.2), looked_up=0, scatters=False, waits=0):
        """Each case is the arguments. `looked_up` is the bytes of the rows that are, beyond those of their table."""
        for arguments in cases:
            for function, limit in zip((name, f"[rev {name}]"), most):
                with self.subTest(function, first_size=len(arguments[0])):
                    counts, result = self.count(file, function, arguments)
                    least = size_in_bytes([arguments, result]) + looked_up
                    arguments = [*arguments, like(result)]
                    self.assertLessEqual(counts["global bytes"] / least, limit)
                    self.assertEqual(counts["waits"], waits)
                    if not scatters:
                        self.assertLess(counts["atomics"], len(flat(arguments[0])) / 100)

    def test_softmax(self):
        self.hold(KERNELS / "rows.ks", "softmaxes", [floats(20, 1024)], [floats(21, 1001)], [floats(1100, 16)])

    def test_a_row_that_outgrows_a_block(self):
        self.hold(KERNELS / "rows.ks", "softmaxes", [floats(1, 70001)], most=(1.7, 1.7))

    def test_norms(self):
        self.hold(
            KERNELS / "rows.ks",
            "layer_norms",
            *([floats(r, c), floats(c), floats(c)] for r, c in [(64, 512), (67, 1001)]),
        )
        self.hold(KERNELS / "rows.ks", "rms_norms", [floats(33, 1023), floats(1023)])

    def test_cross_entropy(self):
        self.hold(KERNELS / "rows.ks", "mean_cross_entropy", [floats(9, 5001), keys(5001, 9)])

    def test_maps(self):
        self.hold(KERNELS / "rows.ks", "swiglu", [floats(19, 1001), floats(19, 1001)])
        self.hold(KERNELS / "rows.ks", "bias_gelu", [floats(35, 1001), floats(1001)])

    def test_rotary(self):
        self.hold(KERNELS / "rows.ks", "rotary", [floats(64, 8, 256), floats(64, 256), floats(64, 256)], most=(1.2,))

    def test_across_rows(self):
        self.hold(KERNELS / "layouts.ks", "column_squares", [floats(301, 257)], [floats(9000, 3)])
        self.hold(KERNELS / "layouts.ks", "plus_transpose", [floats(160, 192), floats(192, 160)])

    def test_looked_up_rows(self):
        self.hold(
            KERNELS / "layouts.ks", "embed", [floats(100, 256), keys(100, 300)], looked_up=200 * 256 * 4, scatters=True
        )
        starts = [sum(1 + k * k % 29 for k in range(node)) for node in range(301)]
        graph = [floats(300, 64), floats(starts[-1]), starts, keys(300, starts[-1])]
        rows = starts[-1] * 64 * 4
        self.hold(
            KERNELS / "layouts.ks", "graph_attention", graph, most=(1.2, 2.4), looked_up=rows, scatters=True, waits=1
        )

    def test_a_recurrence(self):
        self.hold(
            KERNELS / "science.ks",
            "recurrence",
            *([floats(20, n), floats(20, n)] for n in (1024, 1001)),
            most=(1.2, 1.7),
        )

    def test_sums_over_pairs_take_no_atomic_additions(self):
        counts, _ = self.count(
            KERNELS / "science.ks", "[rev gaussian_sums]", [floats(50, 3), floats(70, 3), floats(70), floats(50)]
        )
        self.assertEqual(counts["atomics"], 0)

    def test_the_reverse_of_a_stencil_takes_a_few_kernels_for_each_step(self):
        def count(steps):
            grids = [floats(200, 200) for _ in range(3)]
            return self.count(KERNELS / "science.ks", "[rev diffuse]", [*grids[:2], steps, grids[2]])[0]

        one, two = count(1), count(2)
        self.assertEqual((two["launches"] - one["launches"], two["atomics"]), (4, 0))

    def test_attention_takes_memory_linear_in_the_sequence(self):
        def largest_allocation(name, count, length):
            path = self.write("q.json", json.dumps(floats(1, length, 2)))
            command = [KSC, "call", KERNELS / "products.ks", name, *[path] * count, "--backend=cuda-sim"]
            environment = self.environment | {"KSC_SIM_TRACE": "1"}
            with subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.PIPE, text=True) as ksc:
                # The kernels would take minutes, but these lines come before any has run.
                queued = "".join(itertools.islice(ksc.stderr, 55))
                ksc.kill()
            self.assertGreaterEqual(queued.count("product"), 2)
            return max(map(int, re.findall(r"allocate (\d+)", queued)))

        for name, count in ("causal_attention", 3), ("[rev causal_attention]", 4):
            self.assertLessEqual(largest_allocation(name, count, 6000), 2 * largest_allocation(name, count, 3000))

    def test_layers_of_different_sizes_take_no_wait(self):
        net = [[[floats(3, 1), floats(3)], [floats(2, 3), floats(2)]], [floats(1, 2), floats(1)]]
        counts, _ = self.count(ROOT / "examples/models/mlp.ks", "[grad loss]", [net, floats(40), floats(40)])
        self.assertEqual(counts["waits"], 0)

    def test_ragged_rows_take_no_wait(self):
        rows = [floats(1 + k % 7) for k in range(600)]
        counts, _ = self.count(self.write("spellings.ks", SPELLINGS), "gated_halves", [rows])
        self.assertEqual(counts["waits"], 0)

    def test_other_spellings(self):
        file = self.write("spellings.ks", SPELLINGS)
        self.hold(file, "softmax_by_index", [floats(21, 1001)])
        self.hold(file, "scaled_rows", [floats(35, 1001), floats(1001)])
        self.hold(file, "column_maxima", [floats(1001, 67)], most=(1.2,))
        self.hold(file, "column_norms", [floats(300, 128)], most=(1.2, 1.7))
        self.hold(file, "shares", [floats(16, 5, 324)])
        self.hold(file, "transposes", [floats(2, 96, 160)])
        self.hold(file, "times_transpose", [floats(160, 192), floats(192, 160)])
        self.hold(file, "gated_halves", [floats(20, 2048)])
        self.hold(file, "running_sums", [floats(20, 1001)])

    def test_the_count_tells_good_shapes_from_bad(self):
        """Without the passes that give a kernel its shape, it moves what that worse shape must."""
        for file, name, arguments, skipped, times in [
            ("layouts.ks", "plus_transpose", [floats(160, 160), floats(160, 160)], "orient-nests", 10 / 3),
            ("science.ks", "recurrence", [floats(32, 512), floats(32, 512)], "stage-steps", 8),
            ("rows.ks", "softmaxes", [floats(16, 1024)], "stage-rows", 3 / 2),
        ]:
            counts, result = self.count(KERNELS / file, name, arguments, "--skip", skipped)
            self.assertTrue(
                math.isclose(counts["global bytes"] / size_in_bytes([arguments, result]), times, rel_tol=0.3),
                (name, counts),
            )


if __name__ == "__main__":
    unittest.main()
