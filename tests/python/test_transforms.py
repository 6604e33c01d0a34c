"""torch.func and torch.compile. KSC_TORCH_BACKEND=inductor runs the default back end, which takes much longer."""

import os
from unittest import mock

import torch
from shared import PackageTest, m, relu3, swish
from torch.func import grad, hessian, jacfwd, vmap
from torch.testing import assert_close

import ksc
from ksc._operator import Operator

X = torch.linspace(-1, 2, 6, dtype=torch.float64)
W = X.view(2, 3)


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, backend=os.environ.get("KSC_TORCH_BACKEND", "aot_eager"), **options)


def plain_layer(w, x):
    return (w @ x).tanh()


class Func(PackageTest):
    def test_vmap_of_an_elementwise_function(self):
        assert_close(vmap(relu3, in_dims=1, out_dims=1)(W), relu3(W))
        assert_close(vmap(swish, in_dims=(None, 0))(W, X), swish(W, X[:, None, None]))
        assert_close(vmap(grad(relu3))(X), X.clamp(0, 1) ** 2)

    def test_vmap_of_any_function(self):
        def per_sample(layer):
            return vmap(grad(lambda w, x: layer(w, x).sum(), argnums=(0, 1)), in_dims=(None, 1))(W, W.t())

        assert_close(per_sample(m.layer), per_sample(plain_layer))
        with self.assert_fails("same sizes across the batch"):
            vmap(m.counted)(torch.tensor([[1.0, 0.0], [2.0, 0.0]], dtype=torch.float64))

    def test_vmap_is_one_call_however_it_is_nested(self):
        def nested(layer):
            return vmap(vmap(layer, in_dims=(None, 0)), in_dims=(2, None), out_dims=1)(W[..., None] * X, W)

        with mock.patch.object(Operator, "run", autospec=True, side_effect=Operator.run) as run:
            assert_close(nested(m.layer), nested(plain_layer))
        self.assertEqual(run.call_count, 1)

    def test_the_gradient_of_a_batch(self):
        def gradient(layer, rows):
            w = W.clone().requires_grad_()
            result = vmap(layer, in_dims=(None, 0))(w, rows)
            return result, torch.autograd.grad(result.sum(), w)

        for rows in W, W[:0]:
            assert_close(gradient(m.layer, rows), gradient(plain_layer, rows))

    def test_vmap_with_ragged_rows(self):
        def squares(x):
            return m.squared_rows([x, X[:2]])

        assert_close(vmap(squares)(W), [W**2, (X[:2] ** 2).expand(2, 2)])
        gradients = vmap(grad(lambda rows: m.ragged_total(rows) ** 2), in_dims=([0, None],))([W, X[:2]])
        slopes = 2 * (W.sum(1, keepdim=True) + X[:2].sum())
        assert_close(gradients, [slopes.expand(2, 3), slopes.expand(2, 2)])

    def test_second_derivatives_in_any_mode(self):
        expected = torch.diag(2 * X * (X > 0) * (X < 1))
        assert_close(hessian(lambda x: relu3(x).sum())(X), expected)
        assert_close(jacfwd(jacfwd(lambda x: relu3(x).sum()))(X), expected)


class Compile(PackageTest):
    def test_values_and_gradients(self):
        def model(w, x):
            return swish(m.layer(w, relu3(x * 2)), beta=2.0).sum() + m["energy"](x, torch.tensor([1]))

        def run(function):
            w, x = W.clone().requires_grad_(), X[2:5].clone().requires_grad_()
            loss = function(w, x)
            return loss, torch.autograd.grad(loss, (w, x))

        assert_close(run(compiled(model)), run(model))

    def test_sizes_stay_symbolic(self):
        def model(n, x):
            ramp = m.ramp(n, x)
            squares, (_, largest) = m.roots(ramp)
            return squares + torch.ones(n + len(x) // 2), largest

        function = compiled(model, dynamic=True)
        assert_close(function(3, X), model(3, X))
        with torch._dynamo.config.patch(error_on_recompile=True):
            assert_close(function(5, X[2:].clone()), model(5, X[2:]))

    def test_a_size_that_depends_on_the_data(self):
        function = compiled(lambda x: m.counted(x).sum())
        with torch._dynamo.config.patch(
            capture_dynamic_output_shape_ops=True
        ):  # As `fullgraph` does in later versions.
            sums = [function(torch.tensor([count, 2], dtype=torch.float64)).item() for count in (3, 5)]
        self.assertEqual(sums, [6, 10])

    def test_a_call_that_breaks_the_graph(self):
        function = torch.compile(lambda x: m.counted(x * 1) * 2, backend="aot_eager")
        x = torch.tensor([3.0, 2.0], dtype=torch.float64)
        assert_close(function(x), m.counted(x) * 2)

    def test_a_numpy_argument_that_changes_before_backward(self):
        w, x = W.clone().requires_grad_(), X[:3].numpy().copy()
        result = compiled(lambda w, x: m.layer(w, x))(w, x)
        x[0] = 10
        assert_close(torch.autograd.grad(result.sum(), w), torch.autograd.grad(plain_layer(w, X[:3]).sum(), w))

    def test_a_size_that_is_a_remainder(self):
        rest = ksc.compile("(def f (Vec Float) (v : Vec Float) (slice 0 (mod (size v) 3) v))").f
        self.assertEqual(rest(torch.ones(8, device="meta")).shape, (2,))

    def test_one_caller_of_several_functions(self):
        caller = compiled(lambda function, x: function(x))
        for function in (relu3, swish):
            assert_close(caller(function, X), function(X))

    def test_vmap_inside(self):
        assert_close(compiled(vmap(lambda x: relu3(x)))(W), relu3(W))
        assert_close(compiled(vmap(lambda x: m.layer(W, x)))(W), (W @ W.t()).tanh())
