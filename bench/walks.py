#!/usr/bin/env python3
"""Write a year of five-candidate polls: DIR/walks/data.csv and DIR/walks/model.toml."""

import argparse
import csv
import itertools
import json
import math
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

MODEL = {
    "data": "data.csv",
    "formula": "cbind(c1, c2, c3, c4, c5) ~ rw(day) + (1 | state) + rw(week, by = state) + (1 | pollster)",
    "family": "multinomial",
    "priors": [
        "Intercept ~ normal(0, 5)",
        "sd ~ normal(0, 1)",
        "sd_rw_day ~ normal(0, 0.05)",
        "sd_rw_week:state ~ normal(0, 0.1)",
    ],
}
FIRST_DAY = date(2023, 11, 6)
ASKED = [0.98, 1, 0.8, 0.55, 0.4]  # the share of polls that offer each candidate
# Log odds against the first candidate. Support for the minor ones moves more, and depends more on who asks.
BASE = [-0.05, -1.9, -2.9, -3.4]
SD_DAY = [0.01, 0.025, 0.02, 0.02]
SD_WEEK = [0.015, 0.03, 0.03, 0.02]
SD_STATE = [0.4, 0.3, 0.35, 0.3]
SD_POLLSTER = [0.06, 0.2, 0.25, 0.25]


def walk(rng: random.Random, times: int, sd: float) -> list[float]:
    path = list(itertools.accumulate(rng.gauss(0, sd) for _ in range(times)))
    mean = sum(path) / times
    return [x - mean for x in path]


def cover(rng: random.Random, weights: list[float], rows: int) -> list[int]:
    """One level per row, in proportion to the weights, with every level at least once if there is room."""
    levels = range(len(weights))
    return rng.sample([*levels, *rng.choices(levels, weights, k=max(0, rows - len(levels)))], rows)


def polls(rng: random.Random, scale: float) -> Iterator[list[object]]:
    rows = max(20, round(3000 * scale))
    days, states, pollsters = (max(least, round(n * math.sqrt(scale))) for n, least in [(365, 14), (51, 2), (60, 2)])
    national = [walk(rng, days, sd) for sd in SD_DAY]
    local = [[walk(rng, math.ceil(days / 7), sd) for _ in range(states)] for sd in SD_WEEK]
    lean = [[rng.gauss(0, sd) for _ in range(states)] for sd in SD_STATE]
    house = [[rng.gauss(0, sd) for _ in range(pollsters)] for sd in SD_POLLSTER]
    when = sorted(cover(rng, [math.exp(2.5 * d / days) for d in range(days)], rows))
    where, who = (cover(rng, [rng.lognormvariate(0, 1.2) for _ in range(n)], rows) for n in (states, pollsters))
    yield ["c1", "c2", "c3", "c4", "c5", "day", "week", "state", "pollster"]
    for d, s, p in zip(when, where, who, strict=True):
        eta = [0, *(BASE[c] + national[c][d] + lean[c][s] + local[c][s][d // 7] + house[c][p] for c in range(4))]
        asked: list[int] = []
        while len(asked) < 2:
            asked = [c for c, share in enumerate(ASKED) if rng.random() < share]
        votes = rng.choices(asked, [math.exp(eta[c]) for c in asked], k=rng.randint(400, 1500))
        counts = [votes.count(c) if c in asked else "" for c in range(5)]
        yield [*counts, FIRST_DAY + timedelta(d), 1 + d // 7, f"s{s:02}", f"p{p:02}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the polls; its root, the days, states and pollsters"
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    directory = args.dir / "walks"
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "data.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(polls(random.Random(args.seed), args.scale))
    (directory / "model.toml").write_text("".join(f"{k:7} = {json.dumps(v)}\n" for k, v in MODEL.items()))


if __name__ == "__main__":
    main()
