"""Arranges a fit's Arrow tables in ArviZ's schema."""

from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from ._binary import VERSION

INDEX_COLUMNS = [".chain", ".iteration", ".draw"]
SAMPLE_DIMENSIONS = ["chain", "draw"]
# ArviZ's name and type for each column of sampler.arrow.
SAMPLER_STATISTICS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}


def build_datatree(
    manifest: dict[str, Any],
    arrays: list[dict[str, Any]],
    draws: pa.Table,
    sampler: pa.Table,
    log_likelihood: pa.Table | None,
) -> xr.DataTree:
    """arrays is the output of "gpusample variables". Each table has a row per draw, ordered by chain."""
    shape = (manifest["chains"], manifest["draws"])
    groups = {
        "posterior": build_posterior(arrays, draws.drop_columns(INDEX_COLUMNS), shape),
        "sample_stats": xr.Dataset(
            {
                name: (SAMPLE_DIMENSIONS, sampler[column].to_numpy().astype(dtype).reshape(shape))
                for column, (name, dtype) in SAMPLER_STATISTICS.items()
            }
        ),
    }
    if log_likelihood is not None:
        groups["log_likelihood"] = build_log_likelihood(log_likelihood.drop_columns(INDEX_COLUMNS), shape)
    coordinates = {name: np.arange(size) for name, size in zip(SAMPLE_DIMENSIONS, shape, strict=True)}
    attributes = {"inference_library": "gpusample", "inference_library_version": VERSION}
    return xr.DataTree.from_dict(
        {name: group.assign_coords(coordinates).assign_attrs(attributes) for name, group in groups.items()}
    )


def stack_columns(table: pa.Table, indices: list[int] | range, shape: tuple[int, ...]) -> np.ndarray:
    """Return the columns as an array whose first two axes are chain and draw. An index of -1 gives NaN."""
    values = np.empty((len(indices), table.num_rows))
    for position, index in enumerate(indices):
        values[position] = table.column(index).to_numpy() if index >= 0 else np.nan
    return values.T.reshape(shape)


def build_posterior(arrays: list[dict[str, Any]], draws: pa.Table, shape: tuple[int, int]) -> xr.Dataset:
    variables = {}
    coordinates: dict[str, list[str]] = {}
    for array in arrays:
        labels = {dimension["name"]: dimension["labels"] for dimension in array["dimensions"]}
        values = stack_columns(draws, array["indices"], (*shape, *map(len, labels.values())))
        variables[array["name"]] = ([*SAMPLE_DIMENSIONS, *labels], values)
        coordinates |= labels
    return xr.Dataset(variables, coordinates)


def build_log_likelihood(table: pa.Table, shape: tuple[int, int]) -> xr.Dataset:
    values = stack_columns(table, range(table.num_columns), (*shape, table.num_columns))
    rows = [int(name.removeprefix("log_lik[").removesuffix("]")) for name in table.column_names]
    return xr.Dataset({"log_lik": ([*SAMPLE_DIMENSIONS, "row"], values)}, {"row": rows})
