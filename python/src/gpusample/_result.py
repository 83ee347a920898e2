"""The class Fit, and the functions that load and compare fits."""

import csv
import io
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, Unpack, cast

import pyarrow as pa
lazy import xarray as xr

from ._command import Command, read_arrow, read_schema
from ._directory import MANIFEST_NAME, TemporaryFitDirectory, copy_fit, read_manifest
from ._display import MAX_VARIABLE_COUNT, Overview
from ._errors import InputError
from ._frames import Data, FilePath, Library, convert_from_arrow, get_library, get_pandas_index, restore_label_types
from ._options import KFoldOptions, LOOOptions, Names, PredictionOptions
lazy from ._datatree import build_datatree

# How messages and warnings name a fit that the caller has not named.
DEFAULT_NAME = "the fit"


class Fit[Frame = Any]:
    """A finished fit, from gpusample.fit or gpusample.load. Results are data frames of the data's library.

    Attributes:
        manifest: The content of fit.json: the model with its priors, the sizes, the diagnostics and the timings.
        notes: What the binary reported while fitting, such as the number of dropped rows.
    """

    def __init__(
        self,
        location: Path | TemporaryFitDirectory,
        library: Library | None,
        row_index: Any = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._location, self._library, self._row_index = location, library, row_index
        self._overview: Overview | None = None
        self.manifest = read_manifest(self.directory)
        self.notes = list(notes)

    @property
    def directory(self) -> Path:
        """The fit directory, which the command accepts as --fit."""
        return self._location if isinstance(self._location, Path) else self._location.path

    @property
    def problems(self) -> list[str]:
        """The reasons not to trust the fit."""
        return list(self.manifest["problems"] or [])

    @property
    def is_trusted(self) -> bool:
        """Whether the diagnostics found no problem."""
        return not self.problems

    def summary(
        self,
        variables: Names | None = None,
        *,
        expr: Names | None = None,
        quantiles: Sequence[float] | None = None,
        draws: FilePath | None = None,
    ) -> Frame:
        """Summarise variables (names, prefixes or patterns with *) and expressions, or by default every variable.

        draws is a file of save_draws, whose variables then replace those of the fit.
        """
        return self._read_frame("summary", variables=variables, expr=expr, quantiles=quantiles, draws=draws)

    def sensitivity(self, variables: Names | None = None, *, expr: Names | None = None) -> Frame:
        """Measure by power scaling how much the prior and the likelihood determine each variable."""
        return self._read_frame("sensitivity", variables=variables, expr=expr)

    def predict(
        self,
        data: Data | None = None,
        *,
        type: Literal["epred", "linpred", "response"] = "epred",
        lead: bool = False,
        seats: str | None = None,
        **options: Unpack[PredictionOptions],
    ) -> Frame:
        """Predict the rows of data, or by default the fitted rows. With by or weights, poststratify them.

        The column "row" counts from 1. A pandas result also has the index of the predicted rows.
        """
        return self._read_frame("predict", data=data, type=type, lead=lead, seats=seats, **options)

    def effects(
        self,
        variable: str | None = None,
        data: Data | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        grid: int | None = None,
        contrast: Literal["difference", "ratio"] | None = None,
        type: Literal["epred", "linpred"] = "epred",
        plot: FilePath | None = None,
        **options: Unpack[PredictionOptions],
    ) -> Frame:
        """Average the expected response over the rows, with variable set to each of its levels or to a grid.

        at has a value or values by column, such as {"dose": [0, 1]}. A contrast is against the first value.
        """
        settings = [format_setting(column, values) for column, values in (at or {}).items()]
        return self._read_frame(
            "effects",
            data=data,
            variable=variable,
            at=settings,
            grid=grid,
            contrast=contrast,
            type=type,
            plot=plot,
            **options,
        )

    def loo(self, **options: Unpack[LOOOptions]) -> Frame:
        """Estimate the predictive accuracy by leave-one-out cross-validation."""
        return self._read_frame("loo", **options)

    def kfold(self, **options: Unpack[KFoldOptions]) -> Frame:
        """Estimate the predictive accuracy by refitting without each fold. With out, a repeated call resumes."""
        return self._read_frame("kfold", **options)

    def report(self, out: FilePath = "report.html", *, show_groups: Names | None = None, force: bool = False) -> Path:
        """Write an HTML page about the fit, and return its path. force replaces an existing file.

        show_groups names grouping columns whose levels are not individuals, so that the page may show their data.
        """
        path = Path(out).absolute()
        with self._open_command("report") as command:
            command.run(fit=self.directory, out=path, show_groups=show_groups, force=force)
        return path

    def read_draws(self) -> Frame:
        """Return a row per draw: .chain, .iteration and .draw, and then a column per variable."""
        self._check_directory()
        return cast(Frame, convert_from_arrow(read_arrow(self.directory / "draws.arrow"), self._library))

    def to_datatree(self, *, log_likelihood: bool = False) -> xr.DataTree:
        """Return the groups posterior, sample_stats and optionally log_likelihood, for ArviZ. It needs xarray."""
        with self._open_command("variables") as command:
            command.run(fit=self.directory, format="json")
            arrays = json.loads(command.output_path.read_bytes())
        pointwise = None
        if log_likelihood:
            with self._open_command("export", should_warn=False) as command:
                path = command.directory / "log_lik.arrow"
                command.run(fit=self.directory, log_lik=True, joint=True, out=path)
                pointwise = read_arrow(path)
        draws, sampler = (read_arrow(self.directory / name) for name in ("draws.arrow", "sampler.arrow"))
        return build_datatree(self.manifest, arrays, draws, sampler, pointwise)

    def save(self, directory: FilePath, *, force: bool = False) -> None:
        """Copy the fit, which includes the model's data, to a new or empty directory.

        force also allows a directory that holds a fit. It replaces that fit's files and no others.
        """
        self._check_directory()
        copy_fit(self.directory, Path(directory), force=force)

    def close(self) -> None:
        """Remove a temporary fit directory now, instead of at garbage collection or exit."""
        if isinstance(self._location, TemporaryFitDirectory):
            self._location.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        try:
            return self._get_overview().format_text()
        except InputError as error:
            return f"<gpusample.Fit: {error}>"

    def _repr_html_(self) -> str | None:
        try:
            return self._get_overview().format_html()
        except InputError:
            return None  # the notebook then shows repr

    def _get_overview(self) -> Overview:
        if self._overview is None:
            with self._open_command("summary", should_warn=False) as command:
                count = min(max(self.manifest["main_variables"], 1), MAX_VARIABLE_COUNT)
                with (self.directory / "summary.csv").open(encoding="utf-8", newline="") as file:
                    names = [row["variable"] for row in itertools.islice(csv.DictReader(file), count)]
                command.run(fit=self.directory, variables=names)
                self._overview = Overview(self.manifest, command.output_path.read_text(encoding="utf-8").splitlines())
        return self._overview

    def _check_directory(self) -> None:
        """Refuse a directory that no longer holds this fit, as after another fit with force=True."""
        if not (self.directory / MANIFEST_NAME).exists():
            raise InputError(f"the fit in {self.directory} was closed or removed")
        if read_manifest(self.directory) != self.manifest:
            raise InputError(f"the fit in {self.directory} was replaced or extended; open it with gpusample.load")

    def _open_command(self, name: str, *, should_warn: bool = True) -> Command:
        self._check_directory()
        return Command(name, fit_names={self.directory: DEFAULT_NAME}, should_warn=should_warn)

    def _read_frame(self, command_name: str, **options: Any) -> Frame:
        return read_frame(command_name, {DEFAULT_NAME: self}, **options)


def read_frame[Frame](
    command_name: str,
    fits: Mapping[str, Fit[Frame]],
    *,
    data: Data | None = None,
    pointwise: bool = False,
    progress: bool | None = None,
    **options: object,
) -> Frame:
    """Run a command on fits, and convert its table to the library of data, or else to that of the first fit."""
    if not fits:
        raise InputError("fits is empty; pass a dictionary of fits by name")
    for fit in fits.values():
        fit._check_directory()
    names = {fit.directory: name for name, fit in fits.items()}
    with Command(command_name, fit_names=names, progress=progress) as command:
        pointwise_path = command.directory / "pointwise.arrow" if pointwise else None
        directories = [fit.directory for fit in fits.values()]
        command.run(fit=directories, data=command.write_data(data), pointwise=pointwise_path, format="arrow", **options)
        table = read_arrow(pointwise_path or command.output_path)
    if len(fits) > 1:
        paths = table["fit"].combine_chunks().dictionary_encode()
        column = pa.array([names[Path(path)] for path in paths.dictionary.to_pylist()]).take(paths.indices)
        table = table.set_column(table.column_names.index("fit"), "fit", column)
    first = next(iter(fits.values()))
    columns = [*read_schema(first.directory / "data.arrow"), *command.data_schema]
    table = restore_label_types(table, {column.name: column.type for column in columns})
    row_index = first._row_index if data is None else get_pandas_index(data)
    return cast(Frame, convert_from_arrow(table, get_library(data) or first._library, row_index))


def compare_loo[Frame](fits: Mapping[str, Fit[Frame]], **options: Unpack[LOOOptions]) -> Frame:
    """Rank fits of the same rows by leave-one-out cross-validation, with their stacking weights."""
    return read_frame("loo", fits, **options)


def compare_kfold[Frame](fits: Mapping[str, Fit[Frame]], **options: Unpack[KFoldOptions]) -> Frame:
    """Rank fits of the same rows by k-fold cross-validation on the same folds."""
    return read_frame("kfold", fits, **options)


def load(directory: FilePath, *, library: Library | None = None) -> Fit[Any]:
    """Open a saved fit. Its results are data frames of library: by default pandas, or polars, or else pyarrow."""
    path = Path(directory).absolute()
    with Command("variables", fit_names={}) as command:
        command.run(fit=path)  # verifies the checksums
    return Fit(path, library)


def format_setting(column: str, values: object) -> str:
    """Return the value of --at, whose list is a CSV record."""
    record = io.StringIO()
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    csv.writer(record, quoting=csv.QUOTE_ALL, lineterminator="").writerow(items)
    return f"{column}={record.getvalue()}"
