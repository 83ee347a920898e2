"""Write censoring.csv: log likelihoods of single rows and their derivatives, from mpmath at 700 digits.

Run as: python censoring.py > censoring.csv
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from mpmath import betainc, exp, expm1, gamma, gammainc, inf, log, mp, mpf, ncdf, npdf, pi, quad, sin, sqrt

mp.dps = 700  # so that a difference of CDFs keeps its digits down to exp(-1500)
TRIALS = 2000


def compute_logistic(x: mpf) -> mpf:
    return 1 / (1 + exp(-x))


def compute_student_cdf(y: mpf, mu: mpf, log_sigma: mpf, nu_predictor: mpf) -> mpf:
    nu, z = 1 + exp(nu_predictor), (y - mu) / exp(log_sigma)
    tail = betainc(nu / 2, 0.5, 0, nu / (nu + z * z), regularized=True) / 2
    return tail if z < 0 else 1 - tail


def compute_beta_cdf(y: mpf, log_odds: mpf, log_phi: mpf) -> mpf:
    a, b = (compute_logistic(x) * exp(log_phi) for x in (log_odds, -log_odds))
    return betainc(a, b, 0, y, regularized=True)


def sum_probabilities(y: mpf, zero_probability: mpf, compute_ratio: Callable[[int], mpf]) -> mpf:
    """Returns P(Y <= y), given P(Y = k + 1)/P(Y = k)."""
    total, probability = mpf(0), zero_probability
    for k in range(int(y) + 1):
        total, probability = total + probability, probability * compute_ratio(k)
    return total


def compute_negbinomial_cdf(y: mpf, log_mu: mpf, log_shape: mpf) -> mpf:
    shape, p = exp(log_shape), compute_logistic(log_mu - log_shape)
    return sum_probabilities(y, (1 - p) ** shape, lambda k: p * (shape + k) / (k + 1))


def compute_poisson_cdf(y: mpf, log_mu: mpf) -> mpf:
    mu = exp(log_mu)
    return sum_probabilities(y, exp(-mu), lambda k: mu / (k + 1))


def compute_binomial_cdf(y: mpf, log_odds: mpf) -> mpf:
    odds = exp(log_odds)
    return sum_probabilities(y, (1 + odds) ** -TRIALS, lambda k: odds * (TRIALS - k) / (k + 1))


def compute_exgaussian_cdf(y: mpf, mu: mpf, log_sigma: mpf, log_beta: mpf) -> mpf:
    z, k = (y - mu + exp(log_beta)) / exp(log_sigma), exp(log_sigma - log_beta)
    return ncdf(z) - exp(k * k / 2 - k * z) * ncdf(z - k)


def compute_skew_normal_cdf(y: mpf, mu: mpf, log_sigma: mpf, alpha: mpf) -> mpf:
    """Integrates the density over the tail on the side of y, relative to the density at y."""
    mean = alpha * sqrt(2 / pi / (1 + alpha * alpha))
    z = mean + (y - mu) * sqrt(1 - mean * mean) / exp(log_sigma)
    with mp.workdps(45):
        step = (1 if z > 0 else -1) / (1 + abs(z) * (1 + alpha * alpha))
        height = npdf(z) * ncdf(alpha * z)
        points = sorted([z, *(z + step * 3**k for k in range(8))])
        tail = 2 * height * quad(lambda t: npdf(t) * ncdf(alpha * t) / height, points, method="gauss-legendre")
    return 1 - tail if z > 0 else tail


def compute_skew_normal_density(y: mpf, mu: mpf, log_sigma: mpf, alpha: mpf) -> mpf:
    mean = alpha * sqrt(2 / pi / (1 + alpha * alpha))
    omega = exp(log_sigma) / sqrt(1 - mean * mean)
    z = mean + (y - mu) / omega
    return 2 / omega * npdf(z) * ncdf(alpha * z)


def compute_asym_laplace_cdf(y: mpf, mu: mpf, log_sigma: mpf, log_odds: mpf) -> mpf:
    z, p = (y - mu) / exp(log_sigma), compute_logistic(log_odds)
    return p * exp((1 - p) * z) if z < 0 else 1 - (1 - p) * exp(-p * z)


def compute_wiener_density(y: mpf, drift: mpf, log_separation: mpf, log_ndt: mpf, log_odds: mpf) -> mpf:
    """At the upper boundary, by the series for large times."""
    a, time, start = exp(log_separation), y - exp(log_ndt), compute_logistic(-log_odds)
    series = sum(k * sin(k * pi * start) * exp(-((k * pi / a) ** 2) * time / 2) for k in range(1, 400))
    return pi / a**2 * exp(drift * a * start - drift**2 * time / 2) * series


@dataclass(frozen=True)
class Family:
    name: str
    cdf: Callable[..., mpf] | None
    eta: tuple[float, ...]
    points: tuple[float, ...]  # ascending: two far in each tail, and one between
    is_count: bool = False
    density: Callable[..., mpf] | None = None


@cache
def compute_cdf(family: Family, y: mpf, *eta: mpf) -> mpf:
    assert family.cdf
    return mpf(y > 0) if abs(y) == inf else family.cdf(mpf(y), *eta)


def compute_log_likelihood(
    family: Family, censoring: str, y: float, end: float, lb: float, ub: float, *eta: mpf
) -> mpf:
    def compute_mass(lower: mpf, upper: mpf) -> mpf:
        return compute_cdf(family, upper, *eta) - compute_cdf(family, lower, *eta)

    if censoring != "none":
        mass = compute_mass(*{"left": (-inf, y), "right": (y, inf), "interval": (y, end)}[censoring])
    elif family.density:
        mass = family.density(mpf(y), *eta)
    else:
        step = mpf(1) if family.is_count else mpf("1e-45") * y
        mass = compute_mass(y - step, y) / step
    return log(mass / compute_mass(lb - family.is_count, ub) if family.cdf else mass)


def print_row(family: Family, *row: str | float) -> None:
    def evaluate(index: int, shift: mpf) -> mpf:
        eta = [mpf(x) + shift * (k == index) for k, x in enumerate(family.eta)]
        return compute_log_likelihood(family, *row, *eta)  # type: ignore[arg-type]

    step = mpf("1e-14")
    derivatives = [(evaluate(k, step) - evaluate(k, -step)) / (2 * step) for k in range(len(family.eta))]
    expected = " ".join(mp.nstr(x, 14) for x in (evaluate(0, mpf(0)), *derivatives))
    print(family.name, " ".join(map(str, family.eta)), row[0], " ".join(map(str, row[1:])), expected, sep=",")


FAMILIES = [
    Family("gaussian", lambda y, mu, s: ncdf(y, mu, exp(s)), (1, 0.5), (-70, -69.9, 1.5, 80, 80.1)),
    Family("student", compute_student_cdf, (1, 0.5, 1), (-1e60, -1e59, 1, 1e9, 1.1e9)),
    Family("student", compute_student_cdf, (1, 0.5, 7), (-99, -98, 1.5, 80, 81)),
    Family("lognormal", lambda y, mu, s: ncdf(log(y), mu, exp(s)), (1, -1), (1e-7, 1.1e-7, 3, 1e8, 1.1e8)),
    Family(
        "gamma",
        lambda y, mu, a: gammainc(exp(a), 0, y * exp(a - mu), regularized=True),
        (1, 1.5),
        (1e-90, 2e-90, 3, 600, 601),
    ),
    Family("beta", compute_beta_cdf, (0.4, 5), (1e-5, 1.1e-5, 0.6, 0.999998, 0.999999)),
    Family("poisson", compute_poisson_cdf, (6.8,), (1, 3, 900, 2400, 2402), True),
    Family("negbinomial", compute_negbinomial_cdf, (1, 1.5), (0, 1, 3, 1200, 1202), True),
    Family("negbinomial", compute_negbinomial_cdf, (6, 18), (1, 3, 400, 1400, 1402), True),
    Family("geometric", lambda y, mu: compute_negbinomial_cdf(y, mu, mpf(0)), (0.3,), (0, 1, 3, 1600, 1602), True),
    Family("binomial", compute_binomial_cdf, (0.1,), (1, 3, 1040, 1997, 1999), True),
    Family("exponential", lambda y, mu: -expm1(-y / exp(mu)), (1,), (1e-200, 2e-200, 3, 3000, 3001)),
    Family(
        "weibull",
        lambda y, mu, k: -expm1(-((y * gamma(1 + exp(-k)) / exp(mu)) ** exp(k))),
        (1, 1),
        (1e-150, 2e-150, 3, 40, 40.1),
    ),
    Family(
        "shifted_lognormal",
        lambda y, mu, s, ndt: ncdf(log(y - exp(ndt)), mu, exp(s)),
        (1, -2, -1),
        (0.38, 0.381, 3, 800, 810),
    ),
    Family("exgaussian", compute_exgaussian_cdf, (1, 0, 0.5), (-45, -44.9, 1.5, 1800, 1801)),
    Family("exgaussian", compute_exgaussian_cdf, (1, 0, -12), (-45, -44.9, 1.5, 45, 45.1)),
    Family(
        "skew_normal",
        compute_skew_normal_cdf,
        (1, 0, 3),
        (-25, -24.9, 1.5, 70, 70.1),
        False,
        compute_skew_normal_density,
    ),
    Family("asym_laplace", compute_asym_laplace_cdf, (1, 0.5, -1), (-2000, -1999, 1.5, 6000, 6001)),
    Family("wiener", None, (1.5, 0.4, -1, 0.3), (0.37, 0.4, 1, 2, 400), False, compute_wiener_density),
]

print("family,linear predictors,censoring,y end lb ub,log likelihood and derivatives")
INF = float("inf")
for each in FAMILIES:
    first, second, middle, fourth, last = each.points
    for point in (first, middle, last):
        for kind in ("none", "left", "right") if each.cdf else ("none",):
            print_row(each, kind, point, 0, -INF, INF)
    if each.cdf:
        for start, stop in ((first, second), (second, fourth), (fourth, last)):
            print_row(each, "interval", start, stop, -INF, INF)
        print_row(each, "none", first, 0, -INF, second)
        print_row(each, "none", middle, 0, second, fourth)
        print_row(each, "right", last, 0, fourth, INF)
