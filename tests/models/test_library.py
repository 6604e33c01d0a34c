"""prelude/nn.ks, in the interpreter."""

import json
import math
import unittest

from harness import KscTest

IMPORT = '(import "nn.ks")\n'

# `ksc call` finds a function by the types that the program gives it.
SIGNATURES = {
    "rows": ("Rows", "(Tensor 2 Float)"),
    "gelu": ("Float", "Float"),
    "swish": ("Float", "Float"),
    "linear": ("(Vec Float)", "Linear", "(Vec Float)"),
    "layer_norm": ("(Vec Float)", "Norm", "(Vec Float)"),
    "softmax_rows": ("Rows", "Rows"),
    "mean_squared_error": ("Float", "(Vec Float)", "(Vec Float)"),
    "cross_entropy": ("Float", "(Vec Float)", "Integer"),
    "attention": ("Rows", "Rows", "Rows", "Rows", "Bool"),
    "self_attention": ("Rows", "Integer", "Rows", "Bool"),
    "conv2d": ("(Tensor 3 Float)", "Filters", "Integer", "(Tensor 3 Float)"),
}
LOG3 = math.log(3)
IMAGE = [[[1, 2, 3], [4, 5, 6], [7, 8, 9]]]


class Functions(KscTest):
    def command(self, command, name, arguments, status=0):
        result, *types = SIGNATURES[name]
        parameters = " ".join(f"(a{k} : {each})" for k, each in enumerate(types))
        body = " ".join([name, *(f"a{k}" for k in range(len(types)))])
        self.write("f.ks", f"{IMPORT}(def f {result} ({parameters}) ({body}))")
        words = [command, "f.ks", "f", *map(json.dumps, arguments)]
        return self.ksc(*words, "--backend", "interp", "--float", "64", status=status)

    def assert_close(self, actual, expected):
        if not isinstance(expected, list):
            return self.assertAlmostEqual(actual, expected, places=9)
        for ours, theirs in zip(actual, expected, strict=True):
            self.assert_close(ours, theirs)
        return None

    def gives(self, expected, name, *arguments):
        """Its derivatives must also agree with finite differences there."""
        self.assert_close(json.loads(self.command("call", name, arguments).stdout), expected)
        self.command("gradcheck", name, arguments)

    def fails(self, message, name, *arguments):
        self.assertRegex(self.command("call", name, arguments, status=1).stderr, rf"^f\.ks:2:\d+: error: .*{message}")

    def test_rows(self):
        self.gives([[1, 2, 3], [4, 5, 6]], "rows", [[1, 2, 3], [4, 5, 6]])

    def test_gelu(self):
        self.gives(0.8413447460685429, "gelu", 1)
        self.gives(-2 * 0.022750131948179195, "gelu", -2)

    def test_swish(self):
        self.gives(0.75 * LOG3, "swish", LOG3)
        self.gives(0, "swish", -1000)

    def test_linear(self):
        layer = [[[1, 2], [3, 4], [5, 6]], [10, 20, 30]]
        self.gives([9, 19, 29], "linear", layer, [1, -1])
        self.fails("sizes", "linear", layer, [1, 2, 3])
        self.fails("sizes", "linear", [layer[0], [10, 20]], [1, 2])

    def test_layer_norm(self):
        scale = 1 / math.sqrt(4 + 1e-5)
        self.gives([10 - 2 * 2 * scale, 20 + 3 * 2 * scale], "layer_norm", [[2, 3], [10, 20]], [1, 5])
        self.gives([10, 20], "layer_norm", [[2, 3], [10, 20]], [7, 7])
        self.fails("sizes", "layer_norm", [[2], [10, 20]], [1, 5])
        self.fails("sizes", "layer_norm", [[2, 3], [10]], [1, 5])

    def test_softmax_rows(self):
        self.gives([[0.25, 0.75], [1], [0.5, 0.5]], "softmax_rows", [[0, LOG3], [-5], [1000, 1000]])

    def test_mean_squared_error(self):
        self.gives(2.5, "mean_squared_error", [1, 2], [2, 4])
        self.fails("sizes", "mean_squared_error", [1, 2], [2])

    def test_cross_entropy(self):
        self.gives(math.log(4), "cross_entropy", [1000, 1000 + LOG3], 0)
        for target in (-1, 2):
            self.fails("out of range", "cross_entropy", [1, 2], target)

    def test_attention(self):
        # The scores are 0 and log 3, once they are divided by the root of the width.
        queries, keys, values = [[1, 1, 1, 1]] * 2, [[0, 0, 0, 0], [LOG3, 0, LOG3, 0]], [[4, 0], [8, 4]]
        self.gives([[7, 3], [7, 3]], "attention", queries, keys, values, False)
        self.gives([[4, 0], [7, 3]], "attention", queries, keys, values, True)
        self.gives([[7, 3]], "attention", queries[:1], keys, values, False)
        self.fails("sizes", "attention", queries, keys, values[:1], False)
        self.fails("sizes", "attention", [[1, 1]], keys, values, False)
        self.fails("", "attention", queries, keys, [[4, 0], [8]], False)
        self.fails("", "attention", queries, [], [], False)

    def test_self_attention(self):
        # Two heads of width 1, of which the first prefers the second token and the second has no preference.
        tokens = [[1, 0, 0, 5, 4, 10], [1, 0, LOG3, 6, 8, 20]]
        self.gives([[7, 15], [7, 15]], "self_attention", 2, tokens, False)
        self.gives([[4, 10], [7, 15]], "self_attention", 2, tokens, True)
        self.fails("sizes", "self_attention", 4, tokens, False)
        self.fails("sizes", "self_attention", 1, [[1, 2, 3, 4]], False)
        for heads in (0, -1):
            self.fails("", "self_attention", heads, tokens, False)

    def test_conv2d(self):
        filters = [[[[[1, 0], [0, 10]]]], [0.5]]
        self.gives([[[51.5, 62.5], [84.5, 95.5]]], "conv2d", filters, 1, IMAGE)
        self.gives([[[51.5]]], "conv2d", filters, 2, IMAGE)
        mixing = [[[[[1]], [[1]]], [[[1]], [[-1]]]], [0, 1]]
        self.gives([[[5, 9]], [[-2, -2]]], "conv2d", mixing, 2, [[[1, 2, 3]], [[4, 5, 6]]])
        self.fails("sizes", "conv2d", mixing, 1, IMAGE)
        self.fails("sizes", "conv2d", [filters[0], [1, 2]], 1, IMAGE)
        self.fails("", "conv2d", filters, 0, IMAGE)


