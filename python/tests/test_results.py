"""The methods of Fit pass their options and return the binary's tables."""

from pathlib import Path
from typing import assert_type

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpusample

type Fit = gpusample.Fit[pd.DataFrame]


def test_summary_options(fit: Fit) -> None:
    summary = assert_type(fit.summary("r_site[a,b,x]", expr="b_x > 1", quantiles=[0.025]), pd.DataFrame)
    assert list(summary["variable"]) == ["r_site[a,b,x]", "b_x > 1"]
    assert summary["mean"][1] == pytest.approx((fit.read_draws()["b_x"] > 1).mean())
    assert "q2.5" in summary


def test_prediction_aligns_with_a_pandas_index(fit: Fit, data: pd.DataFrame) -> None:
    rows, draws = data[data["site"] == "north"], fit.read_draws().mean()
    expected = (
        draws["b_Intercept"]
        + draws["r_site[north,Intercept]"]
        + (draws["b_x"] + draws["r_site[north,x]"]) * rows["x"]
        + np.array([0, draws["b_doselow"], draws["b_dosehigh"]])[rows["dose"].cat.codes]
    )
    pd.testing.assert_series_equal(fit.predict(rows)["mean"], expected, check_names=False)
    pd.testing.assert_series_equal(fit.predict()["mean"][rows.index], expected, check_names=False)


def test_prediction_has_the_library_of_its_rows(fit: Fit, data: pd.DataFrame) -> None:
    assert isinstance(fit.predict(pl.DataFrame(data)), pl.DataFrame)


def test_labels_keep_their_values_and_types(fit: Fit, data: pd.DataFrame) -> None:
    rows = data.assign(wave=2, day=pd.Timestamp("2024-03-01"), weight=1.5, is_new=True)
    result = fit.predict(rows, by=["site", "wave", "day", "is_new"], weights="weight")
    assert set(result["site"]) == set(data["site"])
    assert len(rows.merge(result, on=["site", "wave", "day", "is_new"])) == len(rows)


def test_summary_of_saved_predictions(fit: Fit, data: pd.DataFrame, tmp_path: Path) -> None:
    means = fit.predict(data[:2], save_draws=tmp_path / "draws.arrow")["mean"]
    summary = fit.summary(expr="epred[1] - epred[2]", draws=tmp_path / "draws.arrow")
    assert summary["mean"][0] == pytest.approx(means.iloc[0] - means.iloc[1])


def test_groups_and_parameter(fit: Fit) -> None:
    row, draws = pd.DataFrame({"x": [0], "dose": ["none"], "site": ["north"]}), fit.read_draws().mean()
    assert fit.predict(row, groups=[])["mean"][0] == pytest.approx(draws["b_Intercept"])
    assert fit.predict(row, groups="site")["mean"][0] == pytest.approx(fit.predict(row)["mean"][0])
    assert fit.predict(row, parameter="sigma")["mean"][0] == pytest.approx(draws["sigma"])


def test_seats() -> None:
    polls = pd.DataFrame({"a": [900, 100], "b": [100, 900], "state": ["east", "west"], "electors": [7, 4]})
    fit = gpusample.fit("cbind(a, b) ~ state", polls, family="multinomial")
    seats = fit.predict(polls, shares=True, by="state", seats="electors")
    assert seats[["category", "mean", "p_majority"]].values.tolist() == [["a", 7, 1], ["b", 4, 0]]


def test_effects(fit: Fit, tmp_path: Path) -> None:
    draws = fit.read_draws().mean()
    contrasts = fit.effects("dose", contrast="difference", plot=tmp_path / "dose.svg")
    np.testing.assert_allclose(contrasts["mean"], draws[["b_doselow", "b_dosehigh"]])
    assert "<svg" in (tmp_path / "dose.svg").read_text()
    slope = fit.effects("x", at={"x": np.array([-0.5, 0.5]), "site": "a,b"}, contrast="difference")
    assert list(slope["x"]) == [0.5]
    assert slope["mean"][0] == pytest.approx(draws["b_x"] + draws["r_site[a,b,x]"])


def test_sensitivity_finds_a_conflicting_prior(data: pd.DataFrame) -> None:
    fit = gpusample.fit("y ~ x", data, priors="b ~ normal(-1, 0.2)")
    assert "conflict" in fit.sensitivity("b_x")["diagnosis"][0]


def test_report_replaces_a_file_only_with_force(fit: Fit, tmp_path: Path) -> None:
    path = tmp_path / "report.html"
    path.write_text("mine")
    with pytest.raises(gpusample.InputError):
        fit.report(path)
    assert "b_doselow" in fit.report(path, force=True).read_text()


def test_display_shows_the_summary_and_escapes_labels(data: pd.DataFrame) -> None:
    fit = gpusample.fit("y ~ site + (1 | dose)", data.replace("<i>east</i>", "<script>"))
    assert "b_site<script>" in repr(fit) and "r_dose" not in repr(fit)
    page = fit._repr_html_()
    assert page is not None
    assert "<td>b_site&lt;script&gt;</td>" in page and "<th>rhat</th>" in page and "<script>" not in page
