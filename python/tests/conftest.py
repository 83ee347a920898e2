import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpusample

FORMULA = "y ~ x + dose + (x | site)"
SITES = ["north", "a,b", "c]", "=1+1", "<i>east</i>", "south", "west", "007"]


@pytest.fixture(scope="session", autouse=True)
def hide_devices(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCL_ICD_VENDORS", str(tmp_path_factory.mktemp("no-vendors")))
        yield


@pytest.fixture(scope="session")
def data() -> pd.DataFrame:
    generator = np.random.default_rng(1)
    row_count = 240
    site, dose = np.arange(row_count) % len(SITES), np.arange(row_count) % 3
    x = generator.normal(size=row_count)
    intercepts, slopes = generator.normal(size=(2, len(SITES)))
    return pd.DataFrame(
        {
            "y": 2 + intercepts[site] + (1 + slopes[site]) * x + dose + generator.normal(size=row_count),
            "x": x,
            "dose": pd.Categorical.from_codes(dose, pd.Index(["none", "low", "high"])),
            "site": np.array(SITES)[site],
        },
        index=np.arange(row_count)[::-1] * 10,
    )


@pytest.fixture(scope="session")
def fit(data: pd.DataFrame) -> gpusample.Fit[pd.DataFrame]:
    return gpusample.fit(FORMULA, data, priors=["b ~ normal(0, 5)"], seed=1)


@pytest.fixture
def temporary_root(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty directory that receives all temporary files."""
    root = tmp_path / "temporary"
    root.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(root))
    monkeypatch.setenv("TMPDIR", str(root))
    return root
