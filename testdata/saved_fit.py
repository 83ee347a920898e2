"""The origin of format-1/gaussian/fit, which every release must open. Never refit it.

    python saved_fit.py data | gpusample fit --data - --formula 'y ~ x + (1 | g)' \\
        --prior 'sd ~ normal(0, 1)' --chains 2 --draws 150 --device cpu --out format-1/gaussian/fit
    python saved_fit.py expected    # the numbers in saved_test.go
"""

import random
import sys
from pathlib import Path

import pandas as pd  # type: ignore[import-untyped]


def data() -> None:
    rng = random.Random(1)
    print("y,x,g")
    for group, effect in {"north": -1.0, "east": 0.2, "south": 1.1, "west": -0.4}.items():
        for _ in range(10):
            x = rng.gauss(0, 1)
            print(f"{rng.gauss(2 + 0.5 * x + effect, 0.5):.2f},{x:.2f},{group}")


def expected() -> None:
    draws = pd.read_feather(Path(__file__).parent / "format-1/gaussian/fit/draws.arrow")
    south, north = draws["r_g[south,Intercept]"], draws["r_g[north,Intercept]"]
    for name, values in {
        "b_x": draws.b_x,
        "south - north": south - north,
        "epred at x = 2 in the south": draws.b_Intercept + 2 * draws.b_x + south,
    }.items():
        print(name, values.mean(), values.std(), values.quantile(0.25))
    print(*draws.iloc[-1])


if __name__ == "__main__":
    {"data": data, "expected": expected}[sys.argv[1]]()
