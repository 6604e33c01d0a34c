"""Finding NaNs, and the report on loops."""

import pickle
import subprocess

import numpy as np
from shared import LIBRARY, PackageTest, m

import ksc
from ksc._compiler import EXECUTABLE


class DebugNans(PackageTest):
    def test_inside_the_block_a_nan_is_an_error_at_its_line(self):
        function, x = ksc.compile("(def f (Vec Float) (x : Vec Float)\n  (map (lam y (log y)) x))").f, -np.ones(2)
        self.assertTrue(np.isnan(function(x)).all())
        with ksc.debug_nans(), self.assert_fails("<source>:2:", "NaN"):
            function(x)
        self.assertTrue(np.isnan(function(x)).all())

    def test_the_option_reaches_derivatives_and_pickles(self):
        module = ksc.compile("(def f Float (x : Float)\n  (sqrt (mul x x)))", debug_nans=True)
        with self.assert_fails("<source>:2:", "NaN"):
            pickle.loads(pickle.dumps(module))["[grad f]"](0.0)


class Explain(PackageTest):
    def test_it_is_the_command_lines_report(self):
        def report(*words):
            return subprocess.check_output([EXECUTABLE, "explain", LIBRARY.absolute(), *words], text=True)

        self.assertIn("library.ks:3:", m.waves.explain())
        self.assertEqual(m.waves.explain(), report("waves"))
        self.assertEqual(m.waves.explain(1.0, np.ones(2), np.ones(2)), report("waves", "--float=64"))
        self.assertEqual(
            m["[rev layer]"].wrt("x").explain(backend="cuda"), report("[rev layer]", "--wrt=x", "--backend=cuda")
        )
        with self.assert_fails("'cpp' or 'cuda'"):
            m.waves.explain(backend="tpu")

    def test_a_module_reports_on_each_function(self):
        module = ksc.compile("(def f Float (x : Float) x) (def g Float (v : Vec Float) (sum v))")
        self.assertEqual(module.explain(), f"== f\nf has no loops.\n\n== g\n{module.g.explain()}")