class Importing(KscTest):
    def call(self, program, status=0):
        self.write("f.ks", program)
        finished = self.ksc("call", "f.ks", "f", "2", "--backend", "interp", status=status)
        return finished.stderr if status else json.loads(finished.stdout)

    def test_it_is_absent_without_the_import(self):
        self.assertIn("swish", self.call("(def f Float (x : Float) (swish x))", status=1))
        self.assertIn("Rows", self.call("(def f Rows (x : Float) (Vec_init (Vec_init x)))", status=1))

    def test_it_may_be_imported_twice_and_through_another_file(self):
        self.write("lib/g.ks", IMPORT + "(def g Rows (x : Float) (softmax_rows (Vec_init (Vec_init x x))))")
        for imports in ("", IMPORT * 2):
            self.assertEqual(self.call(imports + '(import "lib/g.ks") (def f Rows (x : Float) (g x))'), [[0.5, 0.5]])

    def test_a_def_hides_the_library_s_at_its_own_type(self):
        program = """
          (def gelu Float (x : Float) (mul 7.0 x))
          (def swish Integer (n : Integer) n)
          (def f (Tuple Float Float Float) (x : Float) (tuple (gelu x) ([grad gelu] x) (swish 0.0)))"""
        self.assertEqual(self.call(IMPORT + program), [14, 7, 0])

    def test_activations_take_tensors_of_any_rank(self):
        program = """
          (def f (Tuple Bool Bool) (x : Float)
            (tuple (== (gelu (Vec_init x -1.0)) (Vec_init (gelu x) (gelu -1.0)))
                   (== (swish (constVec (tuple 2 3) x)) (constVec (tuple 2 3) (swish x)))))"""
        self.assertEqual(self.call(IMPORT + program), [True, True])

    def test_the_library_keeps_its_own_functions(self):
        program = """
          (def softmax (Vec Float) (v : Vec Float) v)
          (def f Rows (x : Float) (softmax_rows (Vec_init (Vec_init x x))))"""
        self.assertEqual(self.call(IMPORT + program), [[0.5, 0.5]])

    def test_a_deftype_hides_the_library_s(self):
        program = """
          (deftype Rows Float)
          (def f Rows (x : Rows) (index 0 (index 0 (softmax_rows (Vec_init (Vec_init x x))))))"""
        self.assertEqual(self.call(IMPORT + program), 0.5)

    def test_a_file_of_the_same_name_comes_first(self):
        self.write("nn.ks", "(def swish Float (x : Float) 5.0)")
        self.assertEqual(self.call(IMPORT + "(def f Float (x : Float) (swish x))"), 5)
        self.assertIn("gelu", self.call(IMPORT + "(def f Float (x : Float) (gelu x))", status=1))

    def test_its_private_functions_stay_private(self):
        program = "(def f Rows (x : Float) ($columns 0 1 (Vec_init (Vec_init x))))"
        self.assertIn("$columns", self.call(IMPORT + program, status=1))


if __name__ == "__main__":
    unittest.main()
