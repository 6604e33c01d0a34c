"""Pickles and copies. stored/ holds pickles of each released format, which must never be made anew."""

import contextlib
import copy
import os
import pickle
import pickletools
import tempfile
from pathlib import Path

import numpy as np
from shared import PackageTest

import ksc

STORED = Path(__file__).resolve().with_name("stored")
SOURCE = '(import "lib/gain.ks") (import "lib/two.ks") (def f Float (x : Float) (gain x))'
GAIN = '(import "nn.ks") (import "../lib/two.ks") (def gain Float (x : Float) (mul (two) (swish x)))\n'


@contextlib.contextmanager
def beside_imports():
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            Path("lib").mkdir()
            Path("lib/gain.ks").write_text(GAIN)
            Path("lib/two.ks").write_text("(def two Float () 2.0)\n")
            yield
        finally:
            os.chdir(before)


class Pickles(PackageTest):
    def test_a_pickle_holds_its_imports(self):
        with beside_imports():
            Path("main.ks").write_text(SOURCE)
            modules = [ksc.compile(SOURCE), ksc.load("main.ks")]
        for module in modules:
            for protocol in (0, pickle.HIGHEST_PROTOCOL):
                twin, slope = pickle.loads(pickle.dumps((module, module["[grad f]"].wrt("x")), protocol))
                self.assertEqual((twin.f(100), slope(0)), (200, 1))
            self.assertEqual(copy.deepcopy(module).f(100), 200)

    def test_a_pickle_names_only_public_classes(self):
        module = ksc.compile("(def f Float (x : Float) x)")
        data = pickle.dumps((module, module.f), protocol=2)
        names = {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
        self.assertEqual(names, {"ksc Module", "ksc Function"})
        self.assertLess(len(data), 400)

    def test_a_later_format_is_refused(self):
        state = ksc.compile("").__getstate__() | {"version": 3}
        with self.assert_fails("format 3 by a later ksc"):
            ksc.Module.__new__(ksc.Module).__setstate__(state)

    def test_version_1(self):
        module, loss, gradient = pickle.loads((STORED / "module_v1.pickle").read_bytes())
        w, data = np.array([1.0, 2.0]), np.array([3.0, 0.0])
        self.assertEqual((module.loss(w, data), loss(w, data), gradient(w, data).tolist()), (4, 4, [12, 0]))
        self.assertEqual(pickle.loads(pickle.dumps(loss))(w, data), 4)

    def test_version_1_with_imports(self):
        data = (STORED / "imports_v1.pickle").read_bytes()
        with beside_imports():
            module, slope = pickle.loads(data)
            Path("lib/two.ks").write_text("(def two Float () 3.0)\n")
            with self.assert_fails("has changed since it was pickled"):
                pickle.loads(data)
        self.assertEqual((module.f(100), slope(0)), (200, 1))
        self.assertLessEqual({"strict_float": True, "checkpoint": "store"}.items(), module.__getstate__().items())

    def test_version_2(self):
        module, slope = pickle.loads((STORED / "imports_v2.pickle").read_bytes())
        self.assertEqual((module.f(100), slope(0)), (200, 1))
