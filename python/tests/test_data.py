"""Data frames, matrices and options reach the binary with their meaning."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import FORMULA

import gpusample


def list_variables(fit: gpusample.Fit[Any], prefix: str = "b_") -> list[str]:
    return list(pa.table(fit.summary(prefix))["variable"].to_pylist())


def test_fit_equals_the_command(data: pd.DataFrame, fit: gpusample.Fit[pd.DataFrame], tmp_path: Path) -> None:
    data.to_parquet(tmp_path / "data.parquet")
    flags = ["--data", "data.parquet", "--formula", FORMULA, "--prior", "b ~ normal(0, 5)", "--seed", "1"]
    subprocess.run([gpusample.find_binary(), "fit", *flags], cwd=tmp_path, check=True, capture_output=True)
    expected = pd.read_csv(tmp_path / "fit/summary.csv")
    pd.testing.assert_frame_equal(fit.summary(), expected, check_exact=True)


def test_libraries_give_equal_results_of_their_own_type(data: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(data, preserve_index=False)
    frame = pl.DataFrame(table).with_columns(pl.col("dose").cast(pl.Enum(["none", "low", "high"])))
    expected = gpusample.fit("y ~ dose", data).summary().to_dict("list")
    assert expected["variable"] == ["b_Intercept", "b_doselow", "b_dosehigh", "sigma"]
    assert gpusample.fit("y ~ dose", frame).summary().to_dict(as_series=False) == expected
    assert gpusample.fit("y ~ dose", frame.lazy()).summary().to_dict(as_series=False) == expected
    assert gpusample.fit("y ~ dose", table).summary().to_pydict() == expected
    assert gpusample.fit("y ~ dose", {"y": data["y"], "dose": data["dose"]}).summary().to_dict("list") == expected


def test_ordered_categories(data: pd.DataFrame) -> None:
    ordered = data.assign(dose=data["dose"].cat.as_ordered())
    assert list_variables(gpusample.fit("y ~ dose", ordered)) == ["b_Intercept", "b_dose.L", "b_dose.Q"]
    frame = pl.DataFrame(
        {"y": data["y"], "dose": pl.Series(list(data["dose"]), dtype=pl.Enum(["none", "low", "high"]))}
    )
    assert list_variables(gpusample.fit("y ~ dose", frame, columns={"dose": {"ordered": True}}))[1] == "b_dose.L"
    assert list(gpusample.fit("dose ~ y", frame, family="cumulative").predict()["category"][:3]) == [
        "none",
        "low",
        "high",
    ]


def test_polars_categorical_is_sorted_as_text(data: pd.DataFrame) -> None:
    frame = pl.DataFrame({"y": data["y"], "dose": pl.Series(list(data["dose"]), dtype=pl.Categorical)})
    assert list_variables(gpusample.fit("y ~ dose", frame)) == ["b_Intercept", "b_doselow", "b_dosenone"]


def test_intervals_and_a_named_index(data: pd.DataFrame) -> None:
    frame = data.assign(band=pd.cut(data["x"], [-9, 0, 9])).set_index("dose")
    assert list_variables(gpusample.fit("y ~ band + dose", frame))[1:] == ["b_band.L", "b_doselow", "b_dosehigh"]


def test_unconvertible_column_matters_only_if_used(data: pd.DataFrame) -> None:
    frame = data[["y", "x"]].assign(mixed=[1, "a"] * (len(data) // 2))
    unused = frame.assign(
        month=pd.period_range("2024-01", periods=len(data), freq="M"),
        band=pd.interval_range(0, len(data)),
        phase=1j,
        duration=pd.Timedelta(1),
    )
    assert list_variables(gpusample.fit("y ~ x", unused)) == ["b_Intercept", "b_x"]
    with pytest.raises(gpusample.InputError, match="Column 'mixed' could not be converted"):
        gpusample.fit("y ~ .", frame)
    objects = pl.DataFrame({"y": data["y"], "other": pl.Series([object()] * len(data))})
    assert list_variables(gpusample.fit("y ~ 1", objects.with_columns(wide=pl.lit(1, pl.Int128)))) == ["b_Intercept"]


def test_missing_values_are_dropped_with_a_note(data: pd.DataFrame, caplog: pytest.LogCaptureFixture) -> None:
    frame = data.copy()
    frame.loc[0, "y"], frame.loc[10, "dose"], frame.loc[20, "y"] = np.nan, None, -99
    fit = gpusample.fit("y ~ dose", frame, na=[-99])
    assert fit.manifest["rows"] == len(data) - 3
    assert "3" in fit.notes[0] and caplog.messages == fit.notes


def test_matrix_layouts_are_equivalent(data: pd.DataFrame, tmp_path: Path) -> None:
    levels = sorted(set(data["site"]))
    indices = np.arange(len(levels))
    dense = pd.DataFrame(0.5 ** abs(indices[:, None] - indices), index=levels, columns=levels)
    edges = dense.rename_axis(index="from").reset_index().melt("from", var_name="to")
    dense.to_csv(tmp_path / "a.csv")
    matrices: list[Any] = [tmp_path / "a.csv", dense, pl.DataFrame(edges), pa.table(dense.reset_index())]
    summaries = [gpusample.fit("y ~ (1 | gr(site, cov = A))", data, data2={"A": a}).summary() for a in matrices]
    for summary in summaries[1:]:
        pd.testing.assert_frame_equal(summary, summaries[0])
    assert not summaries[0].equals(gpusample.fit("y ~ (1 | site)", data).summary())


def test_model_file_with_overrides(data: pd.DataFrame, tmp_path: Path) -> None:
    data.to_csv(tmp_path / "rows.csv", sep=";", decimal=",")
    model = tmp_path / "model.toml"
    model.write_text('data = "rows.csv"\nformula = "y ~ dose"\nprior_only = true\n[columns.dose]\nreference = "low"\n')
    levels = np.array(["none", "low", "high"])
    fit = gpusample.fit(model=model, prior_only=False, chains=2, draws=900, columns={"dose": {"levels": levels}})
    assert list_variables(fit) == ["b_Intercept", "b_dosenone", "b_dosehigh"]
    assert (fit.manifest["chains"], fit.manifest["draws"]) == (2, 900)


def test_arguments_stay_text(data: pd.DataFrame, tmp_path: Path) -> None:
    out = tmp_path / "--force $(a b); é"
    fit = gpusample.fit("y ~ `x; $HOME`", data.rename(columns={"x": "x; $HOME"}), out=out)
    assert "HOME" in list_variables(fit)[1] and (out / "fit.json").exists()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ xx", {}, 'data has no column "xx"'),
        ("y ~ x", {"family": "poisson"}, r"^data:\d+: the response y"),
        ("y ~ x", {"chains": 0}, "--chains"),
        ("y ~ x", {"resume": True}, "needs out"),
    ],
)
def test_bad_input(
    data: pd.DataFrame, temporary_root: Path, formula: str, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(ValueError, match=message) as caught:
        gpusample.fit(formula, data, **options)
    assert caught.type is gpusample.InputError
    assert not list(temporary_root.iterdir())


def test_unsupported_data_type() -> None:
    with pytest.raises(TypeError, match="type list"):
        gpusample.fit("y ~ 1", [1, 2])
