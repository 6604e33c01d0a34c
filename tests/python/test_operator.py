"""A call as an operator of PyTorch's: under tracers, modes and subclasses, and in the graphs that tracers make."""

import numpy as np
import torch
from shared import PackageTest, m, relu3
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

import ksc

X = torch.linspace(-1, 2, 6, dtype=torch.float64)
W = X.view(2, 3)


def plain_relu3(x):
    return x.clamp(0, 1) ** 3 / 3 + (x - 1).clamp(min=0)


class Model(torch.nn.Module):
    def __init__(self, activation=relu3):
        super().__init__()
        self.activation = activation

    def forward(self, x):
        return x + self.activation(x).sin()


PLAIN = Model(plain_relu3)
TRACERS = {
    "export": lambda model, x: torch.export.export(model, (x,)).module(),
    "make_fx": lambda model, x: make_fx(model)(x),
    "symbolic": lambda model, x: make_fx(model, tracing_mode="symbolic")(x),
    "pre_dispatch": lambda model, x: make_fx(model, pre_dispatch=True)(x),
    "functionalized": lambda model, x: make_fx(torch.func.functionalize(model))(x),
}
if hasattr(torch.jit, "trace"):
    TRACERS["jit"] = lambda model, x: torch.jit.trace(model, (x,))


def gradient(function, x, **options):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(function(x).sum(), x, **options)[0]


def tangent(function, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, torch.ones_like(x)))).tangent


def operators_of(function, *arguments):
    targets = [node.target for node in make_fx(function)(*arguments).graph.nodes]
    return [target for target in targets if str(target).startswith("ksc.")]


class Graphs(PackageTest):
    def test_a_traced_call_keeps_both_derivatives(self):
        x = X + 0.1
        for name, trace in TRACERS.items():
            with self.subTest(name):
                traced = trace(Model(), X)
                assert_close(traced(x), PLAIN(x))
                assert_close(gradient(traced, x), gradient(PLAIN, x))
                assert_close(tangent(traced, x), tangent(PLAIN, x))

    def test_a_graph_can_be_transformed(self):
        traced = make_fx(Model())(X)
        assert_close(torch.vmap(traced)(W), PLAIN(W))
        assert_close(torch.func.functionalize(traced)(X), PLAIN(X))
        for transform in (torch.func.jacrev, torch.func.jacfwd, torch.func.hessian):
            assert_close(transform(traced)(X + 0.1), transform(PLAIN)(X + 0.1))

    def test_a_graph_takes_any_one_dtype(self):
        traced = make_fx(lambda w, x: m.layer(w, x))(W, X[:3])
        w, x = W.float(), X[:3].bfloat16()
        with torch.autocast("cpu"):
            assert_close(traced(w, x), m.layer(w, x.float()))
        with self.assert_fails("one dtype", "float32 and torch.bfloat16"):
            traced(w, x)

    def test_opcheck(self):
        keys = torch.tensor([2, 0])
        for function, arguments in [(relu3, [W]), (m.layer, [W, X[:3]]), (m.energy, [X, keys]), (m.roots, [X + 2])]:
            with self.subTest(function):
                (op,) = operators_of(lambda *arguments, function=function: function(*arguments), *arguments)
                torch.library.opcheck(op, [each.clone().requires_grad_(each.is_floating_point()) for each in arguments])
        _, reverse = operators_of(lambda x: gradient(relu3, x), W)
        torch.library.opcheck(reverse, [W.clone().requires_grad_(), W.clone().requires_grad_()])

    def test_more_tensors_than_a_schema_has_parameters(self):
        def model(x):
            return m.ragged_total([x[: k % 5] for k in range(70)])

        assert_close(make_fx(model)(X)(X + 1), model(X + 1))

    def test_programs_that_differ_in_an_import_or_an_option_have_other_operators(self):
        def name(imported, **options):
            state = ksc.compile("", **options).__getstate__()
            module = ksc.Module.__new__(ksc.Module)
            text = '(import "n.ks") (def f (Vec Float) (x : Float) (constVec (n) x))'
            module.__setstate__(state | {"text": text, "imports": [["n.ks", f"(def n Integer () {imported})"]]})
            return str(*operators_of(lambda x: module.f(x), X[0])).removesuffix(".default").rstrip("_")

        self.assertEqual(name(2), name(2))
        self.assertEqual(len({name(2), name(5), name(2, strict_float=True)}), 3)


class Calls(PackageTest):
    def test_checkpoint_whatever_the_layout_or_dtype(self):
        for x in (X, X[::2], X.bfloat16(), X):
            found = gradient(lambda x: checkpoint(Model(), x, use_reentrant=False), x)
            assert_close(found, gradient(Model(), x))

    def test_batched_gradients_are_differentiable(self):
        def penalty(model):
            return lambda x: torch.autograd.functional.jacobian(model, x, vectorize=True, create_graph=True)

        assert_close(gradient(penalty(Model()), X + 0.1), gradient(penalty(PLAIN), X + 0.1))

    def test_autocast_widens_mixed_floats(self):
        w, x = W.float().requires_grad_(), X[:3].bfloat16().requires_grad_()
        with torch.autocast("cpu"):
            mixed, narrow = m.layer(w, x), relu3(x)
        self.assertEqual((mixed.dtype, narrow.dtype), (torch.float32, torch.bfloat16))
        assert_close(
            torch.autograd.grad(mixed.sum(), (w, x)), torch.autograd.grad((w @ x.float()).tanh().sum(), (w, x))
        )

    def test_meta_tensors(self):
        w = torch.empty(4, 3, device="meta", requires_grad=True)
        y = m.layer(w, torch.empty(3, device="meta"))
        y.sum().backward()
        self.assertEqual([(each.device.type, each.shape) for each in (y, w.grad)], [("meta", (4,)), ("meta", (4, 3))])

    def test_functionalize(self):
        def model(x):
            return relu3(x.clone().add_(1)) + relu3(X)

        functional = torch.func.functionalize(model)
        assert_close(gradient(functional, X), gradient(model, X))
        assert_close(torch.vmap(functional)(torch.stack([X, -X])), torch.stack([model(X), model(-X)]))

    def test_subclasses_and_modes(self):
        class Tagged(torch.Tensor):
            pass

        self.assertIsInstance(relu3(X.as_subclass(Tagged)), Tagged)
        assert_close(gradient(lambda x: relu3(x.as_subclass(Tagged)), X).as_subclass(torch.Tensor), gradient(relu3, X))
        for mode in (FlopCounterMode(display=False), torch.device("cpu")):
            with mode:
                assert_close(gradient(relu3, X + 0.1), gradient(plain_relu3, X + 0.1))
        with torch.device("cpu"):
            assert_close(m.squared_rows([X, X[1:]]), [X**2, X[1:] ** 2])

    def test_an_array_may_change_before_backward(self):
        array = np.ones(6)
        x = X.clone().requires_grad_()
        y = m.waves(1, array, x)
        array[:] = 100
        assert_close(torch.autograd.grad(y.sum(), x)[0], X.cos())

    def test_a_mask_is_never_dropped(self):
        masked = np.ma.masked_less(X.numpy(), 0)
        for w in (masked, [1.0, np.ma.masked] * 3):
            with self.assert_fails("`w` is a masked array"):
                m.waves(1, w, X)
        with self.assert_fails("`m` is a masked array"):
            m.layer([masked], X)
