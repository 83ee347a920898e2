"""Print ordinal_tails.csv: the ordinal families' log probabilities far in the tails, from 2,000-digit arithmetic."""

from collections.abc import Callable
from typing import Any

import mpmath

mpmath.mp.dps = 2000

CDFS: dict[str, Callable[[Any], Any]] = {
    "logit": lambda x: 1 / (1 + mpmath.exp(-x)),
    "probit": mpmath.ncdf,
    "probit_approx": lambda x: 1 / (1 + mpmath.exp(-0.07056 * x**3 - 1.5976 * x)),
    "cloglog": lambda x: -mpmath.expm1(-mpmath.exp(x)),
    "cauchit": lambda x: mpmath.atan2(1, -x) / mpmath.pi,
}
DISTANCES = {"logit": 600, "probit": 40, "probit_approx": 20, "cloglog": 5, "cauchit": 1000}
THRESHOLDS = (-1, 0.25, 0.75)
DISC = 1.25


def compute_probabilities(family: str, link: str, mu: int) -> list[Any]:
    distances = [mpmath.mpf(DISC) * (threshold - mu) for threshold in THRESHOLDS]
    cdf = CDFS[link]
    if family == "cumulative":
        cumulative = [0, *map(cdf, distances), 1]
        return [cumulative[k + 1] - cumulative[k] for k in range(4)]
    passes = [1 - cdf(x) if family == "sratio" else cdf(-x) for x in distances]
    if family == "acat":
        weights = [mpmath.fprod(p / (1 - p) for p in passes[:k]) for k in range(4)]
        return [weight / sum(weights) for weight in weights]
    return [mpmath.fprod(passes[:k]) * (1 - p) for k, p in enumerate([*passes, 0])]


def main() -> None:
    print("# family, link, mu, 3 thresholds, disc, 4 log probabilities")
    for family in ("cumulative", "sratio", "cratio", "acat"):
        for link, distance in DISTANCES.items():
            for mu in (-distance, distance):
                logs = [float(mpmath.log(p)) for p in compute_probabilities(family, link, mu)]
                print(family, link, mu, *THRESHOLDS, DISC, *logs, sep=",")


if __name__ == "__main__":
    main()
