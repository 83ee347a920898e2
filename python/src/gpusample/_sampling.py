"""The function fit."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from ._command import Command
from ._directory import TemporaryFitDirectory
from ._errors import InputError
from ._frames import Data, DataFrame, FilePath, OtherData, convert_matrix, get_library, get_pandas_index
from ._options import Device
from ._result import DEFAULT_NAME, Fit


class ColumnCoding(TypedDict, total=False):
    """How a factor is coded: the keys of [columns.NAME] in a model file."""

    levels: Iterable[Any]
    reference: Any
    contrasts: Literal["treatment", "sum", "helmert", "poly"]
    ordered: bool


def fit[Frame: DataFrame = Any](
    formula: str | None = None,
    data: Frame | OtherData | None = None,
    *,
    family: str | None = None,
    priors: str | Sequence[str] | None = None,
    data2: Mapping[str, Data] | None = None,
    columns: Mapping[str, ColumnCoding] | None = None,
    model: FilePath | None = None,
    prior_only: bool | None = None,
    likelihood: Literal["fast", "standard"] | None = None,
    seed: int | None = None,
    ess: int | None = None,
    draws: int | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    device: Device | None = None,
    precision: Literal["auto", "double", "mixed"] | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    na: Sequence[str | float] | None = None,
    skip: int | None = None,
    out: FilePath | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool | None = None,
) -> Fit[Frame]:
    """Sample a model's posterior.

    Args:
        formula: A brms formula, such as "y ~ x + (1 | group)".
        data: A pandas, polars or pyarrow data frame, a dictionary of columns, or the path of a data file.
        family: The response's family and link, such as "binomial(probit)"; "gaussian" by default.
        priors: Priors such as "b ~ normal(0, 1)".
        data2: The matrices that car() and cov = name, each as a square data frame, an edge list or a path.
        columns: The levels, reference level and contrasts of factors, by column.
        model: A model file, which the other arguments override.
        prior_only: Whether to omit the likelihood.
        likelihood: "fast" merges rows into cells, and "standard" evaluates every row.
        seed: The random seed; 0 by default.
        ess: The bulk ESS that every variable must reach; 1000 by default.
        draws: The number of draws per chain, instead of ess.
        chains: The number of chains.
        warmup: The number of warm-up iterations.
        device: "auto", "cpu", or the numbers of OpenCL devices.
        precision: The arithmetic of the likelihood on a device.
        delimiter: The character between the cells of a text file.
        decimal: The decimal mark of a text file.
        na: The values that mean a missing value.
        skip: The number of lines above a file's header.
        out: The fit directory. By default it is temporary, and is removed with the result.
        resume: Whether to continue or extend the fit in out.
        force: Whether to replace a fit in out.
        progress: Whether to draw a progress bar. By default, one is drawn in a terminal or a notebook.

    Raises:
        InputError: The model, the data or an option is invalid.
        KeyboardInterrupt: Sampling was interrupted. The exception's note names the checkpoint.

    Warns:
        UntrustedWarning: The diagnostics found a problem, which Fit.problems also lists.
    """
    if resume and out is None:
        raise InputError("resume=True needs out, the directory of the fit")
    location = TemporaryFitDirectory() if out is None else Path(out).absolute()
    directory = location if isinstance(location, Path) else location.path
    with Command("fit", progress=progress, fit_names={directory: DEFAULT_NAME} if out is None else {}) as command:
        try:
            matrices = [
                f"{name}={command.write_data(convert_matrix(matrix), f'data2[{index}]')}"
                for index, (name, matrix) in enumerate((data2 or {}).items())
            ]
            command.run(
                data=command.write_data(data),
                model=write_model_file(command, model, columns or {}),
                formula=formula,
                family=family,
                prior=priors,
                data2=matrices,
                prior_only=prior_only,
                likelihood=likelihood,
                seed=seed,
                ess=ess,
                draws=draws,
                chains=chains,
                warmup=warmup,
                device=device,
                precision=precision,
                delimiter=delimiter,
                decimal=decimal,
                na=na,
                skip=skip,
                out=directory,
                resume=resume,
                force=force,
                format="arrow",  # a text table would add a note about the variables that it omits
            )
        except BaseException as error:
            command.handle_unfinished(error, location)
            raise
    return Fit(location, get_library(data), get_pandas_index(data), command.notes)


def write_model_file(command: Command, model: FilePath | None, columns: Mapping[str, ColumnCoding]) -> FilePath | None:
    """Return a model file with the keys of model and the coding of columns, which has no flag."""
    if not columns and not command.enum_columns:
        return model
    keys = {} if model is None else read_model_file(Path(model))
    codings = keys.setdefault("columns", {})
    for name, coding in columns.items():
        codings[name] = codings.get(name, {}) | dict(coding)
    # Arrow marks every Enum as ordered, but it is also the only way to choose the reference level in polars.
    for name in command.enum_columns:
        if not codings.setdefault(name, {}).get("ordered"):
            codings[name].setdefault("contrasts", "treatment")
    path = command.directory / "model.json"
    path.write_text(json.dumps(keys, default=convert_to_json), encoding="utf-8")
    return path


def read_model_file(path: Path) -> dict[str, Any]:
    """Return the keys, with absolute paths so that they are valid in a file of another directory."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        keys: dict[str, Any] = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the model file {path}: {error}") from None
    if "data" in keys:
        keys["data"] = os.path.abspath(path.parent / keys["data"])
    keys["data2"] = {name: os.path.abspath(path.parent / file) for name, file in keys.get("data2", {}).items()}
    return keys


def convert_to_json(value: Any) -> Any:
    """Convert a level or levels that json cannot, such as a date or the array that unique() returns."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else str(value)
