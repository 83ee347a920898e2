"""The conversion for ArviZ."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import SITES

import gpusample

type Fit = gpusample.Fit[pd.DataFrame]


@pytest.fixture(scope="module")
def tree(fit: Fit) -> xr.DataTree:
    return fit.to_datatree(log_likelihood=True)


def test_dimensions_have_names_and_labels(fit: Fit, tree: xr.DataTree) -> None:
    effects, draws = tree["posterior"]["r_site"], fit.read_draws()
    assert effects.dims == ("chain", "draw", "site", "site_coefficient")
    for site in SITES:
        expected = draws.loc[draws[".chain"] == 2, f"r_site[{site},x]"]
        np.testing.assert_array_equal(effects.sel(chain=1, site=site, site_coefficient="x"), expected)
    assert tree["sample_stats"]["diverging"].dtype == bool
    assert set(fit.to_datatree().children) == {"posterior", "sample_stats"}


def test_log_likelihood_is_the_normal_density_of_the_fitted_rows(data: pd.DataFrame) -> None:
    y = data["y"].to_numpy(copy=True)
    y[1] = np.nan
    tree = gpusample.fit("y ~ 1", {"y": y}).to_datatree(log_likelihood=True)
    mean, sigma = tree["posterior"]["b_Intercept"], tree["posterior"]["sigma"]
    expected = -0.5 * ((y[2] - mean) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))
    assert list(tree["log_likelihood"]["row"])[:3] == [1, 3, 4]
    np.testing.assert_allclose(tree["log_likelihood"]["log_lik"].sel(row=3), expected, rtol=1e-10)


def test_arviz_summary_and_loo_agree_with_the_binary(fit: Fit, tree: xr.DataTree) -> None:
    summary = az.summary(tree, round_to="none")
    expected = fit.summary().set_index("variable")
    assert len(summary) == len(expected)
    for column in "mean", "sd", "ess_bulk":
        assert summary.loc["b_x", column] == pytest.approx(expected.loc["b_x", column], rel=1e-6)
    assert az.loo(tree).elpd == pytest.approx(fit.loo(no_refit=True)["estimate"][0], abs=0.05)


def test_arviz_plots(tree: xr.DataTree) -> None:
    assert "sigma" in az.plot_trace(tree, var_names=["sigma", "r_site"], backend="matplotlib").viz["trace"]
    assert az.plot_energy(tree, backend="matplotlib").viz["figure"].item().axes
