"""JAX's transformations, each compared with the same function in jax.numpy."""

import doctest
import re
from pathlib import Path

import jax
import numpy as np
from jax import numpy as jnp
from shared import PackageTest, m, relu3, swish

import ksc

jax.config.update("jax_enable_checks", True)
jax.config.update("jax_num_cpu_devices", 2)

X = jnp.array([0.5, -1.0, 2.0])
W = jnp.array([[0.3, -0.2, 0.1], [0.5, 0.4, -0.6]])
XS = jnp.arange(12.0).reshape(4, 3) / 6 - 1

models = ksc.compile("""
  (deftype Layer (Record (weight : Tensor 2 Float) (gain : Float)))
  (def network Float ((layers : Vec Layer) (x : Vec Float))
    (sum (fold (lam (step : Tuple (Vec Float) Layer)
                 (let ((h layer) step) (map (lam (y : Float) (* (.gain layer) (tanh y))) (mul (.weight layer) h))))
               x layers)))
  (def step (Tuple Layer Integer Bool) ((layer : Layer) (n : Integer) (flips : Bool))
    (tuple (Layer (.weight layer) (if flips (neg (.gain layer)) (.gain layer))) (div n 2) (not flips)))""")
LAYERS = [{"weight": W, "gain": jnp.float32(2)}, {"weight": W[:1, :2], "gain": jnp.float32(3)}]


def plain_layer(w, x):
    return jnp.tanh(w @ x)


def plain_network(layers, x):
    for layer in layers:
        x = layer["gain"] * jnp.tanh(layer["weight"] @ x)
    return x.sum()


class JaxTest(PackageTest):
    def assert_close(self, found, expected, tolerance=1e-5):
        self.assertEqual(jax.tree.structure(found), jax.tree.structure(expected))
        for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected)):
            self.assertIsInstance(a, jax.Array)
            self.assertEqual((a.shape, a.dtype), (b.shape, b.dtype))
            np.testing.assert_allclose(np.asarray(a, float), np.asarray(b, float), rtol=tolerance, atol=tolerance)

    def assert_agree(self, use, ours=m.layer, plain=plain_layer):
        self.assert_close(use(ours), use(plain))


