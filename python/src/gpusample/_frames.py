"""Converts between Arrow tables and the data frames of pandas, polars and pyarrow."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import pyarrow as pa
lazy import pandas as pd
lazy import polars as pl


class DataFrame(Protocol):
    """A table that exports Arrow, as those of pandas, polars and pyarrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


type FilePath = str | os.PathLike[str]
type OtherData = FilePath | Mapping[str, Any] | pl.LazyFrame
type Data = DataFrame | OtherData
type Library = Literal["pandas", "polars", "pyarrow"]

LIBRARIES: tuple[Library, ...] = ("pandas", "polars", "pyarrow")
LABEL_TYPES = (pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("us"))


def get_library(data: object) -> Library | None:
    """Return the library whose data frame this is, without importing any."""
    if "pandas" in sys.modules and isinstance(data, pd.DataFrame):
        return "pandas"
    if "polars" in sys.modules and isinstance(data, pl.DataFrame | pl.LazyFrame):
        return "polars"
    return "pyarrow" if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader) else None


def get_pandas_index(data: Any) -> Any:
    """Return the index of a pandas data frame, and None for other data."""
    return data.index if get_library(data) == "pandas" else None


def convert_from_arrow(table: pa.Table, library: Library | None, row_index: Any = None) -> Any:
    """Convert a result. With row_index, pandas labels each line as the input row that its column "row" numbers."""
    library = library or next(name for name in LIBRARIES if importlib.util.find_spec(name))
    if library == "polars":
        return pl.DataFrame(table)
    if library == "pyarrow":
        return table
    frame = table.to_pandas(date_as_object=False)
    if row_index is not None and "row" in frame and frame["row"].dtype == "int64":
        frame.index = row_index[frame["row"].to_numpy() - 1]
    return frame


def restore_label_types(table: pa.Table, input_types: Mapping[str, pa.DataType]) -> pa.Table:
    """Parse the labels of each column whose input holds numbers or dates, which the binary prints as text."""
    for index, column in enumerate(table.schema):
        input_type = input_types.get(column.name, pa.string())
        if column.type != pa.large_string() or not pa.types.is_primitive(input_type):
            continue
        for label_type in LABEL_TYPES:
            with contextlib.suppress(pa.ArrowInvalid):
                table = table.set_column(index, column.name, table.column(index).cast(label_type))
                break
    return table


@dataclass
class ConvertedData:
    table: pa.Table
    # Why a column has no Arrow type. It is an error only if the model uses the column.
    conversion_errors: dict[str, str] = field(default_factory=dict)
    enum_columns: list[str] = field(default_factory=list)


def convert_to_arrow(data: Any) -> ConvertedData:
    """Convert a data frame or a mapping of columns, and keep the order of its categories."""
    if get_library(data) == "polars":
        return convert_polars(data.lazy().collect())
    if get_library(data) == "pandas":
        index_names = [name for name in data.index.names if name is not None and name not in data.columns]
        columns = [*data.items(), *((name, data.index.get_level_values(name)) for name in index_names)]
        return convert_columns([(name, format_categories(column)) for name, column in columns], len(data))
    if isinstance(data, Mapping):
        return ConvertedData(pa.table({name: pa.array(column, from_pandas=True) for name, column in data.items()}))
    if hasattr(data, "__arrow_c_stream__"):
        return ConvertedData(pa.table(data))
    raise TypeError(
        f"the data has type {type(data).__name__}; pass a pandas, polars or pyarrow data frame, "
        "a dictionary of columns, or the path of a file"
    )


def convert_columns(columns: list[tuple[object, Any]], row_count: int) -> ConvertedData:
    arrays, errors = [], {}
    for name, column in columns:
        try:
            arrays.append(column.to_arrow() if hasattr(column, "to_arrow") else pa.array(column, from_pandas=True))
        except (pa.ArrowException, TypeError, OverflowError) as error:
            # The binary refuses this type by name, whereas a formula with "." would ignore an omitted column.
            arrays.append(pa.nulls(row_count, pa.struct([("unconverted", pa.null())])))
            errors[str(name)] = str(error)
    return ConvertedData(pa.table(arrays, names=[str(name) for name, _ in columns]), errors)


def format_categories(column: Any) -> Any:
    """Turn categories that Arrow has no plain type for, such as the intervals of pandas.cut, into text."""
    if column.dtype == "category" and column.dtype.categories.dtype.kind == "O":
        return column.array.rename_categories(str)
    return column


def convert_polars(frame: pl.DataFrame) -> ConvertedData:
    converted = convert_columns([(column.name, column) for column in frame], frame.height)
    for index, column in enumerate(frame):
        if column.dtype == pl.Enum:
            converted.enum_columns.append(column.name)
        elif column.dtype == pl.Categorical:
            # Its codes depend on what else the process has loaded, whereas polars itself sorts it as text.
            labels = column.cast(pl.String)
            array = labels.cast(pl.Enum(labels.drop_nulls().unique().sort())).to_arrow()
            unordered = pa.DictionaryArray.from_arrays(array.indices, array.dictionary)
            converted.table = converted.table.set_column(index, column.name, unordered)
    return converted


def convert_matrix(matrix: Any) -> Any:
    """Move the index of a square pandas data frame, which holds the levels, into its first column."""
    if get_library(matrix) != "pandas":
        return matrix
    levels = matrix.index.map(str)
    has_levels = matrix.index.dtype.kind not in "iu" or set(levels) == set(matrix.columns.map(str))
    rows = matrix.reset_index(drop=True)
    if has_levels and matrix.shape[0] == matrix.shape[1]:
        rows.insert(0, "(level)", levels)
    return rows
