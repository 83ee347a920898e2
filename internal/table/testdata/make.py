"""Writes the fixtures of this package with pyarrow, fastparquet, openpyxl and XlsxWriter. Run it in this directory."""

import datetime
import decimal

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import xlsxwriter


def write_sample() -> None:
    """Writes sampleText of formats_test.go."""
    day = datetime.date
    table = pa.table(
        {
            "y": pa.array([0.1, None, -2.25], pa.float32()),
            "id": pa.array([20480017.0, 1.0, 80.0]),
            "n": pa.array([3, 0, None], pa.int8()),
            "price": pa.array([decimal.Decimal(s) for s in ("1.50", "2.00", "1234.25")]),
            "big": pa.array([9007199254740993, 9007199254740992, 5]),
            "country": pa.array(["NA", None, "DE"]),
            "ok": pa.array([True, False, None]),
            "day": pa.array([day(2024, 1, 31), None, day(1969, 12, 31)]),
            "at": pa.array([1706702400, 0, 86400], pa.timestamp("s", "UTC")),
            "list": pa.array([[1], [], None]),
        }
    )
    pyarrow.parquet.write_table(table, "sample.parquet", row_group_size=2)
    pyarrow.feather.write_feather(table, "sample.arrow", chunksize=2)
    with pa.ipc.new_stream("sample.arrows", table.schema) as stream:
        stream.write(table)


def write_typed() -> None:
    """Writes the columns of typed_test.go, and a variant with other Parquet encodings."""
    codes = pa.array([3, 0, None, 2], pa.int8())
    local_midnights = [1706655600, 1706742000, None, 1719784800]  # in Paris: 31 January, 1 February and 1 July 2024
    table = pa.table(
        {
            "dose": pa.DictionaryArray.from_arrays(codes, ["low", "unused", "mid", "high"], ordered=True),
            "variety": pa.DictionaryArray.from_arrays(codes, ["30", "5", "4", "100"]),
            "size": pa.DictionaryArray.from_arrays(codes, [30, 5, 4, 100]),
            "genotype": pa.DictionaryArray.from_arrays(codes, ["aa", "x", "Aa", "AA"]),
            "zip": pa.array(["10", "9", None, "1.50"]),
            "day": pa.array(local_midnights, pa.timestamp("s", "Europe/Paris")),
            "delay": pa.array([1, 2, None, 3], pa.duration("s")),
            "clock": pa.array([1, 2, None, 3], pa.time32("s")),
            "debt": pa.array([-1, decimal.Decimal("-1234.56"), None, 0], pa.decimal128(9, 2)),
            "half": pa.array([0.5, -2.0, None, 8.0]).cast(pa.float16()),
            "u32": pa.array([2**32 - 1, 0, None, 1], pa.uint32()),
            "u64": pa.array([2**64 - 1, 0, None, 1], pa.uint64()),
            "empty": pa.nulls(4),
        }
    )
    table.select(["dose"]).to_pandas().to_parquet("fastparquet.parquet", engine="fastparquet")
    pyarrow.feather.write_feather(table, "typed.arrow", chunksize=3)
    pyarrow.parquet.write_table(table, "typed.parquet", row_group_size=3, write_statistics=False)
    pyarrow.parquet.write_table(
        table,
        "typed_v2.parquet",
        compression="zstd",
        data_page_version="2.0",
        use_dictionary=["dose", "variety", "genotype"],
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
        write_statistics=False,
    )


def write_workbooks() -> None:
    """Writes formulas without results, as each library does by default."""
    book = openpyxl.Workbook()
    for row in (["n", "twice"], [0, "=2*A2"], [3, "=2*A3"]):
        book.worksheets[0].append(row)
    book.save("openpyxl.xlsx")
    with xlsxwriter.Workbook("xlsxwriter.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["n", "twice", "supplied", "site"])
        for index, (n, site) in enumerate([(0, "north"), (3, "#REF!")], start=1):
            formula = f"=2*A{index + 1}"
            sheet.write_row(index, 0, [n, formula])
            sheet.write_formula(index, 2, formula, None, 2 * n)
            sheet.write_formula(index, 3, "=Z1", None, site)


write_sample()
write_typed()
write_workbooks()
