#!/usr/bin/env python3
"""Write the benchmark workloads: DIR/<name>/data.csv and DIR/<name>/model.toml."""

import argparse
import csv
import gzip
import itertools
import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Rows = Iterator[Sequence[object]]
PRIORS = ["Intercept ~ normal(0, 5)", "b ~ normal(0, 1)", "sd ~ normal(0, 1)"]


def effects(rng: random.Random, levels: int, sd: float) -> list[float]:
    return [rng.gauss(0, sd) for _ in range(levels)]


def uneven(rng: random.Random, levels: int, rows: int) -> list[int]:
    """One level per row, with log-normal level sizes."""
    return rng.choices(range(levels), [rng.lognormvariate(0, 1) for _ in range(levels)], k=rows)


def poisson(rng: random.Random, rate: float) -> int:
    count, time = 0, rng.expovariate(1)
    while time < rate:
        count, time = count + 1, time + rng.expovariate(1)
    return count


def poll(rng: random.Random, scale: float) -> Rows:
    rows = int(10_000 * scale)
    base, slope = [0, -0.1, -1.5, -2.2, -3], [0, 0.05, -0.2, 0.1, 0]
    state = [[0.0] * 51] + [effects(rng, 51, 0.4) for _ in range(4)]
    house = [[0.0] * 200] + [effects(rng, 200, 0.1) for _ in range(4)]
    yield ["c1", "c2", "c3", "c4", "c5", "trend", "state", "pollster"]
    for s, h in zip(uneven(rng, 51, rows), uneven(rng, 200, rows), strict=True):
        t = round(rng.uniform(-1, 1), 3)
        odds = [math.exp(base[c] + slope[c] * t + state[c][s] + house[c][h]) for c in range(5)]
        votes = rng.choices(range(5), odds, k=rng.randint(50, 400))
        yield [*(votes.count(c) for c in range(5)), t, f"s{s:02}", f"p{h:03}"]


def groups(rng: random.Random, scale: float) -> Rows:
    levels = max(2, int(1000 * scale))
    mean, spread = effects(rng, levels, 1), effects(rng, levels, 0.4)
    yield ["y", "g"]
    for g in uneven(rng, levels, 1000 * levels):
        yield [round(rng.gauss(0.5 + mean[g], math.exp(spread[g])), 4), f"g{g:05}"]


def survey(rng: random.Random, scale: float) -> Rows:
    rows = int(500_000 * scale)
    state, age, edu, eth = (effects(rng, n, sd) for n, sd in [(51, 0.3), (6, 0.2), (5, 0.3), (5, 0.6)])
    state_eth = effects(rng, 51 * 5, 0.15)
    yield ["y", "male", "state", "age", "edu", "eth"]
    for s, e in zip(uneven(rng, 51, rows), rng.choices(range(5), [62, 16, 12, 6, 4], k=rows), strict=True):
        male, a, d = rng.randrange(2), rng.randrange(6), rng.randrange(5)
        eta = -0.2 + 0.3 * male + state[s] + age[a] + edu[d] + eth[e] + state_eth[5 * s + e]
        yield [int(rng.random() < 1 / (1 + math.exp(-eta))), male, f"s{s:02}", f"a{a}", f"d{d}", f"e{e}"]


def claims(rng: random.Random, scale: float) -> Rows:
    rows, sizes = int(1_000_000 * scale), [max(2, int(10_000 * scale)), 1000, 50]
    u = [effects(rng, n, sd) for n, sd in zip(sizes, [0.5, 0.3, 0.2], strict=True)]
    yield ["y", "x1", "x2", "x3", "x4", "exposure", "agent", "product", "region"]
    for a, p, r in zip(*(uneven(rng, n, rows) for n in sizes), strict=True):
        x = [round(rng.gauss(0, 1), 3) for _ in range(4)]
        exposure = round(rng.uniform(0.2, 2), 2)
        eta = -0.5 + 0.3 * x[0] - 0.2 * x[1] + 0.1 * x[2] + u[0][a] + u[1][p] + u[2][r]
        yield [poisson(rng, exposure * math.exp(eta)), *x, exposure, a, p, r]


def insteval(source: Path, scale: float) -> Rows:
    """ETH Zurich's lecture ratings, the data set InstEval of the R package lme4."""
    with gzip.open(source, "rt") as file:
        yield from itertools.islice(csv.reader(file), 1 + int(73_421 * scale))


SIMULATORS: dict[str, Callable[[random.Random, float], Rows]] = {f.__name__: f for f in (poll, groups, survey, claims)}
MODELS: dict[str, tuple[str, str, list[str]]] = {  # formula, family, further priors
    "poll": ("cbind(c1, c2, c3, c4, c5) ~ trend + (1 | state) + (1 | pollster)", "multinomial", []),
    "groups": ("y ~ 1 + (1 | g); sigma ~ 1 + (1 | g)", "gaussian", ["Intercept_sigma ~ normal(0, 5)"]),
    "survey": ("y ~ male + (1 | state) + (1 | age) + (1 | edu) + (1 | eth) + (1 | state:eth)", "bernoulli", []),
    "claims": (
        "y ~ x1 + x2 + x3 + x4 + offset(log(exposure)) + (1 | agent) + (1 | product) + (1 | region)",
        "poisson",
        [],
    ),
    "insteval": ("y ~ service + (1 | s) + (1 | d) + (1 | dept)", "gaussian", ["sigma ~ normal(0, 2)"]),
}


def write_model_file(directory: Path, formula: str, family: str, priors: list[str]) -> None:
    model = {"data": "data.csv", "formula": formula, "family": family, "priors": priors}
    (directory / "model.toml").write_text("".join(f"{key:7} = {json.dumps(value)}\n" for key, value in model.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--insteval", type=Path, help="insteval.csv.gz, with the columns y, service, s, d and dept")
    args = parser.parse_args()
    available = [*SIMULATORS, "insteval"] if args.insteval else list(SIMULATORS)
    for name in args.names or available:
        if name not in available:
            parser.error(f"{name} is not one of {', '.join(available)}; insteval needs --insteval")
        formula, family, own_priors = MODELS[name]
        if name in SIMULATORS:
            rows = SIMULATORS[name](random.Random(args.seed), args.scale)
        else:
            rows = insteval(args.insteval, args.scale)
        directory = args.dir / name
        directory.mkdir(parents=True, exist_ok=True)
        with open(directory / "data.csv", "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        priors = [p for p in PRIORS + own_priors if not (name == "groups" and p.startswith("b "))]
        write_model_file(directory, formula, family, priors)


if __name__ == "__main__":
    main()