class Transformations(JaxTest):
    def test_values_and_first_derivatives(self):
        self.assert_agree(lambda f: (f(W, X), jax.jit(f)(W, X)))
        self.assert_agree(lambda f: jax.jit(jax.value_and_grad(lambda x: f(W, x).sum()))(X))
        self.assert_agree(lambda f: jax.jvp(lambda x: f(W, x), [X], [X * X]))

    def test_higher_derivatives_in_any_order(self):
        def use(f):
            def along(t):
                return f(W, X * t).sum()

            def forward(g):
                return lambda t: jax.jvp(g, [t], [1.0])[1]

            orders = forward(jax.grad(along)), jax.grad(forward(along)), jax.grad(jax.grad(jax.grad(along)))
            return jax.jit(lambda t: [order(t) for order in orders])(0.7)

        self.assert_agree(use)

    def test_scan_and_checkpoint(self):
        def use(f):
            def loss(x):
                return jax.lax.scan(jax.checkpoint(lambda h, row: (h + f(W, h * row).sum(), None)), x, XS)[0].sum()

            return jax.grad(loss)(X)

        self.assert_agree(use)

    def test_vmap_on_any_axis_and_around_or_inside_grad(self):
        self.assert_agree(lambda f: jax.vmap(f, (None, 1), 1)(W, XS.T))
        self.assert_agree(lambda f: jax.vmap(jax.vmap(f, (None, 0)), (2, None))(W[..., None] * X, XS))
        self.assert_agree(lambda f: jax.vmap(f, (None, 0))(W, XS[:0]))
        self.assert_agree(lambda f: jax.grad(lambda xs: jax.vmap(f, (None, 0))(W, xs).sum())(XS))
        self.assert_agree(lambda f: jax.jit(jax.hessian(lambda x: f(W, x).sum()))(X))

    def test_a_derivative_is_linear_in_its_tangent(self):
        def use(f):
            _, pull = jax.vjp(lambda x: f(W, x), X)
            return jax.linear_transpose(pull, X[:2])((X,))

        self.assert_agree(use)

    def test_a_compiled_batch_is_one_call_with_no_python(self):
        text = jax.jit(jax.vmap(m.layer, (None, 0))).lower(W, XS).as_text()
        self.assertEqual((text.count("custom_call"), text.count("@ksc_call"), "while" in text), (1, 1, False))

    def test_elementwise_functions(self):
        def use(f):
            return f(W, X), jax.vmap(jax.grad(lambda beta: f(W, beta).sum()))(X)

        self.assert_agree(use, swish, lambda x, beta: x * jax.nn.sigmoid(beta * x))
        self.assert_close(jax.vmap(relu3, 1, 1)(W), jnp.maximum(W, 0) ** 3 / 3)

    def test_an_unused_result_adds_nothing(self):
        self.assert_close(jax.grad(lambda x: m.roots(x)[0].sum())(jnp.array([0.0, 2.0])), jnp.array([0.0, 4.0]))

    def test_the_reverse_pass_reads_what_the_forward_pass_keeps(self):
        dense = ksc.load(Path(__file__).with_name("layers.ks")).dense

        def gradient(f):
            return jax.grad(lambda w, x: f(x, w, X[:2]).sum())

        def plain(x, w, bias):
            return jnp.tanh(x @ w.T + bias)

        (kept,) = {each.shape for each in jax.tree.leaves(jax.vjp(lambda w: dense(XS, w, X[:2]), W)[1])} - {
            each.shape for each in (XS, W, X[:2])
        }
        self.assertEqual(kept, (4, 2))
        self.assert_agree(lambda f: gradient(f)(W, XS), dense, plain)
        self.assert_agree(lambda f: jax.vmap(gradient(f), (None, 0))(W, jnp.stack([XS, -XS])), dense, plain)

    def test_a_loss_keeps_its_gradient(self):
        energy, xs = ksc.load(Path(__file__).with_name("layers.ks")).energy, jnp.tile(XS, (10, 1))
        layers = [(W, X[:2]), (W[:1, :2], X[:1])]

        def plain(x, layers):
            for w, bias in layers:
                x = jnp.tanh(x @ w.T + bias)
            return jnp.square(x).sum()

        saved = jax.tree.leaves(jax.vjp(lambda layers: energy(xs, layers), layers)[1])
        self.assertEqual([each.shape for each in saved].count((1, 2)), 2)
        self.assert_agree(lambda f: jax.value_and_grad(lambda each: 3 * f(xs, each))(layers), energy, plain)

        def mixed(f):
            return jax.grad(lambda x: jax.value_and_grad(f, 1)(x, layers)[0])(xs)

        self.assert_agree(mixed, energy, plain)

    def test_shard_map(self):
        mesh = jax.make_mesh((2,), ("rows",), (jax.sharding.AxisType.Auto,))

        def use(f):
            each = jax.shard_map(
                lambda x, xs: f(W, x * xs[0]), mesh=mesh, in_specs=(jax.P(), jax.P("rows")), out_specs=jax.P("rows")
            )
            return jax.jit(jax.grad(lambda x: each(x, XS[:2]).sum()))(X)

        self.assert_agree(use)


