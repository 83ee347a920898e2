"""Fit a small model with awkward names and compare what each reader finds with summary.csv.

Usage: check.py BINARY R_ENV (started by `run`, inside the Python environment)
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import arviz as az  # type: ignore[import-untyped]
import cmdstanpy
import numpy as np
import pandas as pd  # type: ignore[import-untyped]

Moments = dict[str, tuple[float, float]]  # variable: mean, sd

MODEL = """data = "data.csv"
formula = "y ~ x * z + x_z + size + (1 + x | g); sigma ~ (1 | g)"
family = "gaussian"
"""
# Every format holds full precision, so only the order of summation differs.
TOLERANCE = 1e-9  # in sds
UNTRUSTED = 3  # the exit status of a fit that is saved but has warnings


def simulate(directory: Path) -> None:
    rng = random.Random(1)
    sizes = ["1-1.5l", "1.5-2l", "<1l", ">2l"]
    with (directory / "data.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["y", "x", "z", "x_z", "size", "g"])
        for level in ["a b", "1.5", "c,d", "308", "e:f", "g[1]", "h", "i"]:
            intercept, slope, sd = (
                rng.gauss(0, 1),
                rng.gauss(1, 0.5),
                rng.lognormvariate(0, 0.4),
            )
            for _ in range(40):
                x, z, other = (rng.gauss(0, 1) for _ in range(3))
                y = rng.gauss(intercept + slope * x + 0.5 * x * z, sd)
                rows.writerow([y, x, z, other, rng.choice(sizes), level])
    (directory / "model.toml").write_text(MODEL)


def from_file(
    path: Path, name: str = "variable", mean: str = "mean", sd: str = "sd"
) -> Moments:
    with path.open(newline="") as file:
        rows = csv.DictReader(line for line in file if not line.startswith("#"))
        return {row[name]: (float(row[mean]), float(row[sd])) for row in rows}


def from_frame(frame: pd.DataFrame) -> Moments:
    draws = frame.drop(columns=[".chain", ".iteration", ".draw"])
    return {name: (column.mean(), column.std()) for name, column in draws.items()}


def from_arrays(arrays: dict[str, np.ndarray]) -> Moments:
    """Name each element as Stan does. The first axis holds the draws."""
    moments = {}
    for base, array in arrays.items():
        for index in np.ndindex(array.shape[1:]):
            name = f"{base}[{','.join(str(i + 1) for i in index)}]" if index else base
            draws = array[(slice(None), *index)]
            moments[name] = (float(draws.mean()), float(draws.std(ddof=1)))
    return moments


def read_with_arviz(fit: Path) -> Moments:
    draws = pd.read_feather(fit / "draws.arrow").drop(columns=".draw")
    draws = draws.rename(columns={".chain": "chain", ".iteration": "draw"})
    posterior = draws.set_index(["chain", "draw"]).to_xarray()
    summary = az.summary(posterior, kind="stats", round_to="none")
    summary["sd"] *= np.sqrt(len(draws) / (len(draws) - 1))  # ArviZ divides by n
    return {
        name: (float(row["mean"]), float(row["sd"])) for name, row in summary.iterrows()
    }


def read_with_stansummary(stan: Path, out: Path) -> Moments:
    program = Path(cmdstanpy.cmdstan_path()) / "bin" / "stansummary"
    subprocess.run(
        [
            program,
            "--sig_figs=17",
            f"--csv_filename={out}",
            *sorted(stan.glob("*.csv")),
        ],
        check=True,
        stdout=subprocess.DEVNULL,
        timeout=120,
    )
    return from_file(out, "name", "Mean", "StdDev")


def read_all(work: Path, r_env: str) -> dict[str, Moments]:
    fit, stan = work / "fit", work / "stan"
    script = Path(__file__).with_name("read.R")
    subprocess.run(
        ["micromamba", "run", "--prefix", r_env, "Rscript", script, fit, stan, work],
        check=True,
    )
    names = {
        row["stan"]: row["variable"]
        for row in json.loads((stan / "names.json").read_text())
    }

    def unescape(moments: Moments) -> Moments:
        return {
            names.get(name, name): pair
            for name, pair in moments.items()
            if not name.endswith("__")
        }

    stan_fit = cmdstanpy.from_csv(stan)
    if not isinstance(stan_fit, cmdstanpy.CmdStanMCMC):
        sys.exit("cmdstanpy does not recognise the files")
    return {
        "R arrow and posterior": from_file(work / "posterior.csv"),
        "pandas": from_frame(pd.read_feather(fit / "draws.arrow")),
        "pandas and ArviZ": read_with_arviz(fit),
        "pandas, plain CSV": from_frame(
            pd.read_csv(work / "draws.csv", float_precision="round_trip")
        ),
        "stansummary": unescape(read_with_stansummary(stan, work / "stansummary.csv")),
        "cmdstanr": unescape(from_file(work / "cmdstanr.csv")),
        "cmdstanpy": unescape(from_arrays(stan_fit.stan_variables())),
    }


def differences(found: Moments, expected: Moments) -> list[str]:
    if found.keys() != expected.keys():
        return [
            f"{name} is missing or unexpected"
            for name in found.keys() ^ expected.keys()
        ]
    return [
        f"{name} has mean and sd {found[name]}, not {pair}"
        for name, pair in expected.items()
        if not np.allclose(found[name], pair, rtol=0, atol=TOLERANCE * pair[1])
    ]


def main(binary: str, r_env: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        fit = work / "fit"
        simulate(work)
        run = subprocess.run(
            [binary, "fit", "--model", work / "model.toml", "--out", fit],
            stdout=subprocess.DEVNULL,
            check=False,
        )
        if run.returncode != UNTRUSTED:
            run.check_returncode()
        for form, out in [("stan-csv", "stan"), ("csv", "draws.csv")]:
            subprocess.run(
                [binary, "export", "--fit", fit, "--format", form, "--out", work / out],
                check=True,
            )
        expected = from_file(fit / "summary.csv")
        results = {
            reader: differences(found, expected)
            for reader, found in read_all(work, r_env).items()
        }
    for reader, faults in results.items():
        print(
            f"{'FAIL' if faults else 'ok  '} {reader}: {len(expected)} variables",
            *faults,
            sep="\n    ",
        )
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
