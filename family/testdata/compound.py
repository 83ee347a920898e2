"""Write compound.csv: log densities and log CDFs of the families that mix others, from mpmath at 500 digits.

Run as: python compound.py > compound.csv
"""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from mpmath import exp, log, loggamma, mp, mpf, pi  # type: ignore[import-untyped]

mp.dps = 500
Values = Sequence[mpf]
# It takes the response, with the failures after the successes, and the linear predictors.
LogDensity = Callable[[Values, Values], mpf]


def compute_shapes(eta: Values) -> Values:
    odds = [mpf(1), *map(exp, eta[:-1])]
    return [exp(eta[-1]) * x / sum(odds) for x in odds]


def compute_dirichlet(y: Values, eta: Values) -> mpf:
    shapes = compute_shapes(eta)
    return loggamma(sum(shapes)) + sum((a - 1) * log(x) - loggamma(a) for a, x in zip(shapes, y, strict=True))


def compute_gamma_ratio(shape: mpf, count: mpf) -> mpf:
    return loggamma(shape + count) - loggamma(shape) - loggamma(count + 1)


def compute_dirichlet_multinomial(y: Values, eta: Values) -> mpf:
    shapes = compute_shapes(eta)
    return sum(map(compute_gamma_ratio, shapes, y)) - compute_gamma_ratio(sum(shapes), sum(y))


def compute_beta_binomial(y: Values, eta: Values) -> mpf:
    return compute_dirichlet_multinomial(y[::-1], eta)


def compute_binomial(y: Values, eta: Values) -> mpf:
    return (
        loggamma(sum(y) + 1) - loggamma(y[0] + 1) - loggamma(y[1] + 1) + y[0] * eta[0] - sum(y) * log(1 + exp(eta[0]))
    )


def compute_poisson(y: Values, eta: Values) -> mpf:
    return y[0] * eta[0] - exp(eta[0]) - loggamma(y[0] + 1)


def compute_negbinomial(y: Values, eta: Values) -> mpf:
    mu, shape = map(exp, eta)
    return compute_gamma_ratio(shape, y[0]) + shape * log(shape / (shape + mu)) + y[0] * log(mu / (shape + mu))


def compute_gamma(y: Values, eta: Values) -> mpf:
    mu, shape = map(exp, eta)
    return shape * log(shape / mu) - loggamma(shape) + (shape - 1) * log(y[0]) - shape * y[0] / mu


def compute_lognormal(y: Values, eta: Values) -> mpf:
    return -(((log(y[0]) - eta[0]) / exp(eta[1])) ** 2) / 2 - eta[1] - log(y[0]) - log(2 * pi) / 2


def compute_beta(y: Values, eta: Values) -> mpf:
    return compute_dirichlet([1 - y[0], y[0]], eta)


def compute_log_logistic(x: mpf) -> mpf:
    return -log(1 + exp(-x))


def compute_zero_one_inflated_beta(y: Values, eta: Values) -> mpf:
    if y[0] in (0, 1):
        return compute_log_logistic(eta[2]) + compute_log_logistic((2 * y[0] - 1) * eta[3])
    return compute_log_logistic(-eta[2]) + compute_beta(y, eta[:2])


def inflate_zeros(inner: LogDensity) -> LogDensity:
    return lambda y, eta: log((y[0] == 0) * exp(eta[-1]) + exp(inner(y, eta[:-1]))) + compute_log_logistic(-eta[-1])


def add_hurdle(inner: LogDensity, *, is_discrete: bool) -> LogDensity:
    def compute(y: Values, eta: Values) -> mpf:
        if y[0] == 0:
            return compute_log_logistic(eta[-1])
        zero_probability = exp(inner([mpf(0)], eta[:-1])) if is_discrete else 0
        return compute_log_logistic(-eta[-1]) + inner(y, eta[:-1]) - log(1 - zero_probability)

    return compute


def censor(inner: LogDensity, side: str) -> LogDensity:
    def compute(y: Values, eta: Values) -> mpf:
        lower = sum(exp(inner([mpf(k), sum(y) - k], eta)) for k in range(int(y[0]) + 1))
        return log(lower if side == "left" else 1 - lower)

    return compute


