"""The library of `@ksc.function`, against NumPy's and SciPy's own results."""

import math
import unittest

import numpy as np
from comparing import Comparison

try:
    import scipy.integrate
    import scipy.linalg
    import scipy.signal
    import scipy.spatial.distance
    import scipy.special
    import scipy.stats
except ImportError:
    scipy = None

rng = np.random.default_rng(1)


def arguments(n, m):
    return rng.normal(size=n), rng.normal(size=(n, m)), rng.normal(size=(2, n, m)), rng.integers(-n, n, m)


# With sizes that are constants of the program, and with sizes that are not.
CALLS = arguments(4, 3), arguments(10, 9)


class Indexing(Comparison):
    def test_slices(self):
        @self.same(*[(np.arange(10.0), i, j) for i, j in [(2, 7), (-3, -12), (12, -2), (-20, 20), (0, 0)]])
        def slices(x, i, j):
            return (
                x[i:j],
                x[i:],
                x[:j],
                x[i:j:3],
                x[i:j:-1],
                x[j:i:-2],
                x[i::-1],
                x[:j:-3],
                x[-12:3],
                x[8:-1],
                x[:-20:-1],
            )

    def test_reading(self):
        @self.same(*CALLS)
        def reading(v, m, t, k):
            i = len(v) // 2
            plain = m[-1], m[:, -2], t[..., 0], t[1, None, ::2], m[i : i + 1] * m, m[:, :1] + m, v[-i]
            picked = v[k], m[k], m[k, 1], m[:, [0, -1]], t[:, k, 0], t[0, :, [1, 2]], m[k[:, None], [0, 1]]
            return (
                plain,
                picked,
                m[v > 0],
                m[m > 0],
                t[:, v < 0],
                t[[0, 1], :, [1, 0]],
                m[np.ix_(k, [0])],
                v[[]],
                t[:, k, ..., 0],
            )

        @self.same(*CALLS)
        def writing(v, m, t, k):
            v, m, t, k = v.copy(), m.copy(), t.copy(), k.copy()
            v[k] += 1
            v[v < 0] = 0
            m[m > 0] *= 2
            m[k, 0] = k
            m[v > 1] = m[0]
            t[..., 1] = v
            t[0, ::2] -= 1
            np.add.at(m, (k, 1), 2.5)
            np.maximum.at(v, k, 1.5)
            np.fill_diagonal(m, 7)
            np.multiply(v, 2, out=v)
            k[0] = 2.7
            k[1] += 0.5
            t[1].fill(3)
            m.T.flat[::5] += m.item(4)
            v[1:].sort()
            return v, m, t, k

        @self.refused(CALLS[1], "k += v", "does not fit", kind=TypeError)
        def narrowing(v, m, t, k):
            k = k.copy()
            k += v[0]

        @self.refused(CALLS[1], "v + k", "sizes do not match: 9 and 10", kind=ValueError)
        def mismatch(v, m, t, k):
            return v + k


