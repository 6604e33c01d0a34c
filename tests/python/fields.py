"""Twenty numerical functions from twenty fields, each with example arguments.

A model wrote them as NumPy users do, knowing nothing of what ksc compiles. Do not edit them to suit it.
"""

# ruff: noqa: B007, E741, RET505, RUF059

import math
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp
from scipy.stats import norm

rng = np.random.default_rng(0)
CASES = {}


# 1. Finance: calibrate a volatility smile to option prices
def black_scholes(S, K, T, r, sigma, kind="call"):
    d1 = (np.log(S / K) + (r + 0.5 * sigma**2) * T) / (sigma * np.sqrt(T))
    d2 = d1 - sigma * np.sqrt(T)
    if kind == "call":
        return S * norm.cdf(d1) - K * np.exp(-r * T) * norm.cdf(d2)
    elif kind == "put":
        return K * np.exp(-r * T) * norm.cdf(-d2) - S * norm.cdf(-d1)
    raise ValueError(f"unknown option kind {kind!r}")


def smile_error(params, strikes, prices, spot, T, r=0.02):
    atm, skew, curv = params
    m = np.log(strikes / spot)
    vol = np.maximum(atm + skew * m + curv * m**2, 1e-4)
    model = black_scholes(spot, strikes, T, r, vol)
    return np.sqrt(np.mean((model - prices) ** 2))


CASES["finance"] = (
    smile_error,
    (
        np.array([0.2, -0.1, 0.3]),
        np.array([80.0, 90, 100, 110, 120]),
        np.array([22.0, 13.5, 6.5, 2.4, 0.8]),
        100.0,
        0.5,
    ),
)


# 2. Epidemiology: SEIR by RK4 with a Poisson likelihood
def seir_rhs(y, beta, sigma, gamma):
    S, E, I, R = y
    N = y.sum()
    return np.array([-beta * S * I / N, beta * S * I / N - sigma * E, sigma * E - gamma * I, gamma * I])


def rk4_step(f, y, dt, *args):
    k1 = f(y, *args)
    k2 = f(y + dt / 2 * k1, *args)
    k3 = f(y + dt / 2 * k2, *args)
    k4 = f(y + dt * k3, *args)
    return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def seir_nll(log_rates, cases):
    beta, sigma, gamma = np.exp(log_rates)
    y = np.array([990.0, 5.0, 5.0, 0.0])
    incidence = []
    for day in range(len(cases)):
        y = rk4_step(seir_rhs, y, 1.0, beta, sigma, gamma)
        incidence.append(sigma * y[1])
    lam = np.array(incidence)
    return -np.sum(cases * np.log(lam) - lam - gammaln(cases + 1))


CASES["epidemiology"] = seir_nll, (np.log([0.6, 0.25, 0.15]), np.array([1, 2, 2, 4, 3, 5, 6, 8]))


# 3. Optics: reflectance of a thin-film stack by transfer matrices
def layer_matrix(n, d, wavelength):
    delta = 2 * np.pi * n * d / wavelength
    return np.array([[np.cos(delta), 1j * np.sin(delta) / n], [1j * n * np.sin(delta), np.cos(delta)]])


def mean_reflectance(thickness, indices, wavelengths, n_sub=1.52):
    R = np.zeros(len(wavelengths))
    for i, lam in enumerate(wavelengths):
        M = np.eye(2, dtype=complex)
        for n, d in zip(indices, thickness):
            M = M @ layer_matrix(n, d, lam)
        B, C = M @ np.array([1, n_sub])
        r = (B - C) / (B + C)
        R[i] = np.abs(r) ** 2
    return R.mean()


CASES["optics"] = (
    mean_reflectance,
    (np.array([95.0, 120.0, 75.0]), np.array([1.38, 2.1, 1.63]), np.linspace(450, 650, 4)),
)


# 4. FEM: compliance of a plane truss
def truss_compliance(areas, nodes, elements, loads, fixed, E=200.0):
    ndof = 2 * nodes.shape[0]
    K = np.zeros((ndof, ndof))
    for e, (i, j) in enumerate(elements):
        dx = nodes[j] - nodes[i]
        L = np.linalg.norm(dx)
        c, s = dx / L
        b = np.array([-c, -s, c, s])
        dofs = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1]
        K[np.ix_(dofs, dofs)] += E * areas[e] / L * np.outer(b, b)
    free = np.setdiff1d(np.arange(ndof), fixed)
    u = np.zeros(ndof)
    u[free] = np.linalg.solve(K[np.ix_(free, free)], loads[free])
    return float(loads @ u)


