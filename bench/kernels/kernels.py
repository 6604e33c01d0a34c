"""The kernels: each one's program, its PyTorch twin, and its inputs for a GPU and for a CPU."""

import torch
from torch import Tensor
from torch.nn import functional as F

from bench.kernels.kernel import Kernel, indices, normal, uniform

TOLERANCES = {"float32": 1e-4, "bfloat16": 5e-2}


def rotary(x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * cosines[:, None] + torch.cat([-second, first], -1) * sines[:, None]


def graph(nodes: int, width: int) -> tuple[Tensor, ...]:
    counts = torch.randint(1, 32, (nodes,))
    starts = F.pad(counts.cumsum(0), (1, 0))
    edges = int(starts[-1])
    return normal(nodes, width), normal(edges), starts, indices(nodes, edges)


def graph_attention(features: Tensor, scores: Tensor, starts: Tensor, neighbours: Tensor) -> Tensor:
    nodes = len(starts) - 1
    owners = torch.repeat_interleave(starts.diff(), output_size=len(scores))
    top = scores.new_full((nodes,), -torch.inf).scatter_reduce(0, owners, scores.detach(), "amax")
    weights = (scores - top[owners]).exp()
    weights = weights / scores.new_zeros(nodes).index_add(0, owners, weights)[owners]
    return torch.zeros_like(features).index_add(0, owners, weights[:, None] * features[neighbours])


def recurrence(a: Tensor, b: Tensor) -> Tensor:
    """By doubling, which is the fastest plain form in PyTorch."""
    shift = 1
    while shift < a.shape[1]:
        b = b + a * F.pad(b[:, :-shift], (shift, 0))
        a = a * F.pad(a[:, :-shift], (shift, 0), value=1.0)
        shift *= 2
    return b


def pendulums(angles: Tensor, lengths: Tensor, steps: int) -> Tensor:
    speeds = torch.zeros_like(angles)
    for _ in range(steps):
        speeds = 0.999 * speeds - 0.01 * angles.sin() / lengths
        angles = angles + 0.01 * speeds
    return angles


def diffuse(u: Tensor, rate: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u = u + F.pad(rate[1:-1, 1:-1] * (around - 4 * u[1:-1, 1:-1]), (1, 1, 1, 1))
    return u


def softmax(name: str, gpu: tuple[int, ...], cpu: tuple[int, ...]) -> Kernel:
    return Kernel(name, "rows.ks", "softmaxes", lambda x: x.softmax(1), lambda r, c: [normal(r, c)], gpu, cpu)


KERNELS = [
    softmax("softmax", (16384, 4096), (1024, 1024)),
    softmax("softmax_short", (1 << 22, 16), (65536, 16)),
    softmax("softmax_long", (16, 1 << 22), (2, 1 << 19)),
    Kernel(
        "layer_norm",
        "rows.ks",
        "layer_norms",
        lambda x, g, b: F.layer_norm(x, g.shape, g, b),
        lambda r, c: [normal(r, c), normal(c), normal(c)],
        (65536, 1024),
        (1024, 1024),
    ),
    Kernel(
        "rms_norm",
        "rows.ks",
        "rms_norms",
        lambda x, g: F.rms_norm(x, g.shape, g, 1e-6),
        lambda r, c: [normal(r, c), normal(c)],
        (16384, 4096),
        (256, 4096),
    ),
    Kernel(
        "cross_entropy",
        "rows.ks",
        "mean_cross_entropy",
        F.cross_entropy,
        lambda r, c: [normal(r, c), indices(c, r)],
        (2048, 32000),
        (64, 32000),
    ),
    Kernel(
        "swiglu",
        "rows.ks",
        "swiglu",
        lambda g, u: F.silu(g) * u,
        lambda r, c: [normal(r, c), normal(r, c)],
        (4096, 11008),
        (128, 11008),
    ),
    Kernel(
        "bias_gelu",
        "rows.ks",
        "bias_gelu",
        lambda x, b: F.gelu(x + b),
        lambda r, c: [normal(r, c), normal(c)],
        (16384, 4096),
        (256, 4096),
    ),
    Kernel(
        "rotary",
        "rows.ks",
        "rotary",
        rotary,
        lambda t, h, c: [normal(t, h, c), normal(t, c), normal(t, c)],
        (16384, 32, 128),
        (256, 32, 128),
        wrt=[0],
    ),
    Kernel(
        "column_squares",
        "layouts.ks",
        "column_squares",
        lambda x: x.square().sum(0),
        lambda r, c: [normal(r, c)],
        (262144, 256),
        (4096, 256),
    ),
    Kernel(
        "plus_transpose",
        "layouts.ks",
        "plus_transpose",
        lambda a, b: (a + b.T).contiguous(),
        lambda n: [normal(n, n), normal(n, n)],
        (8192,),
        (1024,),
    ),
    Kernel(
        "embedding",
        "layouts.ks",
        "embed",
        lambda table, tokens: F.embedding(tokens, table),
        lambda v, c, t: [normal(v, c), indices(v, t)],
        (32000, 1024, 65536),
        (4096, 256, 4096),
    ),
    Kernel("graph_attention", "layouts.ks", "graph_attention", graph_attention, graph, (100000, 64), (4096, 64)),
    Kernel(
        "dense_gelu",
        "products.ks",
        "dense_gelu",
        lambda x, w, b: F.gelu(F.linear(x, w, b)),
        lambda r, i, o: [normal(r, i), normal(o, i) / i**0.5, normal(o)],
        (8192, 1024, 4096),
        (512, 256, 1024),
    ),
    Kernel(
        "causal_attention",
        "products.ks",
        "causal_attention",
        lambda q, k, v: F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0],
        lambda h, t, c: [normal(h, t, c) for _ in range(3)],
        (32, 2048, 64),
        (4, 1024, 64),
    ),
    Kernel(
        "convolution",
        "products.ks",
        "convolve",
        F.conv2d,
        lambda n, c, s: [normal(n, c, s, s), normal(c, c, 3, 3) / (3 * c**0.5), normal(c)],
        (32, 64, 58),
        (2, 64, 30),
    ),
    Kernel(
        "gaussian_sums",
        "science.ks",
        "gaussian_sums",
        lambda x, y, w: ((-(x[:, None] - y).square().sum(2)).exp() * w).sum(1),
        lambda n: [normal(n, 3), normal(n, 3), uniform(0, 1, n)],
        (8192,),
        (1024,),
    ),
    Kernel(
        "recurrence",
        "science.ks",
        "recurrence",
        recurrence,
        lambda r, t: [uniform(0.5, 1, r, t), normal(r, t)],
        (8192, 2048),
        (256, 2048),
    ),
    Kernel(
        "pendulums",
        "science.ks",
        "pendulums",
        pendulums,
        lambda n, steps: [normal(n), uniform(1, 2, n), steps],
        (1 << 20, 100),
        (16384, 100),
        compiles=False,
    ),
    Kernel(
        "diffuse",
        "science.ks",
        "diffuse",
        diffuse,
        lambda n, steps: [normal(n, n), uniform(0.1, 0.2, n, n), steps],
        (2048, 20),
        (256, 20),
    ),
]
