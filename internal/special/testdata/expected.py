"""Write expected.csv: the special functions and their partial derivatives, from mpmath.

Run as: python expected.py > expected.csv
"""

from collections.abc import Callable
from itertools import product

from mpmath import exp, hyp1f1, inf, log, loggamma, mp, mpf, ncdf, npdf, pi, quad, sin, sqrt

mp.dps = 45


def compute_log_tail(compute_log_density: Callable[[mpf], mpf], start: mpf, step: mpf) -> mpf:
    """Integrates a density from start in the direction of step, over intervals that grow until it is negligible."""
    peak, points = compute_log_density(start), [start]
    while compute_log_density(points[-1]) > peak - 90:
        points.append(start + step)
        step *= 3
    return peak + log(quad(lambda t: exp(compute_log_density(t) - peak), sorted(points), method="gauss-legendre"))


def compute_log_odds(compute_log_density: Callable[[mpf], mpf], x: mpf) -> mpf:
    """Integrates a log-concave density on the side of x where it decreases."""
    derivative = (compute_log_density(x + mpf("1e-20")) - compute_log_density(x)) * mpf("1e20")
    sign = 1 if derivative > 0 else -1
    log_tail = compute_log_tail(compute_log_density, x, -sign * min(mpf("1e-3"), 1 / abs(derivative)))
    return sign * (log_tail - log(1 - exp(log_tail)))


def compute_gamma(log_a: mpf, log_ratio: mpf) -> mpf:
    a, x = exp(log_a), exp(log_a + log_ratio)
    if x < 1:
        log_p = a * log(x) - x - loggamma(a + 1) + log(hyp1f1(1, a + 1, x))
        return log_p - log(1 - exp(log_p))
    normalizer = loggamma(a)
    return compute_log_odds(lambda t: a * t - exp(t) - normalizer, log(x))


def compute_beta(log_a: mpf, log_b: mpf, log_ratio: mpf) -> mpf:
    a, b = exp(log_a), exp(log_b)
    normalizer = loggamma(a) + loggamma(b) - loggamma(a + b)
    return compute_log_odds(lambda t: a * t - (a + b) * log(1 + exp(t)) - normalizer, log_ratio + log_a - log_b)


def compute_normal_tail(z: mpf) -> mpf:
    return log(ncdf(-z)) + max(z, 0) ** 2 / 2


def compute_skew_normal(z: mpf, alpha: mpf) -> mpf:
    return compute_log_odds(lambda t: log(2 * npdf(t) * ncdf(alpha * t)), z)


def compute_wiener(time: mpf, log_odds: mpf) -> mpf:
    """Uses the series for small times up to 5, so that it is independent of the one for large times."""
    start = 1 / (1 + exp(-log_odds))
    if time > 5:
        return log(pi * sum(k * sin(k * pi * start) * exp(-((k * pi) ** 2) * time / 2) for k in range(1, 9)))
    images = sum((start + 2 * k) * exp(-((start + 2 * k) ** 2) / (2 * time)) for k in range(-30, 31))
    return log(images / sqrt(2 * pi * time**3))


def print_rows(name: str, function: Callable[..., mpf], *grids: list[float]) -> None:
    step = mpf("1e-14")
    for point in product(*grids):
        args = [mpf(x) for x in point]
        results = [function(*args)]
        for k in range(len(args)):
            above, below = (function(*args[:k], args[k] + h, *args[k + 1 :]) for h in (step, -step))
            results.append((above - below) / (2 * step))
        assert all(abs(x) < inf for x in results)
        print(name, " ".join(map(str, point)), " ".join(mp.nstr(x, 15) for x in results), sep=",", flush=True)


print("function,arguments,value and partial derivatives")
print_rows("gamma", compute_gamma, [-5, 0, 1.5, 5, 16], [-800, -2, -0.001, 0.3, 1, 9])
print_rows("beta", compute_beta, [-3, 0, 2, 14], [-0.7, 3, 20], [-100, -0.001, 0.9, 6])
print_rows("normal_tail", compute_normal_tail, [-50, -1, 0, 3, 19.9, 20.1, 1e6])
print_rows("skew_normal", compute_skew_normal, [-40, -2, 0, 0.1, 7], [-30, -0.5, 0, 3])
mp.dps = 90
print_rows("wiener", compute_wiener, [0.001, 0.1, 0.499, 0.501, 3, 200], [-70, -20, -0.1, 0.1, 5, 70])