CASES["fem"] = (
    truss_compliance,
    (
        np.array([1.0, 1.2, 0.8, 1.5, 0.9]),
        np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]),
        np.array([[0, 2], [1, 3], [2, 3], [0, 3], [1, 2]]),
        np.array([0.0, 0, 0, 0, 0, -1, 0.5, 0]),
        np.array([0, 1, 2, 3]),
    ),
)


# 5. Astronomy: radial velocity of a star with a planet
def solve_kepler(M, e, tol=1e-12, max_iter=50):
    E = M.copy()
    for _ in range(max_iter):
        dE = (E - e * np.sin(E) - M) / (1 - e * np.cos(E))
        E -= dE
        if np.max(np.abs(dE)) < tol:
            break
    return E


def rv_chi2(theta, t, rv, err):
    P, K, e, omega, t0, v0 = theta
    M = np.mod(2 * np.pi * (t - t0) / P, 2 * np.pi)
    E = solve_kepler(M, e)
    nu = 2 * np.arctan2(np.sqrt(1 + e) * np.sin(E / 2), np.sqrt(1 - e) * np.cos(E / 2))
    model = v0 + K * (np.cos(nu + omega) + e * np.cos(omega))
    return np.sum(((rv - model) / err) ** 2)


CASES["astronomy"] = (
    rv_chi2,
    (np.array([4.2, 55.0, 0.2, 0.7, 0.3, -2.0]), np.linspace(0, 11, 7), 30 * rng.normal(size=7), np.full(7, 5.0)),
)


# 6. Audio: a biquad low-pass filter and a spectral loss
def lowpass_coefficients(f0, q, sr):
    w0 = 2 * math.pi * f0 / sr
    alpha = math.sin(w0) / (2 * q)
    b = np.array([(1 - math.cos(w0)) / 2, 1 - math.cos(w0), (1 - math.cos(w0)) / 2])
    a = np.array([1 + alpha, -2 * math.cos(w0), 1 - alpha])
    return b / a[0], a / a[0]


def spectral_loss(f0, q, x, target, sr=16000):
    b, a = lowpass_coefficients(f0, q, sr)
    y = np.zeros_like(x)
    z1 = z2 = 0.0
    for n, xn in enumerate(x):
        y[n] = b[0] * xn + z1
        z1 = b[1] * xn - a[1] * y[n] + z2
        z2 = b[2] * xn - a[2] * y[n]
    window = np.hanning(len(x))
    Y = 20 * np.log10(np.abs(np.fft.rfft(y * window)) + 1e-6)
    T = 20 * np.log10(np.abs(np.fft.rfft(target * window)) + 1e-6)
    return np.mean(np.abs(Y - T))


CASES["audio"] = spectral_loss, (2000.0, 0.9, rng.normal(size=16), rng.normal(size=16))


# 7. Genetics: admixture likelihood with missing genotypes
def softmax(z, axis=-1):
    z = z - z.max(axis=axis, keepdims=True)
    e = np.exp(z)
    return e / e.sum(axis=axis, keepdims=True)


def admixture_nll(q_logits, f_logits, genotypes):
    """genotypes: individuals x SNPs, 0/1/2, and -1 where missing."""
    Q = softmax(q_logits, axis=1)
    F = 1.0 / (1.0 + np.exp(-f_logits))
    P = np.clip(Q @ F, 1e-9, 1 - 1e-9)
    observed = genotypes >= 0
    g = genotypes[observed]
    p = P[observed]
    ll = g * np.log(p) + (2 - g) * np.log1p(-p)
    return -ll.sum() / observed.sum()


CASES["genetics"] = admixture_nll, (rng.normal(size=(4, 2)), rng.normal(size=(2, 5)), rng.integers(-1, 3, size=(4, 5)))


# 8. Control: tune a PID controller on a second-order plant
class PID:
    def __init__(self, kp, ki, kd, limit=5.0):
        self.kp, self.ki, self.kd = kp, ki, kd
        self.limit = limit
        self.integral = 0.0
        self.previous = None

    def update(self, error, dt):
        self.integral += error * dt
        derivative = 0.0 if self.previous is None else (error - self.previous) / dt
        self.previous = error
        u = self.kp * error + self.ki * self.integral + self.kd * derivative
        return max(-self.limit, min(self.limit, u))


