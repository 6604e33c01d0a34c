"""Small sizes of examples/models against PyTorch, on the back end that $KSC_BACKEND names.

Each function costs a compilation, so every test of a model calls the same two.
"""

import itertools
import json
import os
import unittest

import numpy
import torch
from harness import ROOT, KscTest
from torch.nn import functional

from bench.driver.check import check_arrays
from bench.driver.errors import BenchError
from bench.models import torch_models

BACKEND = os.environ.get("KSC_BACKEND", "cpp")
MODELS = ROOT / "examples/models"
STEPS = 6
RATE = 0.01


def random(*sizes):
    return (torch.rand(sizes) * 2 - 1).requires_grad_()


def linear(inputs, outputs):
    return [(random(outputs, inputs) / inputs**0.5).detach().requires_grad_(), random(outputs)]


def norm(width):
    return [random(width), random(width)]


def blocks(depth, width):
    hidden = 4 * width
    return [
        [
            norm(width),
            linear(width, 3 * width),
            linear(width, width),
            norm(width),
            linear(width, hidden),
            linear(hidden, width),
        ]
        for _ in range(depth)
    ]


def leaves(tree, like=None):
    """The tensors of a tree of lists, or those of a result that is nested `like` it."""
    like = tree if like is None else like
    if isinstance(like, list):
        return [leaf for part, shape in zip(tree, like, strict=True) for leaf in leaves(part, shape)]
    return [tree]


def by_part(pairs):
    return [pair[k] for k in range(2) for pair in pairs]


def numbers(tensors):
    return [tensor.detach() for tensor in tensors]


class ModelTest(KscTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)

    def call(self, file, name, *arguments, options=()):
        texts = (json.dumps(argument, default=torch.Tensor.tolist) for argument in arguments)
        paths = [self.write(f"{k}.json", text) for k, text in enumerate(texts)]
        return json.loads(self.ksc("call", MODELS / file, name, *paths, *options, "--backend", BACKEND).stdout)

    def value_and_grad(self, file, loss, net, data):
        value, slopes = self.call(file, f"[value_and_grad {loss}]", net, *data, options=["--wrt", "net"])
        return value, [numpy.array(slope) for slope in leaves(slopes, net)]

    def assert_matches(self, actual, expected):
        check_arrays("ksc", actual, "PyTorch", numbers(expected))

    def assert_gradient_matches(self, file, loss, net, data, reference):
        value, slopes = self.value_and_grad(file, loss, net, data)
        expected = reference(*data)
        self.assert_matches([value, *slopes], [expected, *torch.autograd.grad(expected, leaves(net))])

    def assert_trains_alike(self, file, loss, net, batches, reference):
        """ksc's gradient and adam.ks, against PyTorch's gradient and its Adam, from the same weights."""
        weights = leaves(net)
        start = torch.nn.utils.parameters_to_vector(weights).detach()
        state, ours = [start, 0 * start, 0 * start], []
        for step, data in enumerate(batches, 1):
            value, slopes = self.value_and_grad(file, loss, net, data)
            ours.append(value)
            gradient = [number for slope in slopes for number in slope.flat]
            state = self.call("adam.ks", "update", state, gradient, step, RATE)
            torch.nn.utils.vector_to_parameters(torch.tensor(state[0]), weights)

        torch.nn.utils.vector_to_parameters(start, weights)
        adam, theirs = torch.optim.Adam(weights, RATE), []
        for data in batches:
            adam.zero_grad()
            theirs.append(reference(*data))
            theirs[-1].backward()
            adam.step()
        self.assert_matches(ours, theirs)
        self.assertLess(ours[-1], 0.9 * ours[0])


class Fitting(ModelTest):
    def check(self, file, suffix, predict, make_net, flatten):
        # Layers that differ in size are ragged, and take other code than those that do not.
        for widths, samples in (([1, 11, 18, 1], 37), ([1, 1, 1], 3)):
            with self.subTest(widths):
                net = make_net(list(itertools.pairwise(widths)))
                xs = torch.linspace(-1, 1, samples)
                data = xs, xs * xs

                def reference(xs, ys, net=net):
                    return functional.mse_loss(predict(flatten(net), xs), ys)

                self.assert_matches([self.call(file, f"predict{suffix}", net, xs)], [predict(flatten(net), xs)])
                self.assert_gradient_matches(file, f"loss{suffix}", net, data, reference)
                if samples > 3:
                    self.assert_trains_alike(file, f"loss{suffix}", net, [data] * STEPS, reference)

    def test_mlp(self):
        def make_net(layers):
            return [[linear(*sizes) for sizes in layers[:-1]], linear(*layers[-1])]

        self.check("mlp.ks", "", torch_models.mlp, make_net, lambda net: by_part(net[0]) + net[1])

    def test_kan(self):
        self.check("kan.ks", "", torch_models.kan, lambda layers: [random(o, i, 10) for i, o in layers], list)

    def test_kan_with_base(self):
        def make_net(layers):
            return [[random(o, i, 10), random(o, i)] for i, o in layers]

        self.check("kan.ks", "_with_base", torch_models.kan_with_base, make_net, by_part)


class Transformers(ModelTest):
    WIDTH = 18
    HEADS = 2

    def test_gpt(self):
        vocabulary, context, width = 7, 10, self.WIDTH
        net = [
            random(vocabulary, width),
            random(context, width),
            blocks(2, width),
            norm(width),
            linear(width, vocabulary),
        ]

        def reference(heads, batch):
            return torch_models.gpt_loss(leaves(net), heads, batch)

        for length in (1, context):
            tokens = torch.randint(vocabulary, (length,))
            logits = self.call("gpt.ks", "logits", net, self.HEADS, tokens)
            self.assert_matches([logits], torch_models.gpt(leaves(net), self.HEADS, tokens[None]))
        batch = torch.randint(vocabulary, (3, context + 1))
        self.assert_gradient_matches("gpt.ks", "loss", net, [self.HEADS, batch], reference)

        text = torch.arange(100) % vocabulary
        batches = [[self.HEADS, text[step:].unfold(0, context + 1, 3)[:2]] for step in range(STEPS)]
        self.assert_trains_alike("gpt.ks", "loss", net, batches, reference)

    def test_vit(self):
        classes, width = 5, self.WIDTH
        filters = [random(width, 3, 2, 2), random(width)]
        net = [filters, random(width), random(1 + 3 * 4, width), blocks(2, width), norm(width), linear(width, classes)]
        images, labels = random(2, 3, 6, 8).detach(), torch.tensor([4, 1])

        def reference(heads, images, labels):
            return functional.cross_entropy(torch_models.vit(leaves(net), heads, images), labels)

        logits = self.call("vit.ks", "classify", net, self.HEADS, images)
        self.assert_matches([logits], [torch_models.vit(leaves(net), self.HEADS, images)])
        self.assert_gradient_matches("vit.ks", "loss", net, [self.HEADS, images, labels], reference)


class TheCheckItself(unittest.TestCase):
    def test_it_refuses_what_is_wrong(self):
        expected = [[100.0, 1.0], 1.0]
        check_arrays("ksc", [[100.0, 1.009], 1.00009], "PyTorch", expected)
        for wrong in ([[100, 1.02], 1], [[100, 1], 1.0002], [[100, numpy.nan], 1], [[100, 1]], [[[100, 1]], 1]):
            with self.subTest(wrong), self.assertRaises(BenchError):
                check_arrays("ksc", wrong, "PyTorch", expected)


if __name__ == "__main__":
    unittest.main()
