#!/usr/bin/env python3
"""Write the large benchmark workloads: DIR/<name>/data.csv and DIR/<name>/model.toml. Needs NumPy."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from csv_writer import write_csv
from make import PRIORS, write_model_file

Columns = dict[str, np.ndarray]


def sample_levels(rng: np.random.Generator, level_count: int, row_count: int, log_sd: float = 1) -> np.ndarray:
    """Return one level index per row, with log-normal level sizes."""
    weights = rng.lognormal(0, log_sd, level_count)
    return rng.choice(level_count, row_count, p=weights / weights.sum())


def sample_correlated_effects(rng: np.random.Generator, level_count: int, sds: list[float]) -> np.ndarray:
    """Return effects[level, coefficient], with a correlation of 0.3 between any two coefficients."""
    correlation = 0.3 + 0.7 * np.eye(len(sds))
    return rng.multivariate_normal(np.zeros(len(sds)), correlation * np.outer(sds, sds), level_count)


def sample_bernoulli(rng: np.random.Generator, logit: np.ndarray) -> np.ndarray:
    return (rng.logistic(size=logit.size) < logit).astype(np.int8)


def simulate_maximal(rng: np.random.Generator, scale: float) -> Columns:
    """A 2 x 2 experiment in a Latin square, with every effect varying by subject and by item."""
    subject_count, item_count = int(400 * scale), 160
    subject, item = np.divmod(np.arange(subject_count * item_count), item_count)
    a, b = (subject + item) % 2 - 0.5, (subject + item) // 2 % 2 - 0.5
    design = np.column_stack([np.ones(a.size), a, b, a * b])
    coefficients = (
        np.array([1, 0.4, -0.2, 0.1])
        + sample_correlated_effects(rng, subject_count, [0.8, 0.3, 0.2, 0.05])[subject]
        + sample_correlated_effects(rng, item_count, [0.5, 0.2, 0.05, 0.02])[item]
    )
    y = sample_bernoulli(rng, (design * coefficients).sum(1))
    return {"y": y, "a": a, "b": b, "subject": subject, "item": item}


def simulate_ratings(rng: np.random.Generator, scale: float) -> Columns:
    """Five-star ratings by crossed users and items. Scale 10 is about the size of MovieLens 25M."""
    row_count, user_count, item_count = int(2_500_000 * scale), int(16_000 * scale), int(6_000 * scale)
    user, item = sample_levels(rng, user_count, row_count), sample_levels(rng, item_count, row_count, 2)
    age = rng.normal(size=row_count).round(2)
    eta = -0.1 * age + rng.normal(0, 0.9, user_count)[user] + rng.normal(0, 0.8, item_count)[item]
    y = 1 + np.searchsorted([-3.2, -1.9, -0.3, 1.5], eta + rng.logistic(size=row_count))
    return {"y": y, "age": age, "user": user, "item": item}


def simulate_wide(rng: np.random.Generator, scale: float) -> Columns:
    """A logistic regression on 100 correlated predictors, with one group term."""
    row_count = int(500_000 * scale)
    x = (0.8 * rng.normal(size=(100, row_count)) + 0.6 * rng.normal(size=row_count)).round(3)
    site = sample_levels(rng, 500, row_count)
    eta = -1 + rng.normal(0, 0.1, 100) @ x + rng.normal(0, 0.5, 500)[site]
    return {"y": sample_bernoulli(rng, eta), **{f"x{k + 1}": x[k] for k in range(100)}, "site": site}


def simulate_panel(rng: np.random.Generator, scale: float) -> Columns:
    """Many groups with little information each: five binary rows per person."""
    person_count = int(100_000 * scale)
    person, wave = np.divmod(np.arange(5 * person_count), 5)
    x = rng.normal(size=person.size).round(3)
    eta = -1 + 0.1 * wave + 0.5 * x + rng.normal(0, 1.5, person_count)[person]
    return {"y": sample_bernoulli(rng, eta), "wave": wave, "x": x, "person": person}


def simulate_movers(rng: np.random.Generator, scale: float) -> Columns:
    """Wages by worker and firm. Few workers change firm, so the two factors are only weakly connected."""
    worker_count, firm_count = int(8_000 * scale), int(1_000 * scale)
    firm = rng.integers(firm_count, size=(worker_count, 5))
    for year in range(1, 5):
        firm[:, year] = np.where(rng.random(worker_count) < 0.05, firm[:, year], firm[:, year - 1])
    worker, firm = np.arange(firm.size) // 5, firm.ravel()
    y = rng.normal(0, 1, worker_count)[worker] + rng.normal(0, 0.5, firm_count)[firm] + rng.normal(0, 0.1, firm.size)
    return {"y": y.round(3), "year": np.arange(firm.size) % 5, "worker": worker, "firm": firm}


Simulator = Callable[[np.random.Generator, float], Columns]
WORKLOADS: dict[str, tuple[Simulator, str, str]] = {  # simulator, formula, family
    "maximal": (simulate_maximal, "y ~ a * b + (a * b | subject) + (a * b | item)", "bernoulli"),
    "ratings": (simulate_ratings, "y ~ age + (1 | user) + (1 | item)", "cumulative"),
    "wide": (simulate_wide, "y ~ " + " + ".join(f"x{k + 1}" for k in range(100)) + " + (1 | site)", "bernoulli"),
    "panel": (simulate_panel, "y ~ wave + x + (1 | person)", "bernoulli"),
    "movers": (simulate_movers, "y ~ year + (1 | worker) + (1 | firm)", "gaussian"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("names", nargs="*", help=f"default: {', '.join(WORKLOADS)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for name in args.names or WORKLOADS:
        simulate, formula, family = WORKLOADS[name]
        directory = args.output_directory / name
        directory.mkdir(parents=True, exist_ok=True)
        write_csv(simulate(np.random.default_rng(args.seed), args.scale), directory / "data.csv")
        write_model_file(directory, formula, family, PRIORS)


if __name__ == "__main__":
    main()