def pid_cost(gains, setpoint=1.0, dt=0.05, steps=30):
    A = np.array([[0, 1], [-2.0, -0.7]])
    B = np.array([0, 1.0])
    pid = PID(*gains)
    x = np.zeros(2)
    cost = 0
    for k in range(steps):
        error = setpoint - x[0]
        u = pid.update(error, dt)
        x = x + dt * (A.dot(x) + B * u)
        cost += (k * dt * abs(error) + 0.01 * u**2) * dt
    return cost


CASES["control"] = pid_cost, (np.array([3.0, 1.0, 0.5]),)


# 9. Chemistry: Lennard-Jones and Coulomb energy in a periodic box
def pair_energy(positions, charges, box, epsilon=1.0, sigma=1.0, cutoff=2.5):
    n = len(positions)
    delta = positions[:, None, :] - positions[None, :, :]
    delta -= box * np.round(delta / box)
    i, j = np.triu_indices(n, k=1)
    r = np.linalg.norm(delta[i, j], axis=-1)
    inside = r < cutoff
    sr6 = (sigma / r[inside]) ** 6
    lj = 4 * epsilon * np.sum(sr6**2 - sr6)
    coulomb = np.sum(charges[i] * charges[j] / r)
    return lj + coulomb


CASES["chemistry"] = (
    pair_energy,
    (
        np.array([[0.1, 0.2, 0.0], [1.3, 0.1, 0.2], [0.3, 1.4, 4.6], [2.9, 2.6, 2.2], [4.2, 0.6, 0.9]]),
        np.array([0.4, -0.4, 0.2, -0.2, 0.1]),
        5.0,
    ),
)


# 10. Machine learning: a multilayer perceptron with cross entropy
def relu(x):
    return np.maximum(0, x)


def mlp_loss(params, X, labels, weight_decay=1e-3):
    h = X
    for layer in params[:-1]:
        h = relu(h @ layer["W"] + layer["b"])
    logits = h @ params[-1]["W"] + params[-1]["b"]
    logp = logits - logsumexp(logits, axis=1, keepdims=True)
    nll = -logp[np.arange(len(labels)), labels].mean()
    penalty = sum((layer["W"] ** 2).sum() for layer in params)
    return nll + weight_decay * penalty


CASES["learning"] = (
    mlp_loss,
    (
        [
            {"W": rng.normal(size=(3, 4)), "b": rng.normal(size=4)},
            {"W": rng.normal(size=(4, 2)), "b": rng.normal(size=2)},
        ],
        rng.normal(size=(5, 3)),
        np.array([0, 1, 1, 0, 1]),
    ),
)


# 11. Robotics: inverse kinematics with Denavit-Hartenberg parameters
Link = namedtuple("Link", "a alpha d")
ARM = [Link(0.0, np.pi / 2, 0.3), Link(0.4, 0.0, 0.0), Link(0.35, 0.0, 0.0)]


def dh(link, theta):
    ct, st = np.cos(theta), np.sin(theta)
    ca, sa = np.cos(link.alpha), np.sin(link.alpha)
    return np.array(
        [[ct, -st * ca, st * sa, link.a * ct], [st, ct * ca, -ct * sa, link.a * st], [0, sa, ca, link.d], [0, 0, 0, 1]]
    )


def reach_error(q, target):
    T = np.identity(4)
    for link, angle in zip(ARM, q):
        T = T @ dh(link, angle)
    over = np.clip(np.abs(q) - np.deg2rad(60), 0, None)
    return np.linalg.norm(T[:3, 3] - target) ** 2 + 10 * np.dot(over, over)


CASES["robotics"] = reach_error, (np.array([0.3, -0.5, 1.2]), np.array([0.5, 0.2, 0.4]))


# 12. Geostatistics: marginal likelihood of a Gaussian process
def matern32(X1, X2, length, variance):
    d2 = np.sum(X1**2, 1).reshape(-1, 1) + np.sum(X2**2, 1) - 2 * X1 @ X2.T
    r = np.sqrt(3 * np.maximum(d2, 1e-12)) / length
    return variance * (1 + r) * np.exp(-r)


