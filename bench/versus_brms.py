#!/usr/bin/env python3
"""Compare gpusample with brms and CmdStan on four models of 100,000 rows and 2,000 groups. Needs NumPy.

One chain of brms's program gets RATIO times the CPU time of gpusample's whole fit, and is then stopped. PEERS_ENV and
PEERS_R_ENV name the conda environments of CmdStan and of brms. Compiling is not counted.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from csv_writer import write_csv
from make_large import Columns, sample_bernoulli, sample_correlated_effects

GROUP_COUNT, ROWS_PER_GROUP = 2000, 50
ROW_COUNT = GROUP_COUNT * ROWS_PER_GROUP


def simulate_predictors(rng: np.random.Generator) -> tuple[Columns, np.ndarray]:
    """Return the columns x1, x2 and g, and a linear predictor of them."""
    x1, x2, g = rng.normal(size=ROW_COUNT), rng.normal(size=ROW_COUNT), rng.integers(GROUP_COUNT, size=ROW_COUNT)
    return {"x1": x1, "x2": x2, "g": g}, 1 + 0.3 * x1 - 0.2 * x2 + rng.normal(0, 0.5, GROUP_COUNT)[g]


def simulate_censored(rng: np.random.Generator) -> Columns:
    columns, eta = simulate_predictors(rng)
    event, end = np.exp(eta) * rng.weibull(1.5, ROW_COUNT), rng.exponential(6, ROW_COUNT)
    return columns | {"y": np.minimum(event, end) + 0.001, "censored": event > end}


def simulate_zero_inflated(rng: np.random.Generator) -> Columns:
    columns, eta = simulate_predictors(rng)
    counts = rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, ROW_COUNT))
    return columns | {"y": counts * sample_bernoulli(rng, 1 - 0.5 * columns["x1"])}


def simulate_items(rng: np.random.Generator) -> Columns:
    person, item = np.divmod(np.arange(ROW_COUNT), ROWS_PER_GROUP)
    easiness, log_alpha = sample_correlated_effects(rng, ROWS_PER_GROUP, [1, 0.3])[item].T
    y = sample_bernoulli(rng, np.exp(log_alpha) * (easiness + rng.normal(size=GROUP_COUNT)[person]))
    return {"y": y, "person": person, "item": item}


def simulate_two_responses(rng: np.random.Generator) -> Columns:
    columns, _ = simulate_predictors(rng)
    effects = sample_correlated_effects(rng, GROUP_COUNT, [0.5, 0.8])[columns["g"]]
    y1, y2 = (effects + sample_correlated_effects(rng, ROW_COUNT, [1, 2])).T
    return columns | {"y1": y1 + 0.3 * columns["x1"], "y2": y2 - 0.2 * columns["x2"]}


SLOPE_PRIOR = "prior(normal(0, 2), class = b)"
WORKLOADS: dict[str, tuple[Callable[[np.random.Generator], Columns], str, str, str]] = {  # formula, family, priors
    "censored": (simulate_censored, "y | cens(censored) ~ x1 + x2 + (1 | g)", "weibull()", SLOPE_PRIOR),
    "zero_inflated": (
        simulate_zero_inflated,
        "bf(y ~ x1 + x2 + (1 | g), zi ~ x1)",
        "zero_inflated_negbinomial()",
        SLOPE_PRIOR,
    ),
    "items": (
        simulate_items,
        "bf(y ~ exp(logalpha) * eta, eta ~ (1 | i | item) + (1 | person), logalpha ~ (1 | i | item), nl = TRUE)",
        "bernoulli()",
        "c(prior(normal(0, 5), nlpar = eta), prior(normal(0, 1), nlpar = logalpha),"
        " prior(constant(1), class = sd, group = person, nlpar = eta))",
    ),
    "two_responses": (
        simulate_two_responses,
        "bf(mvbind(y1, y2) ~ x1 + x2 + (1 | p | g)) + set_rescor(TRUE)",
        "gaussian()",
        "prior(lkj(2), class = rescor)",
    ),
}


def measure_cpu_seconds(command: list[str | Path]) -> float:
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def compile_brms_model(directory: Path, formula: str, family: str, priors: str) -> None:
    script = Path(__file__).parent / "peers" / "brms_model.R"
    subprocess.run(
        [Path(os.environ["PEERS_R_ENV"], "bin/Rscript"), script, directory, formula, family, priors], check=True
    )
    build = (  # the flags of bench/peers.go, which says why
        'CPPFLAGS="$CPPFLAGS -O3 -march=native -mtune=native" '
        'make -C "$CMDSTAN" STAN_FLAGS=_native STANCFLAGS=--O1 STAN_NO_RANGE_CHECKS=true "$1"'
    )
    environment = ["micromamba", "run", "--prefix", os.environ["PEERS_ENV"]]
    subprocess.run([*environment, "sh", "-c", build, "sh", directory / "model"], check=True, stdout=subprocess.DEVNULL)


def run_cmdstan(directory: Path, cpu_limit: int) -> str:
    """Return the last iteration that a chain with brms's settings reports within cpu_limit seconds."""
    output = subprocess.run(
        ["./model", "sample", "data", "file=data.json", "random", "seed=1", "output", "file=/dev/null", "refresh=1"],
        cwd=directory,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit)),
    )
    iterations = re.findall(r"Iteration: *(\d+ / \d+).*(\(\w+\))", output.stdout)
    if not iterations:
        raise RuntimeError(f"CmdStan reported no iteration: {output.stderr}")
    return " ".join(iterations[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("names", nargs="*", help=f"default: {', '.join(WORKLOADS)}")
    parser.add_argument("--ratio", type=float, default=30, help="0 runs gpusample alone")
    args = parser.parse_args()
    for name in args.names or WORKLOADS:
        simulate, formula, family, priors = WORKLOADS[name]
        directory = (args.work_directory / name).resolve()
        directory.mkdir(parents=True, exist_ok=True)
        write_csv(simulate(np.random.default_rng(1)), directory / "data.csv")
        fields = {"data": "data.csv", "formula": formula, "family": family, "priors": [priors], "seed": 1}
        (directory / "model.toml").write_text("".join(f"{key} = {json.dumps(v)}\n" for key, v in fields.items()))
        shutil.rmtree(directory / "fit", ignore_errors=True)
        seconds = measure_cpu_seconds(
            [args.binary, "fit", "--model", directory / "model.toml", "--out", directory / "fit"]
        )
        print(f"{name}: gpusample took {seconds:.1f} CPU s", flush=True)
        if cpu_limit := int(np.ceil(args.ratio * seconds)):
            compile_brms_model(directory, formula, family, priors)
            print(
                f"{name}: within {cpu_limit} CPU s, CmdStan reached iteration {run_cmdstan(directory, cpu_limit)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
