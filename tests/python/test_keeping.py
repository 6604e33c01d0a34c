"""What a forward pass keeps for its reverse pass."""

import contextlib
import os
import weakref
from pathlib import Path
from unittest import mock

import torch
from shared import PackageTest
from test_autograd import leaves
from torch.autograd import gradcheck, gradgradcheck
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import ksc
from ksc._split import Situation

LAYERS = Path(__file__).with_name("layers.ks")
m = ksc.load(LAYERS)


def dense(x, weight, bias):
    return torch.tanh(x @ weight.T + bias)


def layer():
    return leaves((5, 3), (4, 3), 4)


def gradients(function, arguments):
    return torch.autograd.grad(function(*arguments).sin().sum(), [each for each in arguments if each.requires_grad])


@contextlib.contextmanager
def watch(change=lambda tensor: tensor):
    """Lists the saved tensors that need no gradient, which are those kept if all the arguments need one."""
    kept = []

    def pack(tensor):
        if tensor.requires_grad:
            return tensor
        kept.append(tensor)
        return change(tensor)

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda same: same):
        yield kept


def kept_shapes(function, *arguments):
    with watch() as kept:
        function(*arguments)
    return [tuple(tensor.shape) for tensor in kept]


def shapes(*sizes):
    """Arguments for which nothing is compiled."""
    return [torch.empty(size, device="meta", requires_grad=True) for size in sizes]


class Choice(PackageTest):
    def test_a_product_is_kept_if_a_slope_reads_it(self):
        arguments = shapes((512, 64), (256, 64), 256)
        self.assertEqual(kept_shapes(m.dense, *arguments), [(512, 256)])
        self.assertEqual(kept_shapes(m.affine, *arguments), [])

    def test_checkpoints_and_prints_keep_nothing(self):
        for function in (m.thrifty, m.loud, ksc.load(LAYERS, checkpoint="recompute").dense):
            self.assertEqual(kept_shapes(function, *shapes((512, 64), (256, 64), 256)), [])

    def test_attention_keeps_no_square(self):
        for length in (128, 1024, 8192):
            self.assertEqual(kept_shapes(m.heads, *shapes(*[(4, length, 64)] * 3), True), [])
        for queries, keys in [(1024, 1024), (8192, 8192), (2048, 4096)]:
            kept = kept_shapes(m.plain_attention, *shapes((queries, 64), (keys, 64), (keys, 64)))
            self.assertEqual(kept, [(queries,), (queries, 64)])


class Products(PackageTest):
    def products_in(self, operator):
        """ksc lists the IR, and then finds no C++ compiler."""
        with mock.patch.dict(os.environ, CXX="false"), self.assertRaises(ksc.Error) as caught:
            operator.program.ask(*operator.request, "--library=unused.so", "--dump=sink")
        return str(caught.exception).count("contract")

    def test_a_layer_takes_three_products(self):
        cases = [(m.dense, [(64, 32), (48, 32), (48,)], 1), (m.by_rows, [(64, 32), (32, 48)], 1)]
        cases += [(m.twice, [(64, 32), (32, 32), (32,)], 2), (m.deep, [(64, 32), (3, 32, 32), (3, 32)], 1)]
        for function, extents, layers in cases:
            with self.subTest(function):
                varies = (True,) * function._operator.parameter_count
                forward = function._operator.for_recording(Situation(32, varies, tuple(extents)))
                self.assertEqual(self.products_in(forward), layers)
                self.assertEqual(self.products_in(forward.reverse(varies, (True,))), 2 * layers)

    def test_layers_of_several_widths_are_products_in_both_passes(self):
        varies = True, True
        forward = m.each_deep._operator.for_recording(Situation(32, varies, ((64, 32), (3, 48, 48)), stacks=(1,)))
        self.assertEqual([self.products_in(each) for each in (forward, forward.reverse(varies, (True,)))], [1, 2])


class KeptGradients(PackageTest):
    X = torch.linspace(-1, 1, 120, dtype=torch.float64).reshape(40, 3)

    def energy(self, *parts, function=m.energy):
        return function(self.X, [parts[:2], parts[2:]])

    def twin(self, *parts):
        return dense(dense(self.X, *parts[:2]), *parts[2:]).square().sum()

    def test_a_loss_keeps_its_gradient_unless_the_batch_is_small(self):
        layers = tuple(shapes((1, 256, 64), (1, 256)))
        for batch, is_kept in (512, True), (8, False):
            kept = kept_shapes(m.energy, torch.empty(batch, 64, device="meta"), layers)
            self.assertEqual((1, 256, 64) in kept, is_kept)

    def test_it_is_scaled_by_the_adjoint_and_differentiated_again(self):
        parts = leaves((4, 3), 4, (2, 4), 2)
        for _ in range(2):  # The second call takes the shortcut.
            self.assertIn((2, 4), kept_shapes(self.energy, *parts))
            assert_close(gradients(self.energy, parts), gradients(self.twin, parts))
            some = parts[0].detach(), *parts[1:]
            assert_close(gradients(self.energy, some), gradients(self.twin, some))
        self.assertTrue(gradgradcheck(self.energy, parts))

    def test_a_rule_sees_the_adjoint_itself(self):
        parts = leaves((4, 3), 4, (2, 4), 2)
        found = torch.autograd.grad(5 * self.energy(*parts, function=m.clipped_energy), parts)
        assert_close(found, torch.autograd.grad(2 * self.twin(*parts), parts))