class Functions(Comparison):
    def test_element_by_element(self):
        @self.same(*CALLS)
        def elementwise(v, m, t, k):
            p = np.abs(v) + 0.1
            powers = np.log2(p), np.log10(p), np.cbrt(v), np.exp2(v), p**v, k**2, 2.0**k, np.square(k), np.reciprocal(p)
            whole = np.floor(v), np.ceil(v), np.trunc(v), np.rint(k / 2), np.round(v, 2), np.sign(v), np.sign(k)
            pairs = (
                np.hypot(v, p),
                np.arctan2(v, p),
                np.logaddexp(v, p),
                np.copysign(p, v),
                np.fmod(k, 3),
                k % 3,
                k // 2,
            )
            truths = (v > 0) & (p < 1), ~(v > 0), np.logical_xor(v > 0, p), np.isclose(v, p - 0.1), np.isin(k, [1, -2])
            choices = (
                np.where(m > 0, m, k),
                np.clip(v, -0.5, None),
                v.clip(max=0),
                np.maximum(k, 0),
                np.heaviside(k, 0.5),
            )
            odd = np.nan_to_num(np.log(v)), np.fmax(np.log(v), 0), np.sinc(v), np.select([v > 1, v > 0], [v, p], -1)
            casts = v.astype(int), k.astype(float), v.astype(bool), np.float64(k[0]), math.gamma(v[0])
            return powers, whole, pairs, truths, choices, odd, casts, np.polyval(v, p), np.interp(v, np.sort(p), p)

    def test_creation(self):
        @self.same(*CALLS)
        def creation(v, m, t, k):
            n = len(v)
            filled = (
                np.zeros((n, 2), dtype=int),
                np.ones_like(k),
                np.full((2, n), v),
                np.full_like(v, 2),
                np.eye(n, 3, 1),
            )
            ranges = np.arange(n, 0, -3), np.arange(0, 1, 1 / n), np.linspace(v[0], 2, n), np.logspace(0, 1, n)
            grids = np.meshgrid(v, k), np.meshgrid(v, k, indexing="ij"), np.indices((2, n)), np.triu_indices(n, 1)
            matrices = np.diag(v), np.diag(k, -1), np.diag(m, 1), np.tril(m), np.triu(t, 1), np.vander(v, 3)
            nested = np.array([[1, v[0]], [2, 3]]), np.array([v, v * 2]), np.array([[a * b for a in k] for b in v])
            return filled, ranges, grids, matrices, nested, np.linspace(0, 1, n, False), m.tolist(), np.r_[1, v]

    def test_shapes(self):
        @self.same(*CALLS)
        def shapes(v, m, t, k):
            views = t.reshape(-1, len(k)), m.T.ravel(), t.transpose(1, 0, 2), np.moveaxis(t, 0, -1), np.flip(t, (0, 2))
            ones = np.expand_dims(m, 1), m[None].squeeze(), np.atleast_2d(v), np.broadcast_to(k, m.shape)
            joined = np.concatenate([m, [k]]), np.hstack([v, k, 1]), np.vstack([m, k]), np.column_stack([v, m])
            more = (
                np.stack([m, m * 2], -1),
                np.append(m, 1),
                np.block([[m, m], [k, k]]),
                np.insert(v, 1, 9),
                np.delete(m, 1, 0),
            )
            moved = np.roll(v, -1), np.roll(m, (1, 2), (0, 1)), np.roll(m, 1), np.tile(v, (2, 2)), np.repeat(m, 2, 1)
            padded = np.pad(m, 1), np.pad(v, (2, 1), constant_values=5), np.pad(m, ((1, 0), (0, 2)), "edge")
            modes = np.pad(v, 5, "wrap"), np.pad(v, 5, mode="reflect"), np.pad(v, 5, "symmetric"), np.repeat(k, abs(k))
            parts = np.split(t, 2), np.array_split(v, 3), np.take(m, k, 0), np.take_along_axis(m, m.argsort(1), 1)
            windows = np.lib.stride_tricks.sliding_window_view(v, 3)
            return (
                views,
                ones,
                joined,
                more,
                moved,
                padded,
                modes,
                parts,
                windows,
                np.nonzero(m > 0),
                np.argwhere(m > 0),
            )

    def test_along_axes(self):
        @self.same(*CALLS)
        def along_axes(v, m, t, k):
            sums = t.sum((0, 2)), np.sum(m > 0), t.mean(-1, keepdims=True), k.prod(), m.std(0, ddof=1), np.var(t)
            extremes = t.max(1), k.min(), m.argmax(), m.argmin(0), np.ptp(v), (m > 1).any(1), np.all(v < 9), k.argmax()
            running = m.cumsum(), np.cumsum(t, 1), np.cumprod(k), np.diff(m, 2, 0), np.diff(v, prepend=0)
            order = (
                np.sort(m, 0),
                np.argsort(k, kind="stable"),
                np.median(m, 1, keepdims=True),
                np.percentile(v, [10, 75]),
            )
            places = np.searchsorted(np.sort(k), k, side="right"), np.unique(k, return_counts=True), np.bincount(abs(k))
            calculus = np.gradient(m, 0.5), np.gradient(v, np.cumsum(v * v)), np.average(m, 0, v * v)
            filters = [np.convolve(v, k, mode) for mode in ("full", "same", "valid")], np.correlate(k, v, "same")
            methods = np.subtract.outer(v, k), np.maximum.accumulate(v), np.logaddexp.reduce(m, 1)
            statistics = np.cov(m), np.corrcoef(v, v * v), np.apply_along_axis(lambda x: x[:2] * x.sum(), 0, m)
            return sums, extremes, running, order, places, calculus, filters, methods, statistics

    def test_linear_algebra(self):
        @self.same(*CALLS)
        def linear_algebra(v, m, t, k):
            s, batch = m.T @ m + np.eye(len(k)), t.transpose(0, 2, 1) @ t
            products = v @ m, t @ k, np.dot(t, m.T), np.outer(v, k), np.inner(m, m), np.kron(m[:2, :2], s), k @ k
            sums = (
                np.einsum("bij,j,i->b", t, k, v),
                np.einsum("ii", s),
                np.einsum("...j,ij", t, m),
                np.einsum("ij->ji", m),
            )
            norms = np.linalg.norm(m), np.linalg.norm(t, axis=1), np.linalg.norm(v, 1), np.linalg.norm(m, np.inf)
            solved = np.linalg.solve(s, k), np.linalg.solve(batch, m.T), np.linalg.inv(batch), np.linalg.cholesky(s)
            whole = np.linalg.det(batch), np.linalg.slogdet(-s), np.linalg.eigvalsh(s), np.abs(np.linalg.eigh(s)[1])
            crosses = np.cross(v[:3], m[0, :3]), np.cross(m[:, :3], k[:3]), np.trace(s), np.linalg.matrix_power(s, -2)
            return products, sums, norms, solved, whole, crosses, np.tensordot(t, m), np.linalg.norm(m, 2)

    def test_dtypes_and_ranks_at_the_edges(self):
        @self.same(*CALLS)
        def edges(v, m, t, k):
            dtypes = np.divide.accumulate(k + 20), np.convolve(v > 0, v > 1), np.arange(0.5, len(v), 1.5, dtype=int)
            return dtypes, np.linspace(-3, 2, len(v), dtype=int), np.cov(m[:1]), np.cov(v), np.repeat(v, 0), np.tril(v)

    def test_picking(self):
        @self.same(*CALLS)
        def picking(v, m, t, k):
            chosen = np.choose(k % 3, [m[0], m, 2.0]), np.compress(v > 0, m, axis=0), np.extract(m > 0, m)
            places = np.lexsort((m[0], k // 3)), np.triu_indices_from(m, 1), np.tril_indices_from(m)
            return chosen, places, np.diagflat(m[:2, :2], 1), np.divmod(k, -3), np.vecdot(t, m[0])

    def test_counting_and_grids(self):
        @self.same(*CALLS)
        def extras(v, m, t, k):
            n, w = len(v), m.copy()
            masked = (
                m.sum(0, where=m > 0),
                np.max(v[v > 9], initial=-5),
                np.divide(1, k, out=np.zeros(len(k)), where=k != 0),
            )
            counted = np.histogram(m, 4), np.histogram(v, [-1, 0, 2], weights=v), np.nanmin(np.log(m), 0)
            np.put(w, k, [1, 2])
            np.put_along_axis(w, m.argmax(1)[:, None], 9, 1)
            grids = np.mgrid[:2, 1:n], np.ogrid[:2, :n], np.fromfunction(lambda i, j: i - 2 * j, (2, n)), np.hamming(n)
            each = np.vectorize(lambda x, y: x if x > y else y / 2)(m, k), [i * x for (i, _), x in np.ndenumerate(m)]
            fitted = np.linalg.qr(m), np.linalg.lstsq(m, v), np.linalg.pinv(m.T), np.polyfit(v, v**3, 2), np.polyder(v)
            sets = np.setdiff1d(np.arange(n), k), np.union1d(k, [1]), np.partition(v, 2)[2], np.blackman(n)
            pieces = np.piecewise(v, [v < 0, v > 1], [np.sin, 3, abs]), np.polynomial.chebyshev.chebval(v, k)
            return (
                sets,
                pieces,
                masked,
                counted,
                w,
                grids,
                each,
                fitted,
                np.unwrap(4 * v),
                math.isqrt(n),
                math.comb(n, 3),
            )

    @unittest.skipUnless(scipy, "needs SciPy")
    def test_scipy(self):
        @self.same(*CALLS)
        def of_scipy(v, m, t, k):
            special, linalg, s = scipy.special, scipy.linalg, m.T @ m + np.eye(len(k))
            each = special.expit(v), special.erf(v), special.gammaln(v), special.xlogy(k, abs(k)), special.ndtr(v)
            logs = (
                special.logsumexp(t, (0, 1)),
                special.logsumexp(m, 1, b=m * m),
                special.softmax(m),
                special.log_softmax(t, 1),
            )
            factor = linalg.cho_factor(s)
            solved = (
                linalg.cho_solve(factor, k),
                linalg.solve_triangular(s, m.T, "T"),
                linalg.solve(s, k, assume_a="pos"),
            )
            made = linalg.cholesky(s), linalg.expm(s / 9), linalg.block_diag(m, 2, s), linalg.toeplitz(v, k)
            areas = scipy.integrate.trapezoid(m, v, axis=0), scipy.integrate.cumulative_trapezoid(v, initial=0)
            normal = scipy.stats.norm.pdf(v, 1, 2), scipy.stats.norm.cdf(v), scipy.stats.norm.sf(v, scale=2)
            ways = special.comb(len(v), k), special.factorial(k), special.beta(v * v, 2), special.rel_entr(v * v, 2)
            filters = [scipy.signal.convolve2d(m, t[0, :2, :3], mode) for mode in ("full", "same", "valid")]
            signals = scipy.signal.lfilter(k, [2, 0.5], m), scipy.spatial.distance.pdist(m)
            return (
                normal,
                ways,
                filters,
                signals,
                each,
                logs,
                solved,
                made,
                areas,
                scipy.spatial.distance.cdist(m, t[0]),
            )

        @self.same(*CALLS)
        def distributions(v, m, t, k):
            stats, p, s = scipy.stats, scipy.special.expit(3 * v), m.T @ m + np.eye(len(k))
            normal = stats.norm(v, 2).logpdf(1), stats.norm.logcdf(9 * v), stats.norm.ppf([*p[:3], 1e-200, 0, 1], 1)
            others = stats.gamma.logpdf(v, 2.5, scale=p), stats.beta.pdf(v, 2, p), stats.t.logpdf(v, df=4)
            counts = stats.poisson.logpmf(k, 2.5), stats.binom(4, p[0]).pmf(k), stats.expon.pdf(v), stats.laplace.pdf(v)
            return normal, others, counts, stats.multivariate_normal.logpdf(m, k, s)

        @self.same(*CALLS)
        def solvers(v, m, t, k):
            banded = scipy.linalg.solve_banded((1, 1), m.T[:3], v), scipy.linalg.solve_banded((2, 0), m.T[:3] + 3, m)
            areas = scipy.integrate.simpson(m, np.cumsum(m[0] ** 2)), scipy.integrate.simpson(m, dx=0.5, axis=0)
            u, s, vh = np.linalg.svd(m.T, full_matrices=False)
            return banded, areas, u * s @ vh, np.linalg.svd(m, compute_uv=False)
