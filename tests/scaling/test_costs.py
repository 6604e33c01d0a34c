"""What derivatives cost, in counted operations and bytes and in the size of the generated code."""

import json
import re
import unittest
from pathlib import Path
from typing import NamedTuple

import generate
from harness import KscTest


class Cost(NamedTuple):
    operations: int
    allocated: int
    peak: int


def source(shape, n, primal=False):
    return generate.render(shape(n), gdef=False, sufrev=False, primal=primal)


def vector(n):
    return [(7 * i % 11) / 11 for i in range(n)]


def arguments(shape, n):
    side = round(n**0.5)
    special = {
        generate.indirect: [vector(n), [97 * i % (n // 2 + 1) for i in range(n)]],
        generate.recursion: [0.5, n],
        generate.matvec: [[vector(side)] * side, vector(side)],
    }
    return special.get(shape, [vector(n)])


class Costs(KscTest):
    def cost(self, name, values, *options):
        paths = [self.write(f"{k}.json", json.dumps(value)) for k, value in enumerate(values)]
        report = self.ksc("call", "a.ks", name, *paths, "--count-operations", *options).stderr
        return Cost(*map(int, re.findall(r"(?:operations|bytes): (\d+)", report)))

    def test_gradients_keep_in_step_with_their_functions(self):
        for shape in generate.USUAL_N["run"]:
            with self.subTest(shape.__name__):
                self.write("a.ks", source(shape, 1000))
                small, large = arguments(shape, 2500), arguments(shape, 25000)
                function = self.cost("f", large)
                gradient, smaller = self.cost("[grad f]", large), self.cost("[grad f]", small)
                self.assertLessEqual(gradient.operations, 6 * function.operations)
                self.assertLessEqual(gradient.operations, 10.5 * smaller.operations)
                # The allocator rounds a size up by as much as a quarter.
                self.assertLessEqual(gradient.allocated, 12.5 * smaller.allocated)

                point = [value for value in large if not isinstance(value, int)]
                direction = point[:1] if shape is generate.indirect else point
                product = self.cost("[fwd [grad f]]", large + direction)
                self.assertLessEqual(product.operations, 4 * gradient.operations)

    def test_a_vec_that_changes_hands_costs_its_gradient_nothing(self):
        self.check_linear_gradients("aliases.ks", 10)

    def test_an_update_costs_its_gradient_one_element(self):
        self.check_linear_gradients("updates.ks", 7, growth=12)

    def test_the_gradient_of_a_table_takes_a_few_tables(self):
        self.write("a.ks", (Path(__file__).parents[2] / "bench/language/table.ks").read_text())
        for name in ("warp", "soft_warp"):
            self.assertLessEqual(self.cost(f"[grad {name}]", [vector(300)] * 2).peak, 4 * 4 * 301**2)

    def test_a_banded_hessian_costs_in_step_with_its_entries(self):
        self.write("a.ks", (Path(__file__).parents[2] / "bench/language/sparse.ks").read_text())
        small, large = (self.cost("entries", [vector(n)]) for n in (500, 5000))
        self.assertLessEqual(large.operations, 11 * small.operations)

    def check_linear_gradients(self, file, count, growth=11):
        program = Path(__file__).with_name(file).read_text()
        self.write("a.ks", program)
        names = re.findall(r"\(def (\w+) Float \(x : Vec Float\)", program)
        self.assertEqual(len(names), count)
        for name in names:
            with self.subTest(name):
                small, large = (self.cost(f"[grad {name}]", [vector(n)]) for n in (300, 3000))
                self.assertLessEqual(large.operations, growth * small.operations)
                self.assertLessEqual(large.allocated, 13 * small.allocated)
                point = json.dumps(vector(30))
                compiled, interpreted = (
                    json.loads(
                        self.ksc("call", "a.ks", f"[grad {name}]", point, "--float", "64", "--backend", backend).stdout
                    )
                    for backend in ("cpp", "interp")
                )
                for found, expected in zip(compiled, interpreted, strict=True):
                    self.assertAlmostEqual(found, expected, places=9)

    def test_a_gradient_that_is_left_out_or_dropped_costs_nothing(self):
        self.write(
            "a.ks",
            """(def f Float ((k : Float) (data : Vec Float))
                 (sum (map (lam (x : Float) (sin (mul k x))) data)))
               (def dropped Float ((k : Float) (data : Vec Float)) (get$1$2 ([grad f] k data)))""",
        )
        values = [0.5, vector(1000)]
        whole, left_out = self.cost("[grad f]", values), self.cost("[grad f]", values, "--wrt", "k")
        self.assertEqual(left_out.allocated, 0)
        self.assertLess(left_out.operations, whole.operations)
        self.assertEqual(self.cost("dropped", values), left_out)

    def test_the_derivative_of_a_map_keeps_no_tape(self):
        self.write("a.ks", "(def f (Vec Float) (v : Vec Float) (map (lam (x : Float) (exp (sin x))) v))")
        values = [vector(1000)]
        self.assertEqual(self.cost("[rev f]", values * 2).allocated, self.cost("f", values).allocated)

    def test_recompute_keeps_the_root_of_the_number_of_states(self):
        self.write("a.ks", "(def f Float ((x : Float) (n : Integer)) (if (eq n 0) x (f (sin x) (sub n 1))))")
        self.assertGreaterEqual(self.cost("[grad f]", [0.5, 1_000_000]).peak, 4_000_000)
        self.assertLessEqual(self.cost("[grad f]", [0.5, 1_000_000], "--checkpoint", "recompute").peak, 32_000)

    def test_the_gradient_through_attention_stores_no_square(self):
        self.write(
            "a.ks",
            """(import "nn.ks")
            (def f Float ((x : Rows) (w : Tensor 2 Float))
              (sum (map (lam (row : Vec Float) (logsumexp (mul w row))) (self_attention 2 x true))))""",
        )
        small, large = (self.cost("[grad f]", [[vector(12)] * n, [vector(4)] * 4]).peak for n in (200, 800))
        self.assertLessEqual(large, 5 * small)

    def generated_lines(self, shape, n):
        self.write("a.ks", source(shape, n))
        files = ["--ks-source-file", "a.ks", "--ks-output-file", "a.kso", "--cpp-output-file", "a.cpp"]
        self.ksc("--generate-cpp", *files, "--remove-unused", "--used", "[main (Tuple)]")
        return self.read("a.cpp").count("\n")

    def test_code_does_not_grow_with_a_tensor(self):
        for shape in generate.USUAL_N["run"]:
            with self.subTest(shape.__name__):
                self.assertLessEqual(self.generated_lines(shape, 10**14), 1.1 * self.generated_lines(shape, 10**12))

    def test_code_grows_in_step_with_the_program(self):
        for shape, usual in generate.USUAL_N["compile"].items():
            with self.subTest(shape.__name__):
                self.assertLessEqual(self.generated_lines(shape, usual * 2), 3 * self.generated_lines(shape, usual))


if __name__ == "__main__":
    unittest.main()
