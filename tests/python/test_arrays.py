"""Modules, and calls with NumPy's arrays."""

import resource
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from shared import PackageTest, m

import ksc

X = np.linspace(-1, 2, 6)


class Modules(PackageTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="ksc it's $HOME ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_a_faulty_program_is_reported_at_once(self):
        with self.assert_fails("<source>:2:10: error:", "(add x y))"):
            ksc.compile("(def f Float (x : Float)\n  (add x y))")
        with self.assert_fails("cannot read `missing.ks`"):
            ksc.load("missing.ks")

    def test_names(self):
        self.assertIs(m.squared_rows, m["squared-rows"])
        self.assertIn("Weighs sines.", m.waves.__doc__)
        self.assertFalse(hasattr(m, "wave"))
        with self.assert_fails("`wave`", "waves"):
            m.wave()
        with self.assert_fails("same"):
            m.same(1)
        self.assertEqual(m["[same Integer]"](2**62), 2**62)

    def test_derived_names_take_flat_arguments(self):
        table, keys = np.array([1.0, 2.0]), np.array([1, 1, 0], dtype=np.int32)
        gradient, nothing = m["[grad energy]"](table, keys)
        self.assertEqual((gradient.tolist(), nothing), ([3, 24], ()))
        product = m["[fwd [grad energy]]"].wrt("table")(table, keys, d_table=[0, 1])
        assert_array_equal(product, [0, 24])

    def test_a_module_is_the_program_as_it_was_loaded(self):
        main, imported = self.folder / "a.ks", self.folder / "b.ks"
        main.write_text('(import "b.ks") (edef half Float Float) (def f Float (x : Float) (half (g x)))')
        imported.write_text("(def g Float (x : Float) (mul x x))")
        (self.folder / "half.h").write_text("namespace ks::external { inline double half(double x) { return x / 2; } }")
        loaded = ksc.load(main, include=[self.folder / "half.h"], strict_float=True)
        main.unlink()
        self.assertEqual(loaded.f(3), 4.5)
        imported.write_text("(def g Float (x : Float) x)")
        self.assertEqual(loaded["[grad g]"](3), 6)
        (self.folder / "half.h").write_text("")
        with self.assert_fails("half.h` has changed since"):
            loaded["[fwd g]"](3, 1)

    def test_a_jacobian_may_wait_for_its_parameter(self):
        assert_allclose(m["[jacobian waves]"].wrt("w")(2, X, X), np.diag(2 * np.sin(X)))
        with self.assert_fails("jacobian"):
            m["[jacobian waves]"](2, X, X)
        with self.assert_fails("`wave`"):
            m["[jacobian wave]"]


class Calls(PackageTest):
    def test_the_dtype_picks_the_width(self):
        for dtype, tolerance in [(np.float64, 1e-14), (np.float32, 1e-6), (np.float16, 1e-3)]:
            x = X.astype(dtype)
            y = m.waves(np.float64(3), x, x)
            self.assertEqual((type(y), y.dtype, y.flags.writeable), (np.ndarray, dtype, True))
            assert_allclose(y, 3 * np.float64(x) * np.sin(np.float64(x)), rtol=tolerance)

    def test_every_layout(self):
        unaligned = np.frombuffer(b"." + X.tobytes(), offset=1)
        field = np.rec.fromarrays([np.zeros(6, np.int8), X]).f1
        for x in (X[::-1], X[1::2], np.broadcast_to(X[1], 4), X[:0], unaligned, field, [1, 2.5]):
            assert_allclose(m.waves(1, x, x), np.multiply(x, np.sin(x)))
        matrix = X.reshape(2, 3)
        for w in (matrix, matrix.T, matrix[:, ::-2], np.broadcast_to(X, (2, 6)), matrix.tolist()):
            x = X[: np.shape(w)[1]]
            assert_allclose(m.layer(w, x), np.tanh(w @ x))

    def test_tuples_strings_and_truths(self):
        tag, flag, (numbers, truths) = m.tagged("é", (X, X > 0), [(), ()], flag=False)
        self.assertEqual((tag, flag, truths.tolist()), ("é", True, (X > 0).tolist()))
        assert_array_equal(numbers, X)
        self.assertFalse(np.shares_memory(numbers, X))

    def test_a_string_is_never_cut_short(self):
        with self.assertRaisesRegex(ksc.Error, "holds the character 0"):
            ksc.compile(r'(def f String () "a\0b")').f()

    def test_a_tensor_of_tuples_is_never_read_transposed(self):
        for items in ([(1.0, True), (0.0, True)], ([1.0, 0.0], [True, True])):
            numbers, truths = m.tagged("", items, [], True)[2]
            self.assertEqual((numbers.tolist(), truths.tolist()), ([1, 0], [True, True]))
        for items, message in [
            ([[1.0, True], [0.0, True]], "`items[0]` has the type list, but must be a tuple of 2"),
            ([X[:2], X[:2] > 0], "`items[0]` has the type ndarray"),
            (((1.0, True), (0.0, True)), "`items` could be rows or columns"),
            ((X, X[:2] > 0), "sizes do not match"),
        ]:
            with self.subTest(message), self.assert_fails(message):
                m.tagged("", items, [], True)

    def test_any_byte_but_zero_is_true(self):
        truths = np.tile(np.uint8([255, 0, 2, 0, 1, 128, 0]), 11).view(bool)
        x = np.arange(1.0, 78)
        for step in (1, -2):
            keys = np.arange(len(x[::step]))[::-1]
            mask = truths[::step].view(np.uint8) != 0
            assert_array_equal(m.chosen(truths[::step], keys, x[::step]), x[::step] * mask + (mask == mask[keys]))

    def test_a_ragged_tensor_is_a_list(self):
        rows = m.squared_rows([np.array([1.0, 2.0]), [], [3]])
        self.assertEqual([row.tolist() for row in rows], [[1, 4], [], [9]])
        self.assertIsInstance(rows, list)
        for alike in (X.reshape(2, 3), list(X.reshape(2, 3))):
            assert_array_equal(m.squared_rows(alike), X.reshape(2, 3) ** 2, strict=True)

    def test_a_wrong_argument_is_named(self):
        for arguments, message in [
            ((1, X, X.astype(np.float32)), "`x` has dtype float32, but `w` has float64"),
            ((1, np.arange(6), X), "`w` has dtype int64, but must hold floats"),
            ((1, X, X.astype(">f8")), "`x` has dtype >f8"),
            ((1, X, X.reshape(2, 3)), "`x` has rank 2, with shape (2, 3), but must have rank 1"),
            ((X, X, X), "`k` has rank 1"),
            (("1", X, X), "`k` has the type str"),
            ((1, None, X), "`w` has dtype object"),
            ((1, [[1], [2, 3]], X), "`w` is not a rectangular array"),
            ((1, np.ma.masked_less(X, 0), X), "`w` is a masked array"),
            ((1, X, X[:2]), "library.ks:3:3: error: sizes do not match: 6 and 2"),
            ((1, X, X[:2]), "`w` of shape (6,), `x` of shape (2,)"),
            ((1, X), "`waves` takes (k, w, x), but `x` is missing"),
            ((1, X, X, X), "got 4 arguments"),
        ]:
            with self.subTest(message), self.assert_fails(message):
                m.waves(*arguments)
        with self.assert_fails("`keys` has dtype float64"):
            m.energy(X, X)
        with self.assert_fails("`n` has the type float"):
            m.ramp(1.0, X)
        with self.assert_fails("`n` does not fit"):
            m.ramp(2**63, X)
        with self.assert_fails("`items` has the type ndarray, but must be a tuple of 2"):
            m.tagged("", X, [], True)
        with self.assert_fails("`tag` must be a str without", "surrogate"):
            m.tagged("caf\udce9", ([], []), [], True)
        with self.assert_fails("`rows[1]` has rank 0"):
            m.squared_rows([[1.0], 2.0])

    def test_an_error_on_another_thread_of_a_loop(self):
        keys = np.zeros(10**6, dtype=np.int64)
        self.assertEqual(m.energy(np.ones(1), keys), 10**6)
        keys[[600_000, 900_000]] = 5, 7
        with self.assert_fails("index 5 is out of range"):
            m.energy(np.ones(1), keys)

    def test_other_threads_run_during_a_call(self):
        x = np.ones(10**6)
        m.waves(1, x, x)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # Now only a release of the GIL lets another thread in.
        gate, seen = threading.Lock(), []
        with gate:
            threading.Thread(target=lambda: seen.append(gate.acquire())).start()
        self.assertTrue(any(m.waves(1, x, x).size and seen for _ in range(2000)))

    def test_results_are_freed(self):
        def peak_after(calls):
            for _ in range(calls):
                m.squared_rows([x, x[1:]])
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        x = np.ones(10**4)
        before = peak_after(10)
        self.assertLess(peak_after(5000) - before, 10_000)  # Kilobytes, of 800,000.
        ksc.release_memory()
        self.assertEqual(m.squared_rows([x, x[1:]])[1].sum(), 9999)