class Gradients(PackageTest):
    def test_the_reverse_pass_reads_the_kept_product(self):
        x, weight, bias = arguments = layer()
        for _ in range(2):  # The second call takes the shortcut.
            with watch(torch.zeros_like) as kept:
                y = m.dense(*arguments)
            assert_close(kept, [x.detach() @ weight.detach().T])
            assert_close(torch.autograd.grad(y.sum(), arguments)[2], 5 / bias.cosh() ** 2)
        with watch(lambda tensor: tensor[1:]):
            y = m.dense(*arguments)
        with self.assert_fails("sizes do not match"):
            y.sum().backward()

    def test_both_modes_to_the_second_order(self):
        self.assertTrue(gradcheck(m.dense, layer(), check_forward_ad=True, check_batched_grad=True))
        self.assertTrue(gradgradcheck(m.dense, layer(), check_fwd_over_rev=True))

    def test_some_arguments_and_some_results(self):
        x, weight, bias = layer()
        arguments = x.detach(), weight, bias.detach()
        assert_close(gradients(m.dense, arguments), gradients(dense, arguments))
        arguments = torch.zeros(2048, 3, dtype=x.dtype, requires_grad=True), weight, bias
        self.assertEqual(kept_shapes(m.two, *arguments), [(2048, 4), (2048,)])
        assert_close(gradients(lambda *each: m.two(*each)[0], arguments), gradients(dense, arguments))

    def test_layers_of_several_widths(self):
        def twin(x, *parts):
            return dense(dense(x, *parts[:2]), *parts[2:])

        def deep(x, *parts):
            return m.deep(x, [parts[:2], parts[2:]])

        arguments = leaves((5, 3), (4, 3), 4, (2, 4), 2)
        self.assertEqual(kept_shapes(deep, *arguments), [(5, 4), (5, 2)])
        assert_close(gradients(deep, arguments), gradients(twin, arguments))

    def test_what_is_kept_lasts_as_long_as_the_graph(self):
        arguments = layer()
        with watch() as kept:
            total = m.dense(*arguments).sum()
            with torch.no_grad():
                m.dense(*arguments)
        (product,) = map(weakref.ref, kept)
        kept.clear()
        first = torch.autograd.grad(total, arguments, retain_graph=True)
        self.assertIsNotNone(product())
        assert_close(torch.autograd.grad(total, arguments), first)
        self.assertIsNone(product())

    def test_checkpointing_and_transforms(self):
        arguments = layer()
        expected = gradients(dense, arguments)
        assert_close(gradients(lambda *each: checkpoint(m.dense, *each, use_reentrant=False), arguments), expected)
        assert_close(torch.func.grad(lambda *each: m.dense(*each).sin().sum(), (0, 1, 2))(*arguments), expected)

    def test_a_traced_graph_keeps_it_too(self):
        arguments = layer()
        expected = gradients(dense, arguments)
        for dynamic in (False, True):
            torch.compiler.reset()
            compiled = torch.compile(lambda *each: m.dense(*each), backend="aot_eager", fullgraph=True, dynamic=dynamic)
            self.assertIn((5, 4), kept_shapes(compiled, *arguments))
            assert_close(gradients(compiled, arguments), expected)
        self.assertTrue(gradgradcheck(make_fx(lambda *each: m.dense(*each))(*arguments), arguments))

    def test_what_is_kept_of_narrow_floats_is_wide(self):
        arguments = [each.detach().bfloat16().requires_grad_() for each in layer()]
        compiled = torch.compile(lambda *each: m.dense(*each), backend="aot_eager", fullgraph=True)
        for function in (m.dense, compiled):
            with watch() as kept:
                y = function(*arguments)
            self.assertIn(torch.float32, [tensor.dtype for tensor in kept])
            wide = [each.float() for each in arguments]
            assert_close(torch.autograd.grad(y.sum(), arguments), torch.autograd.grad(dense(*wide).sum(), arguments))
