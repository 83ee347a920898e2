"""Writes large tables of short decimal numbers as CSV, with NumPy alone."""

from pathlib import Path

import numpy as np

DECIMALS = 3
CHUNK_VALUES = 1 << 20


def format_column(values: np.ndarray, separator: str) -> np.ndarray:
    """Return characters[row, position], with 0 where a row has none. A value is rounded to DECIMALS."""
    magnitude = np.rint(np.abs(values.astype(float)) * 10**DECIMALS).astype(np.int64)
    positions = [np.where((values < 0) & (magnitude > 0), ord("-"), 0)]
    for power in reversed(range(max(len(str(magnitude.max())), DECIMALS + 1))):
        leading = magnitude // 10**power
        is_leading_zero = (leading == 0) & (power > DECIMALS)
        is_trailing_zero = (magnitude % 10 ** (power + 1) == 0) & (power < DECIMALS)
        is_shown = ~(is_leading_zero | is_trailing_zero)
        if power == DECIMALS - 1:
            positions.append(np.where(is_shown, ord("."), 0))
        positions.append(np.where(is_shown, ord("0") + leading % 10, 0))
    positions.append(np.full(len(values), ord(separator)))
    return np.array(positions, dtype=np.uint8).T


def write_csv(columns: dict[str, np.ndarray], path: Path) -> None:
    arrays = list(columns.values())
    separators = "," * (len(arrays) - 1) + "\n"
    chunk_rows = max(1, CHUNK_VALUES // len(arrays))
    with open(path, "wb") as file:
        file.write((",".join(columns) + "\n").encode())
        for start in range(0, len(arrays[0]), chunk_rows):
            chunks = (values[start : start + chunk_rows] for values in arrays)
            characters = np.hstack([format_column(*pair) for pair in zip(chunks, separators, strict=True)])
            file.write(characters[characters != 0].tobytes())
