"""Save fits of invented data in format version 1, with the outputs of the release that saved them.

    python generate.py GPUSAMPLE    # built from commit d5aca85

Existing fits are kept: later releases must open these bytes. The data go through standard input, so that
no fit records a path.
"""

import datetime
import math
import random
import subprocess
import sys
from pathlib import Path

ROW_COUNT = 48
EXIT_UNTRUSTED = 3
MODELS = {
    "walks": 'formula = "y ~ x + rw(week) + rw(week, by = g) + (1 | g)"',
    "date-walk": 'formula = "count ~ rw(date) + offset(log(exposure))"\nfamily = "poisson"',
    "correlated": """formula = "bf(y ~ scale(x) + poly(z, 2) + dose * arm + (1 + x | p | g), sigma ~ arm + (1 | p | g))"
[columns.dose]
levels = ["low", "mid", "high"]
contrasts = "sum"
""",
    "multinomial": 'formula = "cbind(a, b, c) ~ x + arm + (1 | g)"\nfamily = "multinomial"',
    "dirichlet": 'formula = "cbind(a, b, c) ~ 1"\nfamily = "multinomial"\npriors = ["alpha ~ dirichlet(2, 3, 4)"]',
    "ordinal": """formula = "rating ~ x + dose + (1 | g:arm)"
family = "cumulative"
[columns.rating]
levels = ["poor", "fair", "good", "best"]
""",
}


def simulate_csv(row_count: int, seed: int) -> str:
    """Return rows with the columns of all models. Every seed gives the same levels and times."""
    rng = random.Random(seed)
    lines = ["y,x,z,g,week,date,dose,arm,count,exposure,a,b,c,rating"]
    for row in range(row_count):
        group, week = row % 4, (0, 1, 2, 4, 7)[row % 5]
        x, z = round(rng.gauss(1, 2), 2), round(rng.uniform(0, 10), 1)
        y = round(1 + 0.5 * x + 0.6 * group + math.sin(week) + rng.gauss(0, 0.7), 2)
        date = datetime.date(2024, 2, 26) + datetime.timedelta(days=3 * week)
        rating = ("poor", "fair", "good", "best")[min(3, max(0, round(y - 1 + rng.gauss(0, 1))))]
        cells = [y, x, z, ("north", "east", "south", "west")[group], week, date, ("low", "mid", "high")[row % 3]]
        cells += [("control", "treated")[row // 4 % 2], rng.randint(week, 6 + 2 * week), rng.randint(2, 4)]
        cells += [rng.randint(3, 9), rng.randint(group, 5 + 2 * group), rng.randint(1, 6), rating]
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + "\n"


def run_command(directory: Path, arguments: list[str], stdin: str = "") -> str:
    """Run gpusample in directory and return its stdout."""
    command = [str(Path(sys.argv[1]).resolve()), *arguments]
    result = subprocess.run(command, cwd=directory, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode not in (0, EXIT_UNTRUSTED):
        sys.exit(result.stderr)
    return result.stdout


def save_case(directory: Path) -> None:
    """Fit the directory's model unless it has a fit, and save the outputs of the commands that read it."""
    directory.mkdir(exist_ok=True)
    if not (directory / "fit").exists():
        model = directory / "model.toml"
        model.write_text(MODELS[directory.name])
        sampling = ["--chains", "2", "--draws", "30", "--device", "cpu"]
        run_command(directory, ["fit", "--model", model.name, "--data", "-", *sampling], simulate_csv(ROW_COUNT, 1))
        model.unlink()
    for name, arguments in {
        "summary": ["summary", "--quantiles", "0.1,0.9"],
        "predict": ["predict"],
        "predict-new": ["predict", "--data", "../new.csv"],
        "linpred-new": ["predict", "--data", "../new.csv", "--type", "linpred"],
        "loo": ["loo"],
    }.items():
        (directory / f"{name}.csv").write_text(run_command(directory, [*arguments, "--format", "csv"]))


if __name__ == "__main__":
    root = Path(__file__).parent
    (root / "new.csv").write_text(simulate_csv(7, 2))
    for case in ["gaussian", *MODELS]:
        save_case(root / case)
