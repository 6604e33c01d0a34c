"""Under `--deterministic`, the order in which threads run does not show in a result."""

import json
import math
import unittest

from harness import ROOT, KscTest
from inputs import flat, floats, keys

SOURCE = """
(def scatter (Vec Float) ((n : Integer) (keys : Vec Integer) (terms : Vec Float)) (scatter_add n keys terms))
(def within_rows (Vec Float) ((m : Vec (Vec Float)) (keys : Vec Integer) (weights : Vec Float))
  (map (lam (row : Vec Float) (dot weights (gather (softmax row) keys))) m))
"""


class Determinism(KscTest):
    def call(self, file, name, arguments, *flags, seed=0):
        paths = [self.write(f"{k}.json", json.dumps(argument)) for k, argument in enumerate(arguments)]
        self.environment["KSC_SIM_SEED"] = str(seed)
        return flat(json.loads(self.ksc("call", file, name, *paths, "--float=64", *flags).stdout))

    def hold(self, file, name, *arguments):
        def results(*flags):
            return {tuple(self.call(file, name, arguments, "--backend=cuda-sim", *flags, seed=k)) for k in range(4)}

        self.assertGreater(len(results()), 1, "the order never showed, so the test shows nothing")
        (only,) = results("--deterministic")
        for found, expected in zip(only, self.call(file, name, arguments, "--backend=interp"), strict=True):
            self.assertAlmostEqual(found, expected, delta=1e-12 * (1 + abs(expected)))

    def test_looked_up_rows(self):
        self.hold(ROOT / "bench/kernels/layouts.ks", "[rev embed]", floats(5, 40), keys(5, 300), floats(300, 40))

    def test_additions_to_a_temporary(self):
        self.hold(self.write("f.ks", SOURCE), "[rev within_rows]", floats(3, 7), keys(7, 500), floats(500), floats(3))

    def test_products_whose_totals_overlap(self):
        arguments = floats(2, 3, 12, 12), floats(10, 3, 3, 3), floats(10), floats(2, 10, 10, 10)
        self.hold(ROOT / "bench/kernels/products.ks", "[rev convolve]", *arguments)

    def test_terms_of_every_size(self):
        rows = [[math.ldexp(floats(), exponent)] for exponent in range(-1074, 1024, 7)]
        rows += [[5e-324] * 3, [1.0, *[2.0**-40] * 1000], [1.5, -1.5], [math.inf, 1.0], [-math.inf] * 2, []]
        rows += [[math.inf, -math.inf], [math.nan, 1.0]]
        arguments = len(rows), [k for k, row in enumerate(rows) for _ in row], flat(rows)
        found = self.call(self.write("f.ks", SOURCE), "scatter", arguments, "--backend=cuda-sim", "--deterministic")
        self.assertEqual(found[:-2], [math.fsum(row) for row in rows[:-2]])
        self.assertTrue(all(map(math.isnan, found[-2:])))


if __name__ == "__main__":
    unittest.main()