def list_cases() -> Iterator[tuple[str, LogDensity, Iterable[Sequence[float]], Iterable[Sequence[float]]]]:
    logits, log_shapes, log_phis = [-700, 0.3, 40], [-18.5, 1, 27.7], [-700, -15, 2.1, 9, 14, 28]
    counts, pairs = [[0], [2], [2000]], [[0, 0], [0, 9], [4, 1], [5740, 4260]]
    yield "beta_binomial", compute_beta_binomial, [*pairs, [574_000, 426_000]], product([-600, 0.3, 40], log_phis)
    triples = [[0, 0, 7], [1, 0, 3], [225_000, 303_000, 472_000]]
    yield "dirichlet_multinomial", compute_dirichlet_multinomial, triples, product([-40, 0.3], [0.74], log_phis)
    proportions = [[0.25, 0.34375, 0.40625], [1e-200, 0.5, 0.5]]
    yield "dirichlet", compute_dirichlet, proportions, product([-600, 0.318], [0.486], log_phis)
    yield (
        "zero_inflated_negbinomial",
        inflate_zeros(compute_negbinomial),
        counts[:2],
        product([7.6], log_shapes, logits),
    )
    yield "zero_inflated_binomial", inflate_zeros(compute_binomial), pairs[:3], product([-40, 90], logits)
    yield (
        "zero_inflated_beta_binomial",
        inflate_zeros(compute_beta_binomial),
        pairs[:3],
        product([5], [-15, 28], logits),
    )
    yield "hurdle_poisson", add_hurdle(compute_poisson, is_discrete=True), counts, product([-600, -2.2, 0, 7.6], [0.3])
    hurdle_negbinomial = add_hurdle(compute_negbinomial, is_discrete=True)
    yield "hurdle_negbinomial", hurdle_negbinomial, counts[1:], product([-30, 1, 7.6], log_shapes, [40])
    for name, inner in [("hurdle_gamma", compute_gamma), ("hurdle_lognormal", compute_lognormal)]:
        yield name, add_hurdle(inner, is_discrete=False), [[0], [1e-200], [2]], product([0.7], [2], logits)
    yield "zero_inflated_beta", add_hurdle(compute_beta, is_discrete=False), [[0], [0.6]], product([0.3], [9], logits)
    yield "zero_one_inflated_beta", compute_zero_one_inflated_beta, [[0], [0.6], [1]], product([0.3], [9], logits, [40])
    for side in ["left", "right"]:
        for name, compute, responses, points in [
            ("beta_binomial", compute_beta_binomial, [[0, 9], [60, 40]], product([-6, 0.3, 40], [-15, 2.1, 28])),
            ("zero_inflated_binomial", inflate_zeros(compute_binomial), [[3, 90]], product([-40, 3], [-700, 40])),
            (
                "hurdle_poisson",
                add_hurdle(compute_poisson, is_discrete=True),
                [[0], [4]],
                product([-30, 7], [-700, 0.3]),
            ),
            ("hurdle_negbinomial", hurdle_negbinomial, [[4]], product([-30, 7.6], [-6, 12], [-700])),
        ]:
            yield f"{name}|{side}", censor(compute, side), responses, points


def format_numbers(values: Iterable[float]) -> str:
    return " ".join(map(str, values))


def main() -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["family", "y", "eta", "log density", "derivatives"])
    step = mpf(10) ** -40
    for family, compute, responses, points in list_cases():
        for response, point in product(responses, points):
            y, eta = list(map(mpf, response)), list(map(mpf, point))
            value = compute(y, eta)
            derivatives = [
                float((compute(y, [*eta[:k], x + step, *eta[k + 1 :]]) - value) / step) for k, x in enumerate(eta)
            ]
            writer.writerow(
                [family, format_numbers(response), format_numbers(point), float(value), format_numbers(derivatives)]
            )


if __name__ == "__main__":
    main()