def kriging_nll(theta, X, y):
    length, variance, noise = np.exp(theta)
    n = y.size
    K = matern32(X, X, length, variance)
    K[np.diag_indices_from(K)] += noise
    L = np.linalg.cholesky(K)
    alpha = np.linalg.solve(L.T, np.linalg.solve(L, y - y.mean()))
    return 0.5 * (y - y.mean()) @ alpha + np.log(np.diag(L)).sum() + n / 2 * np.log(2 * np.pi)


CASES["geostatistics"] = kriging_nll, (np.array([0.1, 0.3, -2.0]), rng.uniform(size=(5, 2)), rng.normal(size=5))


# 13. Imaging: total-variation deblurring
def blur(image, kernel):
    k = kernel.shape[0] // 2
    padded = np.pad(image, k, mode="edge")
    out = np.zeros(image.shape)
    H, W = image.shape
    for di in range(2 * k + 1):
        for dj in range(2 * k + 1):
            out += kernel[di, dj] * padded[di : di + H, dj : dj + W]
    return out


def deblur_energy(u, observed, lam=0.1):
    g = np.array([1, 2, 1]) / 4
    residual = blur(u, np.outer(g, g)) - observed
    ux = np.diff(u, axis=1)[:-1]
    uy = np.diff(u, axis=0)[:, :-1]
    return 0.5 * np.square(residual).sum() + lam * np.sqrt(ux**2 + uy**2 + 1e-6).sum()


CASES["imaging"] = deblur_energy, (rng.uniform(size=(4, 5)), rng.uniform(size=(4, 5)))


# 14. Hydrology: a bucket model scored by Nash-Sutcliffe efficiency
@dataclass
class Catchment:
    capacity: float
    recession: float
    melt_rate: float


def nse(sim, obs):
    ok = ~np.isnan(obs)
    return 1 - np.sum((sim[ok] - obs[ok]) ** 2) / np.sum((obs[ok] - np.nanmean(obs)) ** 2)


def runoff_score(p: Catchment, rain, temperature, observed) -> float:
    snow, soil = 0.0, 0.5 * p.capacity
    flow = np.empty(len(rain))
    for t in range(len(rain)):
        if temperature[t] < 0:
            snow += rain[t]
            water = 0
        else:
            melt = min(snow, p.melt_rate * temperature[t])
            snow -= melt
            water = rain[t] + melt
        soil += water
        spill = max(soil - p.capacity, 0)
        soil -= spill
        base = p.recession * soil
        soil -= base
        flow[t] = spill + base
    return nse(flow, observed)


CASES["hydrology"] = (
    runoff_score,
    (
        Catchment(20.0, 0.1, 1.5),
        np.array([5.0, 8, 0, 12, 3, 0, 7]),
        np.array([-2.0, -1, 3, 5, 2, -1, 4]),
        np.array([1.0, 0.9, np.nan, 6, 3.5, 2, 4]),
    ),
)


# 15. Medicine: Cox partial likelihood
def cox_nll(beta, X, time, event, l2=0.01):
    assert X.shape[0] == len(time), "one row for each patient"
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    order = np.argsort(-time)
    eta = Z[order].dot(beta)
    died = event[order].astype(bool)
    shift = eta.max()
    log_risk = np.log(np.cumsum(np.exp(eta - shift))) + shift
    partial = (eta - log_risk)[died]
    return -partial.sum() + l2 * (beta @ beta)


CASES["medicine"] = (
    cox_nll,
    (np.array([0.3, -0.2]), rng.normal(size=(6, 2)), rng.exponential(size=6), np.array([1, 0, 1, 1, 0, 1])),
)


# 16. Fluids: recover the initial state of Burgers' equation
def burgers_misfit(u0, u_final, nu=0.05, t_end=0.1):
    dx = 2 * np.pi / u0.size

    def rhs(u):
        flux = 0.5 * u * u
        advection = (np.roll(flux, -1) - np.roll(flux, 1)) / (2 * dx)
        diffusion = (np.roll(u, -1) - 2 * u + np.roll(u, 1)) / dx**2
        return nu * diffusion - advection

    u, t = u0.copy(), 0.0
    while t < t_end - 1e-12:
        dt = min(0.05 * dx / np.abs(u).max(), t_end - t)
        half = u + 0.5 * dt * rhs(u)
        u += dt * rhs(half)
        t += dt
    return np.trapezoid((u - u_final) ** 2, dx=dx)