class Types(JaxTest):
    def test_records_integers_and_bools(self):
        expected = ksc.record("Layer", {"weight": W, "gain": jnp.float32(-2)}), jnp.int32(3), jnp.array(False)
        self.assert_close(models.step(LAYERS[0], 7, True), expected)
        self.assert_close(jax.jit(models.step)(LAYERS[0], 7, True), expected)
        self.assert_close(models.step(LAYERS[0], -(2**32), True)[1], jnp.int32(-(2**31)))
        layer, halves, _ = jax.vmap(models.step, (None, 0, 0))(LAYERS[0], jnp.array([4, 9]), jnp.array([True, False]))
        self.assert_close((layer.gain, halves), (jnp.array([-2.0, 2.0]), jnp.array([2, 4])))

    def test_a_ragged_list_of_records(self):
        def use(f):
            return jax.jit(jax.vmap(jax.value_and_grad(f), (None, 0)))(LAYERS, XS)

        self.assert_agree(use, models.network, plain_network)

    def test_a_batch_of_one_row_of_a_ragged_list(self):
        found = jax.jit(jax.vmap(lambda x: m.squared_rows([x, X[:2]])))(XS)
        self.assert_close(found, [XS**2, jnp.tile(X[:2] ** 2, (4, 1))])

    def test_every_width_of_float(self):
        expected = 0.1 * X * jnp.sin(X)
        for dtype in jnp.bfloat16, jnp.float16:
            self.assert_close(m.waves(0.1, X.astype(dtype), X.astype(dtype)), expected.astype(dtype), 1e-2)
        with jax.enable_x64():
            wide = np.array([0.1, 0.7])
            self.assert_close(jax.jit(m.waves)(3, wide, wide), jnp.asarray(3 * wide * np.sin(wide)), 1e-14)
            self.assert_close(jax.jit(m.waves)(0.1, X.astype("float32"), X.astype("float32")), expected)
        with self.assert_fails("`x` has dtype float16, but `w` has float32"):
            m.waves(1.0, X, X.astype(jnp.float16))

    def test_subnormal_numbers_are_kept(self):
        tiny = np.array([1e-40], np.float32)
        found = jax.jit(m.waves)(1.0, tiny, jnp.array([np.pi / 2]))
        self.assertEqual(np.asarray(found).tobytes(), tiny.tobytes())


class Errors(JaxTest):
    def test_a_run_time_error_names_its_line(self):
        with self.assertRaisesRegex(jax.errors.JaxRuntimeError, r"(?s)library.ks:9:.*index 5.*`table` of shape \(3,\)"):
            jax.jit(m.energy)(X, jnp.array([0, 5])).block_until_ready()
        with self.assert_fails("`keys`", "jax_enable_x64"):
            m.energy(X, np.array([2**32]))

    def test_sizes_that_a_trace_cannot_know(self):
        self.assert_close(jax.jit(m.ramp, static_argnames="n")(2, X), jnp.array([0, 1.5, 3]))
        with self.assert_fails("depends on `n`, which is traced", "static_argnums"):
            jax.jit(m.ramp)(2, X)
        with self.assert_fails("`result` of `counted`", "depends on the data"):
            jax.jit(m.counted)(X + 2)
        self.assert_close(m.counted(X + 2), jnp.ones(2))

    def test_sizes_that_pass_through_loops_branches_and_libraries(self):
        module = ksc.compile("""
          (import "linalg.ks")
          (def swapped (Vec Float) ((n : Integer) (u : Vec Float) (v : Vec Float))
            (get$1$2 (iterate n (lam ((a b) i) (tuple b (set 0 (sum b) a))) (tuple u v))))
          (def either (Vec Float) ((u : Vec Float) (v : Vec Float)) (if (< (sum u) 0.0) u v))
          (def solved (Tuple (Tensor 2 Float) (Vec Float)) ((a : Tensor 2 Float) (b : Vec Float))
            (tuple (cholesky a) (solve a b)))""")
        self.assertEqual(jax.eval_shape(module.swapped, 3, X, X).shape, (3,))
        self.assertEqual(jax.eval_shape(module.either, X, X).shape, (3,))
        self.assertEqual([each.shape for each in jax.eval_shape(module.solved, XS[:3], X)], [(3, 3), (3,)])
        with self.assert_fails("depends on the data"):
            jax.eval_shape(module.swapped, 3, X, X[:2])
        with self.assert_fails("depends on the data"):
            jax.eval_shape(module.either, X, X[:2])

    def test_debug_nans(self):
        self.assertTrue(jnp.isnan(m.roots(X)[1][0][1]))
        with ksc.debug_nans(), self.assertRaisesRegex(jax.errors.JaxRuntimeError, "library.ks:12:.*NaN"):
            jax.block_until_ready(m.roots(X))


class Manual(JaxTest):
    def test_its_listings(self):
        page = Path(__file__).resolve().parents[2] / "docs/jax.md"
        listings = "\n".join(re.findall(r"^```pycon\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL))
        test = doctest.DocTestParser().get_doctest(listings, {"__name__": "manual"}, page.name, str(page), 0)
        failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
        self.assertEqual((failed, attempted > 0), (0, True))
