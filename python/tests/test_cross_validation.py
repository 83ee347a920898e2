"""loo, kfold and their comparisons."""

from pathlib import Path

import pandas as pd
import pytest

import gpusample

type Fit = gpusample.Fit[pd.DataFrame]


@pytest.fixture(scope="module")
def fits(data: pd.DataFrame) -> dict[str, Fit]:
    return {"null": gpusample.fit("y ~ 1", data), "slope": gpusample.fit("y ~ x + dose", data)}


def test_pointwise_loo_sums_to_the_total(fits: dict[str, Fit], data: pd.DataFrame) -> None:
    totals = fits["slope"].loo(r2=True).set_index("quantity")["estimate"]
    pointwise = fits["slope"].loo(pointwise=True)
    assert pointwise["elpd_loo"].sum() == pytest.approx(totals["elpd_loo"])
    assert pointwise.index.equals(data.index)
    assert 0 < totals["bayes_R2"] < 1


def test_comparisons_use_the_given_names(fits: dict[str, Fit], caplog: pytest.LogCaptureFixture) -> None:
    assert list(gpusample.compare_loo(fits)["fit"]) == ["slope", "null"]
    assert "rows in slope:" in caplog.text
    assert list(gpusample.compare_kfold(fits, folds=2)["fit"]) == ["slope", "null"]


def test_unreliable_loo_warns(data: pd.DataFrame) -> None:
    fit = gpusample.fit("y ~ 1", data[:20].assign(y=[*data["y"][:19], 100]))
    with pytest.warns(gpusample.UntrustedWarning, match="(?s)result of loo.*Pareto k"):
        fit.loo(no_refit=True)


def test_kfold_by_a_column_outside_the_formula(fits: dict[str, Fit], data: pd.DataFrame, tmp_path: Path) -> None:
    pointwise = fits["slope"].kfold(folds=2, group="site", data=data, out=tmp_path / "folds", pointwise=True)
    assert set(pointwise.groupby(data["site"])["fold"].nunique()) == {1}
    total = fits["slope"].kfold(folds=2, group="site", data=data, out=tmp_path / "folds", collect=True)
    assert total["estimate"][0] == pytest.approx(pointwise["elpd_kfold"].sum())