CASES["fluids"] = burgers_misfit, (np.sin(np.linspace(0.2, 6, 8)), np.cos(np.linspace(0, 6, 8)))


# 17. Quantum mechanics: the lowest levels of a particle in a well
def hamiltonian(potential, dx):
    n = len(potential)
    off = -0.5 / dx**2 * np.ones(n - 1)
    return np.diag(1 / dx**2 + potential) + np.diag(off, 1) + np.diag(off, -1)


def level_mismatch(coefficients, wanted, n=8):
    x, dx = np.linspace(-3, 3, n, retstep=True)
    V = np.polyval(coefficients, x)
    energies = np.linalg.eigvalsh(hamiltonian(V, dx))
    gaps = energies[1 : len(wanted) + 1] - energies[0]
    return float(np.sum((gaps - wanted) ** 2))


CASES["quantum"] = level_mismatch, (np.array([0.05, 0.02, 0.5, 0.1, 0.0]), np.array([1.0, 2.1]))


# 18. Economics: value function iteration for a savings problem
def utility(c, gamma):
    if gamma == 1:
        return np.log(c)
    return c ** (1 - gamma) / (1 - gamma)


def mean_value(params, grid, iterations=5):
    beta, gamma, alpha = params["beta"], params["gamma"], params["alpha"]
    V = np.zeros_like(grid)
    shares = np.linspace(0.1, 0.9, 5)
    for _ in range(iterations):
        V_new = np.empty_like(V)
        for i, k in enumerate(grid):
            output = k**alpha
            values = [utility(s * output, gamma) + beta * np.interp((1 - s) * output, grid, V) for s in shares]
            V_new[i] = max(values)
        V = V_new
    return np.average(V, weights=np.exp(-grid))


CASES["economics"] = mean_value, ({"beta": 0.95, "gamma": 2.0, "alpha": 0.35}, np.linspace(0.1, 1.5, 4))


# 19. Graphics: a fairing energy on a triangle mesh
def mesh_energy(vertices, faces, target_volume):
    v0, v1, v2 = (vertices[faces[:, k]] for k in range(3))
    cross = np.cross(v1 - v0, v2 - v0)
    area = 0.5 * np.linalg.norm(cross, axis=1)
    volume = np.einsum("ij,ij->", v0, np.cross(v1, v2)) / 6
    normals = np.zeros_like(vertices)
    for k in range(3):
        np.add.at(normals, faces[:, k], cross)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    face_normals = cross / (2 * area[:, np.newaxis])
    bending = 1 - np.einsum("fkd,fd->fk", normals[faces], face_normals)
    return area.sum() + 5 * (volume - target_volume) ** 2 + (area * bending.mean(axis=1)).sum()


CASES["graphics"] = (
    mesh_energy,
    (
        np.array([[0.0, 0, 0], [1, 0.1, 0], [0, 1.2, 0.1], [0.1, 0.2, 0.9]]),
        np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]),
        0.2,
    ),
)


# 20. Navigation: likelihood of a Kalman filter's noise levels
class Tracker:
    def __init__(self, dt):
        self.F = np.block([[np.eye(2), dt * np.eye(2)], [np.zeros((2, 2)), np.eye(2)]])
        self.H = np.hstack([np.eye(2), np.zeros((2, 2))])

    def nll(self, log_noise, measurements):
        Q = np.exp(log_noise[0]) * np.eye(4)
        R = np.diag(np.exp(log_noise[1:]))
        x = np.concatenate([measurements[0], [0, 0]])
        P = np.eye(4)
        total = 0.0
        for z in measurements[1:]:
            x = self.F @ x
            P = self.F @ P @ self.F.T + Q
            innovation = z - self.H @ x
            S = self.H @ P @ self.H.T + R
            S_inv = np.linalg.inv(S)
            gain = P @ self.H.T @ S_inv
            x += gain @ innovation
            P = (np.eye(4) - gain @ self.H) @ P
            _, logdet = np.linalg.slogdet(S)
            total += 0.5 * (innovation @ S_inv @ innovation + logdet)
        return total


CASES["navigation"] = Tracker(0.5).nll, (np.array([-2.0, -1.0, -0.5]), np.cumsum(rng.normal(size=(4, 2)), axis=0))
