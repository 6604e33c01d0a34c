"""Derivatives through PyTorch's autograd."""

import torch
from shared import PackageTest, m, relu3, swish
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close

import ksc


def leaves(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True) for shape in shapes]


class Autograd(PackageTest):
    def test_both_modes_to_the_second_order(self):
        for function, arguments in [(relu3, leaves((2, 4))), (m.layer, leaves((2, 3), 3))]:
            with self.subTest(function):
                self.assertTrue(gradcheck(function, arguments, check_forward_ad=True, check_batched_grad=True))
                self.assertTrue(gradgradcheck(function, arguments))
        self.assertTrue(gradgradcheck(relu3, leaves(5), check_fwd_over_rev=True))

    def test_a_repeated_call_is_still_checked_and_differentiable(self):
        w, x = leaves((2, 3), 3)
        for _ in range(2):
            (slope,) = torch.autograd.grad(m.layer(w.detach(), x).sum(), x)
            assert_close(slope, torch.autograd.grad((w @ x).tanh().sum(), x)[0])
            for wrong, message in [(x.float(), "`x` has dtype"), (w, "`x` has rank 2"), (x[1:], "`x` of shape (2,)")]:
                with self.assert_fails(message):
                    m.layer(w, wrong)

    def test_scalars_and_broadcasting(self):
        self.assertTrue(gradcheck(m.waves, leaves((), 3, 3)))
        for beta in ((), (2, 1)):
            self.assertTrue(gradcheck(swish, leaves(3, beta)))

    def test_a_derivative_is_differentiable(self):
        keys = torch.tensor([2, 0, 2])
        self.assertTrue(gradcheck(lambda table: m["[grad energy]"](table, keys)[0], leaves(3)))

    def test_ragged_tensors(self):
        for rows in (leaves(2, 3), leaves(2, 2)):
            self.assertTrue(gradcheck(lambda *rows: torch.cat(list(m.squared_rows(rows))), rows, check_forward_ad=True))

    def test_an_unused_result_adds_nothing_though_its_slope_is_infinite(self):
        x = torch.tensor([0.0, 3.0], dtype=torch.float64, requires_grad=True)
        squares, (_, largest) = m.roots(x)
        squares.sum().backward()
        self.assertEqual((x.grad.tolist(), largest.item(), largest.requires_grad), ([0, 6], 1, False))

    def test_hand_written_rules_hold(self):
        rules = ksc.compile("""
            (def f Float (x : Float) x)
            (def [rev f] Float ((x : Float) (d : Float)) (mul d 7.0))
            (def [fwd f] Float ((x : Float) (d : Float)) (mul d 9.0))""")
        (x,) = leaves(())
        self.assertEqual(torch.autograd.grad(rules.f(x), x)[0], 7)
        with forward_ad.dual_level():
            self.assertEqual(forward_ad.unpack_dual(rules.f(forward_ad.make_dual(x, torch.ones_like(x)))).tangent, 9)

    def test_a_small_call_saves_only_its_inputs(self):
        w, x = leaves((2, 3), 3)
        saved = []
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor) or tensor, lambda same: same):
            m.layer(w, x)
        self.assertEqual([tensor.data_ptr() for tensor in saved], [w.data_ptr(), x.data_ptr()])

    def test_changes_in_place(self):
        (leaf,) = leaves((2, 2))
        (slope,) = torch.autograd.grad(relu3(leaf).sum(), leaf)
        assert_close(torch.autograd.grad(relu3(leaf).mul_(2).sum(), leaf)[0], 2 * slope)
        x = leaf.clone()
        y = relu3(x)
        x.add_(1)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            y.sum().backward()

    def test_requires_grad_picks_what_is_differentiated(self):
        (x,) = leaves(3)
        self.assertFalse(relu3(x.detach()).requires_grad)
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                self.assertFalse(relu3(x).requires_grad)
        w = torch.ones(3, dtype=torch.float64)
        m.waves(2, w, x).sum().backward()
        assert_close(x.grad, 2 * x.detach().cos())
        self.assertIsNone(w.grad)
